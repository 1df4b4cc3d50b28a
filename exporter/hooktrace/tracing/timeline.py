"""Splits a turn's time into phases that exclude one another."""

from msgspec import Struct

# Where phases overlap, the earlier one here has the time.
PRECEDENCE = ("user", "compaction", "retry", "tool", "model")
USER, COMPACTION, RETRY, TOOL, MODEL = range(len(PRECEDENCE))


class Timeline(Struct, omit_defaults=True):
    intervals: list[tuple[int, int, int]] = []
    """Start, end and phase."""
    settled_until: int = 0
    totals: dict[str, int] = {}

    def settle(self, start: int, until: int) -> None:
        """Move the time up to `until` into the totals."""
        now = max(start, self.settled_until)
        ends = [0] * len(PRECEDENCE)
        totals = self.totals
        for begin, end, phase in [*sorted(self.intervals), (until, 0, 0)]:
            limit = begin if begin < until else until
            if now < limit:
                for name, phase_end in zip(PRECEDENCE, ends, strict=True):
                    if now < phase_end and now < limit:
                        reached = phase_end if phase_end < limit else limit
                        totals[name] = totals.get(name, 0) + reached - now
                        now = reached
                if now < limit:
                    totals["other"] = totals.get("other", 0) + limit - now
                    now = limit
            if end > ends[phase]:
                ends[phase] = end
        self.intervals = [interval for interval in self.intervals if interval[1] > now]
        self.settled_until = now
