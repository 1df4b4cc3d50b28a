"""Whether a home's daemon runs, and what it says of itself."""

import os

import msgspec

from hooktrace.home import Home, write_atomically
from hooktrace.system import locks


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


def try_lock(home: Home) -> int | None:
    """The descriptor that holds the home's lock, or None if a daemon has it."""
    return locks.try_lock(home.lock)


def is_running(home: Home) -> bool:
    if not home.lock.exists():
        return False
    descriptor = locks.try_lock(home.lock, shared=True)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None
