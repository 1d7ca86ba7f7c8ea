-- When an agent's present waking began, its last briefing, and from when its briefings report changes.
CREATE TABLE IF NOT EXISTS wakings (
    agent TEXT, scope TEXT, woke REAL NOT NULL, last REAL NOT NULL, since REAL NOT NULL, ended INTEGER NOT NULL,
    PRIMARY KEY (agent, scope)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS whispers (agent TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
