import pytest

from hooktrace.config import Budget
from hooktrace.delivery import snapshot
from hooktrace.reports import allowance, traces
from hooktrace.reports.units import iso_time
from hooktrace.store import budgets, purging, sessions
from hooktrace.tracing.spans import DAY, HOUR, SECOND
from tests.daemon.test_notifications import hit_limit
from tests.support.author import Author
from tests.support.status_lines import status_line

NOW = Author().now
FIVE, WEEK = NOW + 3 * HOUR, NOW + 3 * DAY


def limits(one):
    return allowance.build(one.db, Budget(), one.now)


def gauges(one, name="limit_used_ratio"):
    return {
        labels: sample.value for labels, sample in snapshot.take(one.db, one.home, one.now)[f"hooktrace_{name}"].items()
    }


def test_reading_is_shown_with_its_age_and_ends_at_its_reset(pipeline):
    one = pipeline().catch_up(status_line(Author(NOW).start(), (56.99999999999999, FIVE), (31, WEEK)))
    window = limits(one).five_hour
    assert (window.used_percent, window.resets_at, round(window.age_seconds)) == (57, iso_time(FIVE), 9)
    assert gauges(one) == {(("window", "five_hour"),): 0.57, (("window", "seven_day"),): 0.31}
    assert gauges(one, "limit_reset_timestamp_seconds")[(("window", "five_hour"),)] == FIVE // SECOND
    assert (one.metric("dropped_total"), one.metric("events_total")) == ({}, {"SessionStart": 1})
    one.now = FIVE
    assert (limits(one).five_hour.used_percent, list(gauges(one).values())) == (None, [0.31])


def test_stale_readings_neither_drag_it_back_nor_make_it_younger(pipeline):
    idle = status_line(Author(NOW).start(), (20, FIVE), api_ms=5)
    busy = status_line(Author(NOW + 60 * SECOND).start(), (70, FIVE), api_ms=5)
    status_line(idle.wait(600), (20, FIVE), api_ms=5)
    status_line(busy.wait(540), (70, FIVE), api_ms=5)
    late = status_line(Author(NOW + 600 * SECOND).start(), (40, FIVE))
    window = limits(pipeline().write(idle).write(busy).catch_up(late)).five_hour
    assert (window.used_percent, round(window.age_seconds, -1)) == (70, 550)


def test_larger_allowance_replaces_the_earlier_readings(pipeline):
    session = status_line(status_line(Author(NOW).start(), None, (95, WEEK)).wait(60), None, (19, WEEK))
    assert limits(pipeline().catch_up(session)).seven_day.used_percent == 19


@pytest.mark.parametrize("other", [{"folder": "/home/dev/.claude-work"}, {"seven_day": (5, WEEK + HOUR)}])
def test_two_accounts_are_not_mixed(pipeline, other):
    first = status_line(Author(NOW).start().turn(), (90, FIVE), (50, WEEK))
    second = status_line(Author(NOW + SECOND).start().turn(), (10, FIVE), **{"seven_day": (5, WEEK)} | other)
    one = pipeline().write(first).catch_up(second)
    assert [
        (
            account.five_hour.used_percent,
            account.seven_day.used_percent,
            [user.name for user in account.five_hour.sessions],
        )
        for account in (limits(one), *limits(one).other_accounts)
    ] == [(10, 5, [second.session]), (90, 50, [first.session])]
    assert sorted(gauges(one).values()) == [0.05, 0.1, 0.5, 0.9]


def test_new_week_is_not_another_account(pipeline):
    session = status_line(Author(NOW).start(), (30, FIVE), (99, NOW + 60 * SECOND))
    found = limits(pipeline().catch_up(status_line(session.wait(120), (31, FIVE), (1, NOW + 7 * DAY))))
    assert (found.five_hour.used_percent, found.seven_day.used_percent, found.other_accounts) == (31, 1, [])


def test_pace_is_that_of_the_last_hour(pipeline):
    session = status_line(status_line(Author(NOW).start(), (10, FIVE)).wait(1800), (40, FIVE))
    one = pipeline().catch_up(session)
    assert limits(one).five_hour.percent_per_hour == pytest.approx(60, rel=0.01)
    assert gauges(one, "limit_exhaustion_timestamp_seconds").popitem()[1] == pytest.approx(NOW / SECOND + 5400, abs=90)
    one.now += HOUR
    assert (limits(one).five_hour.percent_per_hour, limits(one).five_hour.runs_out_at) == (0, None)


def test_users_are_those_of_the_window_and_include_headless_sessions(pipeline):
    earlier, headless = Author(NOW - 3 * HOUR).start().turn().end(), Author(NOW, headless=True).start().turn().end()
    session = status_line(Author(NOW).start().turn().turn().turn(), (10, FIVE))
    window = limits(pipeline().write(earlier).write(headless).catch_up(session)).five_hour
    shares = [(user.name, round(user.share, 6)) for user in window.sessions]
    assert shares == [(session.session, 0.75), (headless.session, 0.25)]
    assert [user.name for user in (*window.models, *window.agents)] == ["claude-opus-5-6", "main"]


def test_without_a_status_line_only_a_failed_turn_reveals_a_window(pipeline):
    one = pipeline().catch_up((session := Author(NOW).start().turn()).take())
    assert limits(one).five_hour.used_percent is None
    found = limits(one.catch_up(hit_limit(session.wait(20).prompt(), FIVE).end()))
    assert (found.five_hour.used_percent, found.five_hour.source) == (100, "failed_turn")
    assert (found.five_hour.resets_at, found.seven_day.used_percent) == (iso_time(FIVE), None)
    assert "install --statusline" in found.advice


@pytest.mark.parametrize(
    "window", [("x", FIVE), (-1, FIVE), (None, FIVE), (5, 0), (5, FIVE * 1000), (5, NOW + 99 * DAY)]
)
def test_impossible_window_is_left_out_and_the_other_kept(pipeline, window):
    found = limits(pipeline().catch_up(status_line(Author(NOW).start(), window, (31, WEEK))))
    assert (found.five_hour.used_percent, found.seven_day.used_percent) == (None, 31)


def test_excluded_project_leaves_nothing(pipeline):
    session = status_line(Author(NOW), (10, FIVE))
    one = pipeline(exclude={"projects": ["shop"]}).catch_up(session.take())
    assert session.session not in "".join(one.db.iterdump())
    session.start().cwd = "/home/dev/blog"
    assert limits(one.catch_up(status_line(session, (20, FIVE)))).five_hour.used_percent is None


@pytest.mark.parametrize("everything", [False, True])
def test_purged_session_is_not_brought_back_by_its_status_line(pipeline, everything):
    session = status_line(Author(NOW).start().turn(), (10, FIVE), cost=1)
    one = pipeline().catch_up(session.take())
    if everything:
        purging.purge_everything(one.db, one.now)
    else:
        purging.purge_sessions(one.db, [session.session], one.now)
    one.restart()
    one.catch_up(status_line(session.wait(60), (10, FIVE), cost=1))
    assert session.session not in "".join(one.db.iterdump())


def cost(one):
    return traces.up_to_date(one.db, sessions.find(one.db, "")).cost_usd


@pytest.mark.parametrize("inherited", [0, 7])
def test_open_session_has_the_cost_that_its_client_has_added(pipeline, inherited):
    session = status_line(status_line(Author(NOW).start(), cost=inherited).turn(), cost=inherited + 0.5)
    one = pipeline().catch_up(session)
    assert cost(one) == 0.5
    assert [spent.cost for spent in budgets.spent(one.db, Budget(month=1), one.now)] == [pytest.approx(0.5)]


def test_clients_cost_does_not_replace_the_users_own_prices(pipeline):
    session = status_line(status_line(Author(NOW).start()).turn(), cost=0.5)
    assert cost(pipeline(prices={"claude-opus-5-6": {"input": 0, "output": 0}}).catch_up(session)) == 0
