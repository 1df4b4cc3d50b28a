import csv
from datetime import UTC, datetime

import pytest

from hooktrace.reports.period import Period
from hooktrace.reports.report import build
from hooktrace.reports.units import iso_time
from hooktrace.tracing.spans import DAY, SECOND
from tests.support.author import Author, rows_only, use

EVENING = int(datetime(2026, 12, 1, 18, 20, tzinfo=UTC).timestamp()) * SECOND


def fail(session, retries):
    for attempt in range(retries):
        session.row("system", subtype="api_error", error={"status": 429}, retryInMs=10_000, retryAttempt=attempt).wait(
            10
        )
    session.row(
        "assistant",
        message={"model": "<synthetic>", "content": [{"type": "text", "text": "API Error"}]},
        error="rate_limit",
        isApiErrorMessage=True,
        apiErrorStatus=429,
    )
    return session.hook("StopFailure", error="rate_limit")


@pytest.fixture
def history(machine):
    """Two turns in one project, twenty minutes apart, and a subagent of another model in a second project."""
    shop = Author(EVENING).turn().wait(1200).turn()
    other = (
        Author(EVENING, cwd="/w/=cmd()")
        .prompt()
        .response(use("a", "Agent"))
        .response(agent="x", model="claude-haiku-4-5")
    )
    other.result("a", toolUseResult={"agentId": "x", "agentType": "Explore"}).stop()
    machine.spool(rows_only(shop + other))
    machine.run("backfill")
    return machine


@pytest.mark.parametrize(
    ("by", "column", "expected"),
    [
        ("project", "turns", {"shop": 2, "=cmd()": 1}),
        ("model", "output_tokens", {"claude-opus-5-6": 300, "claude-haiku-4-5": 50}),
        ("agent", "model_calls", {"main": 6, "Explore": 1}),
        ("tool", "tool_calls", {"Bash": 2, "Agent": 1}),
        ("branch", "turns", {"main": 3}),
    ],
)
def test_groups(history, by, column, expected):
    report = history.json("report", "--by", by)
    assert {row["key"]: row[column] for row in report["rows"]} == expected
    assert report["total"]["cost_usd"] == pytest.approx(sum(one["cost_usd"] for one in history.json("sessions")))
    assert all(key in history.run("report", "--by", by).stdout for key in expected)


def test_days_and_periods_are_the_users_own(history):
    def turns(zone, *options):
        rows = csv.DictReader(history.run("report", "--csv", *options, env={"TZ": zone}).stdout.splitlines())
        return {row["day"]: int(row["turns"]) for row in rows}

    assert turns("UTC0") == {"2026-12-01": 3}
    assert turns("IST-5:30") == {"2026-12-01": 2, "2026-12-02": 1}
    assert turns("IST-5:30", "--since", "2026-12-02") == {"2026-12-02": 1}
    assert turns("IST-5:30", "--until", "2026-12-01") == {"2026-12-01": 2}


def test_csv_cell_is_never_a_formula(history):
    assert "\n'=cmd()," in history.run("report", "--by", "project", "--csv").stdout


def test_waste_is_ranked_by_its_share_and_has_remedies(pipeline):
    session = Author().start().prompt()
    for number in range(4):
        call = f"a{number}"
        session.pre(call).hook("PermissionRequest", tool_name="Bash", tool_input={}, number=number).wait(30).post(call)
        session.pre(f"f{number}", "mcp__db__get").wait(5)
        session.post(f"f{number}", "mcp__db__get", "PostToolUseFailure", duration_ms=5000)
    miss = {"cache_miss_reason": {"type": "model_changed", "cache_missed_input_tokens": 200}}
    session.response(diagnostics=miss, usage={"cache_creation_input_tokens": 200})
    report = build(pipeline().catch_up(session.stop().end()).db, "day", Period())
    assert [(waste.kind, waste.name, waste.count, round(waste.seconds)) for waste in report.waste] == [
        ("approvals", "Bash", 4, 120),
        ("cache_rebuilds", "model_changed", 1, 0),
        ("failing_tool", "mcp__db__get", 4, 20),
    ]
    assert all(waste.remedy for waste in report.waste)
    assert sum(report.time.values()) == pytest.approx(report.total.seconds)
    assert round(report.time["user"]) == 120


@pytest.mark.parametrize("pause", [120, 7200])
def test_rate_limit_episode_says_how_long_and_who(pipeline, pause):
    start = Author().now // (900 * SECOND) * 900 * SECOND
    too_early = Author(start - 6 * 3600 * SECOND).start().turn().end()
    heavy = (
        Author(start - 3600 * SECOND, cwd="/w/heavy")
        .start()
        .prompt()
        .hook("SubagentStart", agent_id="x", agent_type="Explore")
    )
    heavy.response(agent="x", usage={"output_tokens": 10**6}).hook("SubagentStop", agent_id="x").stop().end()
    blocked = fail(Author(start, headless=True).start().turn().prompt(), retries=2).wait(pause / 2)
    fail(blocked.prompt(), retries=0).wait(pause / 2).turn().end()
    (episode,) = build(pipeline().catch_up(too_early + heavy + blocked).db, "day", Period()).rate_limits
    assert (episode.retries, episode.failed_turns, episode.recovered) == (2, 2, True)
    assert episode.blocked_seconds == pytest.approx(20 + pause, abs=1)
    assert [(one.project, one.agent) for one in episode.consumers] == [
        ("heavy", "Explore"),
        ("shop", "main"),
        ("heavy", "main"),
    ]


def test_night_after_a_rate_limit_is_not_counted_as_blocked(pipeline):
    session = fail(Author(headless=True).start().prompt(), retries=1).wait(12 * 3600).turn().end()
    (episode,) = build(pipeline().catch_up(session).db, "day", Period()).rate_limits
    assert (round(episode.blocked_seconds), episode.recovered) == (10, False)


def hit_limit(session, name, resets_at):
    quota = {"status": "rejected", "rateLimitType": name, "resetsAt": resets_at // SECOND}
    fields = {"error": "rate_limit", "isApiErrorMessage": True, "apiErrorStatus": 429, "quotaLimits": quota}
    session.prompt().row(
        "assistant", message={"model": "<synthetic>", "content": [{"type": "text", "text": "API Error"}]}, **fields
    )
    return session.hook("StopFailure", error="rate_limit")


def spending(at, tokens, **response):
    return Author(at).start().prompt().response(usage={"output_tokens": tokens}, **response).hook("Stop").end()


def test_episode_is_exact_within_a_quarter_hour(pipeline):
    start = Author().now // (900 * SECOND) * 900 * SECOND
    before, after = spending(start + 60 * SECOND, 2 * 10**6), spending(start + 70 * SECOND, 10**5)
    after.pop()
    after.wait(350).prompt().response(usage={"output_tokens": 6 * 10**6}).hook("Stop").end()
    blocked = fail(Author(start + 300 * SECOND).start().prompt(), retries=0).wait(4 * 3600).turn().end()
    (episode,) = build(pipeline().catch_up(before + after + blocked).db, "day", Period()).rate_limits
    assert (round(episode.tokens_before, -4), episode.consumers[0].session_id) == (2_100_000, before.session)
    assert episode.blocked_seconds == pytest.approx(120, abs=1)


def test_weekly_limit_is_named_with_its_reset_and_its_own_window(pipeline):
    now = Author().now
    earlier, within = spending(now - 5 * DAY, 10**7), spending(now - 3 * DAY, 10**6)
    one = pipeline().catch_up(earlier + within + hit_limit(Author(now).start(), "seven_day", now + 3 * DAY).end())
    (episode,) = build(one.db, "day", Period()).rate_limits
    assert (episode.limit, episode.resets_at) == ("seven_day", iso_time(now + 3 * DAY))
    assert (episode.window_start, episode.recovered) == (iso_time(now - 4 * DAY), False)
    assert [consumer.session_id for consumer in episode.consumers] == [within.session]
    assert episode.summary.startswith("The weekly limit blocks work until it resets on")


def test_one_models_limit_lasts_to_its_reset_whatever_other_models_do(pipeline):
    now = Author().now
    opus, haiku = spending(now - DAY, 10), spending(now - DAY, 10**6, model="claude-haiku-4-5")
    blocked = hit_limit(Author(now).start(), "seven_day_opus", now + 3600 * SECOND).end()
    other = spending(now + 60 * SECOND, 10, model="claude-haiku-4-5")
    (episode,) = build(pipeline().catch_up(opus + haiku + blocked + other).db, "day", Period()).rate_limits
    assert (round(episode.blocked_seconds), [one.session_id for one in episode.consumers]) == (3600, [opus.session])
