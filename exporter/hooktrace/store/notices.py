"""The notifications that are planned or were sent, so that each is sent once whatever happens to the daemon."""

from collections.abc import Iterable
from typing import NamedTuple

from hooktrace.store.database import LISTED, Database, listed
from hooktrace.tracing.spans import stable_id


class Notice(NamedTuple):
    key: str
    """What it is about. A second notice with this key is dropped."""
    line: str
    until: int
    """After this it is no longer sent, and is forgotten."""
    session_id: str = ""
    due: int = 0
    """It is not sent earlier."""
    is_urgent: bool = False


def add(db: Database, notices: Iterable[Notice]) -> None:
    rows = [(stable_id(notice.key), *notice[1:]) for notice in notices]
    db.executemany(
        "INSERT OR IGNORE INTO notices (key, line, until, session_id, due, is_urgent) VALUES (?, ?, ?, ?, ?, ?)", rows
    )


def unsent(db: Database, now: int) -> list[Notice]:
    """Urgent ones first. Their keys are hashes."""
    query = """SELECT CAST(key AS TEXT), line, until, session_id, due, is_urgent FROM notices
        WHERE line != '' AND until >= ? ORDER BY is_urgent DESC, position"""
    return list(map(Notice._make, db.execute(query, (now,))))


def withdraw(db: Database, keys: Iterable[str]) -> None:
    db.execute(f"DELETE FROM notices WHERE line != '' AND key IN {LISTED}", (listed(map(stable_id, keys)),))


def mark_sent(db: Database, notices: Iterable[Notice]) -> None:
    db.execute(f"UPDATE notices SET line = '' WHERE key IN {LISTED}", (listed(int(one.key) for one in notices),))
