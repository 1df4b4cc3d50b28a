"""One session on its way into the store: its hooks and transcript files, merged by time and folded."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from operator import itemgetter

from msgspec import msgpack

from hooktrace.claude import pending_calls, rewrites, transcript_files
from hooktrace.claude.rows import Row
from hooktrace.claude.transcript_files import Cursor, Item
from hooktrace.faults import Fault
from hooktrace.ingest.copies import Copies
from hooktrace.ingest.policy import Policy
from hooktrace.ingest.purged import without_purged
from hooktrace.store import changes, tombstones
from hooktrace.store.changes import Change, Saved
from hooktrace.store.database import Database
from hooktrace.system import clients
from hooktrace.tracing import observations as seen
from hooktrace.tracing.fold import apply
from hooktrace.tracing.models import price_open_calls
from hooktrace.tracing.spans import SECOND, Span
from hooktrace.tracing.state import NEVER, Fold
from hooktrace.tracing.tools import UNKNOWN_TOOL

# After this many spans the work so far is written, which bounds memory on a transcript of any size.
SPANS_PER_CHANGE = 5000
# A time further ahead than this is a wrong clock's, and is not waited for.
FUTURE = 10 * SECOND

Sifter = Callable[[list[seen.Observation], Row, Cursor], list[seen.Observation]]


class Tracker:
    """After an exception its state may be half changed. isolation.py then makes a new one from the store."""

    def __init__(self, db: Database, policy: Policy, saved: Saved, is_optimistic: bool = False) -> None:
        self._db, self._policy, self.saved = db, policy, saved
        self.session = saved.session
        self.fold = Fold(self.session, policy.rules)
        self.hooks: deque[list[seen.Observation]] = deque()
        self.drops: Counter[str] = Counter()
        self.faults: list[Fault] = []
        self.files: dict[str, str] = {}
        """Transcript paths by agent."""
        self.has_changed = False
        self._purged_until = tombstones.get(db, self.session.id).purged_until
        self._copies = Copies(db, self.session, is_optimistic)
        self._saved_cursors = changes.load_cursors(db, saved.key)
        self._cursors: dict[str, Cursor] = {}
        self._nameless = [call for call in self.session.tools.values() if call.name in (UNKNOWN_TOOL, "Skill")]
        self._checked: dict[str, rewrites.Version] = {}

    def cursor(self, agent: str) -> Cursor:
        if agent not in self._cursors:
            blob = self._saved_cursors.get(agent)
            self._cursors[agent] = Cursor() if blob is None else self._decode_cursor(agent, blob)
        return self._cursors[agent]

    def _decode_cursor(self, agent: str, blob: bytes) -> Cursor:
        try:
            return msgpack.decode(blob, type=Cursor)
        except Exception as error:
            self.faults.append(Fault.of(error, "cursor", self.session.id, f"{agent} revision {self.saved.revision}"))
            self.has_changed, cursor = True, Cursor(at=self.session.last)
            rewrites.rewind(cursor)
            return cursor

    def unread_bytes(self, agent: str) -> int:
        path, cursor = self.files[agent], self.cursor(agent)
        version = rewrites.version_of(path)
        size = version[0]
        if size >= 0 and self._checked.get(agent) != version:
            self._checked[agent] = version
            if cursor.offset and rewrites.was_rewritten(path, size, cursor):
                rewrites.rewind(cursor)
        return max(0, size - cursor.offset)

    def apply(self, observation: seen.Observation) -> None:
        self.has_changed = True
        apply(self.fold, observation)

    def _sifter(self) -> Sifter:
        return self._copies.sift

    def _fail_row(self, error: Exception, cursor: Cursor) -> None:
        raise error

    def advance(self, horizon: int = NEVER) -> bool:
        """Fold what happened up to `horizon`. False means that there is more, once this change is written."""
        unread = [agent for agent in self.files if not self.session.excluded and self.unread_bytes(agent)]
        offsets = {agent: self.cursor(agent).offset for agent in unread}
        self._recall_names(offsets)
        is_done = self._fold_until(horizon, unread)
        for agent, offset in offsets.items():
            if (cursor := self.cursor(agent)).offset != offset:
                cursor.checksum = rewrites.checksum(self.files[agent], cursor.offset)
        return is_done

    def _recall_names(self, offsets: dict[str, int]) -> None:
        """Once for each call that was saved without its name, when its file has more to read."""
        for call in [call for call in self._nameless if call.agent in offsets]:
            self._nameless.remove(call)
            found = pending_calls.find(self.files[call.agent], offsets[call.agent], call.id, self._policy.privacy)
            if found and call.id in self.session.tools:
                self.fold.unconfirmed_calls.setdefault(call.id, found)

    def _fold_until(self, horizon: int, agents: list[str]) -> bool:
        spans, sift, apply_one = self.fold.spans, self._sifter(), self.apply
        privacy, longest = self._policy.privacy, self._policy.longest_line
        streams = [
            transcript_files.read(self.files[agent], agent, self.cursor(agent), privacy, longest) for agent in agents
        ]
        if self._purged_until:
            streams = [without_purged(stream, self._purged_until) for stream in streams]
        if self.hooks:
            streams.insert(0, self._hook_items())
        far = time.time_ns() + FUTURE
        for at, observations, cursor, offset, row, lost in heapq.merge(*streams, key=itemgetter(0)):
            if horizon < at < far:
                break
            if cursor:
                if len(spans) >= SPANS_PER_CHANGE:
                    return False
                cursor.offset, cursor.at, self.has_changed = offset, at, True
                if lost:
                    self._lose(lost, cursor)
                if row and observations:
                    observations = sift(observations, row, cursor)
            elif observations and observations[0].hook:
                self.hooks.popleft()
                if isinstance(observations[0], seen.Started):
                    self._part_with_dead_clients(observations[0])
            for observation in observations:
                apply_one(observation)
        # Hooks dated ahead, after the clock was set back, have left the spool and cannot wait for their time.
        while self.hooks:
            for observation in self.hooks.popleft():
                apply_one(observation)
        return True

    def _lose(self, cause: str | Exception, cursor: Cursor) -> None:
        if isinstance(cause, Exception):
            self._fail_row(cause, cursor)
        elif not (cursor.copying and cursor.at <= cursor.read_until):
            self.drops[cause] += 1

    def _hook_items(self) -> Iterator[Item]:
        return iter([(observations[0].at, observations, None, 0, None, "") for observations in self.hooks])

    def _part_with_dead_clients(self, started: seen.Started) -> None:
        """A client may have been killed and its session resumed before anyone looked."""
        heard_from = {started.client} | {hook[0].client for hook in self.hooks if isinstance(hook[0], seen.Heard)}
        for attached in self.session.clients[:]:
            if attached.client not in heard_from and (cause := clients.check(attached)) in clients.DEAD:
                self.apply(seen.ClientGone(started.at, "", False, attached.client, cause))

    def take_change(self) -> tuple[Change, list[Span]]:
        price_open_calls(self.fold)
        spans = changes.unseen(self._db, self.saved.key, self.fold.spans)
        encoded = {
            agent: msgpack.encode(cursor) for agent, cursor in self._cursors.items() if cursor.offset or cursor.copying
        }
        moved = {agent: blob for agent, blob in encoded.items() if blob != self._saved_cursors.get(agent)}
        change = changes.prepare(self.saved, spans, list(moved.items()), self._copies.take_claims())
        self._saved_cursors |= moved
        self.fold.spans, self._cursors, self.has_changed = [], {}, False
        return change, spans
