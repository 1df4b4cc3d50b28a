"""Spans that may have wasted time or money, added up by session and quarter hour. Like the sums, this is a cache."""

from msgspec import Struct

from hooktrace.tracing import attributes as attr
from hooktrace.tracing.increments import number, working_seconds
from hooktrace.tracing.metrics import LOOP_FAILURES
from hooktrace.tracing.spans import Span

# About 5,000 tokens.
OVERSIZED_BYTES = 20_000
# In one turn.
SLOW_HOOKS_SECONDS = 1


class Incidents(Struct, gc=False):
    count: int = 0
    seconds: float = 0
    tokens: int = 0
    cost_usd: float = 0
    unpriced_calls: int = 0
    largest: float = -1
    span: int = 0
    """The largest of them, for a finding to link to."""

    def add(self, span: int, size: float, count: int = 1) -> "Incidents":
        self.count += count
        if size > self.largest:
            self.largest, self.span = size, span
        return self


Table = dict[tuple[str, object, int], Incidents]
"""By kind, name and slot."""

_SUMMED = Incidents.__struct_fields__[:-2]
CREATE = f"""CREATE TABLE incidents (
    kind TEXT, name TEXT, slot INTEGER, {", ".join(Incidents.__struct_fields__)}, session INTEGER,
    PRIMARY KEY (kind, name, session, slot)
) WITHOUT ROWID"""
ADD = f"""INSERT INTO incidents VALUES (?, ?, ?, {"?, " * len(Incidents.__struct_fields__)}?) ON CONFLICT DO UPDATE SET
    {", ".join(f"{field} = {field} + excluded.{field}" for field in _SUMMED)},
    span = iif(excluded.largest > largest, excluded.span, span), largest = max(largest, excluded.largest)"""


def add_approval(table: Table, wait: Span, slot: int) -> None:
    table["approvals", wait.subject, slot].add(wait.parent, wait.seconds).seconds += wait.seconds


def add_cache_miss(table: Table, call: Span, slot: int) -> None:
    assert call.usage
    tokens = min(call.usage.cache_write, int(number(call.attributes, attr.MISS_TOKENS)))
    misses = table["cache_rebuilds", call.attributes[attr.MISS_CAUSE], slot].add(call.id, tokens)
    misses.tokens += tokens
    misses.cost_usd += number(call.attributes, attr.MISS_COST)
    misses.unpriced_calls += call.cost is None


def add_failure(table: Table, call: Span, slot: int) -> None:
    seconds = working_seconds(call)
    table["failing_tool", call.subject, slot].add(call.id, seconds).seconds += seconds
    if failures := number(call.attributes, attr.LOOP_FAILURES):
        # The first span that is marked stands for the failures before it too.
        count = LOOP_FAILURES if failures == LOOP_FAILURES else 1
        loops = table["loop", _name(call), slot].add(call.id, failures, count)
        loops.seconds += number(call.attributes, attr.LOOP_SECONDS)


def add_oversized(table: Table, call: Span, size: int, slot: int) -> None:
    # An image takes far fewer tokens than its bytes suggest. Text takes about one for every four.
    if attr.RESULT_HAS_MEDIA not in call.attributes:
        table["oversized_results", _name(call), slot].add(call.id, size).tokens += size // 4


def add_slow_hooks(table: Table, run: Span, seconds: float, slot: int) -> None:
    if seconds >= SLOW_HOOKS_SECONDS:
        table["slow_hooks", "hooks", slot].add(run.id, seconds).seconds += seconds


def _name(call: Span) -> object:
    family = call.attributes.get(attr.COMMAND_FAMILY, "other")
    return call.subject if family == "other" else family
