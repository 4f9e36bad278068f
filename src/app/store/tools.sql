-- For each session, the tools that it offered. Names and counts only.
CREATE TABLE tools (
  name TEXT NOT NULL,
  session TEXT NOT NULL,
  -- The first step that offered it, and how many did.
  since INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  calls INTEGER NOT NULL,
  used_at INTEGER,
  PRIMARY KEY (name, session)
) STRICT, WITHOUT ROWID;
