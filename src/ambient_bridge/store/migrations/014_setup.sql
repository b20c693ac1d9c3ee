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
