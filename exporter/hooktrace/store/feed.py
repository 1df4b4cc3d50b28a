"""The latest hook events, for watching them arrive."""

from msgspec import Struct, msgpack

from hooktrace.store import quarantine
from hooktrace.store.database import Database
from hooktrace.tracing.spans import Content

KEPT = 1000


class FeedEntry(Struct, array_like=True, gc=False):
    at: int
    session_id: str
    event: str
    detail: str = ""
    content: Content | None = None


_ENTRY = msgpack.Decoder(FeedEntry)


def append(db: Database, entries: list[FeedEntry]) -> None:
    rows = [(entry.session_id, msgpack.encode(entry)) for entry in entries[-KEPT:]]
    db.executemany("INSERT INTO feed (session_id, entry) VALUES (?, ?)", rows)
    db.execute("DELETE FROM feed WHERE position <= (SELECT max(position) FROM feed) - ?", (KEPT,))


def after(db: Database, position: int) -> list[tuple[int, FeedEntry]]:
    query = "SELECT position, session_id, CAST(entry AS BLOB) FROM feed WHERE position > ? ORDER BY position"
    return [
        (place, entry)
        for place, session_id, blob in db.execute(query, (position,)).fetchall()
        if (entry := quarantine.decode(db, _ENTRY.decode, blob, "feed entry", session_id, place))
    ]
