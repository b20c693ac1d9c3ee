-- The effects whose outcome may still change, as a JSON list. NULL once an operation has settled.
ALTER TABLE operations ADD COLUMN watched TEXT;
CREATE INDEX operations_watched ON operations (sender) WHERE watched IS NOT NULL;
