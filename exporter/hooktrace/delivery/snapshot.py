"""Every metric's present value: the stored totals, and the gauges that describe this moment."""

import os
from collections import Counter

from hooktrace import __version__
from hooktrace.home import Home
from hooktrace.store import outbox, routes, series, sessions
from hooktrace.store.database import Database, transaction
from hooktrace.store.series import Sample, Snapshot
from hooktrace.tracing import metrics
from hooktrace.tracing.metrics import Metric
from hooktrace.tracing.spans import SECOND


def take(db: Database, home: Home, now: int) -> Snapshot:
    with transaction(db, "DEFERRED"):
        values, constant, running = series.read(db), series.constant_labels(db), sessions.running(db)
        backlogs = {route.name: outbox.backlog(db, route.key) for route in routes.active(db, "traces")}

    def sample(metric: Metric, *labels: str) -> Sample:
        return values[metric.name].setdefault(series.labels_of(metric, labels, constant), Sample())

    for state, count in Counter(session.activity.state for session in running if session.activity).items():
        sample(metrics.ACTIVE, state).value = count
    for name, (count, since) in backlogs.items():
        sample(metrics.BACKLOG, name).value = count
        sample(metrics.OLDEST_UNSENT, name).value = max(0, (now - since) // SECOND) if count else 0
        # At 0 until the first span has gone.
        sample(metrics.EXPORTED, name)
    sample(metrics.SPOOL_BACKLOG).value = len(os.listdir(home.spool))  # noqa: PTH208
    sample(metrics.BUILD_INFO, __version__).value = 1
    return values
