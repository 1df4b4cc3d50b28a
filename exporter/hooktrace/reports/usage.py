"""Turns, failures, time, tokens and cost over a period, in groups."""

from collections.abc import Iterator
from datetime import date, timedelta

from msgspec import Struct

from hooktrace.reports.period import Period, start_of
from hooktrace.store.database import Database
from hooktrace.store.tallies import SLOT
from hooktrace.tracing.metrics import PHASES
from hooktrace.tracing.spans import SECOND

# What can be split by each grouping.
GROUPINGS = {
    "day": ("turn", "model", "tool"),
    "project": ("turn", "model", "tool"),
    "session": ("turn", "model", "tool"),
    "branch": ("turn", "model", "tool"),
    "agent": ("model", "tool"),
    "model": ("model",),
    "tool": ("tool",),
}
IN_PERIOD = "slot BETWEEN :first AND :last"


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


def _sums(**columns: str) -> str:
    """SQL for the fields of Totals. Each comes from the column of its own name, unless another is given."""
    return ", ".join(f"coalesce(sum({columns.get(name, name)}), 0)" for name in Totals.__struct_fields__[1:])


_OF_TURNS = _sums(seconds="turn_seconds")
_NO_TURNS = {"turns": "0", "failed_turns": "0"}
_OF_AGENTS = _sums(**_NO_TURNS, seconds="call_seconds")
_OF_MODELS = _sums(**_NO_TURNS, model_calls="calls", unpriced_calls="failures", tool_calls="0", failed_tool_calls="0")
_OF_TOOLS = _sums(**_NO_TURNS, model_calls="0", unpriced_calls="0", tool_calls="calls", failed_tool_calls="failures")
_BY_SESSION = f"work JOIN (SELECT key, id, project FROM sessions) ON key = session WHERE {IN_PERIOD}"
_QUERIES = {
    "project": f"SELECT project, {_OF_TURNS} FROM {_BY_SESSION} GROUP BY 1",
    "session": f"SELECT id, {_OF_TURNS} FROM {_BY_SESSION} GROUP BY session",
    "branch": f"SELECT branch, {_OF_TURNS} FROM work WHERE {IN_PERIOD} GROUP BY 1",
    "agent": f"SELECT coalesce(nullif(agent, ''), 'main'), {_OF_AGENTS} FROM work WHERE {IN_PERIOD} GROUP BY agent",
    "model": f"SELECT name, {_OF_MODELS} FROM named WHERE topic = 'model' AND {IN_PERIOD} GROUP BY 1",
    "tool": f"SELECT name, {_OF_TOOLS} FROM named WHERE topic = 'tool' AND {IN_PERIOD} GROUP BY 1",
}


def slots(period: Period) -> dict[str, int]:
    return {"first": period.since // SLOT, "last": (period.until - 1) // SLOT}


def grouped(db: Database, by: str, period: Period) -> list[Totals]:
    if by == "day":
        return list(_days(db, period))
    groups = [Totals(key or "(none)", *sums) for key, *sums in db.execute(_QUERIES[by], slots(period))]
    return sorted(groups, key=lambda group: (-group.cost_usd, -group.seconds, group.key))


def _days(db: Database, period: Period) -> Iterator[Totals]:
    """One range of the table for each day that has work, which needs no sorting."""
    rest = slots(period)
    while found := db.execute(f"SELECT slot FROM work WHERE {IN_PERIOD} ORDER BY slot LIMIT 1", rest).fetchone():
        day = date.fromtimestamp(found[0] * SLOT // SECOND)
        tomorrow = max(found[0] + 1, start_of(day + timedelta(1)) // SLOT)
        bounds = {"first": found[0], "last": min(rest["last"], tomorrow - 1)}
        yield Totals(str(day), *db.execute(f"SELECT {_OF_TURNS} FROM work WHERE {IN_PERIOD}", bounds).fetchone())
        rest["first"] = tomorrow


def overall(db: Database, period: Period) -> tuple[Totals, dict[str, float]]:
    """The period's total, and its turn time by phase."""
    phases = ", ".join(f"total({phase}_seconds)" for phase in PHASES)
    row = db.execute(f"SELECT {phases}, {_OF_TURNS} FROM work WHERE {IN_PERIOD}", slots(period)).fetchone()
    return Totals("total", *row[len(PHASES) :]), dict(zip(PHASES, row, strict=False))
