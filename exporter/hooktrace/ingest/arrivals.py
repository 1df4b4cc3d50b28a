"""A spool file waits a moment for the rows that trail its hook: from its time, or if that is wrong from its arrival."""

from hooktrace.ingest.spool import Entry
from hooktrace.tracing.spans import SECOND
from hooktrace.tracing.state import NEVER

# A file's time is right if it lies between two looks at the spool, give or take this.
SLACK = SECOND // 2
# After a longer pause, a file that looks old may well be.
POLLING = 5 * SECOND // 2


class Arrivals:
    def __init__(self) -> None:
        self._looked_at = 0
        self._waiting: dict[Entry, tuple[int, int]] = {}
        """The times between which each file arrived."""

    @property
    def first_arrival(self) -> int:
        """No waiting file arrived before this."""
        return min((first for first, _ in self._waiting.values() if first), default=NEVER)

    @property
    def first_time(self) -> int:
        """No waiting file is dated before this."""
        return min((entry.at for entry in self._waiting), default=NEVER)

    def ripe(self, entries: list[Entry], horizon: int, now: int) -> list[Entry]:
        """The first entries that have waited enough."""
        since, self._looked_at = self._looked_at, now
        is_polling = since and now - since < POLLING
        earlier, self._waiting = self._waiting, {}
        ripe: list[Entry] = []
        for entry in entries:
            if known := earlier.get(entry):
                arrived = known if known[1] <= now + SLACK else (now, now)
            elif entry.at > now + SLACK:
                arrived = (min(since, now), now) if is_polling else (0, 0)
            else:
                arrived = (min(since, now), now) if is_polling and entry.at < since - SLACK else (entry.at, entry.at)
            if self._waiting or arrived[1] > horizon:
                self._waiting[entry] = arrived
            else:
                ripe.append(entry)
        return ripe
