"""How a turn or a subagent ends. An end is only a proposal until its deadline, because work may go on."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import compactions, models, runs, tools
from hooktrace.tracing.observations import (
    Failed,
    Interrupted,
    Observation,
    Responded,
    StopConfirmed,
    Stopped,
    StopRefused,
)
from hooktrace.tracing.spans import SECOND, Attributes, Event, Kind, Outcome, Span
from hooktrace.tracing.state import GRACE, NEVER, Failure, Fold, Run

# Another Stop hook may run a test suite and then refuse. The transcript says when they have all agreed.
QUIET = 120 * SECOND
QUIET_WITHOUT_TRANSCRIPT = 5 * SECOND
LAST_RESPONSES = ("end_turn", "stop_sequence", "refusal")


def _current_run(fold: Fold, seen: Observation) -> Run | None:
    # A compaction stops helper agents that never started, so an end opens nothing.
    return None if runs.past_run(fold.session, seen) else fold.session.open_run(seen.agent)


def _propose(fold: Fold, run: Run, seen: Observation, outcome: Outcome, certain: bool) -> None:
    session = fold.session
    if seen.hook or not run.ended_by_hook:
        run.end, run.ended_by_hook = max(seen.at, run.end if seen.hook == run.ended_by_hook else 0), seen.hook
    run.outcome = outcome
    wait = GRACE if certain else QUIET if session.has_transcript else QUIET_WITHOUT_TRANSCRIPT
    run.due = session.remind(min(run.due, seen.at + wait) if not seen.hook else seen.at + wait)


def responded(fold: Fold, seen: Responded) -> None:
    run = models.take_response(fold, seen)
    if run and not run.done:
        run.awaits_model = False
        if seen.content:
            run.content |= seen.content
        if seen.stop_reason in LAST_RESPONSES and not run.end:
            _propose(fold, run, seen, "ok", certain=False)


def stopped(fold: Fold, seen: Stopped) -> None:
    if run := _current_run(fold, seen):
        runs.demote_failure(fold, run)
        run.content |= seen.content or {}
        _propose(fold, run, seen, "ok", certain=False)


def stop_refused(fold: Fold, seen: StopRefused) -> None:
    if run := _current_run(fold, seen):
        runs.reopen(fold, run)
        run.awaits_model, run.last = True, max(run.last, seen.at)
        fold.session.conversation(seen.agent).ready_at = seen.at


def stop_confirmed(fold: Fold, seen: StopConfirmed) -> None:
    run = _current_run(fold, seen)
    # After a refusal the client writes the same summary row, and the run then awaits the model.
    if run and (run.end or not run.awaits_model):
        _propose(fold, run, seen, run.outcome, certain=True)


def failed(fold: Fold, seen: Failed) -> None:
    session = fold.session
    run = _current_run(fold, seen) if seen.hook else runs.working_run(fold, _at_failure(fold, seen))
    if not run or run.done:
        past = runs.past_run(session, seen)
        if seen.hook and not past and (process := session.open_process):
            fold.note(process, Event("stop_failure", seen.at, {attr.ERROR_TYPE: seen.reason}, seen.content))
        return
    if seen.reason == "rate_limit":
        session.rate_limited_at = seen.at
    known = run.failure
    if known and _is_same_failure(known, seen):
        known.reason = seen.reason if seen.hook else known.reason
        known.status, known.content = known.status or seen.status, known.content or seen.content
        known.in_hook, known.in_transcript = known.in_hook or seen.hook, known.in_transcript or not seen.hook
        _propose(fold, run, seen, "error", certain=known.in_transcript)
    elif seen.hook and _is_a_helpers_failure(fold, run):
        fold.note(run, Event("stop_failure", seen.at, {attr.ERROR_TYPE: seen.reason}, seen.content))
    else:
        runs.demote_failure(fold, run)
        run.failure = Failure(seen.at, seen.reason, seen.status, seen.hook, not seen.hook, seen.content)
        _propose(fold, run, seen, "error", certain=not seen.hook)


def _at_failure(fold: Fold, seen: Failed) -> Observation:
    """A failure's row is model activity, but must not reopen the run that its hook has just ended."""
    run = fold.session.open_run(seen.agent)
    return Observation(min(seen.at, run.end), seen.agent, False) if run and run.failure else seen


def _is_same_failure(known: Failure, seen: Failed) -> bool:
    has_this_source = known.in_hook if seen.hook else known.in_transcript
    agrees = known.reason == seen.reason or "unknown" in (known.reason, seen.reason)
    return agrees and (not has_this_source or known.at == seen.at)


def _is_a_helpers_failure(fold: Fold, run: Run) -> bool:
    """Helper queries fire StopFailure too: while a tool runs, or after the true end."""
    if run.end:
        return not run.failure or run.failure.in_transcript
    return _has_running_call(fold, run)


def _has_running_call(fold: Fold, run: Run) -> bool:
    return any(call.agent == run.agent and not call.end for call in fold.session.tools.values())


def interrupted(fold: Fold, seen: Interrupted) -> None:
    run = _current_run(fold, seen)
    if not run or (run.ended_by_hook and run.outcome == "ok"):
        return
    runs.demote_failure(fold, run)
    attributes: Attributes = {attr.INTERRUPT_REASON: seen.reason} if seen.reason else {}
    if run.outcome != "interrupted":
        fold.note(run, Event("interrupt", seen.at, attributes), essential=True)
    elif seen.hook:
        run.events = [Event(e.name, seen.at, attributes) if e.name == "interrupt" else e for e in run.events]
    _propose(fold, run, seen, "interrupted", certain=True)


def has_work_open(fold: Fold, run: Run) -> bool:
    return not run.end and (run.awaits_model or _has_running_call(fold, run))


def finish(fold: Fold, run: Run, at: int, if_cut_short: Outcome) -> None:
    """Emit a run and all that is open inside it. One that has not ended by itself ends `at`."""
    session = fold.session
    if not run.end:
        # Many transcripts have no row for the end of a turn. A hook would have reported it.
        cut_short = has_work_open(fold, run) or at >= session.live_since
        run.end, run.outcome = (max(at, run.last), if_cut_short) if cut_short else (run.last, "ok")
    run.end = max(run.end, run.start)
    models.finish_call(fold, session.conversation(run.agent))
    tools.finish_all(fold, run.agent, run.end, run.outcome)
    attributes = run.attributes | run.totals()
    if run.outcome == "error":
        attributes[attr.ERROR_TYPE] = run.failure.reason if run.failure else "unknown"
        if run.failure and run.failure.status:
            attributes[attr.HTTP_STATUS] = run.failure.status
    runs.demote_failure(fold, run, essential=True)
    del session.conversations[run.agent]
    if run.agent:
        attributes[attr.AGENT_ID] = run.agent
    else:
        compactions.finish_ended(fold)
        session.compactions.clear()
        if run.prompt_id:
            attributes[attr.PROMPT_ID] = run.prompt_id
        run.timeline.settle(run.start, run.end)
        for phase, time in run.timeline.totals.items():
            attributes[attr.PHASE_SECONDS.format(phase)] = time / SECOND
    kind: Kind = "agent" if run.agent else "turn"
    fold.emit(
        Span(
            kind=kind,
            subject=run.label,
            trace=run.trace,
            id=run.id,
            parent=run.parent,
            start=run.start,
            end=run.end,
            outcome=run.outcome,
            origin=session.origin,
            agent=run.label,
            attributes=attributes,
            events=run.events,
            content=run.content,
            usage=run.usage,
            cost=run.cost,
        )
    )
    run.done, run.due, run.events, run.content, run.attributes = True, NEVER, [], {}, {}
    run.timeline.intervals.clear()
