-- The latest edits of the policy file, so that each can be undone.
CREATE TABLE policy_edits (
    id TEXT PRIMARY KEY,
    made_at REAL NOT NULL,
    made_by TEXT NOT NULL,
    summary TEXT NOT NULL,
    old_text TEXT NOT NULL,
    new_text TEXT NOT NULL
);

-- A client's end date, the connection that it replaces, and what became of a request to connect.
ALTER TABLE callers ADD COLUMN ends_at REAL;
UPDATE callers SET ends_at = expires_at WHERE kind = 'token';
ALTER TABLE callers ADD COLUMN replaces TEXT;

ALTER TABLE oauth_requests ADD COLUMN answer TEXT;
ALTER TABLE oauth_requests ADD COLUMN caller_id TEXT;

-- The phone for approvals, and answers for an hour or for always.
CREATE TABLE chosen_phone (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    service TEXT NOT NULL,
    name TEXT NOT NULL
);

CREATE TABLE phone_test (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    service TEXT NOT NULL,
    button_hash TEXT,
    sent_at REAL NOT NULL,
    tapped_at REAL,
    by_another_user INTEGER NOT NULL DEFAULT 0
);

ALTER TABLE notifications ADD COLUMN hour_hash TEXT;
ALTER TABLE notifications ADD COLUMN always_hash TEXT;
ALTER TABLE notifications ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;

ALTER TABLE operations ADD COLUMN remembered TEXT;
ALTER TABLE operations ADD COLUMN approver_name TEXT;

-- The first-run checklist. An owner who has had clients before is past it.
CREATE TABLE setup_progress (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    closed INTEGER NOT NULL,
    open_questions INTEGER
);
INSERT INTO setup_progress (id, closed) SELECT 1, EXISTS (SELECT 1 FROM callers);

-- What the owner said no to there. A yes is in the policy file.
CREATE TABLE setup_declined (
    step TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (step, subject)
);

-- The faults of the policy that the owner has been told of, until each is fixed.
CREATE TABLE policy_alerts (
    fault TEXT PRIMARY KEY
);
