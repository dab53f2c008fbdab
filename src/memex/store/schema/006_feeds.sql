-- For a row of `health`: its source, since several may share a type, and the permission that macOS
-- withholds. It is a table of its own, because release 0.1 reads and writes those rows whole.
CREATE TABLE feeds(name TEXT PRIMARY KEY, source TEXT, permission TEXT) WITHOUT ROWID;
