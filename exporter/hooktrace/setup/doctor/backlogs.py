"""Checks that nothing is stuck in the spool or the store."""

from collections.abc import Iterator
from contextlib import closing

from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.reports.status import status
from hooktrace.reports.units import duration
from hooktrace.setup.doctor.finding import Finding
from hooktrace.store import database

STALLED_SECONDS = 60


def check_daemon(home: Home) -> Iterator[Finding]:
    try:
        with closing(database.connect_to_read(home)) as db:
            state = status(home, db)
    except Exception as error:
        if not (isinstance(error, HooktraceError) or database.is_damage(error)):
            raise
        fix = "`hooktrace flush` sets it aside and starts a new one." if database.is_damage(error) else ""
        yield Finding("store", "error", f"The store cannot be read: {error}", fix)
        return
    if state.daemon.problem:
        yield Finding(
            "daemon", "warning" if state.daemon.running else "error", state.daemon.problem, f"See {home.log}."
        )
    if state.spool.oldest_seconds > STALLED_SECONDS:
        message = (
            f"{state.spool.events} events wait in the spool, the oldest for {duration(state.spool.oldest_seconds)}."
        )
        yield Finding("spool", "error", message, "`hooktrace flush` processes them, or says why it cannot.")
    else:
        yield Finding("spool", "ok", "No event is stuck.")
    for path in state.store.damaged:
        yield Finding(
            "store",
            "warning",
            f"A damaged store was set aside as {path}.",
            "Delete it. `hooktrace backfill` restores history.",
        )
    for one in state.destinations:
        if one.backlog and one.last_error:
            message = f"{one.backlog} spans are held for {one.name}: {one.last_error}."
            yield Finding("destination", "error", message, f"Correct [destinations.{one.name}], or start the backend.")
