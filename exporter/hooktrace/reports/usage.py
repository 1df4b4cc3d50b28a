"""Turns, failures, time, tokens and cost over a period, in groups."""

from collections import defaultdict
from functools import cache

from msgspec import Struct

from hooktrace.reports.period import Period
from hooktrace.reports.units import local_time
from hooktrace.store.database import Database
from hooktrace.store.tallies import COLUMNS, SLOT

# The column to group by, the topics that can be split by it, and the topic whose time is shown.
GROUPINGS = {
    "day": ("slot", ("turn", "model", "tool"), "turn"),
    "project": ("session", ("turn", "model", "tool"), "turn"),
    "session": ("session", ("turn", "model", "tool"), "turn"),
    "branch": ("branch", ("turn", "model", "tool"), "turn"),
    "agent": ("agent", ("model", "tool"), ""),
    "model": ("name", ("model",), "model"),
    "tool": ("name", ("tool",), "tool"),
}
IN_PERIOD = "topic = ? AND slot BETWEEN ? AND ?"


class Totals(Struct):
    key: str = ""
    turns: int = 0
    failed_turns: int = 0
    model_calls: int = 0
    unpriced_calls: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0

    def add(self, topic: str, sums: tuple[int, int, float, int, int, int, int, float], is_timed: bool) -> None:
        calls, failures, seconds, input_tokens, output_tokens, cache_read, cache_write, cost = sums
        self.seconds += seconds * is_timed
        if topic == "turn":
            self.turns += calls
            self.failed_turns += failures
        elif topic == "tool":
            self.tool_calls += calls
            self.failed_tool_calls += failures
        else:
            self.model_calls += calls
            self.unpriced_calls += failures
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens
            self.cache_read_tokens += cache_read
            self.cache_write_tokens += cache_write
            self.cost_usd += cost


def slots(period: Period) -> tuple[int, int]:
    return period.since // SLOT, (period.until - 1) // SLOT


def sums_by(
    db: Database, topic: str, column: str, period: Period
) -> list[tuple[str, tuple[int, int, float, int, int, int, int, float]]]:
    sums = ", ".join(f"sum({name})" for name in COLUMNS)
    rows = db.execute(f"SELECT {column}, {sums} FROM tallies WHERE {IN_PERIOD} GROUP BY 1", (topic, *slots(period)))
    return [(row[0], row[1:]) for row in rows]


def grouped(db: Database, by: str, period: Period) -> tuple[list[Totals], Totals]:
    """The groups, and the period's total, whose time is that of its turns."""
    column, topics, timed = GROUPINGS[by]
    names = {}
    if column == "session":
        names = dict(db.execute(f"SELECT key, {'id' if by == 'session' else 'project'} FROM sessions"))

    @cache
    def label(value: str) -> str:
        if by == "day":
            return local_time(int(value) * SLOT, "%Y-%m-%d")
        return names.get(value, value) or ("main" if by == "agent" else "(none)")

    groups: dict[str, Totals] = defaultdict(Totals)
    total = Totals("total")
    for topic in ("turn", "model", "tool"):
        for value, sums in sums_by(db, topic, column if topic in topics else "topic", period):
            total.add(topic, sums, topic == "turn")
            if topic in topics:
                groups[label(value)].add(topic, sums, timed in (topic, ""))
    for key, group in groups.items():
        group.key = key
    if by == "day":
        return sorted(groups.values(), key=lambda group: group.key), total
    return sorted(groups.values(), key=lambda group: (-group.cost_usd, -group.seconds, group.key)), total
