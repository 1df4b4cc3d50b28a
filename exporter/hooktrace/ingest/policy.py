"""The user's settings, in the form that sources and the fold take."""

from typing import NamedTuple

from hooktrace.config import MB, Config, Limits
from hooktrace.home import Home
from hooktrace.pricing.prices import Prices
from hooktrace.privacy.rules import Privacy
from hooktrace.tracing.spans import HOUR
from hooktrace.tracing.state import Rules


class Policy(NamedTuple):
    rules: Rules
    privacy: Privacy
    limits: Limits

    @classmethod
    def of(cls, home: Home, config: Config) -> "Policy":
        privacy, limits = Privacy(config.capture, config.exclude), config.limits
        rules = Rules(
            Prices(home.prices, config.prices).card,
            privacy.hides_tool,
            limits.trace_spans,
            int(limits.trace_hours * HOUR),
            config.traceparent == "parent",
        )
        return cls(rules, privacy, limits)

    @property
    def longest_line(self) -> int:
        return max(1, int(self.limits.transcript_line_mb * MB))
