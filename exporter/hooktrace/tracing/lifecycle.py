"""A session's processes come, exit and vanish. Closing one closes everything inside it."""

from msgspec.structs import replace

from hooktrace.tracing import agents, compactions, endings, models, processes, tools
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.observations import (
    ClientGone,
    Copied,
    Ended,
    Excluded,
    Heard,
    Located,
    Noted,
    Started,
    TranscriptEnded,
)
from hooktrace.tracing.spans import SECOND, Event, Outcome
from hooktrace.tracing.state import NEVER, Fold

# SessionEnd hooks share 1.5 s, and the client writes its totals after them.
EXIT_GRACE = 2 * SECOND
REMEMBERED_WHEN_CLOSED = 32


def heard(fold: Fold, seen: Heard) -> None:
    session = fold.session
    session.hook_client, session.traceparent = seen.client, seen.traceparent
    if session.live_since == NEVER:
        session.live_since = seen.at
    if seen.tags != session.origin.tags or not session.origin.project:
        session.origin = replace(session.origin, project=session.origin.project or seen.project, tags=seen.tags)
    if not seen.agent:
        session.model = seen.model or session.model
        session.context_window = seen.context_window or session.context_window
    process = session.open_process
    if process and not (process.end and process.due != NEVER):
        processes.attach_hook_client(session, seen.at)


def started(fold: Fold, seen: Started) -> None:
    session = fold.session
    process = session.open_process
    is_alone = all(attached.client == seen.client for attached in session.clients)
    if process and seen.source == "resume" and is_alone and seen.at > process.start:
        if session.live_since == NEVER:
            transcript_ended(fold, TranscriptEnded(seen.at, "", False))
        else:
            close(fold, "interrupted", "ok")
    heard(fold, seen)
    session.inherits |= seen.source == "fork"
    if seen.source == "resume":
        # An older client's fork reports a resume of its parent, and then works under another id.
        # So a resume is a span only once it does something.
        session.resuming_since = 0 if session.open_process else seen.at
        processes.attach_hook_client(session, seen.at)
    elif not (session.process and session.process.done and seen.at <= session.process.end):
        processes.ensure_open(fold, seen.at).attributes[attr.SESSION_SOURCE] = seen.source


def ended(fold: Fold, seen: Ended) -> None:
    session = fold.session
    process = processes.ensure_open(fold, seen.at) if session.resuming_since else session.open_process
    session.clients = [attached for attached in session.clients if attached.client != seen.client]
    if process:
        process.end, process.attributes[attr.END_REASON] = seen.at, seen.reason
        # Two terminals can have one session open.
        if not session.clients:
            process.due = session.remind(seen.at + EXIT_GRACE)


def client_gone(fold: Fold, seen: ClientGone) -> None:
    session = fold.session
    if all(attached.client != seen.client for attached in session.clients):
        return
    session.clients = [attached for attached in session.clients if attached.client != seen.client]
    process = session.open_process
    if session.clients:
        return
    if not process or process.end + EXIT_GRACE >= session.last:
        close(fold, "interrupted", "ok")
    else:
        fold.note(process, Event("reconciled", session.last, {attr.RECONCILE_CAUSE: seen.cause}), True)
        close(fold, "orphaned", "orphaned")


def transcript_ended(fold: Fold, seen: TranscriptEnded) -> None:
    session = fold.session
    exited = session.exited_at + 5 * SECOND >= session.last
    if has_work_open(fold) and not exited:
        close(fold, "orphaned", "orphaned")
    else:
        close(fold, "interrupted", "ok")


def has_work_open(fold: Fold) -> bool:
    session = fold.session
    return any(run and endings.has_work_open(fold, run) for run in (session.open_turn, *session.agents.values()))


def excluded(fold: Fold, seen: Excluded) -> None:
    close(fold, "interrupted", "ok")
    fold.session.excluded = True


def close(fold: Fold, open_work: Outcome, outcome: Outcome) -> None:
    """Everything that is still open ends at the session's last observation."""
    session = fold.session
    process = session.open_process
    end = max(session.last, process.end) if process else session.last
    for run in list(session.agents.values()):
        agents.finish(fold, run, end, open_work)
    if turn := session.open_turn:
        endings.finish(fold, turn, end, open_work)
    for agent in {call.agent: None for call in session.tools.values()}:
        tools.finish_all(fold, agent, end, open_work)
    for conversation in session.conversations.values():
        models.finish_call(fold, conversation)
    compactions.finish_ended(fold)
    if process:
        models.emit_remainder(fold, process, end)
        processes.finish(fold, process, end, outcome)
    session.clients, session.hook_client, session.resuming_since, session.due = [], None, 0, NEVER
    session.conversations, session.links, session.compactions, session.previous_turn = {}, {}, [], None
    session.forget_all_but(REMEMBERED_WHEN_CLOSED)


def located(fold: Fold, seen: Located) -> None:
    session = fold.session
    session.has_transcript, session.version = True, seen.version or session.version
    origin = session.origin
    # A subagent may work in a worktree of its own.
    branch = origin.branch if seen.agent else seen.branch
    session.origin = replace(origin, project=origin.project or seen.project, branch=branch)


def copied(fold: Fold, seen: Copied) -> None:
    """Only responses are marked as copies, so the prompt before one may have opened a turn."""
    session = fold.session
    session.inherits, session.command = True, None
    turn, process = session.open_turn, session.open_process
    if not turn or not process or seen.agent or turn.in_hook or turn.end:
        return
    if turn.model_calls or turn.tool_calls or session.conversation("").call or session.tools or session.agents:
        return
    if session.past_agents or turn.events:
        return
    session.turn, process.turns = session.previous_turn, process.turns - 1
    is_first_root = process.id == session.span_id("session/")
    if is_first_root and not session.trace_spans and not session.clients and not session.compactions:
        session.process = None


def noted(fold: Fold, seen: Noted) -> None:
    session = fold.session
    run = session.open_run(seen.agent)
    if open_span := run if run and not run.end else session.open_process:
        fold.note(open_span, Event(seen.name, seen.at, seen.attributes))
