"""Part of format 2."""

from hooktrace.store.database import Database


def add_quarantine(db: Database) -> None:
    db.execute(
        """CREATE TABLE quarantine (
            what TEXT NOT NULL, session_id TEXT NOT NULL, item TEXT NOT NULL, error TEXT NOT NULL, at INTEGER NOT NULL,
            UNIQUE (what, session_id, item)
        )"""
    )
