"""`hooktrace purge`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hooktrace import full_disk
from hooktrace.cli import options
from hooktrace.cli.terminal import say
from hooktrace.daemon import control
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.reports.period import parse_time
from hooktrace.reports.units import counted
from hooktrace.store import database, quarantine, retention, sessions
from hooktrace.store.database import transaction

EXAMPLE = "hooktrace purge --before 90d --yes"


def add_options(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--before", metavar="TIME", help=f"only sessions that ended earlier: {options.TIME}")
    which.add_argument("--session", metavar="ID", help="only this session")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(arguments: Namespace) -> None:
    home = Home.from_environment()
    if arguments.before is None and arguments.session is None:
        _confirm("all stored sessions, totals, unsent spans, unprocessed events and logs", arguments)
        with control.stopped(home):
            logs = home.state.glob(f"{home.log.name}*")
            for file in [*database.files(home), *database.damaged_files(home), *home.spool.iterdir(), *logs]:
                file.unlink(missing_ok=True)
            full_disk.remove_from_tally(home, full_disk.read_tally(home))
        say("All stored data is deleted.")
        return
    with closing(database.connect_to_read(home)) as db:
        if arguments.before is not None:
            chosen = retention.ended_before(db, parse_time(arguments.before))
        else:
            summary = sessions.find(db, arguments.session or "?")
            chosen = {summary.key: summary.id}
        _confirm(counted(len(chosen), "session"), arguments)
        with transaction(db):
            spans, _ = retention.delete(db, chosen)
            quarantine.forget(db, found_before=0 if arguments.before is None else parse_time(arguments.before))
        # Deleted rows stay in the file and its journal until both are rewritten.
        db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    say(f"Deleted {counted(len(chosen), 'session')} with {counted(spans, 'span')}.")


def _confirm(what: str, arguments: Namespace) -> None:
    if arguments.yes:
        return
    if not sys.stdin.isatty():
        raise HooktraceError(f"This would delete {what}. Add --yes to do so.")
    if input(f"Delete {what}? [y/N] ").strip().lower() not in ("y", "yes"):
        raise HooktraceError("Nothing was deleted.")
