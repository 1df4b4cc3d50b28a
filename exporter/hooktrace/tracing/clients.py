"""The Claude Code processes that have a session open. They start, exit or vanish, and the last one closes it."""

from msgspec.structs import replace

from hooktrace.tracing import attributes as attr
from hooktrace.tracing import processes, sessions
from hooktrace.tracing.observations import ClientGone, Ended, Heard, Started, TranscriptEnded
from hooktrace.tracing.spans import SECOND, Event
from hooktrace.tracing.state import NEVER, Fold

# SessionEnd hooks share 1.5 s, and the client writes its totals after them.
EXIT_GRACE = 2 * SECOND


def heard(fold: Fold, seen: Heard) -> None:
    session = fold.session
    session.hook_client, session.traceparent = seen.client, seen.traceparent
    if session.live_since == NEVER:
        session.live_since = seen.at
    if not session.origin.project:
        session.set_project(seen.project)
    if seen.tags != session.origin.tags:
        session.origin = replace(session.origin, tags=seen.tags)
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
            sessions.transcript_ended(fold, TranscriptEnded(seen.at, "", False))
        else:
            sessions.close(fold, "interrupted", "ok")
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


def gone(fold: Fold, seen: ClientGone) -> None:
    session = fold.session
    if all(attached.client != seen.client for attached in session.clients):
        return
    session.clients = [attached for attached in session.clients if attached.client != seen.client]
    process = session.open_process
    if session.clients:
        return
    if not process or process.end + EXIT_GRACE >= session.last:
        sessions.close(fold, "interrupted", "ok")
    else:
        fold.note(process, Event("reconciled", session.last, {attr.RECONCILE_CAUSE: seen.cause}), True)
        sessions.close(fold, "orphaned", "orphaned")
