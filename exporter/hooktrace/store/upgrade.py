"""Creates a store, or brings an older one to the present format.

Each step is one transaction, which finds out for itself what is left to do. So an upgrade that is killed goes on
where it stopped, and several processes can run one at the same time.
"""

import sqlite3
from pathlib import Path

from hooktrace.store import caches, database
from hooktrace.store.database import Database, OnProgress, transaction


def upgrade(db: Database, on_progress: OnProgress) -> None:
    # While another process has the store for a step, this one only reports how far that has come.
    db.execute("PRAGMA busy_timeout = 250")
    while True:
        try:
            with transaction(db):
                if not _take_step(db):
                    break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            if not database.version(db):
                continue
        with transaction(db, "DEFERRED"):
            done = caches.progress(db)
        on_progress(done)
    db.execute(f"PRAGMA busy_timeout = {database.PATIENCE_SECONDS * 1000}")


def _take_step(db: Database) -> bool:
    """Whether there may be more to do."""
    from hooktrace.store.migrations import MIGRATIONS

    version = database.version(db)
    if version == 0:
        database.run_script(db, Path(__file__).with_name("schema.sql").read_text())
        db.executemany("INSERT INTO migrations VALUES (?)", [(name,) for name in MIGRATIONS])
        db.execute(f"PRAGMA user_version = {database.VERSION}")
        caches.create(db)
        database.put(db, "caches", caches.LAYOUT)
        return False
    if version < database.VERSION:
        # First of all, so that no older hooktrace opens a store that is half upgraded.
        db.execute(f"PRAGMA user_version = {database.VERSION}")
        db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY) WITHOUT ROWID")
        caches.invalidate(db)
        return True
    applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
    for name, migrate in MIGRATIONS.items():
        if name not in applied:
            migrate(db)
            db.execute("INSERT INTO migrations VALUES (?)", (name,))
            return True
    if caches.are_current(db):
        return False
    caches.derive_some(db)
    return True
