"""A stretch of time, as the user names it in their own time zone."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from hooktrace.errors import HooktraceError
from hooktrace.tracing.spans import SECOND

UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
FOREVER = 2**62


class Period(NamedTuple):
    since: int = 0
    until: int = FOREVER

    @classmethod
    def parse(cls, since: str | None, until: str | None = None) -> "Period":
        period = cls(
            parse_time(since) if since and since != "all" else 0, parse_time(until, True) if until else FOREVER
        )
        if period.since >= period.until:
            raise HooktraceError(f"The period is empty: {since} is not before {until}.")
        return period


def start_of(day: date) -> int:
    return int(datetime.combine(day, datetime.min.time()).timestamp()) * SECOND


def parse_time(text: str, day_end: bool = False) -> int:
    """With `day_end`, a day stands for its end."""
    days = {"today": date.today(), "yesterday": date.today() - timedelta(1)}
    try:
        if ago := re.fullmatch(r"(\d+)([mhdw])", text):
            moment = datetime.now().astimezone() - timedelta(**{UNITS[ago[2]]: int(ago[1])})
        elif text in days or len(text) <= len("2027-01-02"):
            day = days.get(text) or date.fromisoformat(text)
            return min(FOREVER, max(0, start_of(day + timedelta(day_end))))
        else:
            moment = datetime.fromisoformat(text)
        return min(FOREVER, max(0, int(moment.timestamp()) * SECOND))
    except (ValueError, OverflowError):
        raise HooktraceError(f"{text!r} is not a time. Use 7d, 12h, today, 2027-01-02 or 2027-01-02T09:30.") from None
