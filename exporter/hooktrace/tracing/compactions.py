"""One `compaction` event from two hooks and a transcript row, any of which may be missing."""

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import processes, runs
from hooktrace.tracing.metrics import COMPACTIONS, Count
from hooktrace.tracing.observations import Compacted, Compacting
from hooktrace.tracing.spans import MILLISECOND, SECOND, Attributes, Event
from hooktrace.tracing.state import GRACE, Compaction, Fold, OpenSpan
from hooktrace.tracing.timeline import COMPACTION

SAME_WITHIN = 5 * SECOND
MAX_PENDING = 16


def began(fold: Fold, seen: Compacting) -> None:
    processes.ensure_open(fold, seen.at)
    pending = fold.session.compactions
    pending.append(Compaction(seen.trigger, seen.at))
    # A cancelled compaction has no end, so these could pile up.
    if len(pending) > MAX_PENDING and not pending[0].end:
        del pending[0]


def helper_asked(fold: Fold, at: int) -> None:
    session = fold.session
    # A hook may have begun this one, or even seen it to its end before its file was read.
    known = [*session.compactions, session.last_compaction]
    if not any(one and (one.end >= at or not (one.end or one.by_helper)) for one in known):
        began(fold, Compacting(at, "", False, "auto"))
        session.compactions[-1].by_helper = True


def helper_answered(fold: Fold, at: int) -> None:
    for compaction in fold.session.compactions[-1:]:
        if compaction.by_helper:
            compaction.answered_at = at


def _is_other_half(compaction: Compaction, seen: Compacted) -> bool:
    has_this_source = compaction.in_hook if seen.hook else compaction.in_transcript
    return abs(seen.at - compaction.end) < SAME_WITHIN and (not has_this_source or seen.at == compaction.end)


def ended(fold: Fold, seen: Compacted) -> None:
    session = fold.session
    if session.last_compaction and _is_other_half(session.last_compaction, seen):
        return
    # A transcript that opens with a compaction is a fork's, though no copied response says so.
    session.inherits |= not (seen.hook or session.turn or session.accounted)
    processes.ensure_open(fold, seen.at)
    halves = [compaction for compaction in session.compactions if _is_other_half(compaction, seen)]
    running = [compaction for compaction in reversed(session.compactions) if not compaction.end]
    if halves or running:
        compaction = (halves or running)[0]
    else:
        compaction = Compaction(seen.trigger, seen.at - seen.duration)
        session.compactions.append(compaction)
    if seen.hook:
        compaction.in_hook, compaction.end = True, seen.at
    else:
        # A subagent's compaction fires its hooks without agent fields. Only the file of its row names it.
        compaction.in_transcript, compaction.agent, compaction.end = True, seen.agent, compaction.end or seen.at
        if compaction.by_helper and not compaction.in_hook:
            compaction.trigger, compaction.end = seen.trigger, compaction.answered_at or seen.at
        compaction.tokens_before, compaction.tokens_after = seen.tokens_before, seen.tokens_after
        conversation = session.conversation(seen.agent)
        conversation.ready_at = max(conversation.ready_at, seen.at)
    compaction.due = session.remind(seen.at + GRACE)


def finish_ended(fold: Fold) -> None:
    for compaction in fold.session.compactions[:]:
        if compaction.end:
            finish(fold, compaction)


def finish(fold: Fold, compaction: Compaction) -> None:
    session = fold.session
    session.compactions.remove(compaction)
    session.last_compaction = compaction
    attributes: Attributes = {
        attr.COMPACTION_TRIGGER: compaction.trigger,
        attr.COMPACTION_MS: max(0, compaction.end - compaction.start) // MILLISECOND,
    }
    if compaction.tokens_before:
        attributes[attr.TOKENS_BEFORE] = compaction.tokens_before
    if compaction.tokens_after:
        attributes[attr.TOKENS_AFTER] = compaction.tokens_after
    if compaction.agent:
        attributes[attr.AGENT_ID] = compaction.agent
    turn = session.open_turn
    open_span: OpenSpan | None = session.open_process
    if turn and turn.start <= compaction.end <= (turn.end or compaction.end):
        runs.spend(session, compaction.agent, COMPACTION, compaction.start, compaction.end)
        open_span = turn
    if open_span:
        fold.note(open_span, Event("compaction", compaction.end, attributes), essential=True)
    fold.count(Count(COMPACTIONS.name, (compaction.trigger,)))
