-- What each imported file or record held when it was last read, in order: [[content hash, note id], ...].
-- It is rebuilt from the notes' `origin` when it is lost, without the order.
CREATE TABLE IF NOT EXISTS imported (source TEXT PRIMARY KEY, ordered INTEGER NOT NULL, entries TEXT NOT NULL);
