-- Times are seconds since the epoch unless they are inside a JSON record.

CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keys (hash TEXT PRIMARY KEY, record TEXT NOT NULL);

-- Replies to requests with an Idempotency-Key, sealed with the caller's key.
CREATE TABLE IF NOT EXISTS replies (slot TEXT PRIMARY KEY, request TEXT NOT NULL, at REAL NOT NULL, sealed BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS replies_by_age ON replies (at);

CREATE TABLE IF NOT EXISTS questions (id TEXT PRIMARY KEY, record TEXT NOT NULL);

-- What each pass of the dream has looked at, and what the models said of texts, by hash.
CREATE TABLE IF NOT EXISTS examined (
    pass TEXT, subject TEXT, text_hash TEXT NOT NULL, PRIMARY KEY (subject, pass)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS verdicts (hash TEXT PRIMARY KEY, answer TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS uses (
    note TEXT, agent TEXT, how TEXT, count INTEGER NOT NULL, last REAL NOT NULL, PRIMARY KEY (note, agent, how)
) WITHOUT ROWID;
