"""The whole report: the figures, and what explains them."""

from msgspec import Struct

from hooktrace.reports import rate_limits, usage, waste
from hooktrace.reports.period import FOREVER, Period
from hooktrace.reports.rate_limits import Episode
from hooktrace.reports.units import iso_time
from hooktrace.reports.usage import Totals
from hooktrace.reports.waste import Waste
from hooktrace.store.database import Database, transaction


class Report(Struct):
    by: str
    since: str | None
    until: str | None
    rows: list[Totals]
    total: Totals
    time: dict[str, float]
    """Seconds of turn time by phase."""
    waste: list[Waste]
    rate_limits: list[Episode]


def build(db: Database, by: str, period: Period) -> Report:
    with transaction(db, "DEFERRED"):
        total, phases = usage.overall(db, period)
        return Report(
            by,
            iso_time(period.since) if period.since else None,
            iso_time(period.until) if period.until != FOREVER else None,
            usage.grouped(db, by, period),
            total,
            phases,
            waste.find(db, period, total),
            rate_limits.episodes(db, period),
        )
