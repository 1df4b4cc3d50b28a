"""Where turns begin. One prompt is seen twice, by a hook and by a row, in either order."""

from hooktrace.tracing import agents, compactions, endings, runs
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.observations import CommandTyped, Compacting, Observation, Prompted
from hooktrace.tracing.spans import SECOND, Event
from hooktrace.tracing.state import Fold, Run

# Older clients give hooks no prompt id, so there only the times can match.
SAME_WITHIN = 2 * SECOND


def prompted(fold: Fold, seen: Prompted) -> None:
    session = fold.session
    if seen.agent:
        run = runs.working_run(fold, seen)
        session.conversation(seen.agent).ready_at = seen.at
        if seen.content and not run.done:
            run.content = seen.content | run.content
        return
    if runs.past_run(session, seen):
        return
    turn = session.open_turn
    if turn and seen.hook and not _is_same_prompt(turn, seen) and _is_typed_into(fold, turn, seen):
        fold.note(turn, Event("UserPromptSubmit", seen.at))
        return
    if not (turn and _is_same_prompt(turn, seen)):
        if turn:
            finish(fold, turn)
        turn = runs.open_turn(fold, seen.at, seen.prompt_id)
    if seen.hook:
        if not turn.in_hook and not (turn.model_calls or turn.end or session.conversation("").call):
            turn.start = turn.last = seen.at
        turn.in_hook = True
    else:
        turn.in_transcript = True
    turn.prompt_id = turn.prompt_id or seen.prompt_id
    if seen.source:
        turn.attributes.setdefault(attr.TURN_SOURCE, seen.source)
    if seen.content:
        turn.content = seen.content | turn.content


def _is_same_prompt(turn: Run, seen: Prompted) -> bool:
    if turn.end and runs.is_after_end(turn, seen):
        return False
    both_have_ids = bool(turn.prompt_id and seen.prompt_id)
    if both_have_ids and turn.prompt_id != seen.prompt_id:
        return False
    if seen.at == turn.start:
        return True
    if seen.hook:
        return not turn.in_hook and abs(seen.at - turn.start) < (10 if both_have_ids else 1) * SAME_WITHIN
    # Several rows can make one prompt, such as the results of background agents that finish together.
    return both_have_ids or (not turn.in_transcript and abs(seen.at - turn.start) < SAME_WITHIN)


def _is_typed_into(fold: Fold, turn: Run, seen: Prompted) -> bool:
    if turn.end:
        return False
    # Without ids this could follow an Esc, which older clients report only in the transcript.
    return turn.prompt_id == seen.prompt_id if seen.prompt_id else fold.session.has_transcript


def _close_if_over(fold: Fold, seen: Observation) -> None:
    turn = fold.session.open_turn
    if not turn or seen.agent:
        return
    if (turn.end and runs.is_after_end(turn, seen)) or (
        seen.at < fold.session.live_since and not endings.has_work_open(fold, turn)
    ):
        finish(fold, turn)


def command_typed(fold: Fold, seen: CommandTyped) -> None:
    session = fold.session
    if seen.agent or runs.past_run(session, seen):
        return
    _close_if_over(fold, seen)
    turn = session.open_turn
    if turn and abs(seen.at - turn.start) < SAME_WITHIN:
        turn.attributes[attr.SKILL] = seen.name
    elif not turn:
        session.command = (seen.at, seen.prompt_id, seen.name)


def compacting(fold: Fold, seen: Compacting) -> None:
    if seen.trigger == "manual":
        _close_if_over(fold, seen)
    compactions.began(fold, seen)


def finish(fold: Fold, turn: Run) -> None:
    # The last model call of a subagent that has stopped belongs in its turn's totals.
    end = turn.end or turn.last
    for run in list(fold.session.agents.values()):
        fell_silent = not run.in_hook and run.last + endings.QUIET < end and not endings.has_work_open(fold, run)
        if 0 < run.end <= end or fell_silent:
            agents.finish(fold, run, run.last, "ok")
    endings.finish(fold, turn, turn.last, "interrupted")
