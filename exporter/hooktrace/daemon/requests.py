"""The requests that commands leave for the daemon, as it sees them."""

import os
from pathlib import Path

from hooktrace.home import Home
from hooktrace.tracing.spans import SECOND

STOP_HOLDS_FOR = 60 * SECOND


class Requests:
    """The daemon answers a request by removing its file."""

    def __init__(self, home: Home) -> None:
        self._folder = home.requests
        self._asked_at: dict[str, int] = {}

    def pending(self, now: int) -> list[tuple[str, int, Path]]:
        """Kind, time and file. The time is never ahead, even if the clock has been set back since."""
        earlier, self._asked_at, found = self._asked_at, {}, []
        for name in os.listdir(self._folder):  # noqa: PTH208 (polled)
            kind, at, *_ = *name.split("."), ""
            if not at.isdecimal():
                continue
            if kind == "stop" and abs(now - int(at)) > STOP_HOLDS_FOR:
                # It was left by a command that was killed.
                (self._folder / name).unlink(missing_ok=True)
                continue
            self._asked_at[name] = min(earlier.get(name, int(at)), now)
            found.append((kind, self._asked_at[name], self._folder / name))
        return found
