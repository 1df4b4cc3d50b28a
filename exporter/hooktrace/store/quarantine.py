"""The list of inputs and stored records that were passed over, each counted once. It keeps no part of them."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, get_args

from hooktrace.faults import Fault, Record
from hooktrace.store import series
from hooktrace.store.database import Database

KEPT = 1000
T = TypeVar("T")
TABLE = """CREATE TABLE IF NOT EXISTS quarantine (
    what TEXT NOT NULL, session_id TEXT NOT NULL, item TEXT NOT NULL, error TEXT NOT NULL, at INTEGER NOT NULL,
    UNIQUE (what, session_id, item)
)"""


@contextmanager
def savepoint(db: Database) -> Iterator[None]:
    """All or nothing, inside a transaction or without one."""
    db.execute("SAVEPOINT part")
    try:
        yield
    except BaseException:
        # After a full disk or an I/O error, SQLite may have rolled the whole transaction back by itself.
        if db.in_transaction:
            db.execute("ROLLBACK TO part")
        raise
    finally:
        if db.in_transaction:
            db.execute("RELEASE part")


def drop_reason(fault: Fault) -> str:
    return "damaged_record" if fault.what in get_args(Record) else "internal_error"


def add(db: Database, faults: Iterable[Fault]) -> list[Fault]:
    """Returns those that are new."""
    new = []
    for fault in faults:
        # A file's name, and so an id that comes from one, need not be UTF-8.
        row = [text.encode(errors="replace").decode() for text in fault]
        with savepoint(db):
            db.execute(TABLE)
            if db.execute("INSERT OR IGNORE INTO quarantine VALUES (?, ?, ?, ?, ?)", (*row, time.time_ns())).rowcount:
                db.execute("DELETE FROM quarantine WHERE rowid <= last_insert_rowid() - ?", (KEPT,))
                series.add_drops(db, {drop_reason(fault): 1})
                new.append(fault)
    return new


def note(db: Database, fault: Fault) -> None:
    """For a reader, which goes on even if the store cannot be written just now."""
    with suppress(sqlite3.OperationalError):
        add(db, [fault])


def decode(
    db: Database, decoder: Callable[[Any], T], blob: object, what: Record, session_id: str = "", item: object = ""
) -> T | None:
    """The value of a stored blob, or None if it is damaged."""
    try:
        return decoder(blob)
    except Exception as error:
        note(db, Fault.of(error, what, session_id, item))
        return None


def entries(db: Database) -> list[tuple[int, Fault]]:
    """Latest first, each with the time at which it was found."""
    db.execute(TABLE)
    rows = db.execute("SELECT at, what, session_id, item, error FROM quarantine ORDER BY rowid DESC")
    return [(at, Fault(*fields)) for at, *fields in rows]
