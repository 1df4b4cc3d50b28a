"""What an open session is doing now, and how its trace looks so far."""

from copy import deepcopy

from hooktrace.tracing import lifecycle
from hooktrace.tracing.spans import Activity, Span
from hooktrace.tracing.state import Fold, Rules, Session
from hooktrace.tracing.waits import QUESTION_TOOLS


def activity(session: Session) -> Activity | None:
    """None once no client has the session open."""
    if not session.clients:
        return None
    running = [call for call in session.tools.values() if not call.end]
    turn = session.open_turn
    if not turn or turn.end:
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
            and not run.end
            and run.last <= conversation.retry_until
        ):
            return Activity("retrying", conversation.retry_at)
    if running:
        call = max(running, key=lambda call: call.start)
        return Activity("tool", call.approved_at or call.start, call.name)
    if compacting := [compaction for compaction in session.compactions if not compaction.end]:
        return Activity("model", compacting[-1].start, "compaction")
    if turn and not turn.end:
        return Activity("model", turn.last, "prompt" if turn.last == turn.start else "")
    if working := [run for run in session.agents.values() if not run.end]:
        return Activity("model", working[0].last, working[0].label)
    return Activity(
        "idle", session.turn.end if session.turn and not session.resuming_since else session.clients[0].since
    )


def unfinished_spans(session: Session, now: int) -> list[tuple[Span, bool]]:
    """The spans that closing the session now would add, each with whether it is still running."""
    fold = Fold(deepcopy(session), Rules())
    if session.clients:
        fold.session.last = max(now, session.last)
    lifecycle.close(fold, "orphaned", "orphaned" if session.clients else "ok")
    for span in fold.spans:
        if span.kind == "model":
            # Prices are the daemon's to look up.
            span.cost = 0.0
    running = {span.id for span in fold.spans if span.outcome == "orphaned"}
    for span in fold.spans:
        if span.id in running:
            span.outcome = "ok"
    return [(span, span.id in running) for span in fold.spans]
