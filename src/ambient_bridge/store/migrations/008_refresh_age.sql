ALTER TABLE oauth_refresh_tokens ADD COLUMN issued_at REAL;
UPDATE oauth_refresh_tokens SET issued_at = strftime('%s', 'now');
