"""Whether a home's daemon runs, and what it says of itself."""

import fcntl
import os

import msgspec

from hooktrace.home import Home, write_atomically


class DaemonInfo(msgspec.Struct):
    pid: int = 0
    version: str = ""
    url: str = ""
    problem: str = ""
    """Why it could not start, or what it is working around."""


def read_info(home: Home) -> DaemonInfo:
    try:
        return msgspec.json.decode(home.daemon_info.read_bytes(), type=DaemonInfo)
    except (OSError, msgspec.DecodeError):
        return DaemonInfo()


def write_info(home: Home, info: DaemonInfo) -> None:
    write_atomically(home.daemon_info, msgspec.json.encode(info))


def try_lock(home: Home, mode: int = fcntl.LOCK_EX) -> int | None:
    """The descriptor that holds the home's lock, or None if a daemon has it."""
    descriptor = os.open(home.lock, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_running(home: Home) -> bool:
    if not home.lock.exists():
        return False
    descriptor = try_lock(home, fcntl.LOCK_SH)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None
