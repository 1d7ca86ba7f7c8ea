-- What the last accepted dream found. The next one replaces it.
CREATE TABLE IF NOT EXISTS topics (id TEXT PRIMARY KEY, record TEXT NOT NULL);

-- The notes that whispers have named.
CREATE TABLE IF NOT EXISTS whispered (agent TEXT, note TEXT, at REAL NOT NULL, PRIMARY KEY (agent, note)) WITHOUT ROWID;

-- The silences that have been reported, each by the note or entry after which it began.
CREATE TABLE IF NOT EXISTS silences (agent TEXT, note TEXT, PRIMARY KEY (agent, note)) WITHOUT ROWID;
