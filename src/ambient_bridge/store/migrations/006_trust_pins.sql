CREATE TABLE trust_pins (
    rule TEXT PRIMARY KEY,
    policy_file TEXT NOT NULL,
    definitions TEXT NOT NULL
) WITHOUT ROWID;
