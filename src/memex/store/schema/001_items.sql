CREATE TABLE meta(name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('hash_key', randomblob(32));

CREATE TABLE items(
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    subtype TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    forced INTEGER NOT NULL,
    length INTEGER NOT NULL,
    pictures INTEGER NOT NULL DEFAULT 0,
    reason TEXT, title TEXT, summary TEXT, url TEXT, file_path TEXT, metadata TEXT, marks TEXT
);
CREATE INDEX items_by_type ON items(type);
CREATE TABLE texts(item INTEGER PRIMARY KEY, content TEXT NOT NULL);

CREATE TABLE sightings(
    item INTEGER NOT NULL, at INTEGER NOT NULL, via TEXT NOT NULL, origin TEXT,
    PRIMARY KEY (item, at, via)
) WITHOUT ROWID;
CREATE INDEX sightings_by_time ON sightings(at);

-- Keyed hashes of what sources call an item. With forgotten_at set, a row is a tombstone.
CREATE TABLE names(digest BLOB PRIMARY KEY, item INTEGER, forgotten_at INTEGER) WITHOUT ROWID;
CREATE INDEX names_by_item ON names(item) WHERE item IS NOT NULL;

-- The index. See store/terms.py for what its rows hold.
CREATE TABLE words(id INTEGER PRIMARY KEY, folded TEXT NOT NULL, accented TEXT, reversed TEXT);
CREATE INDEX words_by_start ON words(folded, accented);
CREATE INDEX words_by_end ON words(reversed) WHERE reversed IS NOT NULL;
CREATE TABLE passages(
    id INTEGER PRIMARY KEY,
    start INTEGER NOT NULL, byte_start INTEGER NOT NULL, byte_length INTEGER NOT NULL,
    facets TEXT NOT NULL, terms TEXT NOT NULL
);
CREATE VIRTUAL TABLE postings USING fts5(
    terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
INSERT INTO postings(postings, rank) VALUES ('secure-delete', 1);
INSERT INTO postings(postings, rank) VALUES ('hashsize', 16777216);

CREATE TABLE jobs(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL UNIQUE,
    kind TEXT NOT NULL, priority INTEGER NOT NULL, due INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, runner TEXT
);

CREATE TABLE cursors(source BLOB PRIMARY KEY, stamp TEXT, position TEXT) WITHOUT ROWID;
-- The version of each file or note that a source has dealt with, by keyed hash.
CREATE TABLE versions(
    source BLOB NOT NULL, digest BLOB NOT NULL, version TEXT NOT NULL, PRIMARY KEY (source, digest)
) WITHOUT ROWID;
CREATE TABLE health(
    name TEXT PRIMARY KEY, type TEXT NOT NULL, state TEXT NOT NULL, message TEXT,
    since INTEGER NOT NULL, last_success INTEGER
) WITHOUT ROWID;
CREATE TABLE sync_requests(id INTEGER PRIMARY KEY AUTOINCREMENT, request TEXT NOT NULL, reply TEXT);
CREATE TABLE counters(name TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE rules(
    kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, value)
) WITHOUT ROWID;
-- Stretches of time that were paused, forgotten, or missed by a failing source.
CREATE TABLE blanks(cause TEXT NOT NULL, kind TEXT, first INTEGER, last INTEGER);

CREATE TABLE access(
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, client TEXT NOT NULL, action TEXT NOT NULL,
    items TEXT NOT NULL
);
