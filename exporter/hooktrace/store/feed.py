"""The latest hook events, for watching them arrive."""

from msgspec import Struct, msgpack

from hooktrace.store.database import Database
from hooktrace.tracing.spans import Content

KEPT = 1000


class FeedEntry(Struct, array_like=True, gc=False):
    at: int
    session_id: str
    event: str
    detail: str = ""
    content: Content | None = None


def append(db: Database, entries: list[FeedEntry]) -> None:
    rows = [(entry.session_id, msgpack.encode(entry)) for entry in entries[-KEPT:]]
    db.executemany("INSERT INTO feed (session_id, entry) VALUES (?, ?)", rows)
    db.execute("DELETE FROM feed WHERE position <= (SELECT max(position) FROM feed) - ?", (KEPT,))


def after(db: Database, position: int) -> list[tuple[int, FeedEntry]]:
    rows = db.execute("SELECT position, entry FROM feed WHERE position > ? ORDER BY position", (position,))
    return [(position, msgpack.decode(entry, type=FeedEntry)) for position, entry in rows]
