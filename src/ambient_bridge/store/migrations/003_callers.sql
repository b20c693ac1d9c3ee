CREATE TABLE callers (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    trusts_prompts INTEGER NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL,
    revoked_at REAL,
    revoked_reason TEXT,
    last_used_at REAL,
    client_id TEXT,
    client_name TEXT,
    destination TEXT,
    resource TEXT,
    signed_in_at REAL
);

CREATE TABLE bearers (
    hash TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL REFERENCES callers (id) ON DELETE CASCADE,
    expires_at REAL
) WITHOUT ROWID;
CREATE INDEX bearers_by_caller ON bearers (caller_id);
