"""What answer.sh runs. Its one line of output comes last, so any failure leaves the decision to the terminal."""

import json
import signal
import sys
import time
from pathlib import Path
from typing import Any

from hooktrace import config
from hooktrace.answering import folder, notes, waiting
from hooktrace.claude import calls, places
from hooktrace.claude.decoding import decode
from hooktrace.claude.hooks import is_from_another_agent
from hooktrace.claude.payloads import PAYLOAD, Payload
from hooktrace.home import Home
from hooktrace.privacy.rules import Privacy


def _is_allowed(home: Home, payload: Payload) -> bool:
    settings = config.load(home, {})
    privacy = Privacy(config.Capture(), settings.exclude)
    is_request = payload.hook_event_name == "PermissionRequest"
    return (
        settings.answers.enabled
        and not privacy.excludes_any(places.find(payload.cwd, payload.transcript_path or "").folders)
        and not (is_request and calls.is_hidden(payload.tool_name, payload.tool_input, privacy))
    )


def respond(home: Home, data: bytes, client_pid: int) -> dict[str, Any] | None:
    since, payload = time.time_ns(), decode(PAYLOAD, data)
    if not payload or payload.agent_id or is_from_another_agent(payload):
        return None
    if not (folder.SESSION_ID.fullmatch(payload.session_id) and _is_allowed(home, payload)):
        return None
    if payload.hook_event_name == "PermissionRequest":
        return waiting.wait(home, payload, client_pid, since, lambda: _is_allowed(home, payload))
    return notes.deliver(home, payload.session_id, payload.hook_event_name)


def main() -> None:
    # Leaving by an exception removes the request's file.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    state, settings, client_pid = sys.argv[1:]
    if output := respond(Home(Path(state), Path(settings)), sys.stdin.buffer.read(), int(client_pid)):
        print(json.dumps(output), flush=True)


if __name__ == "__main__":
    main()
