"""Reads a stored session's transcript again from its start, as this version understands it."""

from typing import NamedTuple

from hooktrace.ingest.copies import Copies
from hooktrace.ingest.policy import Policy
from hooktrace.ingest.tracker import Tracker
from hooktrace.store.changes import Saved
from hooktrace.store.database import Database
from hooktrace.tracing.observations import TranscriptEnded
from hooktrace.tracing.spans import Span
from hooktrace.tracing.state import Session


class Reading(NamedTuple):
    session: Session
    spans: list[Span]
    cursors: list[tuple[str, bytes]]
    claims: list[tuple[int, int]]


class _Rereader(Tracker):
    def __init__(self, db: Database, policy: Policy, session: Session, is_restoring: bool) -> None:
        super().__init__(db, policy, Saved(session))
        self._copies = Copies(db, session, is_replay=True)
        if is_restoring:
            self._purged_until = 0


def reread(db: Database, policy: Policy, saved: Saved, files: dict[str, str], is_restoring: bool) -> Reading:
    """Only as far as the first reading came. What was written since is for the daemon or a backfill to add."""
    first = Tracker(db, policy, saved)
    horizon = max(saved.session.last, *(first.cursor(agent).at for agent in files))
    tracker = _Rereader(db, policy, Session(saved.session.id), is_restoring)
    tracker.files, spans = files, []
    while not tracker.advance(horizon):
        spans += tracker.fold.spans
        tracker.fold.spans = []
    if tracker.session.is_open:
        tracker.apply(TranscriptEnded(tracker.session.last, "", False))
    spans += tracker.fold.spans
    tracker.fold.spans = []
    change, _ = tracker.take_change()
    # Of a span that the fold emits twice, the first version stands.
    unique = {span.id: span for span in reversed(spans)}
    return Reading(tracker.session, [span for span in spans if unique[span.id] is span], change.cursors, change.claims)
