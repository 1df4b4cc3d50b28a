"""Opens the store, and knows its version."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, msgpack

from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.store import migrations

# Covers the tables and the blobs in them, the fold's saved state included.
VERSION = 2
T = TypeVar("T")
Database = sqlite3.Connection


class NewerStore(HooktraceError):
    pass


def connect(home: Home) -> Database:
    home.create()
    if not home.store.exists():
        # SQLite gives its journal files the mode of this one.
        os.close(os.open(home.store, os.O_CREAT | os.O_WRONLY, 0o600))
    return _prepare(sqlite3.connect(home.store, timeout=600, isolation_level=None), home.store)


def connect_to_read(home: Home) -> Database:
    """Where nothing was stored yet, an empty store that leaves no file."""
    return (
        connect(home)
        if home.store.exists()
        else _prepare(sqlite3.connect(":memory:", isolation_level=None), home.store)
    )


def _prepare(db: Database, path: Path) -> Database:
    try:
        version = _version(db)
        if version > VERSION:
            raise NewerStore(
                f"{path} was written by a newer hooktrace (format {version}; this one reads {VERSION}). "
                "It was not changed. Upgrade hooktrace."
            )
        if version == 0:
            _create(db)
        elif version == 1:
            with transaction(db):
                if _version(db) == 1:
                    migrations.from_format_1(db)
        db.execute("PRAGMA journal_mode = WAL")
        # The spool file goes after the commit, so the commit must be on disk.
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA journal_size_limit = 16777216")
    except BaseException:
        db.close()
        raise
    return db


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: Database) -> None:
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    with transaction(db):
        if _version(db) == 0:
            for statement in Path(__file__).with_name("schema.sql").read_text().split(";\n"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")


@contextmanager
def transaction(db: Database, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield


def get(db: Database, name: str, kind: type[T], default: T) -> T:
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return msgpack.decode(row[0], type=kind) if row else default


def put(db: Database, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, msgpack.encode(value)))


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or isinstance(error, DecodeError)


def files(home: Home) -> list[Path]:
    return sorted(home.state.glob(f"{home.store.name}*"))


def damaged_files(home: Home) -> list[Path]:
    return sorted(home.state.glob(f"damaged-*-{home.store.name}*"))


def set_aside(home: Home) -> Path:
    prefix = time.strftime("damaged-%Y%m%dT%H%M%S-")
    for file in files(home):
        file.rename(file.with_name(prefix + file.name))
    return home.store.with_name(prefix + home.store.name)
