"""An id that repeats is not always the same response, and a response that is repeated counts once."""

import uuid
from itertools import count, cycle

import pytest

from hooktrace.demo.script import Step
from hooktrace.ingest import tracker
from tests.support.author import Author, rows_only, use
from tests.support.expectations import whole_traces

# Each gives a response's id and request id.
GATEWAYS = {
    "one short id": lambda: cycle([("relay", None)]),
    "one long id": lambda: cycle([("chatcmpl-0123456789abcdef", None)]),
    "one id like Anthropic's": lambda: cycle([("msg_01XFDUDYJgAACzvnptvVoYEL", None)]),
    "one id, with request ids": lambda: (("msg_01XFDUDYJgAACzvnptvVoYEL", uuid.uuid4().hex) for _ in count()),
    "a counter that starts again": lambda: cycle((f"msg_{number}", None) for number in range(3)),
    "unique short ids": lambda: ((f"msg_{number}", None) for number in count()),
    "unique ids with no request id": lambda: ((f"msg_bdrk_{uuid.uuid4().hex}", None) for _ in count()),
}


def answer(session, ids, *calls, agent=""):
    """A row for its text and for each call, with each result before the next row, as when tools run early."""
    (message, request), usage = next(ids), {"input_tokens": 10 + len(session) + session.now % 997}
    for block in ({"type": "text", "text": "working"}, *map(use, calls)):
        session.response(block, agent=agent, id=message, usage=usage, stop="tool_use" if calls else "end_turn")
        session[-1].record["requestId"] = request
        if block["type"] == "tool_use":
            session.result(block["id"], agent=agent)
    return session


def turns(session, ids, how_many):
    for _ in range(how_many):
        answer(answer(answer(session.prompt(), ids, "call_0"), ids, "call_0"), ids).wait(1)
    return session


def totals(one):
    whole_traces(one.spans())
    return [(each["turns"], each["model_calls"], each["output_tokens"]) for each in one.sessions()]


@pytest.mark.parametrize("how", ["live", "backfill", "backfill in small parts"])
@pytest.mark.parametrize("gateway", GATEWAYS)
def test_each_response_counts_once_in_every_session(pipeline, monkeypatch, gateway, how):
    monkeypatch.setattr(tracker, "SPANS_PER_CHANGE", 1 if "parts" in how else 5000)
    one, start = pipeline(), Author().now
    for seconds in (0, 0, 60):
        session = turns(Author(start + seconds * 10**9).start(), GATEWAYS[gateway](), 2)
        answer(session, GATEWAYS[gateway](), agent="a1").end()
        one.catch_up(session) if how == "live" else one.write(rows_only(session)).backfill()
    assert totals(one) == [(2, 7, 350)] * 3
    if how != "live":
        assert [each["tool_calls"] for each in one.sessions()] == [4] * 3


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_copies_in_a_fork_and_in_the_same_file_still_do_not_count(pipeline, gateway):
    ids = GATEWAYS[gateway]()
    parent = turns(Author(), ids, 2)
    fork = Author(parent.now + 10**10)
    fork += [Step(at, row | {"sessionId": fork.session}, f"{fork.file}.jsonl") for at, row, _ in rows_only(parent)]
    one = pipeline().write(rows_only(parent) * 2)
    one.backfill()
    one.write(rows_only(turns(fork, ids, 1))).backfill()
    assert totals(one) == [(2, 6, 300), (1, 3, 150)]


@pytest.mark.parametrize("gateway", ["one id, with request ids", "unique short ids", "unique ids with no request id"])
def test_result_between_two_rows_of_a_response_does_not_split_it(pipeline, gateway):
    ids = GATEWAYS[gateway]()
    session = answer(answer(Author().prompt(), ids).prompt(), ids, "call_0", "call_1", "call_2")
    one = pipeline().write(rows_only(answer(session, ids)))
    one.backfill()
    assert totals(one) == [(2, 3, 150)]


def test_second_file_of_a_session_that_turns_up_later_adds_only_its_own(pipeline):
    session = Author().turn()
    shared = rows_only(session.take())
    one = pipeline().write(shared + rows_only(session.wait(60).turn().take()))
    one.backfill()
    session.file = session.file.replace("shop", "shop-fix")
    one.write([step._replace(file=f"{session.file}.jsonl") for step in shared])
    one.write(rows_only(session.wait(60).turn().turn())).backfill()
    assert totals(one) == [(4, 8, 400)]


@pytest.mark.parametrize("sign", ["the client's reference", "no stop reason yet"])
def test_first_response_of_a_gateway_is_not_split_by_its_own_result(pipeline, sign):
    session = answer(Author().prompt(), GATEWAYS["one short id"](), "call_0", "call_1")
    for _, row, _ in rows_only(session):
        if row["type"] == "assistant" and sign == "the client's reference":
            row["requestRef"] = "8fce80c9"
        elif row["type"] == "assistant":
            row["message"]["stop_reason"] = None
    one = pipeline().write(rows_only(session))
    one.backfill()
    assert totals(one) == [(1, 1, 50)]
