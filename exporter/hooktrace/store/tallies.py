"""Sums of spans by quarter hour, written with the spans, so that a report never reads a span.

`work` has all that a session did, by branch and subagent type. `named` splits parts of that by name:

| topic      | name  | calls     | failures       | seconds       | tokens and cost                    |
|------------|-------|-----------|----------------|---------------|------------------------------------|
| model      | model | responses | unpriced calls | their length  | yes                                |
| tool       | tool  | calls     | failed calls   | less any wait |                                    |
| approval   | tool  | approvals |                | spent waiting |                                    |
| cache_miss | cause | misses    |                |               | written again, and the excess cost |
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from hooktrace.store.database import Database
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.increments import number, phase_seconds, working_seconds
from hooktrace.tracing.spans import MILLISECOND, SECOND, Span

SLOT = 900 * SECOND


class Spending(Struct, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0

    def spend(self, span: Span) -> None:
        if usage := span.usage:
            self.input_tokens += usage.input
            self.output_tokens += usage.output
            self.cache_read_tokens += usage.cache_read
            self.cache_write_tokens += usage.cache_write
            self.cost_usd += span.cost or 0


class Work(Spending, gc=False):
    turns: int = 0
    failed_turns: int = 0
    model_calls: int = 0
    unpriced_calls: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    call_seconds: float = 0
    turn_seconds: float = 0
    model_seconds: float = 0
    tool_seconds: float = 0
    user_seconds: float = 0
    retry_seconds: float = 0
    compaction_seconds: float = 0
    other_seconds: float = 0
    first_answer: int = 0
    """When the first response began. The only field that is no sum."""


class Named(Spending, gc=False):
    calls: int = 0
    failures: int = 0
    seconds: float = 0
    failed_seconds: float = 0


class RateLimit(NamedTuple):
    what: str
    """retry: the wait after an HTTP 429. failure: a turn or subagent gave up. recovery: its session's next answer."""
    start: int
    end: int


class Tallies(NamedTuple):
    work: dict[tuple[int, str, str], Work]
    named: dict[tuple[str, str, int], Named]
    rate_limits: list[RateLimit]

    def rows(self) -> "Rows":
        work = [(*key, *astuple(sums)) for key, sums in self.work.items()]
        return work, [(*key, *astuple(sums)) for key, sums in self.named.items()], self.rate_limits


Rows = tuple[Sequence[tuple[object, ...]], ...]
"""For each of the three tables."""


def _adding(table: str, key: tuple[str, ...], columns: tuple[str, ...]) -> str:
    sums = ", ".join(f"{column} = {column} + excluded.{column}" for column in columns if column != "first_answer")
    return f"""INSERT INTO {table} ({", ".join(key + columns)}, session) VALUES ({"?, " * len(key + columns)}?)
        ON CONFLICT ({", ".join(key)}, session) DO UPDATE SET {sums}"""


_ADD_NAMED = _adding("named", ("topic", "name", "slot"), Named.__struct_fields__)
_ADD_WORK = _adding("work", ("slot", "branch", "agent"), Work.__struct_fields__)
_ADD_WORK += ", first_answer = coalesce(nullif(first_answer, 0), excluded.first_answer)"
_ADD_RATE_LIMIT = "INSERT INTO rate_limits VALUES (?, ?, ?, ?)"


def write(db: Database, session: int, rows: Rows) -> None:
    for statement, values in zip((_ADD_WORK, _ADD_NAMED, _ADD_RATE_LIMIT), rows, strict=True):
        db.executemany(statement, [(*row, session) for row in values])


def tally(spans: Iterable[Span]) -> Tallies:
    tallies = Tallies(defaultdict(Work), defaultdict(Named), [])
    for span in spans:
        if adder := _ADDERS.get(span.kind):
            slot = span.end // SLOT
            adder(span, tallies.work[slot, span.origin.branch, span.agent], slot, tallies)
    return tallies


def _add_model(span: Span, work: Work, slot: int, tallies: Tallies) -> None:
    named, attributes, seconds = tallies.named["model", span.subject, slot], span.attributes, span.seconds
    work.spend(span)
    named.spend(span)
    work.call_seconds += seconds
    named.seconds += seconds
    if attr.RESPONSE_ID in attributes:
        work.model_calls += 1
        named.calls += 1
        work.first_answer = work.first_answer or span.start
    if span.cost is None:
        work.unpriced_calls += 1
        named.failures += 1
    if attr.AFTER_RATE_LIMIT in attributes:
        tallies.rate_limits.append(RateLimit("recovery", span.start, span.start))
    if attr.MISS_CAUSE in attributes:
        miss = tallies.named["cache_miss", str(attributes[attr.MISS_CAUSE]), slot]
        miss.calls += 1
        miss.cache_write_tokens += int(number(attributes, attr.MISS_TOKENS))
        miss.cost_usd += number(attributes, attr.MISS_COST)


def _add_tool(span: Span, work: Work, slot: int, tallies: Tallies) -> None:
    named, seconds = tallies.named["tool", span.subject, slot], working_seconds(span)
    work.tool_calls += 1
    named.calls += 1
    work.call_seconds += seconds
    named.seconds += seconds
    if span.outcome == "error":
        work.failed_tool_calls += 1
        named.failures += 1
        named.failed_seconds += seconds


def _add_wait(span: Span, _: Work, slot: int, tallies: Tallies) -> None:
    if span.outcome == "ok" and span.attributes[attr.WAIT_REASON] == "permission":
        approvals = tallies.named["approval", span.subject, slot]
        approvals.calls += 1
        approvals.seconds += span.seconds


def _add_turn(span: Span, work: Work, slot: int, tallies: Tallies) -> None:
    work.turns += 1
    work.failed_turns += span.outcome == "error"
    work.turn_seconds += span.seconds
    for phase, seconds in phase_seconds(span).items():
        setattr(work, f"{phase}_seconds", getattr(work, f"{phase}_seconds") + seconds)
    _add_rate_limits(span, work, slot, tallies)


def _add_rate_limits(span: Span, _: Work, slot: int, tallies: Tallies) -> None:
    for event in span.events or ():
        if event.name == "api_retry" and event.attributes.get(attr.HTTP_STATUS) == 429:
            until = event.at + int(number(event.attributes, attr.RETRY_DELAY_MS)) * MILLISECOND
            tallies.rate_limits.append(RateLimit("retry", event.at, min(until, max(event.at, span.end))))
    if span.attributes.get(attr.ERROR_TYPE) == "rate_limit":
        tallies.rate_limits.append(RateLimit("failure", span.end, span.end))


_ADDERS = {"model": _add_model, "tool": _add_tool, "wait": _add_wait, "turn": _add_turn, "agent": _add_rate_limits}
