-- The questions that the inbox has shown, with the review that they were part of and the local date.
CREATE TABLE IF NOT EXISTS brought_up (question TEXT PRIMARY KEY, review TEXT NOT NULL, day TEXT NOT NULL) WITHOUT ROWID;
