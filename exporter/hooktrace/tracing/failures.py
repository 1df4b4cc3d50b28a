"""A failed API request, which the StopFailure hook and a transcript row both report."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import phases, retries, runs
from hooktrace.tracing.metrics import cause_of_failure
from hooktrace.tracing.observations import Failed, Observation
from hooktrace.tracing.spans import Event
from hooktrace.tracing.state import Failure, Fold, OpenSpan, Run


def failed(fold: Fold, seen: Failed) -> None:
    session = fold.session
    run = runs.current_run(session, seen) if seen.hook else runs.working_run(fold, _no_later_than_hook(fold, seen))
    if not run or run.is_finished:
        if seen.hook and not runs.past_run(session, seen) and (process := session.open_process):
            _note_only(fold, process, seen)
        return
    if seen.reason == "rate_limit":
        # The hook names no limit, and may come after the row that did.
        session.rate_limited_at, session.limit = seen.at, session.limit if seen.hook else seen.limit
    retries.reveal(run, seen.status, session.conversation(seen.agent))
    known = run.failure
    if known and _is_same_failure(known, seen):
        known.reason = seen.reason if seen.hook else known.reason
        known.status, known.content = known.status or seen.status, known.content or seen.content
        known.limit = known.limit or seen.limit
        known.in_hook, known.in_transcript = known.in_hook or seen.hook, known.in_transcript or not seen.hook
        phases.propose_end(session, run, seen.at, "error", by_hook=seen.hook, certain=known.in_transcript)
    elif seen.hook and _is_a_helpers_failure(fold, run):
        _note_only(fold, run, seen)
    else:
        runs.note_failure(fold, run)
        run.failure = Failure(seen.at, seen.reason, seen.status, seen.hook, not seen.hook, seen.content, seen.limit)
        phases.propose_end(session, run, seen.at, "error", by_hook=seen.hook, certain=not seen.hook)
    if run.failure:
        run.failed_with = cause_of_failure(run.failure.reason, run.failure.status)


def _note_only(fold: Fold, open_span: OpenSpan, seen: Failed) -> None:
    fold.note(open_span, Event("stop_failure", seen.at, {attr.ERROR_TYPE: seen.reason}, seen.content))


def _no_later_than_hook(fold: Fold, seen: Failed) -> Observation:
    """A row after a run's end would reopen the run. This row only repeats the failure that ended it."""
    run = fold.session.open_run(seen.agent)
    return Observation(min(seen.at, run.end), seen.agent, False) if run and run.failure else seen


def _is_same_failure(known: Failure, seen: Failed) -> bool:
    has_this_source = known.in_hook if seen.hook else known.in_transcript
    agrees = known.reason == seen.reason or "unknown" in (known.reason, seen.reason)
    return agrees and (not has_this_source or known.at == seen.at)


def _is_a_helpers_failure(fold: Fold, run: Run) -> bool:
    """The client's own side queries fire StopFailure too: while a tool runs, or after the run's true end."""
    if run.is_working:
        return runs.has_running_call(fold.session, run)
    return not run.failure or run.failure.in_transcript
