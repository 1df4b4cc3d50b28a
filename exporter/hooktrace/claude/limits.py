"""The usage limit that a failed request ran into. New clients have fields for it, and older ones only a sentence."""

import re
from datetime import datetime, timedelta

from hooktrace.claude.decoding import keyword
from hooktrace.claude.rows import QuotaLimits
from hooktrace.tracing.observations import Limit
from hooktrace.tracing.spans import SECOND

# "You've hit your weekly limit · resets Jan 5, 3pm (Europe/Berlin)", "5-hour limit reached ∙ resets 3pm", or in 1.0
# "Claude AI usage limit reached|1755000000".
SENTENCE = re.compile(r"You've hit your ([\w ]*)limit|([\w -]*)limit reached")
EPOCH = re.compile(r"\|(\d{10})\b")
RESET = re.compile(r"resets? (?:at )?(?:(\w{3}) (\d+),? (?:\d{4},? )?(?:at )?)?(\d+)(?::(\d\d))?([ap]m) \(([\w/+-]+)\)")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# The first of these words that the sentence has gives the name.
NAMES = {
    "opus": "seven_day_opus",
    "sonnet": "seven_day_sonnet",
    "weekly": "seven_day",
    "session": "five_hour",
    "5-hour": "five_hour",
}
LAST_SECOND = 4 * 10**9


def from_fields(quota: QuotaLimits) -> Limit | None:
    """None where the allowance was not what refused the request."""
    if quota.status != "rejected":
        return None
    return Limit(
        keyword(quota.rate_limit_type), int(quota.resets_at) * SECOND if 0 < quota.resets_at < LAST_SECOND else 0
    )


def from_sentence(text: str, at: int) -> Limit | None:
    if not (match := SENTENCE.match(text)):
        return None
    words = (match[1] or match[2] or "").lower().split()
    limit = Limit(next((name for word, name in NAMES.items() if word in words), ""), _reset(text, at) * SECOND)
    return limit if limit.name or limit.resets_at else None


def _reset(text: str, at: int) -> int:
    """In epoch seconds, the first time after `at` that fits the words. 0 where they name no time or no zone."""
    if epoch := EPOCH.search(text):
        return int(epoch[1]) if int(epoch[1]) < LAST_SECOND else 0
    if not (match := RESET.search(text)):
        return 0
    from zoneinfo import ZoneInfo

    month, day, hour, minute, half, zone = match.groups()
    try:
        now = datetime.fromtimestamp(at // SECOND, ZoneInfo(zone)).replace(second=0)
        reset = now.replace(hour=int(hour) % 12 + 12 * (half == "pm"), minute=int(minute or 0))
        if month:
            number = MONTHS.index(month) + 1
            reset = reset.replace(year=now.year + (number < now.month), month=number, day=int(day))
        elif reset < now:
            reset += timedelta(days=1)
    except (LookupError, ValueError, OverflowError, OSError):
        return 0
    return int(reset.timestamp())
