"""Live tracing, a step at a time. One transaction holds a step's consumed input, state, spans and counters."""

from collections import Counter
from operator import attrgetter

from hooktrace.claude import transcript_files
from hooktrace.home import Home
from hooktrace.ingest.intake import Batch, Intake, SessionHooks
from hooktrace.ingest.policy import Policy
from hooktrace.ingest.reconcile import Reconciler
from hooktrace.ingest.tracker import Tracker
from hooktrace.store import changes, feed, outbox, series
from hooktrace.store.changes import Saved
from hooktrace.store.database import Database, transaction
from hooktrace.tracing import observations as seen
from hooktrace.tracing.increments import increments
from hooktrace.tracing.metrics import EVENTS, Count
from hooktrace.tracing.spans import HOUR, MILLISECOND, SECOND, Span
from hooktrace.tracing.state import Session

# Rows trail their hooks by up to 140 ms. Staying this far behind lets the two merge in their true order.
LAG = 250 * MILLISECOND
LOOK_EVERY = 2 * SECOND
MOST_COUNTS = 100_000


class Live:
    """After an exception its memory may be ahead of the store. Make a new one."""

    def __init__(self, home: Home, db: Database, policy: Policy) -> None:
        self._db, self._policy = db, policy
        self._intake = Intake(home, db, policy)
        self._reconciler = Reconciler(int(policy.limits.unseen_client_hours * HOUR))
        self._trackers = {
            session_id: Tracker(db, policy, saved)
            for session_id in changes.watched_sessions(db)
            if (saved := changes.load(db, session_id))
        }
        self._looked_at = 0
        self._finished: list[tuple[str, Span]] = []
        self._counts: list[Count] = []
        self.horizon = 0
        """Everything up to this time is stored."""

    @property
    def sessions(self) -> list[Session]:
        return [tracker.session for tracker in self._trackers.values()]

    @property
    def has_backlog(self) -> bool:
        return self._intake.has_backlog

    @property
    def is_busy(self) -> bool:
        intake = self._intake
        return intake.is_waiting or bool(intake.unfinished) or self._reconciler.is_waiting

    def is_drained(self, until: int) -> bool:
        unfinished = any(entry.at <= until for entry in self._intake.unfinished)
        return self.horizon >= until and not unfinished and not self._reconciler.is_waiting

    def look_for_orphans(self, now: int) -> None:
        self._looked_at = now
        self._reconciler.look(self.sessions, now)

    def step(self, now: int, flush: bool = False) -> list[tuple[str, Span]] | None:
        """Returns the turns and processes that it finished, with their sessions' ids; None if it did nothing."""
        batch = self._intake.take(now - LAG, now)
        is_looking = not self.has_backlog and abs(now - self._looked_at) >= LOOK_EVERY
        ready = [
            name for name, tracker in self._trackers.items() if flush or self._is_ready(tracker, batch, is_looking)
        ]
        finished = None
        if ready or batch.files:
            self._policy.load_prices()
            with transaction(self._db):
                finished = self._store(batch, ready, flush)
            self._intake.remove(batch)
        self.horizon = batch.horizon
        if is_looking:
            self.look_for_orphans(now)
        return finished

    def dry_run(self, now: int) -> list[tuple[str, Span]]:
        """What draining the spool and reconciling would finish. Call inside a transaction, and roll that back."""
        finished = self._store(self._intake.take(now, now), [], False)
        while self.has_backlog:
            finished += self._store(self._intake.take(now, now), [], False)
        self.look_for_orphans(now - SECOND)
        return finished + self._store(Batch(now), list(self._trackers), False)

    def _is_ready(self, tracker: Tracker, batch: Batch, is_looking: bool) -> bool:
        session = tracker.session
        if session.due <= batch.horizon or self._reconciler.is_due(session, batch.horizon):
            return True
        if not tracker.saved.transcript or not (is_looking or session.open_turn or session.agents):
            return False
        return not tracker.files or any(map(tracker.unread_bytes, tracker.files))

    def _store(self, batch: Batch, ready: list[str], flush: bool) -> list[tuple[str, Span]]:
        self._finished, self._counts = [], []
        entries: list[feed.FeedEntry] = []
        # Sessions that are already open go first, so that a parent claims its rows before its fork does.
        known = [session_id for session_id in batch.sessions if session_id in self._trackers]
        for session_id in dict.fromkeys([*known, *ready, *batch.sessions]):
            hooks = batch.sessions.get(session_id) or SessionHooks()
            tracker = self._trackers.get(session_id) or self._load(session_id, hooks)
            if tracker:
                self._advance(tracker, hooks, batch.horizon, flush)
                self._counts += tracker.fold.counts
                batch.drops += tracker.drops
                tracker.fold.counts, tracker.drops = [], Counter()
            if not (tracker and tracker.session.excluded):
                entries += hooks.feed
        counts = [Count(EVENTS.name, (event,), n) for event, n in Counter(entry.event for entry in entries).items()]
        series.add(self._db, self._counts + counts)
        series.add_drops(self._db, batch.drops)
        if entries:
            feed.append(self._db, sorted(entries, key=attrgetter("at")))
        self._intake.record(batch)
        return self._finished

    def _load(self, session_id: str, hooks: SessionHooks) -> Tracker | None:
        if not hooks.creates_session:
            return None
        return Tracker(self._db, self._policy, changes.load(self._db, session_id) or Saved(Session(session_id)))

    def _advance(self, tracker: Tracker, hooks: SessionHooks, horizon: int, flush: bool) -> None:
        session = tracker.session
        tracker.hooks += hooks.hooks
        if hooks.hooks and not session.is_open and isinstance(hooks.hooks[0][0], seen.Excluded):
            # Before any of its history is read.
            tracker.apply(hooks.hooks[0][0])
        self._find_files(tracker, hooks, flush or not session.clients or self._reconciler.is_due(session, horizon))
        while not tracker.advance(horizon):
            self._write(tracker)
        if flush:
            tracker.apply(seen.Flushed(horizon, "", False))
        elif session.due <= horizon:
            tracker.apply(seen.TimePassed(horizon, "", False))
        for verdict in self._reconciler.verdicts(session, horizon):
            tracker.apply(verdict)
        if tracker.has_changed:
            self._write(tracker)
        if session.is_open:
            self._trackers[session.id] = tracker
        else:
            self._trackers.pop(session.id, None)

    def _find_files(self, tracker: Tracker, hooks: SessionHooks, everything: bool) -> None:
        session = tracker.session
        path = "" if session.excluded else hooks.transcript or tracker.saved.transcript
        if path and transcript_files.size_of(path) < 0:
            path = transcript_files.find_moved(path)
        tracker.saved = tracker.saved._replace(transcript=path)
        if not path:
            tracker.files = {}
            return
        agents = {*session.agents, *session.links, *(hook[0].agent for hook in hooks.hooks)} - {""}
        known = {
            agent: file
            for agent, file in tracker.files.items()
            if agent in agents and transcript_files.size_of(file) >= 0
        }
        if everything or any(isinstance(hook[-1], seen.Ended) for hook in hooks.hooks):
            known |= transcript_files.agent_files(path)
        found = {
            agent: known.get(agent) or transcript_files.agent_file(path, agent)
            for agent in sorted(agents | known.keys())
        }
        tracker.files = {"": path} | found

    def _write(self, tracker: Tracker) -> None:
        change, spans = tracker.take_change()
        key = changes.write(self._db, change)
        tracker.saved = tracker.saved._replace(key=key, revision=change.revision + 1)
        live = [span for span in spans if span.end >= tracker.session.live_since]
        outbox.enqueue(self._db, key, [span.id for span in live], has_history=len(live) < len(spans))
        self._finished += [(change.session_id, span) for span in live if span.kind in ("turn", "session", "resume")]
        self._counts += [count for span in live for count in increments(span)]
        if len(self._counts) > MOST_COUNTS:
            series.add(self._db, self._counts)
            self._counts = []
