"""What an open session was asked, and the call that it runs or waits for."""

from typing import NamedTuple

from hooktrace.claude.entries import Entry
from hooktrace.text import calls
from hooktrace.text.details import by_time
from hooktrace.text.labels import STARTS_A_TURN
from hooktrace.text.sources import Source
from hooktrace.tracing.spans import Activity
from hooktrace.tracing.state import Session


class Present(NamedTuple):
    prompt: Entry | None
    call: Entry | None
    """Its `input` is whole."""


def read(source: Source, session: Session, activity: Activity) -> Present:
    """Either is None until the client has written its row."""
    turn = session.turn
    prompt = by_time(source, STARTS_A_TURN, turn.start, "", turn.prompt_id) if turn else None
    running = [call for call in session.tools.values() if call.name and call.name == activity.detail and not call.end]
    if activity.state == "waiting":
        running = [call for call in running if call.waiting][:1] or running[:1]
    elif activity.state != "tool":
        running = []
    call = max(running, key=lambda call: call.start, default=None)
    return Present(prompt, calls.find(source, call.id, call.start, call.agent) if call else None)
