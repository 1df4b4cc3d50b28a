"""The phases of a run, which is a turn or a subagent. Only this module changes a run's phase, end, outcome or deadline.

Two rules:

1. An end is only a proposal until its deadline, because work may go on: another Stop hook can refuse it.
2. A hook times an end better than a row does, so only the time of slow Stop hooks moves an end that a hook gave.
"""

from typing import Literal

from hooktrace.tracing.spans import HOUR, SECOND, Outcome
from hooktrace.tracing.state import GRACE, NEVER, Run, RunPhase, Session

Trigger = Literal[
    "response",  # The model answered.
    "input",  # The model is about to be asked: a tool returned, or a request is retried.
    "more_work",  # The run goes on after its end.
    "end_row",
    "end_hook",
    "finish",  # Its span is emitted.
]

# A trigger that a phase does not list leaves it as it is.
TRANSITIONS: dict[RunPhase, dict[Trigger, RunPhase]] = {
    "awaiting_model": {
        "response": "answered",
        "end_row": "ended_by_row",
        "end_hook": "ended_by_hook",
        "finish": "finished",
    },
    "answered": {
        "input": "awaiting_model",
        "more_work": "awaiting_model",
        "end_row": "ended_by_row",
        "end_hook": "ended_by_hook",
        "finish": "finished",
    },
    "ended_by_row": {"more_work": "awaiting_model", "end_hook": "ended_by_hook", "finish": "finished"},
    "ended_by_hook": {"more_work": "awaiting_model", "finish": "finished"},
    "finished": {},
}

# Another Stop hook may run a test suite and then refuse. The transcript says when they have all agreed.
QUIET = 120 * SECOND
QUIET_WITHOUT_TRANSCRIPT = 5 * SECOND


def move(run: Run, trigger: Trigger) -> None:
    if phase := TRANSITIONS[run.phase].get(trigger):
        run.phase = phase
    if run.is_history and trigger != "end_row":
        run.is_history = False


def propose_end(session: Session, run: Run, at: int, outcome: Outcome, *, by_hook: bool, certain: bool) -> None:
    before = run.phase
    move(run, "end_hook" if by_hook else "end_row")
    if run.phase != before:
        run.end = at
    elif by_hook or before == "ended_by_row":
        run.end = max(run.end, at)
    run.outcome = outcome
    due = at + (GRACE if certain else QUIET if session.has_transcript else QUIET_WITHOUT_TRANSCRIPT)
    set_deadline(session, run, due if by_hook else min(run.due, due))


def postpone_end(run: Run, end: int) -> None:
    if not run.is_working:
        run.end = max(run.end, end)


def presume_end(session: Session, run: Run, outcome: Outcome) -> None:
    """For a run in history whose client seems to have died. If it was only slow, its next row takes the end back."""
    if run.is_working:
        propose_end(session, run, run.last, outcome, by_hook=False, certain=False)
        set_deadline(session, run, run.last + HOUR)


def set_deadline(session: Session, run: Run, due: int) -> None:
    run.due = session.remind(due)


def withdraw_end(run: Run) -> None:
    move(run, "more_work")
    run.end, run.due, run.outcome = 0, NEVER, "ok"


def fix_end(run: Run, end: int, outcome: Outcome) -> None:
    """Gives a run that is about to be emitted its end, unless it has one."""
    if run.is_working:
        move(run, "end_row")
        run.end, run.outcome = end, outcome
    run.end = max(run.end, run.start)


def finish(run: Run) -> None:
    move(run, "finish")
    run.due = NEVER
