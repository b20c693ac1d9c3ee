CREATE TABLE owner_password (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    hash TEXT NOT NULL
);

CREATE TABLE owner_keys (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('link', 'session')),
    expires_at REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE notifications (
    approval_id TEXT PRIMARY KEY,
    service TEXT NOT NULL,
    approve_hash TEXT,
    decline_hash TEXT
) WITHOUT ROWID;
