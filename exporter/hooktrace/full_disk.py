"""Recognises a full disk, and reads the hook's tally of the events that it could not write.

The tally is a newline and then a letter for each event. The newline makes the file own a block of the disk, so a hook
can append a few thousand letters when no other write succeeds.
"""

import errno
import os
import sqlite3
from collections import Counter
from contextlib import suppress

from hooktrace.home import Home
from hooktrace.system import disks

REASONS = {b"f": "disk_full", b"r": "spool_read_only"}


def is_cause_of(error: BaseException, home: Home) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    # SQLite reports a journal or an index that it cannot make as any other failure to write.
    is_vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
    return code == sqlite3.SQLITE_FULL or (is_vague and disks.is_full(home.state))


def explain(home: Home) -> str:
    return f"The disk that holds {home.state} is full. New events are lost until there is room."


def read_tally(home: Home) -> bytes:
    try:
        return home.lost.read_bytes()
    except FileNotFoundError:
        return b""


def lost_events(tally: bytes) -> Counter[str]:
    return +Counter({reason: tally.count(letter) for letter, reason in REASONS.items()})


def add_to_tally(home: Home, events: int) -> None:
    with suppress(OSError), home.lost.open("ab") as file:
        file.write(b"f" * events)


def remove_from_tally(home: Home, counted: bytes) -> None:
    """In place, so that the file keeps its block."""
    with suppress(OSError), os.fdopen(os.open(home.lost, os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as file:
        later = file.read()[len(counted) :]
        file.seek(0)
        file.write(b"\n" + later)
        file.truncate()
