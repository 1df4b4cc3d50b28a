-- Times are nanoseconds since the epoch. Blobs are MessagePack.

CREATE TABLE meta (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- What lists show of a session. `start` is 0 until it has a span.
CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL DEFAULT 0,
    watched INTEGER NOT NULL DEFAULT 0,
    activity BLOB,
    project TEXT NOT NULL DEFAULT '',
    branch TEXT NOT NULL DEFAULT '',
    model TEXT NOT NULL DEFAULT '',
    outcome TEXT NOT NULL DEFAULT 'open',
    start INTEGER NOT NULL DEFAULT 0,
    end INTEGER NOT NULL DEFAULT 0,
    turns INTEGER NOT NULL DEFAULT 0,
    failed_turns INTEGER NOT NULL DEFAULT 0,
    model_calls INTEGER NOT NULL DEFAULT 0,
    unpriced_calls INTEGER NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cache_read_tokens INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_end ON sessions (end);
CREATE INDEX sessions_watched ON sessions (key) WHERE watched;

CREATE TABLE states (session INTEGER PRIMARY KEY, transcript TEXT NOT NULL, state BLOB NOT NULL);
CREATE TABLE cursors (
    session INTEGER NOT NULL, agent TEXT NOT NULL, cursor BLOB NOT NULL, PRIMARY KEY (session, agent)
) WITHOUT ROWID;

-- Which session counted a response or prompt, so that no copy of it counts again. Both are hashes of ids.
CREATE TABLE claims (claim INTEGER PRIMARY KEY, owner INTEGER NOT NULL);

CREATE TABLE spans (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    id INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    queued INTEGER NOT NULL DEFAULT 0,
    body BLOB NOT NULL,
    UNIQUE (session, id)
);

CREATE TABLE outbox (position INTEGER PRIMARY KEY AUTOINCREMENT, span INTEGER NOT NULL, queued_at INTEGER NOT NULL);
CREATE TABLE destinations (
    name TEXT PRIMARY KEY,
    address TEXT NOT NULL,
    takes_spans INTEGER NOT NULL,
    takes_metrics INTEGER NOT NULL,
    position INTEGER NOT NULL,
    delivered INTEGER NOT NULL DEFAULT 0,
    last_success INTEGER NOT NULL DEFAULT 0,
    last_error TEXT NOT NULL DEFAULT '',
    metrics_error TEXT NOT NULL DEFAULT '',
    metrics_as_of INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE series (
    metric TEXT NOT NULL, labels BLOB NOT NULL, sample BLOB NOT NULL, PRIMARY KEY (metric, labels)
) WITHOUT ROWID;
CREATE TABLE label_values (label TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (label, value)) WITHOUT ROWID;

-- Sums for reports, see tallies.py. A slot is a quarter of an hour, which fits every time zone.
CREATE TABLE work (
    slot INTEGER NOT NULL,
    branch TEXT NOT NULL,
    agent TEXT NOT NULL,
    session INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    turns INTEGER NOT NULL,
    failed_turns INTEGER NOT NULL,
    model_calls INTEGER NOT NULL,
    unpriced_calls INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL,
    failed_tool_calls INTEGER NOT NULL,
    call_seconds REAL NOT NULL,
    turn_seconds REAL NOT NULL,
    model_seconds REAL NOT NULL,
    tool_seconds REAL NOT NULL,
    user_seconds REAL NOT NULL,
    retry_seconds REAL NOT NULL,
    compaction_seconds REAL NOT NULL,
    other_seconds REAL NOT NULL,
    first_answer INTEGER NOT NULL,
    PRIMARY KEY (slot, branch, agent, session)
) WITHOUT ROWID;

-- In the order of names, so that grouping by them needs no sorting.
CREATE TABLE named (
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    slot INTEGER NOT NULL,
    session INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    seconds REAL NOT NULL,
    failed_seconds REAL NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    PRIMARY KEY (topic, name, slot, session)
) WITHOUT ROWID;

CREATE TABLE rate_limits (what TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, session INTEGER NOT NULL);
CREATE INDEX rate_limits_by_start ON rate_limits (start);

-- The latest hook events, for `hooktrace events`.
CREATE TABLE feed (position INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, entry BLOB NOT NULL);
