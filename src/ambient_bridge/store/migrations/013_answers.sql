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
