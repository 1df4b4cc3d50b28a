"""What an open session is said to be doing, in cases that the real client cannot be made to show at will."""

import json
import os

import pytest

from hooktrace.tracing.present import activity
from hooktrace.tracing.spans import MILLISECOND, SECOND
from tests.support.author import Author


def asks(script, call, name="Bash", agent="a1"):
    fields = {"agent_id": agent, "agent_type": "Explore"} if agent else {}
    return script.pre(call, name, **fields).hook("PermissionRequest", tool_name=name, tool_input={}, **fields)


def doing(one):
    one.pass_time(3)
    now = activity(one.live.sessions[0])
    return now.state, now.detail, now.may_be_running


def says(one, script, status, **fields):
    file = one.claude / "sessions" / f"{os.getpid()}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    one.now = max(one.now, script.now) + SECOND
    state = {"sessionId": script.session, "status": status, "statusUpdatedAt": one.now // MILLISECOND}
    file.write_text(json.dumps(state | fields))


@pytest.mark.parametrize("fields", [None, {"sessionId": "another"}, {"status": None}, {"statusUpdatedAt": 1}], ids=str)
def test_without_a_sign_a_subagents_call_is_waiting_or_running(pipeline, fields):
    one = pipeline().write(script := asks(Author().start().prompt(), "a"))
    if fields is not None:
        says(one, script, **{"status": "busy"} | fields)
    assert doing(one) == ("waiting", "Bash", True)


def test_a_later_dialog_does_not_make_an_approved_call_wait_again(pipeline):
    one = pipeline().write(script := asks(Author().start().prompt(), "a"))
    says(one, script, "waiting")
    assert doing(one) == ("waiting", "Bash", False)
    says(one, script, "busy")
    assert doing(one) == ("tool", "Bash", False)
    says(one, script, "waiting")
    assert doing(one) == ("tool", "Bash", False)


def test_of_queued_dialogs_the_last_is_named_as_the_first_may_be_answered(pipeline):
    one = pipeline().write(script := asks(asks(Author().start().prompt(), "a"), "b", "Edit", "a2"))
    says(one, script, "waiting")
    assert doing(one) == ("waiting", "Edit", False)


def test_a_resumed_session_is_not_blocked_by_an_earlier_failure(pipeline):
    script = Author().start().prompt().hook("StopFailure", error="rate_limit").end().wait(60).start("resume")
    assert doing(pipeline().write(script)) == ("idle", "", False)
