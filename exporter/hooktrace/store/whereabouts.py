"""What the store knows of where a session's text is."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import DecodeError, Struct, msgpack

from hooktrace.store.database import LISTED, Database, listed
from hooktrace.store.sessions import Summary
from hooktrace.tracing.spans import SECOND, stable_id


class _Flags(Struct):
    """The part of the fold's saved state that matters here."""

    excluded: bool = False
    inherits: bool = False


class Whereabouts(NamedTuple):
    session_id: str
    start: int
    end: int
    is_open: bool
    transcript: str
    state: bytes
    agents: list[str]
    """The subagents whose files were read."""
    purged_until: int

    @property
    def is_excluded(self) -> bool:
        return self._flags().excluded

    @property
    def inherits(self) -> bool:
        """Its transcript begins with rows that are not its own."""
        return self._flags().inherits

    def _flags(self) -> _Flags:
        with suppress(DecodeError, UnicodeDecodeError):
            return msgpack.decode(self.state, type=_Flags)
        return _Flags()


def of(db: Database, session_ids: Iterable[str]) -> list[Whereabouts]:
    query = f"""SELECT key, id, start, end, outcome = 'open',
        coalesce(transcript, ''), CAST(coalesce(state, '') AS BLOB)
        FROM sessions LEFT JOIN states ON session = key WHERE id IN {LISTED}"""
    rows = db.execute(query, (listed(session_ids),)).fetchall()
    agents = defaultdict(list)
    query = f"SELECT session, agent FROM cursors WHERE agent != '' AND session IN {LISTED}"
    for key, agent in db.execute(query, (listed(row[0] for row in rows),)):
        agents[key].append(agent)
    purged = dict(db.execute("SELECT owner, purged_until FROM tombstones WHERE purged_until"))
    return [
        Whereabouts._make((*row[1:], agents[row[0]], purged.get(stable_id(row[1]), 0) if purged else 0)) for row in rows
    ]


def branches_and_models(db: Database) -> dict[int, list[str]]:
    """All that each session has used, by its key."""
    names = defaultdict(list)
    query = """SELECT DISTINCT session, branch FROM work WHERE branch != ''
        UNION ALL SELECT DISTINCT session, name FROM named WHERE topic = 'model'"""
    for key, name in db.execute(query):
        names[key].append(name)
    return names


def span_for(db: Database, summary: Summary, name: str, kind: str, at: int) -> int:
    """The id of the span that a row belongs to: the one that the fold named so, or else the one of its time."""
    named = stable_id(f"{summary.id}/{name}") if name else 0
    # A prompt's row is written just before its turn starts.
    query = """SELECT id, end FROM spans WHERE session = :key AND (id = :named OR (kind = :kind AND start <= :latest))
        ORDER BY id = :named DESC, end >= :at DESC, abs(start - :at) LIMIT 1"""
    values = {"key": summary.key, "named": named, "kind": kind, "at": at, "latest": at + SECOND // 4}
    found, end = db.execute(query, values).fetchone() or (0, 0)
    # A span is stored only once it has ended.
    return named if named and summary.outcome == "open" and end < at else int(found)


class Progress(NamedTuple):
    revision: int
    end: int
    is_open: bool


def progress(db: Database) -> dict[str, Progress]:
    return {row[0]: Progress(*row[1:]) for row in db.execute("SELECT id, revision, end, watched FROM sessions")}


def is_purged(db: Database, owner: int) -> bool:
    """`owner` is a session as the claims name it."""
    return bool(db.execute("SELECT 1 FROM tombstones WHERE owner = ? AND purged_until", (owner,)).fetchone())
