"""Finds the turn or subagent that an observation belongs to, and opens one where there is none."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import processes
from hooktrace.tracing.observations import Observation
from hooktrace.tracing.spans import SECOND, Attributes, Event
from hooktrace.tracing.state import NEVER, Fold, Run, Session

# A slash command that the model has not answered by then was a local one.
COMMAND_ANSWERED_WITHIN = 600 * SECOND
REMEMBERED_BETWEEN_TURNS = 128
MAX_INTERVALS = 256


def past_run(session: Session, seen: Observation) -> Run | None:
    """The finished run to which a late observation belongs."""
    if seen.agent:
        run = None if seen.agent in session.agents else session.past_agents.get(seen.agent)
    else:
        run = session.previous_turn if session.open_turn else session.turn
    return run if run and not is_after_end(run, seen) else None


def is_after_end(run: Run, seen: Observation) -> bool:
    # Hooks come in their true order, even where their times tie.
    return seen.at > run.end or (seen.hook and seen.at == run.end)


def working_run(fold: Fold, seen: Observation) -> Run:
    """The run in which the model or a tool is at work."""
    session, at = fold.session, seen.at
    if past := past_run(session, seen):
        return past
    run = session.open_run(seen.agent) or (open_agent(fold, seen) if seen.agent else _open_unprompted_turn(fold, at))
    if run.end and is_after_end(run, seen):
        reopen(fold, run)
    if at > run.last:
        run.last = at
    return run


def reopen(fold: Fold, run: Run) -> None:
    demote_failure(fold, run)
    run.end, run.due, run.outcome, run.ended_by_hook = 0, NEVER, "ok", False


def demote_failure(fold: Fold, run: Run, essential: bool = False) -> None:
    """Record a StopFailure as a span event."""
    if failure := run.failure:
        attributes: Attributes = {attr.ERROR_TYPE: failure.reason}
        if failure.status:
            attributes[attr.HTTP_STATUS] = failure.status
        fold.note(run, Event("stop_failure", failure.at, attributes, failure.content), essential)
        run.failure = None


def _open_unprompted_turn(fold: Fold, at: int) -> Run:
    command = fold.session.command
    if command and 0 <= at - command[0] < COMMAND_ANSWERED_WITHIN:
        return open_turn(fold, command[0], command[1])
    return open_turn(fold, at, "")


def open_turn(fold: Fold, at: int, prompt_id: str) -> Run:
    session = fold.session
    previous = session.turn
    key = f"turn/{prompt_id}"
    while key == "turn/" or key in session.finished:
        key = f"{key}/{at}"
    if not session.agents:
        session.forget_all_but(REMEMBERED_BETWEEN_TURNS)
    session.remember(key)
    process = processes.parent_for_turn(fold, at, key, previous.end if previous else 0)
    process.turns += 1
    turn = Run(trace=process.trace, id=session.span_id(key), parent=process.id, start=at, last=at, prompt_id=prompt_id)
    if session.command and (session.command[0] == at or (prompt_id and session.command[1] == prompt_id)):
        turn.attributes[attr.SKILL] = session.command[2]
    session.turn, session.previous_turn, session.command = turn, previous, None
    return turn


def open_agent(fold: Fold, seen: Observation) -> Run:
    """Its parent is the turn until the call that started it is known."""
    session = fold.session
    process = processes.ensure_open(fold, seen.at)
    parent = session.turn if session.turn and session.turn.trace == process.trace else process
    key = f"agent/{seen.agent}"
    # A message can wake a finished subagent, which is then a new span.
    earlier = session.past_agents.get(seen.agent)
    if earlier or key in session.finished:
        key = f"{key}/{seen.at}"
    session.remember(key)
    run = Run(trace=process.trace, id=session.span_id(key), parent=parent.id, start=seen.at, last=seen.at)
    run.agent, link = seen.agent, session.links.get(seen.agent)
    run.type = link.type if link else earlier.type if earlier else ""
    session.agents[seen.agent] = run
    return run


def spend(session: Session, agent: str, phase: int, start: int, end: int) -> None:
    """Put an interval of the main conversation on the open turn's timeline."""
    turn = session.open_turn
    if agent or not turn:
        return
    timeline = turn.timeline
    timeline.intervals.append((start, end, phase))
    if len(timeline.intervals) % MAX_INTERVALS == 0:
        call = session.conversation("").call
        unfinished = [tool.start for tool in session.tools.values() if not tool.agent]
        timeline.settle(turn.start, min(start, call.start if call else start, turn.end or start, *unfinished))
