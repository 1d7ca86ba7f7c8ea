-- Each dream, with the stretch before it that the box lived through, and whether the clock had jumped.
CREATE TABLE IF NOT EXISTS nights (
    night INTEGER PRIMARY KEY, at REAL NOT NULL, lived REAL NOT NULL, jumped INTEGER NOT NULL
);

-- How many seconds the box had lived, at the least, when a note came. A note's own times may be another clock's.
CREATE TABLE IF NOT EXISTS arrivals (note TEXT PRIMARY KEY, lived REAL NOT NULL) WITHOUT ROWID;
