"""Sums of spans by quarter hour, written with the spans, so that a report never reads a span.

| topic      | name    | calls     | failures       | seconds          | tokens and cost       |
|------------|---------|-----------|----------------|------------------|-----------------------|
| turn       |         | turns     | failed turns   | their length     |                       |
| phase      | phase   |           |                | its share        |                       |
| model      | model   | responses | unpriced calls | their length     | yes                   |
| tool       | tool    | calls     | failed calls   | less any wait    |                       |
| failure    | tool    |           | failed calls   | of those alone   |                       |
| approval   | tool    | approvals |                | spent waiting    |                       |
| cache_miss | cause   | misses    |                |                  | written again, excess |

Model rows also hold when their first and last response began, which tells when a rate limit lifted.
"""

from collections import defaultdict
from collections.abc import Iterable

from hooktrace.tracing.increments import number, phase_seconds, working_seconds
from hooktrace.tracing.spans import MILLISECOND, SECOND, Span

SLOT = 900 * SECOND
COLUMNS = (
    "calls",
    "failures",
    "seconds",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cost_usd",
)
CALLS, FAILURES, SECONDS, INPUT, OUTPUT, CACHE_READ, CACHE_WRITE, COST, FIRST_START, LAST_START = range(
    len(COLUMNS) + 2
)
ADD = f"""
    INSERT INTO tallies (session, topic, slot, branch, agent, name, {", ".join(COLUMNS)}, first_start, last_start)
    VALUES (?, ?, ?, ?, ?, ?, {", ".join("?" * len(COLUMNS))}, ?, ?)
    ON CONFLICT (topic, slot, session, branch, agent, name) DO UPDATE SET
        {", ".join(f"{column} = {column} + excluded.{column}" for column in COLUMNS)},
        first_start = coalesce(nullif(first_start, 0), excluded.first_start),
        last_start = max(last_start, excluded.last_start)
"""

Tallies = dict[tuple[str, int, str, str, str], list[float]]
RateLimit = tuple[int, int, int, bool]


def tally(spans: Iterable[Span]) -> Tallies:
    sums: Tallies = defaultdict(lambda: [0] * (LAST_START + 1))
    for span in spans:
        kind, attributes = span.kind, span.attributes
        slot, branch, agent = span.end // SLOT, span.origin.branch, span.agent
        if kind == "model" and (usage := span.usage):
            row = sums["model", slot, branch, agent, span.subject]
            if "gen_ai.response.id" in attributes:
                row[CALLS] += 1
                row[FIRST_START], row[LAST_START] = row[FIRST_START] or span.start, span.start
            row[FAILURES] += span.cost is None
            row[SECONDS] += (span.end - span.start) / SECOND
            row[INPUT] += usage.input
            row[OUTPUT] += usage.output
            row[CACHE_READ] += usage.cache_read
            row[CACHE_WRITE] += usage.cache_write
            row[COST] += span.cost or 0
            if "hooktrace.cache_miss.cause" in attributes:
                row = sums["cache_miss", slot, branch, agent, str(attributes["hooktrace.cache_miss.cause"])]
                row[CALLS] += 1
                row[CACHE_WRITE] += number(attributes, "hooktrace.cache_miss.tokens")
                row[COST] += number(attributes, "hooktrace.cache_miss.cost_usd")
        elif kind == "tool":
            row, seconds = sums["tool", slot, branch, agent, span.subject], working_seconds(span)
            row[CALLS] += 1
            row[SECONDS] += seconds
            if span.outcome == "error":
                row[FAILURES] += 1
                row = sums["failure", slot, branch, agent, span.subject]
                row[FAILURES] += 1
                row[SECONDS] += seconds
        elif kind == "turn":
            row = sums["turn", slot, branch, "", ""]
            row[CALLS] += 1
            row[FAILURES] += span.outcome == "error"
            row[SECONDS] += span.seconds
            for phase, seconds in phase_seconds(span).items():
                sums["phase", slot, branch, "", phase][SECONDS] += seconds
        elif kind == "wait" and span.outcome == "ok" and attributes["hooktrace.wait.reason"] == "permission":
            row = sums["approval", slot, branch, agent, span.subject]
            row[CALLS] += 1
            row[SECONDS] += span.seconds
    return dict(sums)


def rate_limits(spans: Iterable[Span]) -> list[RateLimit]:
    """Start, end, retries and whether it failed, for each stretch in which a turn or subagent was held up."""
    found: list[RateLimit] = []
    for span in spans:
        if not span.events or span.kind not in ("turn", "agent"):
            continue
        for event in span.events:
            if event.name == "api_retry" and event.attributes.get("http.response.status_code") == 429:
                until = event.at + int(number(event.attributes, "hooktrace.retry.delay_ms")) * MILLISECOND
                found.append((event.at, min(until, max(event.at, span.end)), 1, False))
        if span.attributes.get("error.type") == "rate_limit":
            found.append((span.end, span.end, 0, True))
    return found
