"""Pushes the metrics to one destination: soon after a change, and now and then without one."""

import time
from contextlib import closing

from hooktrace.delivery import snapshot
from hooktrace.delivery.backoff import Backoff
from hooktrace.delivery.connection import Connection
from hooktrace.delivery.otlp_metrics import MetricEncoder, Push
from hooktrace.home import Home
from hooktrace.store import database, outbox
from hooktrace.store.database import Database, transaction
from hooktrace.tracing.spans import SECOND

# Prometheus takes a series for gone after five minutes without a sample.
HEARTBEAT = 60 * SECOND
# It also refuses old samples, so an unanswered push is repeated only for this long.
REPEAT_FOR = 600 * SECOND
# A flush may be a job's last push, and should not leave a backlog on record that is about to clear.
SPANS_FIRST = 5 * SECOND


class MetricSender:
    def __init__(
        self, name: str, connection: Connection, encoder: MetricEncoder, home: Home, interval: float, is_optional: bool
    ) -> None:
        self._name, self._connection, self._encoder, self._home = name, connection, encoder, home
        self._interval, self._is_optional = int(interval * SECOND), is_optional
        self.backoff = Backoff()
        self.wanted_as_of = 0
        self._looked_at = 0
        self._start_from_present_totals()

    def _start_from_present_totals(self) -> None:
        """Or a destination that is added later would see the machine's whole past as one increase."""
        with closing(database.connect(self._home)) as db:
            if not database.get(db, f"pushed/{self._name}", Push, Push()).values:
                database.put(db, f"pushed/{self._name}", Push(0, snapshot.take(db, self._home, time.time_ns())))

    def work(self, db: Database) -> float | None:
        """Push if it is time. Returns the seconds until the next look."""
        now = time.time_ns()
        is_wanted = self.wanted_as_of > self._looked_at
        if wait := self.backoff.remaining:
            return wait
        if not is_wanted and 0 <= now - self._looked_at < self._interval:
            return (self._looked_at + self._interval - now) / SECOND
        if is_wanted and now - self.wanted_as_of < SPANS_FIRST and outbox.is_sending(db, self._name):
            return 0.05
        pushed = database.get(db, f"pushed/{self._name}", Push, Push())
        # The backend may have the push whose reply was lost. Another one's earlier points would look like a reset.
        push = database.get(db, f"pushing/{self._name}", Push, Push())
        if push.at <= pushed.at or abs(now - push.at) > REPEAT_FOR:
            push = Push(now, snapshot.take(db, self._home, now))
            if push.values == pushed.values and not is_wanted and 0 <= now - pushed.at < HEARTBEAT:
                self._looked_at = now
                return 0
            database.put(db, f"pushing/{self._name}", push)
        self._send(db, push, pushed)
        return self.backoff.remaining

    def _send(self, db: Database, push: Push, pushed: Push) -> None:
        reply = self._connection.send("metrics", self._encoder.encode(push, pushed))
        # Jaeger, Tempo and others take only traces.
        is_done = reply.verdict == "accepted" or (reply.verdict == "no_route" and self._is_optional)
        with transaction(db):
            if reply.verdict == "accepted":
                database.put(db, f"pushed/{self._name}", push)
            if reply.verdict != "later":
                database.put(db, f"pushing/{self._name}", Push())
            outbox.record_metrics(db, self._name, push.at if is_done else 0, "" if is_done else reply.problem)
        if is_done:
            self._looked_at = push.at
            self.backoff.succeeded()
        else:
            self.backoff.failed(reply.retry_after)
