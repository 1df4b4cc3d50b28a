"""`turn` spans. One prompt is seen twice, by a hook and by a row, in either order."""

from msgspec.structs import replace

from hooktrace.tracing import agents, compactions, models, phases, runs, tools
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.observations import CommandRan, CommandTyped, Compacting, Copied, Observation, Prompted
from hooktrace.tracing.spans import SECOND, Attributes, Event, Outcome
from hooktrace.tracing.state import Fold, Run

# Older clients give hooks no prompt id, so there only the times can match.
SAME_WITHIN = 2 * SECOND


def prompted(fold: Fold, seen: Prompted) -> None:
    session = fold.session
    if seen.agent:
        run = runs.working_run(fold, seen)
        session.conversation(seen.agent).ready_at = seen.at
        if seen.content and not run.is_finished:
            run.content = seen.content | run.content
        return
    if runs.past_run(session, seen):
        return
    session.permission_mode = seen.mode or session.permission_mode
    turn = session.open_turn
    if turn and seen.hook and not _is_same_prompt(turn, seen) and _is_typed_into(fold, turn, seen):
        fold.note(turn, Event("UserPromptSubmit", seen.at))
        return
    if not (turn and _is_same_prompt(turn, seen)):
        if turn:
            close(fold, turn)
        turn = runs.open_turn(fold, seen.at, seen.prompt_id)
    if seen.hook:
        if not turn.in_hook and turn.is_working and not (turn.model_calls or session.conversation("").call):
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
    if not turn.is_working and runs.is_after_end(turn, seen):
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
    if not turn.is_working:
        return False
    # Without ids this could follow an Esc, which older clients report only in the transcript.
    return turn.prompt_id == seen.prompt_id if seen.prompt_id else fold.session.has_transcript


def _close_if_over(fold: Fold, seen: Observation) -> None:
    turn = fold.session.open_turn
    if not turn or seen.agent:
        return
    has_ended = not turn.is_working and runs.is_after_end(turn, seen)
    if has_ended or (seen.at < fold.session.live_since and not runs.has_work_open(fold.session, turn)):
        close(fold, turn)


def command_typed(fold: Fold, seen: CommandTyped) -> None:
    session = fold.session
    if seen.agent or runs.past_run(session, seen):
        return
    _close_if_over(fold, seen)
    turn = session.open_turn
    name, fold.unconfirmed_command = (seen.name, None) if seen.is_confirmed else ("", seen)
    if not turn:
        session.command = (seen.at, seen.prompt_id, name)
    elif name and abs(seen.at - turn.start) < SAME_WITHIN:
        turn.attributes[attr.SKILL] = name


def command_ran(fold: Fold, seen: CommandRan) -> None:
    if (command := fold.unconfirmed_command) and abs(seen.at - command.at) < SAME_WITHIN:
        command_typed(fold, replace(command, is_confirmed=True))


def compacting(fold: Fold, seen: Compacting) -> None:
    if seen.trigger == "manual":
        _close_if_over(fold, seen)
    compactions.began(fold, seen)


def copied(fold: Fold, seen: Copied) -> None:
    """Takes back a turn that a copied prompt has opened. Only the response after it is marked as a copy."""
    session = fold.session
    session.inherits, session.command = True, None
    turn, process = session.open_turn, session.open_process
    if not turn or not process or seen.agent or turn.in_hook or not turn.is_working:
        return
    if turn.model_calls or turn.tool_calls or session.conversation("").call or session.tools or session.agents:
        return
    if session.past_agents or turn.events:
        return
    session.turn, process.turns = session.previous_turn, process.turns - 1
    # A fork gives its copies the id of its own first prompt, which is still to come.
    session.finished.pop(f"turn/{turn.prompt_id}", None)
    is_first_root = process.id == session.span_id("session/")
    if is_first_root and not session.trace_spans and not session.clients and not session.compactions:
        session.process = None


def close(fold: Fold, turn: Run) -> None:
    """Finishes a turn while the session goes on."""
    session = fold.session
    # Subagents that have stopped go first, so that their last model calls count in the turn's totals.
    end = turn.end or turn.last
    for run in list(session.agents.values()):
        fell_silent = not run.in_hook and run.last + phases.QUIET < end and not runs.has_work_open(session, run)
        if (not run.is_working and run.end <= end) or fell_silent:
            agents.finish(fold, run, run.last, "ok")
    finish(fold, turn, turn.last, "interrupted")


def _has_no_transcript(fold: Fold, turn: Run) -> bool:
    """As with --no-session-persistence, which can also resume a session that has one."""
    if turn.model_calls or turn.in_transcript:
        return False
    was_answered = turn.tool_calls or (turn.phase == "ended_by_hook" and turn.outcome == "ok")
    return bool(was_answered and turn.in_hook) or not fold.session.has_transcript


def finish(fold: Fold, turn: Run, at: int, if_cut_short: Outcome) -> None:
    """Emits a turn and all that is open inside it. One that has not ended by itself ends `at`."""
    session = fold.session
    runs.cut_off(session, turn, at, if_cut_short)
    models.finish_call(fold, session.conversation(""))
    tools.finish_all(fold, "", turn.end, turn.outcome)
    if _has_no_transcript(fold, turn):
        turn.miss_usage("no_transcript", session.open_process)
    compactions.finish_ended(fold)
    session.compactions.clear()
    attributes: Attributes = {attr.PROMPT_ID: turn.prompt_id} if turn.prompt_id else {}
    turn.timeline.settle(turn.start, turn.end)
    for phase, time in turn.timeline.totals.items():
        attributes[attr.PHASE_SECONDS.format(phase)] = time / SECOND
    runs.emit(fold, turn, turn.parent, attributes)
