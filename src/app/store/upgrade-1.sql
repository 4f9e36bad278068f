-- From format 1 to format 2. Every session and every call stays.
DROP TABLE removals;

ALTER TABLE calls DROP COLUMN input;
ALTER TABLE calls DROP COLUMN output;
ALTER TABLE calls DROP COLUMN cache_read;
ALTER TABLE calls DROP COLUMN cache_write;
ALTER TABLE calls DROP COLUMN raw_tokens;
ALTER TABLE calls DROP COLUMN sweep;
ALTER TABLE calls DROP COLUMN recalls;

ALTER TABLE sessions ADD COLUMN name TEXT;
ALTER TABLE sessions ADD COLUMN role TEXT;
ALTER TABLE sessions ADD COLUMN recording_since INTEGER;
