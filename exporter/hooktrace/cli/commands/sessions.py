"""`hooktrace sessions`."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hooktrace.cli import options
from hooktrace.cli.terminal import OUTCOME_STYLES, Piece, print_json, print_lines, say, table
from hooktrace.home import Home
from hooktrace.reports import traces
from hooktrace.reports.period import Period
from hooktrace.reports.spending import Spending
from hooktrace.reports.units import duration, local_time
from hooktrace.store import database
from hooktrace.store import sessions as stored
from hooktrace.store.database import transaction
from hooktrace.store.sessions import Summary
from hooktrace.tracing.spans import SECOND

EXAMPLE = "hooktrace sessions --project shop"
LISTED = 20


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("--project", default="", help="only this project: a name, or the end of its path")
    parser.add_argument("--since", metavar="TIME", help=options.TIME)
    parser.add_argument("--limit", type=options.count, metavar="N", help="at most this many (20; with --json, all)")


def run(arguments: Namespace) -> None:
    limit = arguments.limit or (-1 if arguments.json else LISTED)
    with closing(database.connect_to_read(Home.from_environment())) as db, transaction(db, "DEFERRED"):
        found = stored.search(db, project=arguments.project, since=Period.parse(arguments.since).since, limit=limit)
        found = [traces.up_to_date(db, summary) for summary in found]
        total = stored.count(db)
    if arguments.json:
        print_json([traces.describe_session(summary) for summary in found])
    elif not found:
        say("No session matches." if total else "No session is stored yet. `hooktrace backfill` imports old ones.")
    else:
        headings = (
            "Session",
            "Started",
            "Project",
            "State",
            ">Length",
            ">Turns",
            ">Failed",
            ">Tools",
            ">Tokens",
            ">Cost",
        )
        print_lines(table(headings, [_row(summary) for summary in found]))
        if len(found) == limit < total and not arguments.limit:
            say((f"The latest {limit} are shown. --limit shows more.", "dim"))


def _row(summary: Summary) -> list[Piece]:
    state = summary.activity.state if summary.activity else summary.outcome
    spending = Spending.of_sums(summary)
    return [
        summary.id[:8],
        local_time(summary.start),
        summary.project,
        (
            state + " or running" * bool(summary.activity and summary.activity.may_be_running),
            OUTCOME_STYLES.get(state, "cyan"),
        ),
        duration(max(0, (time.time_ns() if summary.activity else summary.end) - summary.start) / SECOND),
        str(summary.turns),
        (str(summary.failed_turns), "red" if summary.failed_turns else "dim"),
        str(summary.tool_calls),
        spending.tokens_text(),
        spending.cost_text(),
    ]
