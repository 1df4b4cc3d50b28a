"""`sessions`, `show` and `events`."""

import shutil
import sys
import time
from argparse import Namespace
from contextlib import closing

from hooktrace.cli import tree
from hooktrace.cli.terminal import OUTCOME_STYLES, Piece, print_json, print_lines, say, table
from hooktrace.home import Home
from hooktrace.reports import traces
from hooktrace.reports.period import Period
from hooktrace.reports.units import counted, dollars, duration, iso_time, local_time, quantity
from hooktrace.store import database, feed
from hooktrace.store import sessions as stored
from hooktrace.store.database import Database
from hooktrace.store.sessions import Summary
from hooktrace.tracing.spans import SECOND

LISTED = 20


def sessions(arguments: Namespace) -> None:
    limit = arguments.limit or (-1 if arguments.json else LISTED)
    with closing(database.connect_to_read(Home.from_environment())) as db:
        found = stored.search(db, project=arguments.project, since=Period.parse(arguments.since).since, limit=limit)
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
    tokens = summary.input_tokens + summary.output_tokens + summary.cache_read_tokens + summary.cache_write_tokens
    return [
        summary.id[:8],
        local_time(summary.start),
        summary.project,
        (state, OUTCOME_STYLES.get(state, "cyan")),
        duration(max(0, (time.time_ns() if summary.activity else summary.end) - summary.start) / SECOND),
        str(summary.turns),
        (str(summary.failed_turns), "red" if summary.failed_turns else "dim"),
        str(summary.tool_calls),
        quantity(tokens),
        dollars(summary.cost_usd) + "+" * bool(summary.unpriced_calls),
    ]


def show(arguments: Namespace) -> None:
    with closing(database.connect_to_read(Home.from_environment())) as db:
        summary = stored.find(db, arguments.session)
        if arguments.json:
            spans = [traces.describe_span(summary.id, node) for node in traces.tree(db, summary, time.time_ns())]
            print_json(traces.describe_session(summary) | {"spans": spans})
        else:
            print_trace(db, summary)


def print_trace(db: Database, summary: Summary) -> None:
    place = summary.project + f" ({summary.branch})" * bool(summary.branch)
    facts = [place, local_time(summary.start), counted(summary.turns, "turn"), dollars(summary.cost_usd)]
    say((summary.id, "bold"), "  ", " · ".join(filter(None, facts)))
    print_lines(tree.lines(traces.tree(db, summary, time.time_ns()), shutil.get_terminal_size((110, 24)).columns))


def events(arguments: Namespace) -> None:
    home, position = Home.from_environment(), 0
    while True:
        with closing(database.connect_to_read(home)) as db:
            entries = feed.after(db, position)
        for _, entry in entries if position else entries[-arguments.limit :]:
            if arguments.json:
                facts = {"time": iso_time(entry.at), "session_id": entry.session_id, "event": entry.event}
                print_json(facts | {"detail": entry.detail, "content": entry.content or {}}, indent=-1)
            else:
                content = "".join(f"  {kind}: {' '.join(text.split())}" for kind, text in (entry.content or {}).items())
                when = (local_time(entry.at, "%H:%M:%S  ") + entry.session_id[:8], "dim")
                say(when, "  ", (f"{entry.event:<20}", "bold"), entry.detail, (content, "dim"))
        if not arguments.follow:
            if not entries and not arguments.json:
                say("No hook event has arrived yet. `hooktrace doctor` checks the wiring.")
            return
        position = entries[-1][0] if entries else position
        sys.stdout.flush()
        time.sleep(0.2)
