"""The list of inputs and stored records that were passed over, each counted once. It keeps no part of them."""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, get_args

from hooktrace.faults import Fault, Record
from hooktrace.store import series
from hooktrace.store.database import LISTED, Database, listed, savepoint

KEPT = 1000
T = TypeVar("T")


def drop_reason(fault: Fault) -> str:
    return "damaged_record" if fault.what in get_args(Record) else "internal_error"


def add(db: Database, faults: Iterable[Fault]) -> list[Fault]:
    """Returns those that are new."""
    new = []
    for fault in faults:
        # A file's name, and so an id that comes from one, need not be UTF-8.
        row = [text.encode(errors="replace").decode() for text in fault]
        with savepoint(db):
            if db.execute("INSERT OR IGNORE INTO quarantine VALUES (?, ?, ?, ?, ?)", (*row, time.time_ns())).rowcount:
                db.execute("DELETE FROM quarantine WHERE rowid <= last_insert_rowid() - ?", (KEPT,))
                series.add_drops(db, {drop_reason(fault): 1})
                new.append(fault)
    return new


def note(db: Database, fault: Fault) -> None:
    """For a reader, which goes on even if the store cannot be written just now."""
    with suppress(sqlite3.OperationalError):
        # Asked first, so that meeting it again does not wait for a writer.
        query = "SELECT 1 FROM quarantine WHERE what = ? AND session_id = ? AND item = ?"
        if not db.execute(query, fault[:3]).fetchone():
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
    rows = db.execute("SELECT at, what, session_id, item, error FROM quarantine ORDER BY rowid DESC")
    return [(at, Fault(*fields)) for at, *fields in rows]


def forget(db: Database, session_ids: Iterable[str] = (), found_before: int = 0) -> None:
    db.execute(f"DELETE FROM quarantine WHERE at < ? OR session_id IN {LISTED}", (found_before, listed(session_ids)))
