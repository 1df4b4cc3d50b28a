"""Imports old transcripts through the same fold as live events. Workers read and fold; one process writes."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from hooktrace.claude.transcript_files import size_of
from hooktrace.config import MB, Config
from hooktrace.home import Home
from hooktrace.ingest.history import History
from hooktrace.ingest.policy import Policy
from hooktrace.ingest.tracker import Tracker
from hooktrace.store import changes, database, outbox
from hooktrace.store.changes import Change, Conflict, Saved
from hooktrace.store.database import Database, transaction
from hooktrace.tracing.observations import TranscriptEnded
from hooktrace.tracing.state import Session

# Sessions are handed out and committed in lots.
SMALLEST_LOT, LARGEST_LOT = 3 * MB, 48 * MB
MAX_WORKERS = 4


class Progress(NamedTuple):
    change: Change | None
    is_done: bool
    bytes_read: int
    drops: Counter[str]


@dataclass
class Outcome:
    sessions: int = 0
    """Those with something new."""
    spans: int = 0
    queued: int = 0
    drops: Counter[str] = field(default_factory=Counter)


class Reader:
    def __init__(self, home: Home, config: Config, running: set[str]) -> None:
        self._db, self._policy, self._running = database.connect(home), Policy.of(home, config), running

    def close(self) -> None:
        self._db.close()

    def read(self, history: History, is_hopeful: bool = False) -> Progress:
        """Fold the next part of a session, as the store now has it."""
        with transaction(self._db, "DEFERRED"):
            saved = changes.load(self._db, history.session_id) or Saved(Session(history.session_id))
            session = saved.session
            if session.clients or (session.open_process and session.open_process.end):
                # The daemon is tracing it.
                return Progress(None, True, 0, Counter())
            tracker = Tracker(self._db, self._policy, saved._replace(transcript=history.files.get("", "")), is_hopeful)
            tracker.files = history.files
            unread = sum(map(tracker.unread_bytes, history.files))
            is_done = tracker.advance()
            if is_done and session.is_open and session.id not in self._running:
                tracker.apply(TranscriptEnded(session.last, "", False))
            bytes_read = 0 if is_done else unread - sum(map(tracker.unread_bytes, history.files))
            if session.excluded:
                tracker.saved = tracker.saved._replace(transcript="")
            return Progress(
                tracker.take_change()[0] if tracker.has_changed else None, is_done, bytes_read, tracker.drops
            )


_reader: Reader


def _start_worker(home: Home, config: Config, running: set[str]) -> None:
    global _reader
    # Ctrl-C is the parent's to handle, and a parent that is killed takes its workers along.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The fold makes no cycles, so the collector would only cost time.
    gc.disable()
    _reader = Reader(home, config, running)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read_lot(lot: list[History]) -> list[Progress]:
    return [_reader.read(history, is_hopeful=True) for history in lot]


def size(history: History) -> int:
    return sum(max(0, size_of(path)) for path in history.files.values())


def _lots(histories: list[History]) -> Iterator[list[History]]:
    """Large lots need fewer commits. They shrink towards the end, so that the workers finish together."""
    sizes = list(map(size, histories))
    lot: list[History] = []
    filled, remaining = 0, sum(sizes)
    for history, length in zip(histories, sizes, strict=True):
        lot.append(history)
        filled, remaining = filled + length, remaining - length
        if filled >= min(LARGEST_LOT, max(SMALLEST_LOT, remaining // (2 * MAX_WORKERS))):
            yield lot
            lot, filled = [], 0
    if lot:
        yield lot


class Backfill:
    def __init__(
        self, home: Home, config: Config, running: set[str], export: bool, on_read: Callable[[int], None]
    ) -> None:
        self._settings, self._export, self._on_read = (home, config, running), export, on_read
        self.outcome = Outcome()

    def run(self, histories: list[History]) -> None:
        lots = deque(_lots(histories))
        if len(lots) < 2:
            with closing(database.connect(self._settings[0])) as db, closing(Reader(*self._settings)) as reader:
                for lot in lots:
                    self._write_lot(db, reader, lot, [reader.read(history) for history in lot])
            return
        workers = min(MAX_WORKERS, os.cpu_count() or 1)
        database.connect(self._settings[0]).close()
        # Forked before this process opens the store: a SQLite connection must not cross a fork.
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, self._settings) as pool:
            pending: deque[tuple[list[History], Future[list[Progress]]]] = deque()

            def hand_out() -> None:
                while lots and len(pending) <= workers + 1:
                    pending.append((lots[0], pool.submit(_read_lot, lots.popleft())))

            hand_out()
            with closing(database.connect(self._settings[0])) as db, closing(Reader(*self._settings)) as reader:
                while pending:
                    lot, results = pending.popleft()
                    hand_out()
                    self._write_lot(db, reader, lot, results.result())

    def _write_lot(self, db: Database, reader: Reader, lot: list[History], results: list[Progress]) -> None:
        # A lost commit only means reading the same lines again.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")
        db.execute("PRAGMA wal_autocheckpoint = 16000")
        todo = deque(zip(lot, results, strict=True))
        unread = sum(map(size, lot))
        while todo:
            with transaction(db):
                while todo and self._write(db, *todo[0]):
                    todo.popleft()
            if todo:
                # It is too long for one change, or copies rows that were claimed meanwhile.
                history, progress = todo.popleft()
                self._on_read(progress.bytes_read)
                unread -= progress.bytes_read
                todo.appendleft((history, reader.read(history)))
        self._on_read(unread)

    def _write(self, db: Database, history: History, progress: Progress) -> bool:
        """Whether the session is now complete."""
        if change := progress.change:
            db.execute("SAVEPOINT change")
            try:
                changes.write(db, change)
            except Conflict:
                db.execute("ROLLBACK TO change")
                return False
            finally:
                db.execute("RELEASE change")
            self.outcome.sessions += progress.is_done and bool(change.spans)
            self.outcome.spans += len(change.spans)
            self.outcome.drops += progress.drops
        if self._export and progress.is_done:
            self.outcome.queued += outbox.enqueue(db, changes.key_of(db, history.session_id))
        return progress.is_done
