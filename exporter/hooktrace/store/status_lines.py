"""What sessions' status lines have said: readings of the allowance, and the client's own cost."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, msgpack

from hooktrace.store.database import LISTED, Database, listed
from hooktrace.tracing.spans import stable_id

# Responses that overlap can report a little out of order. A fall of this many points means a larger allowance.
REAL_FALL = 10


class Reading(NamedTuple):
    percent: float
    resets_at: int


class StatusLine(Struct):
    session_id: str
    at: int
    pid: int
    folder: int
    """See `folder_of`."""
    cost: float | None
    api_ms: float
    """The client's total time in requests. It grows with each response."""
    readings: dict[str, Reading]


def folder_of(transcript: str) -> int:
    """A hash of the client's configuration folder, which holds one login at a time."""
    return stable_id(transcript.rpartition("/projects/")[0])


def record(db: Database, line: StatusLine) -> None:
    """Call inside a transaction."""
    query = "SELECT pid, api_ms, readings, first_at, first_cost, cost FROM status_lines WHERE session_id = ?"
    row = db.execute(query, (line.session_id,)).fetchone()
    pid, api_ms, blob, first_at, first_cost, cost = row or (None, 0, b"\x80", 0, None, None)
    before = msgpack.decode(blob, type=dict[str, Reading])
    if pid != line.pid or line.cost is None or cost is None or line.cost < cost:
        first_at, first_cost = line.at, line.cost
    db.execute(
        "INSERT OR REPLACE INTO status_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            line.session_id,
            line.at,
            line.pid,
            line.api_ms,
            msgpack.encode(line.readings),
            first_at,
            first_cost,
            line.cost,
        ),
    )
    week = line.readings["seven_day"].resets_at if "seven_day" in line.readings else 0
    for name, reading in line.readings.items():
        last = before.get(name)
        # An idle client draws its status line again with what it heard long ago.
        if reading == last and line.api_ms == api_ms:
            continue
        is_same_window = last and pid == line.pid and last.resets_at == reading.resets_at
        has_fallen = last and is_same_window and last.percent - reading.percent >= REAL_FALL
        db.execute(
            """INSERT INTO readings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8) ON CONFLICT DO UPDATE
            SET seen_at = max(seen_at, ?7), at = max(at, ?8), fell_at = max(fell_at, ?8)""",
            (line.session_id, name, *reading, line.folder, week, line.at, line.at if has_fallen else 0),
        )


def client_cost(db: Database, session_id: str) -> float:
    """An open session's cost by its client, whose compactions and titles reach the transcript only at exit. Or 0.

    A client may start from the total of an earlier process or of a fork's parent, so only its growth is used.
    """
    row = db.execute(
        """SELECT cost - first_cost + (
            SELECT total(cost_usd) FROM spans WHERE session = sessions.key AND +kind = 'model' AND +end <= first_at
        ) FROM status_lines JOIN sessions ON id = session_id WHERE session_id = ? AND cost > first_cost""",
        (session_id,),
    ).fetchone()
    return float(row[0]) if row else 0


def forget(db: Database, session_ids: Iterable[str]) -> None:
    ids = (listed(session_ids),)
    for table in ("status_lines", "readings", "notices"):
        db.execute(f"DELETE FROM {table} WHERE session_id IN {LISTED}", ids)


def expire(db: Database, now: int, oldest: int) -> None:
    db.execute("DELETE FROM readings WHERE resets_at < ?", (now,))
    db.execute("DELETE FROM notices WHERE until < ?", (now,))
    db.execute("DELETE FROM status_lines WHERE at < ?", (oldest,))
