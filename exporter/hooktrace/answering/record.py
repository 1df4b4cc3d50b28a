"""Puts an answer or a note into its session's trace, without its text."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

import hooktrace
from hooktrace.answering.folder import new_id
from hooktrace.home import Home


def record(home: Home, event: str, session_id: str, action: str, via: str, call_id: str = "", tool: str = "") -> None:
    """It goes through hook.sh, and so takes its place among the session's other events, with or without a daemon."""
    payload = {"hook_event_name": event, "session_id": session_id, "action": action, "source": via}
    # Without an id of its own, a second note within a second would be taken for a repeat.
    payload |= {"tool_use_id": call_id, "tool_name": tool, "id": new_id()}
    script = Path(hooktrace.__file__).with_name("hook.sh")
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            ["/bin/sh", script, sys.executable, home.state, home.config],
            input=msgspec.json.encode(payload) + b"\n",
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=5,
            check=False,
        )
