"""Rate-limit episodes: how long each blocked work, and who had used the tokens."""

from msgspec import Struct

from hooktrace.reports.period import Period
from hooktrace.reports.units import iso_time
from hooktrace.store.database import Database
from hooktrace.store.sums import SLOT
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
    query = "SELECT start, end, what != 'retry' FROM rate_limits WHERE start >= ? AND start < ?"
    for start, end, failed in db.execute(f"{query} ORDER BY start", (period.since, period.until)).fetchall():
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
    """When the first model call began that was made after this time and answered, in any session."""
    row = db.execute(
        """SELECT start FROM spans WHERE kind = 'model' AND end > :after AND end <= :until AND start >= :after
        AND end > start ORDER BY end LIMIT 1""",
        {"after": after, "until": after + WINDOW},
    ).fetchone()
    return row[0] if row else None


def _usage_between(db: Database, since: int, until: int) -> list[tuple[str, str, str, int, float]]:
    """Session id, project, agent, tokens and cost, largest first."""
    usage = "session, agent, input_tokens + output_tokens + cache_read_tokens + cache_write_tokens AS tokens, cost_usd"
    # Whole quarter hours come from the sums, and the parts at either end from the spans themselves.
    first, last = since // SLOT + 1, until // SLOT
    return db.execute(
        f"""SELECT id, project, agent, tokens, cost FROM (
            SELECT session, agent, sum(tokens) AS tokens, total(cost_usd) AS cost FROM (
                SELECT {usage} FROM work WHERE slot >= :first AND slot < :last
                UNION ALL SELECT {usage} FROM spans WHERE kind = 'model' AND end >= :since AND end < :first * {SLOT}
                UNION ALL SELECT {usage} FROM spans WHERE kind = 'model' AND end >= :last * {SLOT} AND end <= :until
            ) GROUP BY session, agent
        ) JOIN sessions ON key = session ORDER BY tokens DESC""",
        {"since": since, "until": until, "first": first, "last": last},
    ).fetchall()


def _describe(db: Database, stretch: _Stretch) -> Episode:
    rows = _usage_between(db, stretch.start - WINDOW, stretch.start)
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
