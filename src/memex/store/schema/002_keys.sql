-- Named keys. `digest` is the key's SHA-256, and NULL until a phone has fetched its key.
-- The `pickup` columns describe the single-use address at which it can do so.
CREATE TABLE keys(
    name TEXT PRIMARY KEY COLLATE NOCASE, digest BLOB, scopes TEXT NOT NULL, types TEXT NOT NULL,
    days INTEGER, created_at INTEGER NOT NULL,
    pickup_digest BLOB, pickup_url TEXT, pickup_until INTEGER
);
