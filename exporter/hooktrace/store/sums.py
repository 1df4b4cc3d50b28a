"""Sums of spans by quarter hour, which fits every time zone. They are a cache, so that a report reads few spans.

`work` has all that a session did, by branch and subagent type. `named` splits parts of that by a topic, which is any
other dimension or one of these two:

| topic      | name  | what its columns hold                                                                      |
|------------|-------|--------------------------------------------------------------------------------------------|
| approval   | tool  | `tool_calls` that were approved, and the `call_seconds` spent waiting for that             |
| cache_miss | cause | `model_calls` that missed, `cache_write_tokens` written again, and their excess `cost_usd` |
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from hooktrace.store.database import LISTED, Database, listed
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.dimensions import DIMENSIONS
from hooktrace.tracing.increments import number, phase_seconds, working_seconds
from hooktrace.tracing.spans import MILLISECOND, SECOND, Span

# Raise this when the same spans would now give other sums. Every store then adds its own up again.
REVISION = 1
SLOT = 900 * SECOND
WORK_DIMENSIONS = ("branch", "agent")


class Sums(Struct, gc=False):
    tool_calls: int = 0
    failed_tool_calls: int = 0
    call_seconds: float = 0
    """The length of model and tool calls, less any wait for a person."""
    failed_seconds: float = 0
    model_calls: int = 0
    unpriced_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0
    usage_gaps: int = 0
    """Spans that make the tokens a lower bound."""
    cost_gaps: int = 0
    """Those, and the others that make the cost one."""
    turns: int = 0
    failed_turns: int = 0
    turn_seconds: float = 0


class Work(Sums, gc=False):
    model_seconds: float = 0
    tool_seconds: float = 0
    user_seconds: float = 0
    retry_seconds: float = 0
    compaction_seconds: float = 0
    other_seconds: float = 0


OF_SESSIONS = (
    *("turns", "failed_turns", "model_calls", "unpriced_calls", "tool_calls"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd"),
    *("usage_gaps", "cost_gaps"),
)
"""The sums that the `sessions` table repeats."""


class RateLimit(NamedTuple):
    what: str
    """retry: the wait after an HTTP 429. turn or agent: one of those gave up."""
    start: int
    end: int
    name: str = ""
    resets_at: int = 0
    window: int = 0
    """These three are the usage limit's, as far as the client has given them."""


Rows = tuple[Sequence[tuple[object, ...]], ...]
"""For each of the three tables."""


class Added(NamedTuple):
    work: dict[tuple[int, str, str], Work]
    named: dict[tuple[str, object, int], Sums]
    rate_limits: list[RateLimit]

    def rows(self) -> Rows:
        work = [(*key, *astuple(sums)) for key, sums in self.work.items()]
        return work, [(*key, *astuple(sums)) for key, sums in self.named.items()], self.rate_limits


def _table(name: str, key: dict[str, str], sums: type[Sums]) -> tuple[str, str]:
    """The statement that creates it, and the one that adds a row to it."""
    types = {field: "REAL" if field.endswith(("_seconds", "_usd")) else "INTEGER" for field in sums.__struct_fields__}
    columns = key | types | {"session": "INTEGER"}
    declared = ", ".join(f"{column} {kind} NOT NULL" for column, kind in columns.items())
    additions = ", ".join(f"{field} = {field} + excluded.{field}" for field in types)
    return (
        f"CREATE TABLE {name} ({declared}, PRIMARY KEY ({', '.join(key)}, session)) WITHOUT ROWID",
        f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))}) ON CONFLICT DO UPDATE SET {additions}",
    )


_WORK = _table("work", {"slot": "INTEGER", **dict.fromkeys(WORK_DIMENSIONS, "TEXT")}, Work)
# In the order of names, so that grouping by them needs no sorting.
_NAMED = _table("named", {"topic": "TEXT", "name": "TEXT", "slot": "INTEGER"}, Sums)
_RATE_LIMITS = (
    f"CREATE TABLE rate_limits ({', '.join(RateLimit._fields)}, session)",
    f"INSERT INTO rate_limits VALUES ({'?, ' * len(RateLimit._fields)}?)",
)
TABLE_NAMES = ("work", "named", "rate_limits")
TABLES = (_WORK[0], _NAMED[0], _RATE_LIMITS[0], "CREATE INDEX rate_limits_by_start ON rate_limits (start)")


def write(db: Database, session: int, rows: Rows) -> None:
    for (_, statement), values in zip((_WORK, _NAMED, _RATE_LIMITS), rows, strict=True):
        db.executemany(statement, [(*row, session) for row in values])


def delete(db: Database, sessions: Iterable[int]) -> None:
    """This reads the whole of each table, so give it many sessions at once."""
    keys = (listed(sessions),)
    for table in TABLE_NAMES:
        db.execute(f"DELETE FROM {table} WHERE session IN {LISTED}", keys)


def add_up(spans: Iterable[Span]) -> Added:
    added = Added(defaultdict(Work), defaultdict(Sums), [])
    work, named = added.work, added.named
    for span in spans:
        adder, lacks_usage = _ADDERS.get(span.kind), attr.USAGE_MISSING in span.attributes
        if adder or lacks_usage:
            slot = span.end // SLOT
            groups: list[Sums] = [work[slot, span.origin.branch, span.agent]]
            for topic, value in _TOPICS.get(span.kind, ()):
                if name := value(span):
                    groups.append(named[topic, name, slot])
            if adder:
                adder(span, groups, slot, added)
            if lacks_usage:
                _add_gap(groups, in_usage=True)
    return added


def _add_gap(groups: list[Sums], in_usage: bool) -> None:
    for sums in groups:
        sums.usage_gaps += in_usage
        sums.cost_gaps += 1


def _add_model(span: Span, groups: list[Sums], slot: int, added: Added) -> None:
    assert span.usage
    usage, attributes, seconds, cost = span.usage, span.attributes, span.seconds, span.cost
    for sums in groups:
        sums.input_tokens += usage.input
        sums.output_tokens += usage.output
        sums.cache_read_tokens += usage.cache_read
        sums.cache_write_tokens += usage.cache_write
        sums.call_seconds += seconds
        sums.model_calls += attr.RESPONSE_ID in attributes
        if cost is None:
            sums.unpriced_calls += 1
        else:
            sums.cost_usd += cost
    if cost is None or attr.COST_LOWER_BOUND in attributes:
        _add_gap(groups, attr.USAGE_LOWER_BOUND in attributes)
    if attr.MISS_CAUSE in attributes:
        miss = added.named["cache_miss", attributes[attr.MISS_CAUSE], slot]
        miss.model_calls += 1
        miss.unpriced_calls += cost is None
        miss.cache_write_tokens += min(usage.cache_write, int(number(attributes, attr.MISS_TOKENS)))
        miss.cost_usd += number(attributes, attr.MISS_COST)


def _add_tool(span: Span, groups: list[Sums], slot: int, added: Added) -> None:
    seconds = working_seconds(span)
    for sums in groups:
        sums.tool_calls += 1
        sums.call_seconds += seconds
        if span.outcome == "error":
            sums.failed_tool_calls += 1
            sums.failed_seconds += seconds


def _add_wait(span: Span, groups: list[Sums], slot: int, added: Added) -> None:
    if span.outcome == "ok" and span.attributes[attr.WAIT_REASON] == "permission":
        approvals = added.named["approval", span.subject, slot]
        approvals.tool_calls += 1
        approvals.call_seconds += span.seconds


def _add_turn(span: Span, groups: list[Sums], slot: int, added: Added) -> None:
    for sums in groups:
        sums.turns += 1
        sums.failed_turns += span.outcome == "error"
        sums.turn_seconds += span.seconds
    work = groups[0]
    for phase, seconds in phase_seconds(span).items():
        setattr(work, f"{phase}_seconds", getattr(work, f"{phase}_seconds") + seconds)
    _add_rate_limits(span, groups, slot, added)


def _add_rate_limits(span: Span, groups: list[Sums], slot: int, added: Added) -> None:
    for event in span.events or ():
        if event.name == "api_retry" and event.attributes.get(attr.HTTP_STATUS) == 429:
            until = event.at + int(number(event.attributes, attr.RETRY_DELAY_MS)) * MILLISECOND
            added.rate_limits.append(RateLimit("retry", event.at, min(until, max(event.at, span.end))))
    if span.attributes.get(attr.ERROR_TYPE) == "rate_limit":
        reset, window = (
            int(number(span.attributes, key)) * SECOND for key in (attr.LIMIT_RESETS_AT, attr.LIMIT_WINDOW)
        )
        name = str(span.attributes.get(attr.LIMIT_NAME, ""))
        added.rate_limits.append(RateLimit(span.kind, span.end, span.end, name, reset, window))


_ADDERS: dict[str, Callable[[Span, list[Sums], int, Added], None]] = {
    "model": _add_model,
    "tool": _add_tool,
    "wait": _add_wait,
    "turn": _add_turn,
    "agent": _add_rate_limits,
}
_TOPICS = {
    kind: [(name, one.value) for name, one in DIMENSIONS.items() if kind in one.kinds and name not in WORK_DIMENSIONS]
    for kind in _ADDERS
}
