"""A prompt is reported twice, by a hook and by a row, in either order. This pairs the two, so that it is one turn."""

from hooktrace.tracing.observations import CommandTyped, Prompted
from hooktrace.tracing.spans import SECOND
from hooktrace.tracing.state import HalfSeen, Run, Session

# Older clients give hooks no prompt id. There the two are paired in their order, if their times are this close.
PAIRED_WITHIN = 10 * SECOND
MAX_HALF_SEEN = 16


def expect_other_half(session: Session, turn: Run, seen: Prompted) -> None:
    # In history only the latest prompt can still get its hook.
    kept = session.half_seen[1 - MAX_HALF_SEEN :] if session.is_live else []
    session.half_seen = [*kept, HalfSeen(turn.id, seen.prompt_id, seen.at, seen.hook)]


def other_half(session: Session, seen: Prompted | CommandTyped) -> HalfSeen | None:
    candidates = [half for half in session.half_seen if half.by_hook != seen.hook]
    if not candidates:
        return None
    if seen.prompt_id:
        if same := [half for half in candidates if half.prompt_id == seen.prompt_id]:
            return same[0]
        candidates = [half for half in candidates if not half.prompt_id]
    near = [half for half in candidates if abs(seen.at - half.at) < PAIRED_WITHIN]
    # A hook that is paired in error costs nothing, since its row opens the turn. A row needs a turn with nothing in it.
    turn = session.open_turn
    last = [half for half in candidates[-1:] if turn and turn.id == half.turn and (seen.hook or turn.is_untouched)]
    # A row is written before its hook runs, so only rows can be several prompts behind.
    return next(iter(last + near if seen.hook else near + last), None)


def forget(session: Session, turn: Run, by_hook: bool) -> None:
    session.half_seen = [half for half in session.half_seen if (half.turn, half.by_hook) != (turn.id, by_hook)]
