"""Decides what is worth a notification. Messages name projects and tools, never content."""

from collections.abc import Iterable

from hooktrace.config import Notify
from hooktrace.daemon import channels
from hooktrace.reports.text import printable
from hooktrace.reports.units import duration
from hooktrace.tracing import attributes as attr
from hooktrace.tracing.present import activity
from hooktrace.tracing.spans import SECOND, Span
from hooktrace.tracing.state import Session

# A message waits this long for others to join it, and the next one this long after it.
GATHER, REST = 5 * SECOND, 60 * SECOND
# What a backlog brings up later than this is no longer news.
FRESH = 600 * SECOND
MAX_LINES = 6


class Notifier:
    def __init__(self, settings: Notify) -> None:
        self._settings = settings
        self._is_on = settings.desktop or bool(settings.urls)
        self._lines: dict[str, None] = {}
        self._told_waits: set[tuple[str, int]] = set()
        self._send_at = self._sent_at = 0

    def watch(self, sessions: Iterable[Session], finished: list[tuple[str, Span]], now: int) -> None:
        if not self._is_on:
            return
        lines = [*self._long_waits(sessions, now), *self._notable_turns(finished, now)]
        if lines and not self._lines:
            self._send_at = max(now + GATHER, self._sent_at + REST)
        self._lines |= dict.fromkeys(map(printable, lines))
        # Further ahead than this, it was planned before the clock was set back.
        if self._lines and not 0 < self._send_at - now <= REST:
            lines, self._lines, self._sent_at = list(self._lines), {}, now
            if len(lines) > MAX_LINES:
                lines[MAX_LINES - 1 :] = [f"and {len(lines) - MAX_LINES + 1} more"]
            channels.send_in_background(self._settings, "\n".join(lines))

    def _long_waits(self, sessions: Iterable[Session], now: int) -> list[str]:
        limit, lines, waits = self._settings.waiting_minutes * 60 * SECOND, [], set()
        for session in sessions:
            doing = activity(session)
            if limit and doing and doing.state == "waiting" and now - doing.since >= limit:
                waits.add((session.id, doing.since))
                if (session.id, doing.since) not in self._told_waits:
                    wanted = (
                        "an answer" if doing.reason == "question" else f"permission to use {doing.detail or 'a tool'}"
                    )
                    waited, doubt = duration((now - doing.since) / SECOND), ", or is using it" * doing.may_be_running
                    lines.append(f"{session.origin.project} has waited {waited} for {wanted}{doubt}.")
        self._told_waits = waits
        return lines

    def _notable_turns(self, finished: list[tuple[str, Span]], now: int) -> list[str]:
        settings, lines = self._settings, []
        for _, span in finished:
            if span.kind != "turn" or now - span.end > FRESH:
                continue
            if settings.rate_limit and span.attributes.get(attr.ERROR_TYPE) == "rate_limit":
                lines.append(f"{span.origin.project} hit a rate limit.")
            elif 0 < settings.long_turn_minutes * 60 <= span.seconds and span.outcome != "interrupted":
                verb = "finished" if span.outcome == "ok" else "failed"
                lines.append(f"{span.origin.project} {verb} a turn after {duration(span.seconds)}.")
        return lines
