"""Splits the time of a turn or subagent into phases that exclude one another."""

from msgspec import Struct

# Where phases overlap, the earlier one here has the time.
PRECEDENCE = ("user", "compaction", "retry", "unknown", "tool", "model", "hook")
USER, COMPACTION, RETRY, UNKNOWN, TOOL, MODEL, HOOK = range(len(PRECEDENCE))


class Timeline(Struct, omit_defaults=True):
    intervals: list[tuple[int, int, int]] = []
    """Start, end and phase."""
    settled_until: int = 0
    totals: dict[str, int] = {}

    def settle(self, start: int, until: int) -> None:
        """Move the time up to `until` into the totals."""
        now, totals = max(start, self.settled_until), self.totals
        ends = [0] * len(PRECEDENCE)
        busy_until = 0
        for begin, end, phase in [*sorted(self.intervals), (until, 0, 0)]:
            limit = begin if begin < until else until
            while now < limit:
                name, reached = "other", limit
                if now < busy_until:
                    current = 0
                    while ends[current] <= now:
                        current += 1
                    name, reached = PRECEDENCE[current], ends[current] if ends[current] < limit else limit
                totals[name] = totals.get(name, 0) + reached - now
                now = reached
            if end > ends[phase]:
                ends[phase] = end
                if end > busy_until:
                    busy_until = end
        self.intervals = [interval for interval in self.intervals if interval[1] > now]
        self.settled_until = now
