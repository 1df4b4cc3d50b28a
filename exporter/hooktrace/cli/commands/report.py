"""`hooktrace report`."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec.structs import asdict

from hooktrace.cli import options
from hooktrace.cli.terminal import Piece, print_json, print_lines, say, table
from hooktrace.home import Home
from hooktrace.reports.period import Period
from hooktrace.reports.report import Report, build
from hooktrace.reports.spending import Spending, described
from hooktrace.reports.text import printable
from hooktrace.reports.units import counted, duration, quantity
from hooktrace.reports.usage import Totals
from hooktrace.store import database
from hooktrace.tracing.dimensions import GROUPINGS

EXAMPLE = "hooktrace report --by project --since 7d"
Lines = Iterator[list[Piece]]
PHASE_NAMES = {"tool": "tools", "user": "waiting for you", "retry": "retries"}
WASTE_SHOWN, EPISODES_SHOWN, CONSUMERS_SHOWN = 8, 5, 3
# The topic that a column belongs to, its heading and its text.
COLUMNS: list[tuple[str, str, Callable[[Totals], str]]] = [
    ("turn", "Turns", lambda row: f"{row.turns:,}"),
    ("turn", "Failed", lambda row: f"{row.failed_turns:,}"),
    ("", "Time", lambda row: duration(row.seconds)),
    ("tool", "Tools", lambda row: f"{row.tool_calls:,}"),
    ("tool", "Errors", lambda row: f"{row.failed_tool_calls:,}"),
    ("model", "Input", lambda row: Spending.of_sums(row).tokens_text(row.input_tokens)),
    ("model", "Output", lambda row: Spending.of_sums(row).tokens_text(row.output_tokens)),
    ("model", "Cache read", lambda row: Spending.of_sums(row).tokens_text(row.cache_read_tokens)),
    ("model", "Cache write", lambda row: Spending.of_sums(row).tokens_text(row.cache_write_tokens)),
    ("model", "Cost", lambda row: Spending.of_sums(row).cost_text()),
]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--by", choices=GROUPINGS, default="day", help="what a row is (day)")
    parser.add_argument("--since", metavar="TIME", help=f"{options.TIME} (all that is stored)")
    parser.add_argument("--until", metavar="TIME", help="likewise; a day is included whole")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print the rows as CSV")


def run(arguments: Namespace) -> None:
    period = Period.parse(arguments.since, arguments.until)
    with closing(database.connect_to_read(Home.from_environment())) as db:
        result = build(db, arguments.by, period)
    if arguments.json:
        print_json(asdict(result) | {"rows": list(map(described, result.rows)), "total": described(result.total)})
    elif arguments.csv:
        _print_csv(result)
    elif not result.rows:
        say("Nothing is stored for this period. `hooktrace backfill` imports old sessions.")
    else:
        print_lines([*_figures(result), *_time(result), *_waste(result), *_rate_limits(result)])


def _print_csv(result: Report) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([result.by, *list(described(result.total))[1:]])
    for row in result.rows:
        # A spreadsheet would run a name that starts like a formula.
        key = "'" * row.key.startswith(("=", "+", "-", "@")) + printable(row.key)
        figures = list(described(row).values())[1:]
        writer.writerow([key, *("" if value is None else round(value, 6) for value in figures)])


def _figures(result: Report) -> Lines:
    topics = (*GROUPINGS[result.by], "")
    columns = [(heading, text) for topic, heading, text in COLUMNS if topic in topics]
    rows: list[list[Piece]] = [[row.key, *(text(row) for _, text in columns)] for row in result.rows]
    time = duration(sum(row.seconds for row in result.rows))
    rows.append(
        [("Total", "bold"), *((time if heading == "Time" else text(result.total), "bold") for heading, text in columns)]
    )
    yield from table([result.by.capitalize(), *(f">{heading}" for heading, _ in columns)], rows)
    total = result.total
    if total.unpriced_calls:
        unpriced = counted(total.unpriced_calls, "call")
        yield [(f"+ leaves out {unpriced} of models with no known price. Add them under [prices].", "dim")]
    if total.usage_gaps:
        yield [("+ is a lower bound: Claude Code did not record all the tokens that it used.", "dim")]
    elif total.cost_gaps > total.unpriced_calls:
        yield [("+ is a lower bound: some calls may have run at Bedrock's higher, regional rate.", "dim")]


def _heading(text: str) -> Lines:
    yield []
    yield [(text, "bold")]


def _time(result: Report) -> Lines:
    if not (whole := sum(result.time.values())):
        return
    yield from _heading("Where the time went")
    for phase, seconds in sorted(result.time.items(), key=lambda item: -item[1]):
        if seconds:
            name, bar = PHASE_NAMES.get(phase, phase), "━" * round(40 * seconds / whole)
            yield [f"  {name:<16}{duration(seconds):>10} {seconds / whole:>5.0%}  ", (bar, "cyan")]


def _waste(result: Report) -> Lines:
    if result.waste:
        yield from _heading("Waste, largest first")
    for waste in result.waste[:WASTE_SHOWN]:
        is_bound = waste.cost_is_lower_bound
        cost = Spending(waste.tokens, waste.cost_usd, is_bound, False, is_bound).cost_text()
        amount, whole = (cost, "cost") if waste.tokens else (duration(waste.seconds), "time")
        yield [(f"  {amount:>9}  ", "yellow"), waste.summary, (f" ({waste.share:.1%} of the {whole})", "dim")]
        yield [(f"{'':13}{waste.remedy}", "dim")]
    if len(result.waste) > WASTE_SHOWN:
        yield [(f"  {len(result.waste) - WASTE_SHOWN} smaller ones are in --json.", "dim")]


def _rate_limits(result: Report) -> Lines:
    if result.rate_limits:
        yield from _heading("Rate limits")
    if len(result.rate_limits) > EPISODES_SHOWN:
        yield [
            (
                f"  {len(result.rate_limits) - EPISODES_SHOWN} earlier episodes are in --json, or in a shorter period.",
                "dim",
            )
        ]
    for episode in result.rate_limits[-EPISODES_SHOWN:]:
        yield [f"  {episode.start[:16].replace('T', ' ')}  ", (episode.summary, "red"), f" ({episode.effects})"]
        if episode.consumers:
            yield [(f"    {quantity(episode.tokens_before)} tokens {episode.window}:", "dim")]
        for consumer in episode.consumers[:CONSUMERS_SHOWN]:
            yield [f"    {consumer.share:>4.0%}  {consumer.session_id[:8]}  {consumer.project}, {consumer.agent}"]
