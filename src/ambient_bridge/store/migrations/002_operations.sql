CREATE TABLE operations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    caller_id TEXT NOT NULL,
    op_id TEXT NOT NULL,
    client TEXT NOT NULL,
    scope TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT,
    arguments_hash TEXT NOT NULL,
    stage TEXT NOT NULL,
    digest TEXT NOT NULL,
    report TEXT NOT NULL,
    owner_report TEXT NOT NULL,
    approval_id TEXT,
    question TEXT,
    expires_at REAL,
    approver TEXT,
    sender TEXT,
    mementos TEXT,
    trace_id TEXT,
    created_at REAL NOT NULL,
    sent_at REAL,
    ended_at REAL,
    weight INTEGER NOT NULL,
    parts TEXT NOT NULL,
    UNIQUE (caller_id, op_id)
);
CREATE INDEX operations_by_approval ON operations (approval_id) WHERE approval_id IS NOT NULL;
CREATE INDEX operations_open ON operations (stage) WHERE stage IN ('pending', 'sending');
CREATE INDEX operations_by_client ON operations (client, sent_at, weight);
CREATE INDEX operations_by_caller ON operations (caller_id, id);
CREATE INDEX operations_by_ending ON operations (ended_at);
CREATE INDEX operations_by_sending ON operations (sent_at);

CREATE TABLE operation_contexts (
    context_id TEXT PRIMARY KEY,
    operation INTEGER NOT NULL REFERENCES operations (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX contexts_by_operation ON operation_contexts (operation);
