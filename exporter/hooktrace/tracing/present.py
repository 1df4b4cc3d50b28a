"""What an open session is doing now, and how its trace looks so far."""

from copy import deepcopy

from msgspec.structs import replace

from hooktrace.tracing import loops, sessions
from hooktrace.tracing.spans import Activity, Span
from hooktrace.tracing.state import Fold, Rules, Session
from hooktrace.tracing.waits import QUESTION_TOOLS


def activity(session: Session) -> Activity | None:
    """None once no client has the session open."""
    if not session.clients:
        return None
    doing = _doing(session)
    return replace(doing, loop=loop) if (loop := loops.current(session)) else doing


def _doing(session: Session) -> Activity:
    running = [call for call in session.tools.values() if not call.end]
    turn = session.open_turn
    if not (turn and turn.is_working):
        running = [call for call in running if call.agent]
    for call in running:
        if wait := call.waiting:
            return Activity("waiting", wait.start, call.name, wait.reason)
        if call.name in QUESTION_TOOLS:
            return Activity("waiting", call.start, call.name, "question")
    for agent, conversation in session.conversations.items():
        if (
            conversation.retry_at
            and (run := session.open_run(agent))
            and run.is_working
            and run.last <= conversation.retry_until
        ):
            return Activity("retrying", conversation.retry_at)
    if running:
        call = max(running, key=lambda call: call.start)
        return Activity("tool", call.approved_at or call.start, call.name)
    if compacting := [compaction for compaction in session.compactions if not compaction.end]:
        return Activity("model", compacting[-1].start, "compaction")
    if turn and turn.is_working:
        return Activity("model", turn.last, "prompt" if turn.last == turn.start else "")
    if working := [run for run in session.agents.values() if run.is_working]:
        return Activity("model", working[0].last, working[0].label)
    return Activity(
        "idle", session.turn.end if session.turn and not session.resuming_since else session.clients[0].since
    )


def unfinished_spans(session: Session, now: int) -> list[tuple[Span, bool]]:
    """The spans that closing the session now would add, each with whether it is still running."""
    calls = [conversation.call for conversation in session.conversations.values() if conversation.call]
    costs = {span_id: cost for call in calls for span_id, cost in call.costs.items()}
    # The client's totals cannot be priced here. Their span is stored within seconds.
    fold = Fold(replace(deepcopy(session), reported={}), Rules(price=lambda span: costs.get(span.id)))
    if session.clients:
        fold.session.last = max(now, session.last)
    sessions.close(fold, "orphaned", "orphaned" if session.clients else "ok")
    return [(_as_running(span), span.outcome == "orphaned") for span in fold.spans]


def _as_running(span: Span) -> Span:
    return replace(span, outcome="ok") if span.outcome == "orphaned" else span
