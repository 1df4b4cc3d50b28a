"""Waiting for the daemon's deliveries."""

from contextlib import closing

from hooktrace.daemon.control import DaemonClient
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.store import database, outbox
from hooktrace.store.database import Database


def flush(home: Home, timeout: float) -> None:
    """Returns once all that has happened so far is stored and delivered."""
    daemon = DaemonClient(home, timeout)
    daemon.ask("flush")
    with closing(database.connect(home)) as db:
        head, as_of = outbox.head(db), database.get(db, "flushed_at", int, 0)
        while behind := outbox.behind(db, head, as_of):
            if not daemon.wait():
                raise _gave_up(db, behind)


def deliver(home: Home, patience: float) -> None:
    """Returns once the spans that are queued now are delivered, however long that takes while they keep going out."""
    daemon = DaemonClient(home, patience)
    daemon.ask("reconcile")
    with closing(database.connect(home)) as db:
        head, reached = outbox.head(db), 0
        while behind := outbox.behind(db, head, 0):
            if not daemon.wait():
                earlier, reached = reached, sum(one.position for one in outbox.progress(db))
                if reached == earlier or any(one.last_error for one in outbox.progress(db) if one.name in behind):
                    raise _gave_up(db, behind)
                daemon = DaemonClient(home, patience)


def _gave_up(db: Database, behind: list[str]) -> HooktraceError:
    problems = []
    for one in outbox.progress(db):
        if one.name in behind:
            missing, reason = (
                (f"{one.backlog} spans", one.last_error) if one.backlog else ("the metrics", one.metrics_error)
            )
            problems.append(f"{one.name} ({one.address}) has not taken {missing}: {reason or 'no answer yet'}.")
    return HooktraceError(" ".join([*problems, "Nothing is lost: the daemon keeps trying."]))
