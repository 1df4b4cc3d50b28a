"""Whether a home's daemon runs, and what it says of itself."""

import hashlib
import os
import time
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from hooktrace import full_disk
from hooktrace.home import Home, write_atomically
from hooktrace.system import disks, locks

STUCK_SECONDS = 60


class DaemonInfo(msgspec.Struct):
    pid: int = 0
    version: str = ""
    url: str = ""
    problem: str = ""
    """Why it could not start, or what it is working around."""
    failure: str = ""
    """Why it stores nothing at present."""


def read_info(home: Home) -> DaemonInfo:
    try:
        return msgspec.json.decode(home.daemon_info.read_bytes(), type=DaemonInfo)
    except (OSError, msgspec.DecodeError):
        return DaemonInfo()


def write_info(home: Home, info: DaemonInfo) -> None:
    write_atomically(home.daemon_info, msgspec.json.encode(info))


def failure(home: Home) -> str:
    """Why events are not being stored, as far as that can be told."""
    # On a full disk the daemon cannot write that down.
    if disks.is_full(home.state):
        return full_disk.explain(home)
    if not is_running(home):
        return ""
    with suppress(FileNotFoundError):
        if (silence := time.time() - home.heartbeat.stat().st_mtime) > STUCK_SECONDS:
            return f"The daemon has been at one step for {silence:.0f} s. Another program may have the store locked."
    return read_info(home).failure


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


def browser_origin(url: str, token: str) -> str:
    """The same port under a name that changes with the token. Browsers resolve such names, but not all programs do.

    Whoever held the port earlier could leave a script, a cached page or a service worker under the names of that time.
    """
    address = urlsplit(url)
    if address.hostname not in ("localhost", "127.0.0.1", "::1"):
        return url
    return f"http://{hashlib.sha256(token.encode()).hexdigest()[:16]}.localhost:{address.port}"
