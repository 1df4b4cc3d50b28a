"""Time and money that a change of habit or setting would save."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from hooktrace.reports.period import Period
from hooktrace.reports.usage import IN_PERIOD, Totals, slots
from hooktrace.store.database import Database

# Fewer than these are no pattern.
REPEATED = 3
FAILING_SHARE = 0.2
CACHE_REMEDIES = {
    "model_changed": "Choose the model at the start of a session, or give the other model's work to a subagent.",
    "system_changed": "Change CLAUDE.md, output styles and settings between sessions, not during one.",
    "tools_changed": "Connect MCP servers and plugins before the session starts.",
    "messages_changed": "A rewind changes earlier messages. Use /clear where the history is not needed.",
    "previous_message_not_found": "The cache had expired. Run /compact before a break, or /clear after one.",
}
OTHER_CACHE_REMEDY = "Keep the model, tools and instructions the same during a session, and /clear after a long break."


class Waste(Struct):
    kind: str
    """approvals, cache_rebuilds or failing_tool."""
    name: str
    count: int
    seconds: float
    tokens: int
    cost_usd: float
    share: float
    """Of the period's turn time, or for cache rebuilds of its cost."""
    summary: str
    remedy: str
    cost_is_lower_bound: bool = False
    """Some of the calls are unpriced."""


def find(db: Database, period: Period, total: Totals) -> list[Waste]:
    """Largest share first."""
    found = [*_approvals(db, period, total), *_cache_rebuilds(db, period, total), *_failing_tools(db, period, total)]
    return sorted(found, key=lambda waste: (-waste.share, -waste.count, waste.name))


def _share(part: float, whole: float) -> float:
    return min(1, part / whole) if whole else 0


def _sums(db: Database, topic: str, period: Period, *columns: str) -> list[tuple[Any, ...]]:
    sums = ", ".join(f"sum({column})" for column in columns)
    query = f"SELECT name, {sums} FROM named WHERE topic = :topic AND {IN_PERIOD} GROUP BY name"
    return db.execute(query, slots(period) | {"topic": topic}).fetchall()


def _approvals(db: Database, period: Period, total: Totals) -> Iterator[Waste]:
    for tool, count, seconds in _sums(db, "approval", period, "tool_calls", "call_seconds"):
        if count >= REPEATED:
            remedy = f"Allow the {tool} calls that you always approve, with /permissions."
            summary = f"{tool} was approved {count:,} times"
            yield Waste("approvals", tool, count, seconds, 0, 0, _share(seconds, total.seconds), summary, remedy)


def _cache_rebuilds(db: Database, period: Period, total: Totals) -> Iterator[Waste]:
    columns = ("model_calls", "cache_write_tokens", "cost_usd", "unpriced_calls")
    for cause, count, tokens, cost, unpriced in _sums(db, "cache_miss", period, *columns):
        if tokens:
            summary = f"The cache was rebuilt {'once' if count == 1 else f'{count:,} times'}: {cause.replace('_', ' ')}"
            remedy, share = CACHE_REMEDIES.get(cause, OTHER_CACHE_REMEDY), _share(cost, total.cost_usd)
            yield Waste("cache_rebuilds", cause, count, 0, tokens, cost, share, summary, remedy, bool(unpriced))


def _failing_tools(db: Database, period: Period, total: Totals) -> Iterator[Waste]:
    for tool, calls, count, seconds in _sums(db, "tool", period, "tool_calls", "failed_tool_calls", "failed_seconds"):
        if count >= max(REPEATED, FAILING_SHARE * calls):
            if tool.startswith("mcp__"):
                remedy = "Check the server's connection and login with /mcp, or remove it."
            else:
                remedy = "Find the recurring error with `hooktrace show`, and put the right usage in CLAUDE.md."
            summary = f"{tool} failed in {count:,} of {calls:,} calls"
            yield Waste("failing_tool", tool, count, seconds, 0, 0, _share(seconds, total.seconds), summary, remedy)
