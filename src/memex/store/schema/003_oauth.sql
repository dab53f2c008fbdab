-- OAuth for hosted assistants. Every BLOB here is a keyed hash: no code or token is kept.
-- `source` stands for the caller's address, so that a flood pushes out its own rows first.
CREATE TABLE oauth_clients(
    id TEXT PRIMARY KEY, name TEXT NOT NULL, registration TEXT NOT NULL, secret BLOB,
    source BLOB NOT NULL,
    -- NULL once the owner has approved it.
    expires_at INTEGER
);

-- Sign-ins that wait for the owner. `code` and `rights` are set by `memex approve`.
CREATE TABLE oauth_requests(
    handle BLOB PRIMARY KEY, reference TEXT NOT NULL, client TEXT NOT NULL, issuer TEXT NOT NULL,
    parameters TEXT NOT NULL, expires_at INTEGER NOT NULL, attempts_left INTEGER NOT NULL,
    code BLOB, rights TEXT, source BLOB NOT NULL
);

-- One row for each approval. `ticket` is the one authorization code or refresh token that is
-- good now; `parameters` is kept until the authorization code has been exchanged.
CREATE TABLE oauth_connections(
    family BLOB PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, client TEXT NOT NULL,
    issuer TEXT NOT NULL, rights TEXT NOT NULL, created_at INTEGER NOT NULL,
    ticket BLOB NOT NULL, expires_at INTEGER NOT NULL, parameters TEXT
);

CREATE TABLE oauth_tokens(
    token BLOB PRIMARY KEY, family BLOB NOT NULL, scopes TEXT NOT NULL, expires_at INTEGER NOT NULL
);
CREATE TRIGGER oauth_tokens_end_with_their_connection AFTER DELETE ON oauth_connections BEGIN
    DELETE FROM oauth_tokens WHERE family = old.family;
END;
