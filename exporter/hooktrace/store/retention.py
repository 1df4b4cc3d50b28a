"""Deletes whole sessions: by the store's limits, or because the user asks."""

from msgspec import json

from hooktrace.store import series
from hooktrace.store.database import Database, transaction
from hooktrace.tracing.spans import stable_id

_CHOSEN = "(SELECT value FROM json_each(?))"


def delete(db: Database, sessions: dict[int, str]) -> tuple[int, int]:
    """Takes keys and ids. Returns how many spans went, and how many of them were still to be delivered."""
    keys = (json.encode(list(sessions)).decode(),)
    unsent = db.execute(f"DELETE FROM outbox WHERE span IN (SELECT key FROM spans WHERE session IN {_CHOSEN})", keys)
    spans = db.execute(f"DELETE FROM spans WHERE session IN {_CHOSEN}", keys)
    for table in ("states", "cursors", "work", "named", "rate_limits"):
        db.execute(f"DELETE FROM {table} WHERE session IN {_CHOSEN}", keys)
    db.execute(f"DELETE FROM feed WHERE session_id IN (SELECT id FROM sessions WHERE key IN {_CHOSEN})", keys)
    db.execute(
        f"DELETE FROM claims WHERE owner IN {_CHOSEN}", (json.encode(list(map(stable_id, sessions.values()))).decode(),)
    )
    db.execute(f"DELETE FROM sessions WHERE key IN {_CHOSEN}", keys)
    return spans.rowcount, unsent.rowcount


def ended_before(db: Database, time: int, limit: int = -1) -> dict[int, str]:
    return dict(
        db.execute("SELECT key, id FROM sessions WHERE end < ? AND NOT watched ORDER BY end LIMIT ?", (time, limit))
    )


def size(db: Database) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(db.execute(query).fetchone()[0])


def enforce(db: Database, oldest: int, largest: float, now: int) -> None:
    expired = ended_before(db, oldest)
    while expired or (size(db) > largest and (expired := _oldest_hundredth(db, now))):
        with transaction(db):
            spans, unsent = delete(db, expired)
            series.add_drops(db, {"retention": spans - unsent, "undelivered": unsent})
        db.executescript("PRAGMA incremental_vacuum")
        expired = {}


def _oldest_hundredth(db: Database, now: int) -> dict[int, str]:
    return ended_before(db, now, db.execute("SELECT count(*) / 100 + 1 FROM sessions").fetchone()[0])
