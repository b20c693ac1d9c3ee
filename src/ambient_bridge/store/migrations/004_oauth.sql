CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    secret_hash TEXT,
    stored_at REAL NOT NULL
);

CREATE TABLE oauth_requests (
    id TEXT PRIMARY KEY,
    client_id TEXT NOT NULL,
    client_name TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    state TEXT,
    challenge TEXT NOT NULL,
    requested_scope TEXT NOT NULL,
    issuer TEXT NOT NULL,
    expires_at REAL NOT NULL
);

CREATE TABLE oauth_codes (
    hash TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL REFERENCES callers (id) ON DELETE CASCADE,
    redirect_uri TEXT NOT NULL,
    challenge TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE oauth_refresh_tokens (
    hash TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL REFERENCES callers (id) ON DELETE CASCADE,
    used_at REAL
) WITHOUT ROWID;
CREATE INDEX refresh_tokens_by_caller ON oauth_refresh_tokens (caller_id);
