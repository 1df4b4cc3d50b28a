"""Finding, starting and asking the daemon. All of it goes through the home folder, never through a port."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from hooktrace import __version__, full_disk
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.liveness import failure, is_running, read_info, try_lock

# hook.sh passes on the same ones.
INHERITED = ("HOME", "PATH", "LANG", "HOOKTRACE_LISTEN", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
POLL_SECONDS = 0.02

Request = Literal["flush", "reconcile", "stop"]


class DaemonClient:
    """Keeps a daemon running while a command waits for it."""

    def __init__(self, home: Home, timeout: float) -> None:
        self._home, self._deadline = home, time.monotonic() + timeout
        self._child: subprocess.Popen[bytes] | None = None
        home.create()
        if is_running(home) and read_info(home).version not in ("", __version__):
            stop(home)

    def wait(self) -> bool:
        """Pause for a moment. False once the time is up."""
        home = self._home
        exit_code = self._child.poll() if self._child else 0
        if exit_code is not None and not is_running(home):
            if exit_code > 0:
                raise HooktraceError(read_info(home).problem or f"The daemon could not start. See {home.log}.")
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "hooktrace", "serve", "--detached", home.state, home.config],
                env={name: os.environ[name] for name in INHERITED if name in os.environ},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        time.sleep(POLL_SECONDS)
        return time.monotonic() < self._deadline

    def ask(self, request: Request) -> None:
        """Returns once the daemon has processed all that happened before now."""
        while True:
            try:
                with _posted(self._home, request) as file:
                    while file.exists():
                        self._wait_or_give_up()
                return
            except OSError as error:
                # The spool may be what fills the disk, and then the daemon makes room.
                if not full_disk.is_cause_of(error, self._home):
                    raise
                self._wait_or_give_up()

    def _wait_or_give_up(self) -> None:
        if not self.wait():
            why = failure(self._home) or "`hooktrace status` shows its backlog."
            raise HooktraceError(f"The daemon has not caught up in time. {why}")


@contextmanager
def _posted(home: Home, request: Request) -> Iterator[Path]:
    file = home.requests / f"{request}.{time.time_ns()}.{os.getpid()}"
    file.touch(0o600)
    try:
        yield file
    finally:
        file.unlink(missing_ok=True)


def pending_requests(home: Home) -> list[tuple[str, int, Path]]:
    """Kind, time and file. The daemon answers by removing the file."""
    names = [name.split(".") for name in os.listdir(home.requests)]  # noqa: PTH208 (polled)
    return [
        (name[0], int(name[1]), home.requests / ".".join(name)) for name in names if name[1:] and name[1].isdecimal()
    ]


@contextmanager
def stopped(home: Home) -> Iterator[None]:
    """No daemon runs meanwhile, whatever the hooks try."""
    home.create()
    while (lock := try_lock(home)) is None:
        stop(home)
    try:
        yield
    finally:
        os.close(lock)


def stop(home: Home, timeout: float = 60) -> bool:
    """Whether one was running."""
    if not is_running(home):
        return False
    home.create()
    deadline = time.monotonic() + timeout
    while is_running(home):
        # Posted anew if the daemon has taken it for a stale one, as it does when the clock is set meanwhile.
        with _posted(home, "stop") as file:
            while file.exists() and is_running(home):
                if time.monotonic() > deadline:
                    pid = read_info(home).pid
                    raise HooktraceError(f"The daemon (pid {pid}) has not stopped. It is safe to kill it.")
                time.sleep(POLL_SECONDS)
    return True
