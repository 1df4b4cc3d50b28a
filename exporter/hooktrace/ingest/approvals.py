"""Asks a running client whether the calls that wanted permission still wait for it."""

from hooktrace.claude import status
from hooktrace.ingest.tracker import Tracker
from hooktrace.tracing import dialogs, threads


def look(tracker: Tracker) -> None:
    session = tracker.session
    for view in threads.views(session):
        if not dialogs.open_requests(view):
            continue
        client = (view.turn and view.turn.client) or session.hook_client
        said = client and status.read(tracker.saved.transcript, session.id, client)
        if said and dialogs.note(view, said.status == "waiting", said.since):
            tracker.has_changed = True
