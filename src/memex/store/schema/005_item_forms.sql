-- Keyed hashes of refresh tokens that were spent a moment ago, and are still answered.
CREATE TABLE oauth_spent(ticket BLOB PRIMARY KEY, expires_at INTEGER NOT NULL);

-- What an item is. `migrations.classify` fills these in for every row whose `holds` is NULL.
ALTER TABLE items ADD form TEXT;
ALTER TABLE items ADD text_from TEXT;
ALTER TABLE items ADD host TEXT;
-- What its text holds, such as ' link phone '. NULL until that has been worked out.
ALTER TABLE items ADD holds TEXT;
CREATE INDEX items_unclassified ON items(key) WHERE holds IS NULL;

-- Release 0.1 checks the format only when it opens the vault, so one that is still open goes on
-- writing. It never raises `revision`, which tells its updates from ours.
ALTER TABLE items ADD revision INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER updated_by_old_release AFTER UPDATE OF length ON items
WHEN new.revision = old.revision BEGIN
    SELECT RAISE(ABORT, 'Memex was upgraded: restart this program.')
    WHERE old.type = 'history' AND old.text_from != 'none';
    UPDATE items SET form = NULL, holds = NULL WHERE key = new.key;
END;
-- It shows this row as a gap in its answers. Later releases leave it out.
INSERT INTO health
SELECT 'Newer features', 'upgrade', 'failing',
    'Memex was upgraded while this program was open. Restart the assistant, or the daemon.',
    unixepoch() * 1000, NULL
FROM pragma_user_version WHERE user_version > 0;

-- For a row of `health`: its source, since several may share a type, and the permission that macOS
-- withholds. It is a table of its own, because release 0.1 reads and writes those rows whole.
CREATE TABLE feeds(name TEXT PRIMARY KEY, source TEXT, permission TEXT) WITHOUT ROWID;

-- What the sightings of one `via` brought, from `first` to `last`. See store/brought.py.
CREATE TABLE brought(
    item INTEGER NOT NULL, via TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
    type TEXT, title TEXT, url TEXT, words TEXT, checksum INTEGER,
    PRIMARY KEY (item, via, first)
) WITHOUT ROWID;
CREATE TRIGGER brought_goes_with_its_item AFTER DELETE ON items BEGIN
    DELETE FROM brought WHERE item = old.key;
END;

-- Work on the index that is done in short steps; see store/index/writer.py and sweeping.py.
CREATE TABLE unindexed(item INTEGER PRIMARY KEY);
CREATE TABLE discarded(id INTEGER PRIMARY KEY, facets TEXT NOT NULL, terms TEXT NOT NULL);
CREATE TABLE doubtful_words(id INTEGER PRIMARY KEY);

-- For the apps that a question may name.
CREATE INDEX sightings_by_origin ON sightings(origin) WHERE origin NOT NULL;
