"""The interactive client inside tmux. Every step waits for what it needs, on the screen or in the client's status."""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tests.support.machine import eventually

# The client is idle for a moment between a turn and one that it injects, and takes a key only once it has drawn.
STEADY = 0.3
# A new dialog takes no key at first, so that one meant for the prompt does not answer it.
DIALOG_IGNORES_KEYS = 1.5


def _changed_at(state: dict[str, Any]) -> float:
    return float(state.get("statusUpdatedAt", state.get("updatedAt", 0))) / 1000


class Terminal:
    def __init__(self, socket: Path, sessions: Path, folder: Path, command: str) -> None:
        self._socket, self._asked_at = socket, 0.0
        size = ("-x", "200", "-y", "50")
        self.pid = int(self._tmux("new-session", "-dPF", "#{pane_pid}", *size, "-c", str(folder), f"exec {command}"))
        self._process, self._status_file = psutil.Process(self.pid), sessions / f"{self.pid}.json"

    def _tmux(self, *arguments: str) -> str:
        return subprocess.run(["tmux", "-S", self._socket, *arguments], capture_output=True, text=True).stdout

    @property
    def screen(self) -> str:
        return self._tmux("capture-pane", "-p")

    def shows(self, text: str) -> bool:
        """Wherever the lines were wrapped."""
        return "".join(text.split()) in "".join(self.screen.split())

    @property
    def state(self) -> dict[str, Any]:
        """What the client says of itself, such as its `status` and `sessionId`."""
        with suppress(OSError, ValueError):
            return dict(json.loads(self._status_file.read_text()))
        return {}

    def until(self, status: str) -> None:
        """Waits until the client has become `idle`, `busy` or `waiting`, or any of several, since the last key."""

        def has_status() -> bool:
            state = self.state
            return state.get("status") in status.split() and self._asked_at < _changed_at(state) < time.time() - STEADY

        try:
            eventually(has_status, timeout=30)
        except AssertionError:
            raise TimeoutError(f"The client is not {status}: {self.state}\n{self.screen.strip()}") from None

    def press(self, key: str, until: str = "") -> None:
        if (state := self.state).get("status") == "waiting":
            time.sleep(max(0, _changed_at(state) + DIALOG_IGNORES_KEYS - time.time()))
        self._asked_at = time.time()
        self._tmux("send-keys", key)
        if until:
            self.until(until)

    def say(self, text: str, until: str = "idle") -> None:
        before = self.screen
        self._tmux("send-keys", "-l", text)
        # An Enter that arrives with the text would be pasted along with it.
        eventually(lambda: self.screen != before and (self.shows(text.lstrip("!")) or self.shows("[Pasted text")))
        self.press("Enter", until)

    def exit(self) -> None:
        self.say("/exit", until="")
        eventually(lambda: self.has_exited)

    @property
    def has_exited(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return self._process.status() == psutil.STATUS_ZOMBIE
        return True

    def close(self) -> None:
        self._tmux("kill-server")
        eventually(lambda: self.has_exited)
