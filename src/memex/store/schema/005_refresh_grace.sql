-- Keyed hashes of refresh tokens that were spent a moment ago, and are still answered.
CREATE TABLE oauth_spent(ticket BLOB PRIMARY KEY, expires_at INTEGER NOT NULL);
