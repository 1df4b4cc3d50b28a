"""The spans that wait for delivery, and how far each destination has come."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct, json

from hooktrace.store import series
from hooktrace.store.database import Database

if TYPE_CHECKING:
    from hooktrace.config import Destination


class Progress(Struct):
    name: str
    address: str
    takes_spans: bool
    takes_metrics: bool
    position: int
    delivered: int
    last_success: int
    last_error: str
    metrics_error: str
    metrics_as_of: int
    backlog: int
    oldest_unsent: int


def head(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'outbox'").fetchone()[0])


def register(db: Database, destinations: "dict[str, Destination]") -> None:
    """A destination keeps its place under its name, so data that was held follows a corrected address."""
    for known in progress(db):
        wanted = destinations.get(known.name)
        if not wanted or wanted.traces != known.takes_spans:
            series.add_drops(db, {"undelivered": known.backlog})
            db.execute("DELETE FROM destinations WHERE name = ?", (known.name,))
            db.execute("DELETE FROM meta WHERE name IN ('pushed/' || :name, 'pushing/' || :name)", {"name": known.name})
    db.executemany(
        """INSERT INTO destinations (name, address, takes_spans, takes_metrics, position) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET address = excluded.address, takes_metrics = excluded.takes_metrics""",
        [(name, one.address, one.traces, one.metrics, head(db)) for name, one in destinations.items()],
    )
    _trim(db)


def is_wanted(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM destinations WHERE takes_spans").fetchone())


def enqueue(db: Database, session: int, span_ids: Iterable[int] | None = None) -> int:
    """Queue these spans, or all of the session's, with any stored ancestor that was never sent."""
    count, now = 0, time.time_ns()
    wanted = None if span_ids is None else set(span_ids)
    while wanted is None or wanted:
        some = "" if wanted is None else "AND id IN (SELECT value FROM json_each(:ids))"
        marked = db.execute(
            f"SELECT key, parent FROM spans WHERE session = :session AND NOT queued {some}",
            {"session": session, "ids": json.encode(wanted).decode()},
        ).fetchall()
        keys = (json.encode(sorted(key for key, _ in marked)).decode(),)
        db.execute("UPDATE spans SET queued = 1 WHERE key IN (SELECT value FROM json_each(?))", keys)
        db.execute(f"INSERT INTO outbox (span, queued_at) SELECT value, {now} FROM json_each(?)", keys)
        count, wanted = count + len(marked), {parent for _, parent in marked}
    return count


def waiting(db: Database, name: str, limit: int) -> list[tuple[int, str, bytes]]:
    """Position, session id and stored span."""
    return db.execute(
        """SELECT outbox.position, sessions.id, body FROM outbox
        CROSS JOIN spans ON spans.key = span CROSS JOIN sessions ON sessions.key = session
        WHERE outbox.position > (SELECT position FROM destinations WHERE name = ?) ORDER BY outbox.position LIMIT ?""",
        (name, limit),
    ).fetchall()


def advance(db: Database, name: str, position: int, delivered: int) -> None:
    db.execute(
        """UPDATE destinations SET position = ?, delivered = delivered + ?, last_success = ?, last_error = ''
        WHERE name = ?""",
        (position, delivered, time.time_ns(), name),
    )
    _trim(db)


def _trim(db: Database) -> None:
    slowest = "SELECT coalesce(min(position), ?) FROM destinations WHERE takes_spans"
    db.execute(f"DELETE FROM outbox WHERE position <= ({slowest})", (head(db),))


def record_error(db: Database, name: str, error: str) -> None:
    db.execute("UPDATE destinations SET last_error = ? WHERE name = ?", (error, name))


def record_metrics(db: Database, name: str, as_of: int, error: str = "") -> None:
    query = "UPDATE destinations SET metrics_as_of = max(metrics_as_of, ?), metrics_error = ? WHERE name = ?"
    db.execute(query, (as_of, error, name))


def is_sending(db: Database, name: str) -> bool:
    return any(one.name == name and one.backlog and not one.last_error for one in progress(db))


def behind(db: Database, position: int, as_of: int) -> list[str]:
    """The destinations that lack a span up to this position, or metrics as of this time."""
    rows = db.execute(
        """SELECT name FROM destinations WHERE (takes_metrics AND metrics_as_of < ?) OR (takes_spans AND EXISTS (
            SELECT 1 FROM outbox WHERE outbox.position > destinations.position AND outbox.position <= ?))""",
        (as_of, position),
    )
    return [row[0] for row in rows]


def progress(db: Database) -> list[Progress]:
    unsent = "FROM outbox WHERE takes_spans AND outbox.position > destinations.position"
    rows = db.execute(
        f"""SELECT *, (SELECT count(*) {unsent}), coalesce((SELECT queued_at {unsent} ORDER BY position LIMIT 1), 0)
        FROM destinations ORDER BY name"""
    )
    return [Progress(*row) for row in rows]
