"""What the pages are sent."""

import json

import pytest

from hooktrace.web.waterfall import Row
from tests.support.machine import eventually

LARGEST_EXACT = 2**53 - 1


def numbers_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, int | float):
        yield value


def test_the_waterfall_holds_the_tree_that_show_prints(stocked):
    shown = stocked.machine.json("show", stocked.limited)["spans"]
    rows = [Row(*row) for row in stocked.data("session", id=stocked.limited)["spans"]]
    origin = shown[0]["start_unix_nano"]
    assert [(row.id, row.depth, row.kind, row.outcome, row.start * 10**6, row.length * 10**6) for row in rows] == [
        (
            *(span[field] for field in ("span_id", "depth", "kind", "outcome")),
            span["start_unix_nano"] - origin,
            span["end_unix_nano"] - span["start_unix_nano"],
        )
        for span in shown
    ]


def test_no_number_is_too_large_for_javascript(view):
    session = view.open_session("shop")
    session.prompt()
    session.send("PostToolUseFailure", **session.call("Bash"), error="No.")
    view.machine.run("flush")
    waterfall = view.data("session", id=session.id)
    (call,) = (row for row in waterfall["spans"] if row[2] == "tool")
    failed = view.data("span", session=session.id, id=call[0])
    live = view.data("live")
    assert failed["events"]
    assert live["open"]
    assert max(numbers_in([waterfall, failed, live, view.data("history"), view.data("report")])) <= LARGEST_EXACT


def test_spans_are_sent_again_only_after_a_change(view):
    session = view.open_session("shop")
    session.prompt()
    view.machine.run("flush")
    revision = view.data("session", id=session.id)["revision"]
    assert "spans" not in view.data("session", id=session.id, revision=revision)
    session.call("Bash")
    rows = eventually(lambda: view.data("session", id=session.id, revision=revision).get("spans"))
    assert (Row(*rows[-1]).subject, Row(*rows[-1]).outcome) == ("Bash", "running")


def test_a_span_takes_under_a_hundred_bytes_in_the_list(stocked):
    body = stocked.ask("session", id=stocked.huge).body
    assert len(body) < 100 * len(json.loads(body)["spans"])


@pytest.mark.parametrize(
    ("route", "query", "message"),
    [
        ("session", {"id": "zzz"}, "No session's id starts with 'zzz'"),
        ("span", {"id": "zzz"}, "no span 'zzz'"),
        ("history", {"page": "0"}, "not a page number"),
        ("history", {"page": "9" * 30}, "not a page number"),
        ("history", {"since": "soon"}, "not a time"),
        ("report", {"by": "colour"}, "not a grouping"),
        ("report", {"since": "today", "until": "3d"}, "The period is empty"),
    ],
)
def test_a_bad_query_is_told_what_is_wrong(stocked, route, query, message):
    reply = stocked.ask(route, **query)
    assert reply.status == 400
    assert message in json.loads(reply.body)["error"]
