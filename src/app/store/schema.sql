CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL
) STRICT;

-- A fork repeats the entries of its parent, so rows are keyed by entry and belong to the session that came first.
CREATE TABLE calls (
  entry TEXT NOT NULL,
  at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  session TEXT NOT NULL,
  model TEXT NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cache_read INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  cost REAL NOT NULL,
  bare_cost REAL NOT NULL,
  view_tokens INTEGER NOT NULL,
  raw_tokens INTEGER NOT NULL,
  sweep TEXT,
  recalls INTEGER NOT NULL,
  PRIMARY KEY (at, entry, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE removals (
  entry TEXT NOT NULL,
  at INTEGER NOT NULL,
  session TEXT NOT NULL,
  ref TEXT NOT NULL,
  rule TEXT NOT NULL,
  reason TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  PRIMARY KEY (at, entry)
) STRICT, WITHOUT ROWID;
