"""The daemon's hold on its home: the lock, and the heartbeat that tells hook.sh not to start another."""

import os
import time
from typing import NoReturn

from hooktrace import liveness
from hooktrace.home import Home
from hooktrace.system import this_process

AHEAD_SECONDS = 4
BEAT_SECONDS = 1
# A daemon that is just leaving holds the lock a little longer than its heartbeat.
LOCK_WAIT_SECONDS = 3


class Presence:
    def __init__(self, home: Home, lock: int) -> None:
        self._home, self._lock, self._beaten_at = home, lock, 0.0

    @classmethod
    def take(cls, home: Home) -> "Presence | None":
        if (kept := this_process.kept_descriptor()) is not None:
            return cls(home, kept)
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while (lock := liveness.try_lock(home)) is None:
            if time.monotonic() > deadline or _is_beating(home):
                return None
            time.sleep(0.05)
        return cls(home, lock)

    def beat(self) -> None:
        now = time.time()
        if abs(now - self._beaten_at) >= BEAT_SECONDS:
            if not self._beaten_at or not self._home.heartbeat.exists():
                self._home.heartbeat.write_text(f"{os.getpid()}\n")
            os.utime(self._home.heartbeat, (now + AHEAD_SECONDS, now + AHEAD_SECONDS))
            self._beaten_at = now

    def fall_silent(self) -> None:
        self._home.heartbeat.unlink(missing_ok=True)
        self._beaten_at = 0

    def clear_start_markers(self, older_than: float = 0) -> None:
        """While a marker of the present ten seconds exists, no hook starts a daemon."""
        for marker in self._home.state.glob("starting.*"):
            slot = marker.suffix[1:]
            if not older_than or not slot.isdecimal() or int(slot) * 10 < time.time() - older_than:
                marker.unlink(missing_ok=True)

    def restart(self) -> NoReturn:
        """Become a new daemon, with the code and settings that are on disk now, and keep the lock meanwhile."""
        this_process.restart(keeping=self._lock)


def _is_beating(home: Home) -> bool:
    try:
        return home.heartbeat.stat().st_mtime > time.time() and liveness.is_running(home)
    except FileNotFoundError:
        return False
