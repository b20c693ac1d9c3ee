CREATE TABLE policy_edits (
    id TEXT PRIMARY KEY,
    made_at REAL NOT NULL,
    made_by TEXT NOT NULL,
    summary TEXT NOT NULL,
    old_text TEXT NOT NULL,
    new_text TEXT NOT NULL
);
