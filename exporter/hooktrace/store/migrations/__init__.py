"""Brings an older store to the present format."""

import sqlite3

from msgspec import msgpack

from hooktrace.store.migrations import saved_state


def from_format_1(db: sqlite3.Connection) -> None:
    for session, state in db.execute("SELECT session, state FROM states").fetchall():
        converted = msgpack.encode(saved_state.from_format_1(msgpack.decode(state)))
        db.execute("UPDATE states SET state = ? WHERE session = ?", (converted, session))
    db.execute("PRAGMA user_version = 2")
