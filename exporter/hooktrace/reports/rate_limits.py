"""Rate-limit episodes: how long each blocked work, and who had used the tokens."""

from msgspec import Struct

from hooktrace.reports.period import Period
from hooktrace.reports.units import iso_time
from hooktrace.reports.usage import IN_PERIOD, slots
from hooktrace.store.database import Database
from hooktrace.tracing.spans import HOUR, SECOND

# A subscription's usage window.
WINDOW = 5 * HOUR
SAME_EPISODE = 300 * SECOND
CONSUMERS_SHOWN = 10


class Consumer(Struct):
    session_id: str
    project: str
    agent: str
    tokens: int
    cost_usd: float
    share: float
    """Of the tokens in the five hours before."""


class Episode(Struct):
    start: str
    end: str
    blocked_seconds: float
    """Waits between retries, and from a failed turn to the next answer in any session."""
    retries: int
    failed_turns: int
    recovered: bool
    """False where no answer followed a failure within five hours. The time after it is then not counted."""
    tokens_before: int
    consumers: list[Consumer]


class _Stretch(Struct):
    start: int
    end: int
    blocked: int = 0
    retries: int = 0
    failed: int = 0
    recovered: bool = True


def episodes(db: Database, period: Period) -> list[Episode]:
    stretches: list[_Stretch] = []
    query = "SELECT start, end, what = 'failure' FROM rate_limits WHERE what != 'recovery' AND start >= ? AND start < ?"
    for start, end, failed in db.execute(f"{query} ORDER BY start", period).fetchall():
        if not stretches or start > stretches[-1].end + SAME_EPISODE:
            stretches.append(_Stretch(start, start))
        stretch = stretches[-1]
        if failed and end >= stretch.end:
            answer = _next_answer(db, end)
            end, stretch.recovered = answer or end, answer is not None
        stretch.blocked += max(0, end - max(start, stretch.end))
        stretch.end = max(stretch.end, end)
        stretch.retries += not failed
        stretch.failed += failed
    return [_describe(db, stretch) for stretch in stretches]


def _next_answer(db: Database, after: int) -> int | None:
    """In a session that had failed, or as the first of a quarter hour in any other."""
    query = f"""SELECT min(start) FROM (
        SELECT start FROM rate_limits WHERE what = 'recovery' AND start BETWEEN :after AND :until
        UNION ALL SELECT first_answer FROM work WHERE {IN_PERIOD} AND first_answer >= :after)"""
    bounds = slots(Period(after, after + WINDOW)) | {"after": after, "until": after + WINDOW}
    answer: int | None = db.execute(query, bounds).fetchone()[0]
    return answer


def _describe(db: Database, stretch: _Stretch) -> Episode:
    rows = db.execute(
        f"""SELECT id, project, agent, tokens, cost FROM (
            SELECT session, agent, sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens) AS tokens,
                sum(cost_usd) AS cost
            FROM work WHERE {IN_PERIOD} AND first_answer < :start GROUP BY session, agent
        ) JOIN sessions ON key = session ORDER BY tokens DESC""",
        slots(Period(stretch.start - WINDOW, stretch.start)) | {"start": stretch.start},
    ).fetchall()
    total = sum(row[3] for row in rows)
    consumers = [
        Consumer(session_id, project, agent or "main", tokens, cost, tokens / total)
        for session_id, project, agent, tokens, cost in rows[:CONSUMERS_SHOWN]
        if tokens
    ]
    return Episode(
        iso_time(stretch.start),
        iso_time(stretch.end),
        stretch.blocked / SECOND,
        stretch.retries,
        stretch.failed,
        stretch.recovered,
        total,
        consumers,
    )
