"""Turns, failures, time, tokens and cost over a period, in groups."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from hooktrace.reports.period import Period, start_of
from hooktrace.store.database import Database
from hooktrace.store.sums import SLOT, WORK_DIMENSIONS
from hooktrace.tracing.dimensions import DIMENSIONS, GROUPINGS
from hooktrace.tracing.metrics import PHASES
from hooktrace.tracing.spans import SECOND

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
    usage_gaps: int = 0
    cost_gaps: int = 0


def _sums(kinds: tuple[str, ...]) -> str:
    """SQL for the fields of Totals. Time is that of turns, where turns can be split, and else that of calls."""
    columns = {"seconds": "turn_seconds" if "turn" in kinds else "call_seconds"}
    if "turn" not in kinds:
        columns |= {"turns": "0", "failed_turns": "0"}
    return ", ".join(f"coalesce(sum({columns.get(name, name)}), 0)" for name in Totals.__struct_fields__[1:])


_OF_TURNS = _sums(GROUPINGS["day"])


def _query(by: str) -> str:
    sums = _sums(GROUPINGS[by])
    if by in WORK_DIMENSIONS:
        return f"SELECT {by}, {sums} FROM work WHERE {IN_PERIOD} GROUP BY 1"
    if by in DIMENSIONS:
        return f"SELECT name, {sums} FROM named WHERE topic = '{by}' AND {IN_PERIOD} GROUP BY 1"
    key, group = {"project": ("project", "1"), "session": ("id", "session")}[by]
    return f"""SELECT {key}, {sums} FROM work JOIN (SELECT key, id, project FROM sessions) ON key = session
        WHERE {IN_PERIOD} GROUP BY {group}"""


def slots(period: Period) -> dict[str, int]:
    return {"first": period.since // SLOT, "last": (period.until - 1) // SLOT}


def grouped(db: Database, by: str, period: Period) -> list[Totals]:
    if by == "day":
        return list(_days(db, period))
    if_empty = DIMENSIONS[by].if_empty if by in DIMENSIONS else "(none)"
    groups = [Totals(key or if_empty, *sums) for key, *sums in db.execute(_query(by), slots(period))]
    return sorted(groups, key=lambda group: (-group.cost_usd, -group.seconds, group.key))


def _days(db: Database, period: Period) -> Iterator[Totals]:
    """One range of the table for each day that has work, which needs no sorting."""
    rest = slots(period)
    while found := db.execute(f"SELECT slot FROM work WHERE {IN_PERIOD} ORDER BY slot LIMIT 1", rest).fetchone():
        day = datetime.fromtimestamp(found[0] * SLOT // SECOND, period.zone).date()
        tomorrow = max(found[0] + 1, start_of(day + timedelta(1), period.zone) // SLOT)
        bounds = {"first": found[0], "last": min(rest["last"], tomorrow - 1)}
        yield Totals(str(day), *db.execute(f"SELECT {_OF_TURNS} FROM work WHERE {IN_PERIOD}", bounds).fetchone())
        rest["first"] = tomorrow


def overall(db: Database, period: Period) -> tuple[Totals, dict[str, float]]:
    """The period's total, and its turn time by phase."""
    phases = ", ".join(f"total({phase}_seconds)" for phase in PHASES)
    row = db.execute(f"SELECT {phases}, {_OF_TURNS} FROM work WHERE {IN_PERIOD}", slots(period)).fetchone()
    return Totals("total", *row[len(PHASES) :]), dict(zip(PHASES, row, strict=False))
