"""Keeps the home within its limits."""

import time
from collections import Counter

from hooktrace.config import MB, Limits
from hooktrace.home import Home
from hooktrace.ingest import spool
from hooktrace.store import retention, series
from hooktrace.store.database import Database, transaction
from hooktrace.tracing.metrics import DROP_REASONS
from hooktrace.tracing.spans import DAY


def sweep(home: Home, db: Database, limits: Limits, now: int) -> None:
    if home.expired.exists():
        # hook.sh lists the paths of files that grew too old.
        reasons = home.expired.read_text(errors="replace").splitlines()
        with transaction(db):
            series.add_drops(db, Counter(reason if reason in DROP_REASONS else "spool_age" for reason in reasons))
        home.expired.unlink()
    series.expire(db, now)
    retention.enforce(db, max(0, now - int(limits.store_days * DAY)), limits.store_mb * MB, now)


def expire_spool_without_store(home: Home) -> None:
    """The default limits hold even while the daemon cannot start."""
    for entry, reason in spool.over_limits(spool.scan(home.spool), Limits(), time.time_ns()).items():
        (home.spool / entry.name).unlink(missing_ok=True)
        with home.expired.open("a") as tally:
            print(reason, file=tally)
