ALTER TABLE callers ADD COLUMN ends_at REAL;
UPDATE callers SET ends_at = expires_at WHERE kind = 'token';
ALTER TABLE callers ADD COLUMN replaces TEXT;

ALTER TABLE oauth_requests ADD COLUMN answer TEXT;
ALTER TABLE oauth_requests ADD COLUMN caller_id TEXT;
