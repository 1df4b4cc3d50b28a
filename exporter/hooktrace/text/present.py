"""What an open session was asked, and the call that it runs or waits for."""

from typing import NamedTuple

from hooktrace.claude.entries import Entry
from hooktrace.text import calls
from hooktrace.text.details import by_time
from hooktrace.text.labels import STARTS_A_TURN
from hooktrace.text.sources import Source
from hooktrace.tracing import threads
from hooktrace.tracing.present import activity
from hooktrace.tracing.state import Session


class Present(NamedTuple):
    prompt: Entry | None
    call: Entry | None
    """Its `input` is whole."""


def read(source: Source, session: Session) -> Present:
    """Either is None until the client has written its row."""
    doing, views = activity(session), list(threads.views(session))
    turn = max(filter(None, (view.turn for view in views)), key=lambda turn: turn.start, default=None)
    prompt = by_time(source, STARTS_A_TURN, turn.start, "", turn.prompt_id) if turn else None
    if not (doing and doing.detail and doing.state in ("tool", "waiting")):
        return Present(prompt, None)
    running = [call for view in views for call in view.tools.values() if call.name == doing.detail and not call.end]
    if doing.state == "waiting":
        # Dialogs are shown in order, so the first that is unanswered is on the screen.
        asking = [call for call in running if call.waiting and not call.waiting.answered_at]
        call = min(asking or running, key=lambda call: call.waiting.start if call.waiting else 0, default=None)
    else:
        call = max(running, key=lambda call: call.start, default=None)
    return Present(prompt, calls.find(source, call.id, call.start, call.agent) if call else None)
