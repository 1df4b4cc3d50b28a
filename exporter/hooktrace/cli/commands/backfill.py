"""`hooktrace backfill`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hooktrace import config
from hooktrace.cli import options
from hooktrace.cli.terminal import print_json, say
from hooktrace.daemon.control import DaemonClient
from hooktrace.daemon.flush import deliver
from hooktrace.errors import HooktraceError
from hooktrace.home import Home, claude_folder
from hooktrace.ingest import discovery
from hooktrace.ingest.backfill import Backfill, size
from hooktrace.ingest.policy import Policy
from hooktrace.reports.period import Period
from hooktrace.reports.units import counted
from hooktrace.store import database, series
from hooktrace.store.database import transaction
from hooktrace.tracing.metrics import DROP_REASONS

EXAMPLE = "hooktrace backfill --since 30d"
# With --export, how long a destination may take no span before the command gives up waiting.
TIMEOUT_SECONDS = 30


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="folders or files (Claude Code's own)")
    parser.add_argument("--since", metavar="TIME", help=f"only sessions written to since then: {options.TIME}")
    parser.add_argument("--export", action="store_true", help="also send their spans, with their true times")


def run(arguments: Namespace) -> None:
    home = Home.from_environment()
    settings = config.load(home, {})
    if arguments.export and not any(destination.traces for destination in settings.destinations.values()):
        raise HooktraceError("There is nowhere to export to. Run `hooktrace install --endpoint URL` first.")
    paths = [Path(path) for path in arguments.paths] or list(claude_folder().glob("projects"))
    histories = discovery.find(paths, Period.parse(arguments.since).since, Policy.of(home, settings).longest_line)
    home.create()
    # Hooks that still wait know more of their sessions than the transcripts do. And the daemon must
    # know its destinations before spans are queued, so that it sends while the rest is being read.
    if arguments.export or any(home.spool.iterdir()):
        DaemonClient(home, 600).ask("reconcile")

    with _progress_bar(sum(map(size, histories))) as advance:
        job = Backfill(home, settings, discovery.running_sessions(claude_folder()), arguments.export, advance)
        job.run(histories)
    outcome = job.imported
    with closing(database.connect(home)) as db, transaction(db):
        series.add_drops(db, outcome.drops)
    if not arguments.json:
        unchanged = len(histories) - outcome.sessions
        imported = f"Imported {counted(outcome.sessions, 'session')} with {counted(outcome.spans, 'span')}."
        say(
            imported + f" {unchanged:,} had nothing new." * bool(unchanged)
            if histories
            else "No transcripts were found."
        )
        for reason, count in outcome.drops.items():
            say((f"Skipped {count:,}: {DROP_REASONS[reason]}", "yellow"))
    if arguments.export:
        deliver(home, TIMEOUT_SECONDS)
    if arguments.json:
        counts = {
            "found": len(histories),
            "sessions": outcome.sessions,
            "spans": outcome.spans,
            "exported": outcome.queued,
        }
        print_json(counts | {"dropped": dict(outcome.drops)})
    elif arguments.export:
        say(f"Sent {counted(outcome.queued, 'span')}.")


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Reading transcripts", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    # No refresh thread, because the workers are forked.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda read: bar.update(task, advance=read, refresh=True)
