"""Retries and usage limits, in the rows that the real client writes for them."""

from datetime import datetime

import pytest

from hooktrace.tracing.present import activity
from hooktrace.tracing.spans import SECOND
from tests.support.author import Author, rows_only
from tests.support.expectations import whole_traces

STATUS = "http.response.status_code"


def request(session, ref, base="", adds=False):
    follows = {"base": base} if base else {}
    tail = ["a-hash"] if adds or not base else []
    return session.row("api-request", id=ref, params={"model": "claude-opus-5-6"}, tail=tail, **follows)


def answer(session, ref):
    session.response()[-1].record["requestRef"] = ref
    return session


def error_row(session, attempt):
    return session.row("system", subtype="api_error", error={"status": 429}, retryAttempt=attempt, retryInMs=2000)


def give_up(session, text="API Error", **fields):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
    return session.row("assistant", message=message, isApiErrorMessage=True, **fields)


def storm():
    session = request(Author().start().prompt(), "a")
    return request(request(session.wait(2), "b", "a").wait(4), "c", "b")


@pytest.mark.parametrize("how", ["follow", "catch_up"])
def test_repeated_requests_are_retries_of_unknown_status(pipeline, how):
    one = getattr(pipeline(), how)(answer(storm().wait(1), "c").hook("Stop").end())
    (trace,) = whole_traces(one.spans())
    assert [(event["hooktrace.retry.attempt"], STATUS in event) for event in trace.events("api_retry")] == [
        (1, False),
        (2, False),
    ]
    assert one.metric("api_retries_total") == {"claude-opus-5-6,unknown": 2}
    assert one.metric("time_seconds_total") == pytest.approx({"retry": 6.02, "model": 1.01, "other": 0.02})


def test_storm_shows_while_it_lasts(pipeline):
    one = pipeline().catch_up(storm())
    assert activity(one.live.sessions[0]).state == "retrying"
    assert one.metric("api_retries_total") == {"claude-opus-5-6,unknown": 2}


def test_turns_end_reveals_the_status_of_its_last_request_only(pipeline):
    session = request(request(storm().tool(), "d", "c", adds=True).wait(1), "e", "d")
    give_up(session, error="rate_limit", apiErrorStatus=429).hook("StopFailure", error="rate_limit").end()
    (trace,) = whole_traces(pipeline().catch_up(session).spans())
    assert [event.get(STATUS) for event in trace.events("api_retry")] == [None, None, 429]


@pytest.mark.parametrize("error_row_is_late", [False, True])
def test_retry_with_an_error_row_counts_once(pipeline, error_row_is_late):
    session = request(error_row(request(Author(headless=True).start().prompt(), "a"), 1).wait(2), "b", "a")
    if error_row_is_late:
        session[-2:] = session[-1], session[-2]
    one = pipeline().catch_up(answer(session, "b").hook("Stop").end())
    assert [event[STATUS] for event in whole_traces(one.spans())[0].events("api_retry")] == [429]
    assert sum(one.metric("api_retries_total").values()) == 1


def test_request_whose_row_follows_its_answer_is_still_a_retry(pipeline):
    session = answer(storm(), "c")
    session[-2:] = session[-1], session[-2]
    one = pipeline().catch_up(session.hook("Stop").end())
    assert (one.metric("api_retries_total"), one.metric("turns_total")) == ({"claude-opus-5-6,unknown": 2}, {"ok": 1})


def test_request_whose_row_precedes_its_prompts_belongs_to_that_turn(pipeline):
    session = Author().turn().wait(1)
    session[:] = rows_only(session)[:-1]
    request(session.row("user", promptId="second", message={"content": "hello"}), "a")
    session[-2:] = session[-1], session[-2]
    one = pipeline().write(answer(request(session.wait(2), "b", "a"), "b"))
    one.backfill()
    assert [len(turn["events"]) for turn in one.spans("turn")] == [0, 1]


def test_same_prompt_typed_again_after_a_failure_is_no_retry(pipeline):
    session = give_up(request(Author().start().prompt(), "a"), error="server_error")
    request(session.hook("StopFailure", error="server_error").wait(5).prompt(), "b", "a")
    assert pipeline().catch_up(answer(session, "b").hook("Stop").end()).metric("api_retries_total") == {}


def epoch(text):
    return int(datetime.fromisoformat(text).timestamp())


WEEK, FIVE_HOURS = 7 * 86400, 5 * 3600
QUOTA = {"status": "rejected", "rateLimitType": "seven_day", "resetsAt": epoch("2027-01-03T09:00Z")}


@pytest.mark.parametrize(
    ("row", "name", "resets_at", "window"),
    [
        ({"quotaLimits": QUOTA}, "seven_day", "2027-01-03T09:00Z", WEEK),
        ({"quotaLimits": QUOTA | {"status": "allowed"}}, None, None, None),
        (
            {"text": "You've hit your Opus limit · resets Jan 3, 3pm (Europe/Berlin)"},
            "seven_day_opus",
            "2027-01-03T14:00Z",
            WEEK,
        ),
        (
            {"text": "You've hit your session limit · resets 12:30am (UTC)"},
            "five_hour",
            "2027-01-01T00:30Z",
            FIVE_HOURS,
        ),
        ({"text": "You've hit your limit · resets Jan 3, 3pm (UTC)"}, None, "2027-01-03T15:00Z", None),
        ({"text": "5-hour limit reached ∙ resets 3pm"}, "five_hour", None, FIVE_HOURS),
        ({"text": f"Claude AI usage limit reached|{QUOTA['resetsAt']}"}, None, "2027-01-03T09:00Z", None),
        ({"text": "API Error: Request rejected (429)"}, None, None, None),
    ],
)
def test_limit_has_its_name_reset_and_window(pipeline, row, name, resets_at, window):
    session = Author(epoch("2026-12-31T22:00Z") * SECOND).start().prompt().hook("StopFailure", error="rate_limit")
    one = pipeline().catch_up(give_up(session, error="rate_limit", apiErrorStatus=429, **row).end())
    (trace,) = whole_traces(one.spans())
    for facts in (trace.of("turn")[0]["attributes"], *trace.events("stop_failure")):
        found = [facts.get(f"hooktrace.limit.{key}") for key in ("name", "resets_at", "window_seconds")]
        assert found == [name, resets_at and epoch(resets_at), window]


def test_session_sits_at_its_limit_until_the_next_answer(pipeline):
    session = give_up(Author().start().prompt(), error="rate_limit", quotaLimits=QUOTA)
    one = pipeline().catch_up(session.hook("StopFailure", error="rate_limit").take())
    assert one.live.sessions[0].limit.name == "seven_day"
    assert one.catch_up(session.wait(60).turn()).live.sessions[0].limit is None
