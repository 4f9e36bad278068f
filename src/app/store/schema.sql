CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT,
  role TEXT,
  -- When a Pi began to record this session. It is cleared on a clean end, so a value tells the next Pi which calls
  -- a crash may have kept from the database.
  recording_since INTEGER
) STRICT;

-- A fork repeats the entries of its parent, so rows are keyed by entry and belong to the session that came first.
CREATE TABLE calls (
  entry TEXT NOT NULL,
  at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  session TEXT NOT NULL,
  model TEXT NOT NULL,
  cost REAL NOT NULL,
  bare_cost REAL NOT NULL,
  view_tokens INTEGER NOT NULL,
  PRIMARY KEY (at, entry, kind)
) STRICT, WITHOUT ROWID;
