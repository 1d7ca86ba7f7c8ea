-- Browsers that are signed in to the console. Only the hash of a session's secret is kept.
CREATE TABLE IF NOT EXISTS sessions (hash TEXT PRIMARY KEY, ends REAL NOT NULL) WITHOUT ROWID;
