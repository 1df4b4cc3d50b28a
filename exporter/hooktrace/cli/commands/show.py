"""`hooktrace show`."""

import shutil
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hooktrace.cli import options, tree
from hooktrace.cli.terminal import print_json, print_lines, say
from hooktrace.home import Home
from hooktrace.reports import traces
from hooktrace.reports.spending import Spending
from hooktrace.reports.units import counted, local_time
from hooktrace.store import database
from hooktrace.store import sessions as stored
from hooktrace.store.database import Database, transaction
from hooktrace.store.sessions import Summary

EXAMPLE = "hooktrace show 3f2a"


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    parser.add_argument("session", nargs="?", default="", metavar="SESSION", help="the start of its id (the latest)")


def run(arguments: Namespace) -> None:
    with closing(database.connect_to_read(Home.from_environment())) as db:
        with transaction(db, "DEFERRED"):
            summary = traces.up_to_date(db, stored.find(db, arguments.session))
        if arguments.json:
            spans = [traces.describe_span(summary.id, node) for node in traces.tree(db, summary, time.time_ns())]
            print_json(traces.describe_session(summary) | {"spans": spans})
        else:
            print_trace(db, summary)


def print_trace(db: Database, summary: Summary) -> None:
    place = summary.project + f" ({summary.branch})" * bool(summary.branch)
    nodes = traces.tree(db, summary, time.time_ns())
    spending = Spending.of_trace([node.span for node in nodes])
    cost = "cost unknown" if spending.is_unknown else spending.cost_text()
    facts = [place, local_time(summary.start), counted(summary.turns, "turn"), cost]
    say((summary.id, "bold"), "  ", " · ".join(filter(None, facts)))
    print_lines(tree.lines(nodes, shutil.get_terminal_size((110, 24)).columns))
