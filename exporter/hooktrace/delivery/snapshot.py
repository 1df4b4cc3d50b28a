"""Every metric's present value: the stored totals, and the gauges that describe this moment."""

import os
from collections import Counter

from hooktrace import __version__
from hooktrace.home import Home
from hooktrace.store import outbox, series, sessions
from hooktrace.store.database import Database, transaction
from hooktrace.store.series import Labels, Sample
from hooktrace.tracing import metrics
from hooktrace.tracing.spans import SECOND

Snapshot = dict[str, dict[Labels, Sample]]


def take(db: Database, home: Home, now: int) -> Snapshot:
    with transaction(db, "DEFERRED"):
        values, running, destinations = series.read(db), sessions.running(db), outbox.progress(db)
    for state, count in Counter(session.activity.state for session in running if session.activity).items():
        values[metrics.ACTIVE.name][state,] = Sample(count)
    for destination in destinations:
        if destination.takes_spans:
            waited = (now - destination.oldest_unsent) // SECOND if destination.backlog else 0
            values[metrics.BACKLOG.name][destination.name,] = Sample(destination.backlog)
            values[metrics.OLDEST_UNSENT.name][destination.name,] = Sample(max(0, waited))
            values[metrics.EXPORTED.name][destination.name,] = Sample(destination.delivered)
    values[metrics.SPOOL_BACKLOG.name][()] = Sample(len(os.listdir(home.spool)))  # noqa: PTH208
    values[metrics.BUILD_INFO.name][__version__,] = Sample(1)
    return values
