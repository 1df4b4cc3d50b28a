"""What the store keeps of a session that must not come back. It has a hash of the id, and nothing of the work.

A transcript outlives `purge`, and would otherwise bring the whole session back at its next hook.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import DecodeError, Struct, msgpack

from hooktrace.store import database
from hooktrace.store.database import LISTED, Database, listed
from hooktrace.tracing.spans import stable_id


class Tombstone(NamedTuple):
    purged_until: int = 0
    """Rows of its transcripts up to this time are passed over."""
    is_excluded: bool = False
    has_root: bool = False
    """A backend has the root of its trace, so what follows needs a new trace."""


class _Exclusion(Struct):
    excluded: bool = False


def get(db: Database, session_id: str) -> Tombstone:
    query = "SELECT purged_until, is_excluded, has_root FROM tombstones WHERE owner = ?"
    row = db.execute(query, (stable_id(session_id),)).fetchone()
    return Tombstone(*row) if row else Tombstone()


def put(db: Database, session_id: str, new: Tombstone) -> None:
    if any(new):
        merged = map(max, get(db, session_id), new)
        db.execute("INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?)", (stable_id(session_id), *merged))


def leave(db: Database, sessions: dict[int, str], purged_until: int = 0) -> None:
    """Before these sessions are deleted, by key and id. Without `purged_until`, only an excluded one leaves any."""
    for key, session_id in sessions.items():
        has_root = bool(purged_until) and _was_root_sent(db, key, session_id)
        put(db, session_id, Tombstone(purged_until, is_stored_as_excluded(db, key), has_root))


def is_stored_as_excluded(db: Database, key: int) -> bool:
    for (state,) in db.execute("SELECT CAST(state AS BLOB) FROM states WHERE session = ?", (key,)):
        with suppress(DecodeError):
            return msgpack.decode(state, type=_Exclusion).excluded
    return False


def _was_root_sent(db: Database, key: int, session_id: str) -> bool:
    query = """SELECT 1 FROM deliveries WHERE session = :key AND span = :root AND NOT EXISTS (
        SELECT 1 FROM outbox WHERE route = deliveries.route AND session = :key AND span = :root)"""
    return bool(db.execute(query, {"key": key, "root": stable_id(f"{session_id}/session/")}).fetchone())


def inherit_full_purge(db: Database, session_id: str) -> None:
    """After a purge of everything, any session that the store does not know may be one of those purged."""
    until = database.get(db, "purged_until", int, 0)
    if until and not db.execute("SELECT 1 FROM sessions WHERE id = ?", (session_id,)).fetchone():
        put(db, session_id, Tombstone(until))


def purged_among(db: Database, session_ids: Iterable[str]) -> list[str]:
    owners = {owner for (owner,) in db.execute("SELECT owner FROM tombstones WHERE purged_until")}
    return [session_id for session_id in session_ids if stable_id(session_id) in owners] if owners else []


def continued(db: Database, session_ids: Iterable[str]) -> dict[str, bool]:
    """Those of these purged sessions that have gone on since, each with whether it is open."""
    return dict(db.execute(f"SELECT id, outcome = 'open' FROM sessions WHERE id IN {LISTED}", (listed(session_ids),)))


def lift_purge(db: Database, session_id: str) -> None:
    db.execute("UPDATE tombstones SET purged_until = 0, has_root = 0 WHERE owner = ?", (stable_id(session_id),))
    db.execute("DELETE FROM tombstones WHERE owner = ? AND NOT is_excluded", (stable_id(session_id),))


def note_exclusions(db: Database, patterns: Sequence[str]) -> bool:
    """Whether a pattern that was in force has been taken out of the settings since exclusions were last lifted."""
    noted, present = database.get(db, "exclusions", set[int], set()), set(map(stable_id, patterns))
    if not present <= noted:
        database.put(db, "exclusions", noted | present)
    return not noted <= present


def lift_exclusions(db: Database, session_ids: Iterable[str], patterns: Sequence[str]) -> None:
    """Their transcripts then decide anew whether they are excluded."""
    owners = (listed(map(stable_id, session_ids)),)
    db.execute(f"UPDATE tombstones SET is_excluded = 0 WHERE owner IN {LISTED}", owners)
    db.execute("DELETE FROM tombstones WHERE NOT is_excluded AND NOT purged_until")
    database.put(db, "exclusions", set(map(stable_id, patterns)))
