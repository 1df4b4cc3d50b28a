"""`status`, `flush`, `reconcile`, `stop` and `ui`."""

import time
from argparse import Namespace
from contextlib import closing

from hooktrace import liveness
from hooktrace.cli.terminal import Piece, print_json, print_lines, say, table
from hooktrace.daemon import control
from hooktrace.daemon.flush import flush as wait_for_delivery
from hooktrace.errors import HooktraceError
from hooktrace.home import Home
from hooktrace.reports.status import DestinationStatus, Status
from hooktrace.reports.status import status as read_status
from hooktrace.reports.units import counted, duration
from hooktrace.store import database
from hooktrace.store.database import transaction
from hooktrace.tracing.metrics import DROP_REASONS

PATIENCE = 120


def status(arguments: Namespace) -> None:
    home = Home.from_environment()
    with closing(database.connect_to_read(home)) as db:
        state = read_status(home, db)
    if arguments.json:
        print_json(state)
    else:
        print_lines(_status_lines(state, home))


def _status_lines(state: Status, home: Home) -> list[list[Piece]]:
    daemon, store = state.daemon, state.store
    running: list[Piece] = [("running", "green"), f" (pid {daemon.pid}, version {daemon.version}) {daemon.url}"]
    lines: list[list[Piece]] = [
        [("Daemon  ", "bold"), *(running if daemon.running else ["not running; the next hook starts it"])]
    ]
    if daemon.problem:
        lines.append(["        ", (daemon.problem, "yellow")])
    lines.append([("Spool   ", "bold"), f"{counted(state.spool.events, 'event')} waiting"])
    size = f"{store.bytes / 2**20:,.1f} MB in {store.path}"
    lines.append([("Store   ", "bold"), f"{counted(store.sessions, 'session')}, {store.open_sessions} open; {size}"])
    lines += [["        ", (f"A damaged store was set aside as {path}.", "yellow")] for path in store.damaged]
    lines.append([("Config  ", "bold"), str(home.config_file)])
    for reason, count in state.dropped.items():
        lines.append([("Dropped ", "bold"), (f"{count:,} {reason}", "yellow"), (f"  {DROP_REASONS[reason]}", "dim")])
    if state.destinations:
        headings = ("Destination", "Endpoint", ">Delivered", ">Backlog", ">Oldest", "Last error")
        lines += [[], *table(headings, [_destination_row(one) for one in state.destinations])]
    return lines


def _destination_row(one: DestinationStatus) -> list[Piece]:
    error = one.last_error or (one.metrics_error and f"metrics: {one.metrics_error}")
    oldest = duration(one.oldest_unsent_seconds) if one.backlog else ""
    return [one.name, one.endpoint, f"{one.delivered:,}", f"{one.backlog:,}", oldest, (error, "red")]


def flush(arguments: Namespace) -> None:
    wait_for_delivery(Home.from_environment(), arguments.timeout)


def stop(_: Namespace) -> None:
    say("The daemon has stopped." if control.stop(Home.from_environment()) else "No daemon is running.")


def reconcile(arguments: Namespace) -> None:
    home = Home.from_environment()
    orphans = _dry_run(home)
    if not arguments.dry_run and home.state.exists():
        control.DaemonClient(home, PATIENCE).ask("reconcile")
    if arguments.json:
        print_json({"dry_run": arguments.dry_run, "orphaned": orphans})
    else:
        verb = "Would close" if arguments.dry_run else "Closed"
        print_lines([[f"{verb} {session_id} as orphaned."] for session_id in orphans] or [["No trace is orphaned."]])


def _dry_run(home: Home) -> list[str]:
    from hooktrace import config
    from hooktrace.ingest.live import Live
    from hooktrace.ingest.policy import Policy

    if not home.spool.exists():
        return []
    policy = Policy.of(home, config.load(home, {}))
    with closing(database.connect_to_read(home)) as db, transaction(db):
        finished = Live(home, db, policy).dry_run(time.time_ns())
        db.rollback()
    return sorted(
        {session for session, span in finished if span.kind in ("session", "resume") and span.outcome == "orphaned"}
    )


def ui(arguments: Namespace) -> None:
    import webbrowser

    from hooktrace import config

    home = Home.from_environment()
    settings = config.load(home, {})
    if not settings.web or settings.listen == "off":
        raise HooktraceError(f"The web view is turned off. See `web` and `listen` in {home.config_file}.")
    control.DaemonClient(home, PATIENCE).ask("reconcile")
    info = liveness.read_info(home)
    if not info.url:
        raise HooktraceError(
            info.problem or "The daemon was started with HOOKTRACE_LISTEN=off. Run `hooktrace stop` first."
        )
    # After the #, so that the token is in no request line or log.
    address = f"{info.url}/#token={home.token.read_text()}"
    say(address)
    if not arguments.no_open:
        webbrowser.open(address)
