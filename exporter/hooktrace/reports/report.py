"""The whole report: the figures, and what explains them."""

from msgspec import Struct

from hooktrace.reports import rate_limits, usage, waste
from hooktrace.reports.period import FOREVER, Period
from hooktrace.reports.rate_limits import Episode
from hooktrace.reports.units import iso_time
from hooktrace.reports.usage import Totals
from hooktrace.reports.waste import Waste
from hooktrace.store.database import Database, transaction
from hooktrace.store.tallies import SECONDS
from hooktrace.tracing.metrics import PHASES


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
        rows, total = usage.grouped(db, by, period)
        phases = {phase: sums[SECONDS] for phase, sums in usage.sums_by(db, "phase", "name", period)}
        return Report(
            by,
            iso_time(period.since) if period.since else None,
            iso_time(period.until) if period.until != FOREVER else None,
            rows,
            total,
            {phase: phases.get(phase, 0) for phase in PHASES},
            waste.find(db, period, total),
            rate_limits.episodes(db, period),
        )
