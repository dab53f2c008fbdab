-- Search by meaning. It is on while `meta` has a row named 'meaning_model'.

-- A serial is never reused, so a reader that keeps a copy needs only the rows after its last.
CREATE TABLE vectors(
    serial INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL
);
-- What each part of the passage means. It is large, and read only for the nearest few.
CREATE TABLE vector_details(serial INTEGER PRIMARY KEY, details BLOB NOT NULL);

-- Passages that wait for a vector. A passage's id is reused when its text changes; a ticket is not.
CREATE TABLE unembedded(
    ticket INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL UNIQUE,
    priority INTEGER NOT NULL, at INTEGER
);
CREATE INDEX unembedded_in_order ON unembedded(priority DESC, at DESC);

-- What was saved on purpose comes first. The depths of a long text come last, so that one book
-- does not hold up everything else. A passage's id is its item's key above 15 bits of number.
CREATE VIEW embedding_order AS
SELECT p.id AS passage,
    CASE
        WHEN p.id & 32767 >= 20 THEN 0
        WHEN EXISTS (SELECT 1 FROM sightings WHERE item = i.key AND via = 'shared') THEN 3
        WHEN i.type = 'history' THEN 1
        ELSE 2
    END AS priority,
    (SELECT max(at) FROM sightings WHERE item = i.key) AS at
FROM passages p CROSS JOIN items i ON i.key = p.id >> 15;

-- The trigger that queues new passages exists only while the feature is on: see store/vectors.py.
CREATE TRIGGER passage_erased AFTER DELETE ON passages BEGIN
    DELETE FROM unembedded WHERE passage = old.id;
    DELETE FROM vectors WHERE passage = old.id;
END;

INSERT INTO meta VALUES ('vectors_erased', 0);
CREATE TRIGGER vector_erased AFTER DELETE ON vectors BEGIN
    DELETE FROM vector_details WHERE serial = old.serial;
    UPDATE meta SET value = value + 1 WHERE name = 'vectors_erased';
END;
