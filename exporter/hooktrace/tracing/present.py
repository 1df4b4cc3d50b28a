"""What an open session is doing now, and how its trace looks so far."""

from copy import deepcopy

from msgspec.structs import replace

from hooktrace.tracing import dialogs, loops, sessions, threads
from hooktrace.tracing.spans import Activity, Span
from hooktrace.tracing.state import Fold, Rules, Session, ToolCall
from hooktrace.tracing.waits import QUESTION_TOOLS

# With two clients at work, the more urgent of their activities stands for the session.
URGENCY = ("waiting", "retrying", "tool", "model", "blocked", "idle")


def activity(session: Session) -> Activity | None:
    """None once no client has the session open."""
    if not session.clients:
        return None
    doing = min(map(_doing, threads.views(session)), key=lambda one: URGENCY.index(one.state))
    return replace(doing, loop=loop) if (loop := loops.current(threads.views(session))) else doing


def _doing(session: Session) -> Activity:
    running = [call for call in session.tools.values() if not call.end]
    turn = session.open_turn
    if not (turn and turn.is_working):
        running = [call for call in running if call.agent]
    if waits := [wait for call in running if (wait := _waiting(session, call))]:
        # Dialogs are answered in order, and the client does not say which one is open. The last is sure to be left.
        return max(waits, key=lambda wait: (not wait.may_be_running, wait.since))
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
        return Activity(
            "tool", call.approved_at or (call.waiting and call.waiting.answered_at) or call.start, call.name
        )
    if compacting := [compaction for compaction in session.compactions if not compaction.end]:
        return Activity("model", compacting[-1].start, "compaction")
    if turn and turn.is_working:
        return Activity("model", turn.last, "prompt" if turn.last == turn.start else "")
    if working := [run for run in session.agents.values() if run.is_working]:
        return Activity("model", working[0].last, working[0].label)
    return _at_rest(session)


def _waiting(session: Session, call: ToolCall) -> Activity | None:
    if (wait := call.waiting) and not wait.answered_at:
        is_unsure = dialogs.may_be_running(session, call, wait)
        return Activity("waiting", wait.start, call.name, wait.reason, may_be_running=is_unsure)
    return Activity("waiting", call.start, call.name, "question") if call.name in QUESTION_TOOLS else None


def _at_rest(session: Session) -> Activity:
    """No turn or subagent is at work."""
    turn = session.turn if not session.resuming_since else None
    since = turn.end if turn else session.clients[0].since
    has_failed = turn and turn.outcome == "error"
    if (limit := session.limit) and (has_failed or limit.resets_at > since):
        return Activity("blocked", since, limit.name, "usage_limit", limit.resets_at)
    if turn and has_failed:
        return Activity("blocked", since, reason=turn.failed_with or "unknown")
    if call := next(reversed(session.background.values()), None):
        return Activity("tool", call.start, call.name, "background")
    return Activity("idle", since)


def unfinished_spans(session: Session, now: int) -> list[tuple[Span, bool]]:
    """The spans that closing the session now would add, each with whether it is still running."""
    calls = [
        conversation.call
        for view in threads.views(session)
        for conversation in view.conversations.values()
        if conversation.call
    ]
    costs = {span_id: cost for call in calls for span_id, cost in call.costs.items()}
    # The client's totals cannot be priced here. Their span is stored within seconds.
    fold = Fold(replace(deepcopy(session), reported={}), Rules(price=lambda span: costs.get(span.id)))
    if session.clients:
        fold.session.last = max(now, session.last)
    for view in threads.views(fold.session):
        for call in view.tools.values():
            if wait := call.waiting:
                wait.end = wait.answered_at
    sessions.close(fold, "orphaned", "orphaned" if session.clients else "ok")
    return [(_as_running(span), span.outcome == "orphaned") for span in fold.spans]


def requests_in_flight(session: Session, now: int) -> list[Span]:
    """A span for each run that waits for the model. A call is in the transcript only once its answer has begun."""
    spans = []
    for view in threads.views(session) if session.clients else ():
        busy = {call.agent for call in view.tools.values() if not call.end}
        busy |= {compaction.agent for compaction in view.compactions if not compaction.end}
        for run in filter(None, (view.open_turn, *view.agents.values())):
            if run.phase == "awaiting_model" and run.agent not in busy:
                model, span_id = "" if run.agent else session.model, session.span_id(f"request/{run.id}/{run.last}")
                times = run.last, max(now, run.last)
                spans.append(
                    Span("model", model, run.trace, span_id, run.id, *times, "ok", session.origin, run.label, {})
                )
    return spans


def _as_running(span: Span) -> Span:
    return replace(span, outcome="ok") if span.outcome == "orphaned" else span
