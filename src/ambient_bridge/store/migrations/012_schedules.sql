-- The times of an operation that is sent later or put back, as JSON, and the ID by which the owner finds it.
ALTER TABLE operations ADD COLUMN schedule TEXT;
ALTER TABLE operations ADD COLUMN schedule_id TEXT;
CREATE INDEX operations_by_schedule ON operations (schedule_id) WHERE schedule_id IS NOT NULL;
CREATE INDEX operations_waiting ON operations (stage) WHERE stage IN ('scheduled', 'watching');

-- The schedules whose end nobody was waiting for, until the owner has been told of any trouble.
CREATE TABLE unreported_schedules (
    schedule_id TEXT PRIMARY KEY
) WITHOUT ROWID;
