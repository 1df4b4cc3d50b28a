"""Format 1 kept nothing from the status line, and remembered notifications only in memory."""

from hooktrace.store.database import Database, run_script


def add_allowance(db: Database) -> None:
    run_script(db, TABLES)


TABLES = """
CREATE TABLE status_lines (
    session_id TEXT PRIMARY KEY, at INTEGER NOT NULL, pid INTEGER NOT NULL, api_ms REAL NOT NULL,
    readings BLOB NOT NULL, first_at INTEGER NOT NULL, first_cost REAL, cost REAL
) WITHOUT ROWID;
CREATE TABLE readings (
    session_id TEXT NOT NULL, name TEXT NOT NULL, percent REAL NOT NULL, resets_at INTEGER NOT NULL,
    folder INTEGER NOT NULL, week INTEGER NOT NULL,
    at INTEGER NOT NULL, seen_at INTEGER NOT NULL, fell_at INTEGER NOT NULL,
    PRIMARY KEY (session_id, name, resets_at, week, percent)
) WITHOUT ROWID;
CREATE TABLE notices (
    position INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, line TEXT NOT NULL, until INTEGER NOT NULL,
    session_id TEXT NOT NULL, due INTEGER NOT NULL, is_urgent INTEGER NOT NULL
);
"""
