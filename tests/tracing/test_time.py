"""Where the time goes: background work, the user's hooks, killed clients and waits that nothing recorded."""

import subprocess

import pytest

from hooktrace.store import sessions
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.expectations import phase, seconds, whole_traces
from tests.support.pipeline import spool_header

NIGHT = 10 * 3600


def imported(one, session):
    one.write(rows_only(session)).backfill()
    return whole_traces(one.spans())[0]


def launch(session, call="a", task="b0000000a"):
    record = {"backgroundTaskId": task}
    session.response(use(call, command="make")).pre(call).post(call, tool_response=record)
    return session.result(call, toolUseResult=record)


def notification(status, task="b0000000a", code=0):
    summary = f'<summary>Background command "make" {status} with exit code {code}</summary>'
    return f"<task-notification>\n<task-id>{task}</task-id>\n<status>{status}</status>\n{summary}\n</task-notification>"


def test_background_subagents_time_is_in_reports_and_metrics(pipeline):
    session = Author().start().prompt().pre("call", "Agent")
    session.post("call", "Agent", tool_response={"agentId": "x", "isAsync": True})
    session.hook("SubagentStart", agent_id="x", agent_type="Explore").hook("Stop").pre("a", agent_id="x")
    session.hook("PermissionRequest", tool_name="Bash", agent_id="x").wait(30)
    session.post("a", agent_id="x", duration_ms=2000).hook("SubagentStop", agent_id="x").end()
    one = pipeline().catch_up(session)
    counted = one.metric("time_seconds_total")
    assert (counted["user"], counted["tool"]) == pytest.approx((28, 2), abs=0.1)
    summed = one.db.execute("SELECT user_seconds, turn_seconds FROM work WHERE agent = 'Explore'").fetchone()
    assert summed == pytest.approx((28, 30), abs=0.1)


@pytest.mark.parametrize("sources", [list, hooks_only, rows_only])
@pytest.mark.parametrize(("status", "outcome"), [("completed", "ok"), ("failed", "error"), ("killed", "interrupted")])
def test_background_command_has_its_own_length_and_outcome(pipeline, sources, status, outcome):
    session = launch(Author().start().prompt()).stop().wait(12).prompt(notification(status, code=3)).stop().end()
    one = pipeline()
    trace = imported(one, session) if sources is rows_only else whole_traces(one.catch_up(sources(session)).spans())[0]
    (call,) = trace.of("tool")
    assert (call["outcome"], call["attributes"]["process.exit.code"]) == (outcome, 3)
    assert seconds(call) == pytest.approx(12, abs=0.2)
    assert sum(phase(turn, "tool") for turn in trace.of("turn")) < 0.1


def test_command_that_ends_at_once_is_not_left_running(pipeline):
    session = launch(Author().start().prompt())
    session.row("queue-operation", operation="enqueue", content=notification("failed")).stop().wait(60).end()
    (call,) = pipeline().catch_up(session).spans("tool")
    assert (call["outcome"], seconds(call) < 1) == ("error", True)


def test_running_command_shows_and_ends_with_its_client(pipeline):
    session = launch(Author().start().prompt()).stop()
    one = pipeline().catch_up(session.take())
    assert sessions.search(one.db)[0].activity.reason == "background"
    assert [span["outcome"] for span in one.spans("tool")] == ["running"]
    (call,) = one.catch_up(session.wait(60).end()).spans("tool")
    assert (call["outcome"], round(seconds(call))) == ("interrupted", 60)


def test_command_whose_end_no_row_records_says_so(pipeline):
    session = launch(Author().prompt()).stop().wait(NIGHT).prompt(notification("stopped")).stop()
    (call,) = imported(pipeline(), session).of("tool")
    assert call["attributes"]["hooktrace.tool.end_unknown"]
    assert seconds(call) < 1


def test_hook_that_blocks_a_call_takes_the_time(pipeline):
    session = Author().start().prompt().response(use("a")).pre("a").wait(3).result("a", "no", is_error=True)
    (trace,) = whole_traces(pipeline().catch_up(session.stop().end()).spans())
    assert (trace.outcomes("tool"), seconds(trace.of("tool")[0])) == (["denied"], 0)
    assert phase(trace.of("turn")[0], "hook") == pytest.approx(3, abs=0.1)


def test_hook_wait_and_work_of_one_call_are_told_apart(pipeline):
    session = Author().start().prompt().wait(2).row("api-request", id="r").response(use("a"))
    session[-1].record["requestRef"] = "r"
    session.pre("a").wait(3).hook("PermissionRequest", tool_name="Bash").wait(12).post("a", duration_ms=5000).wait(
        1
    ).result("a")
    (turn,) = pipeline().catch_up(session.stop().end()).spans("turn")
    assert [phase(turn, name) for name in ("hook", "user", "tool")] == pytest.approx([6, 7, 5], abs=0.1)


def test_stop_hook_that_refuses_takes_time_too(pipeline):
    session = Author().start().prompt().response().hook("Stop").wait(6)
    session.row("user", isMeta=True, message={"content": "Stop hook feedback:\nkeep going"})
    session.row("system", subtype="stop_hook_summary", hookInfos=[{"durationMs": 6000}], hookErrors=["keep going"])
    (turn,) = pipeline().catch_up(session.stop().end()).spans("turn")
    assert phase(turn, "hook") == pytest.approx(6, abs=0.1)


def test_call_lasts_as_long_as_its_client_was_seen_alive(pipeline):
    one = pipeline()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        one.header = spool_header(client.pid)
        one.write(Author().start().prompt().pre("a")).pass_time(1).pass_time(18)
    (call,) = one.pass_time(600).settle().spans("tool")
    assert (call["outcome"], seconds(call)) == ("orphaned", 19)


@pytest.mark.parametrize(
    "resume",
    [
        lambda session: session.result("a", is_error=True, toolCallEnded="end_unknown").prompt().stop(),
        lambda session: session.result("a", is_error=True, toolCallEnded="end_unknown"),
        lambda session: session.prompt().stop(),
        lambda session: session.row("user", message={"content": "<command-name>/exit</command-name>"}),
    ],
)
def test_night_before_a_resume_is_no_time_of_the_turn(pipeline, resume):
    trace = imported(pipeline(), resume(Author().prompt().response(use("a")).wait(NIGHT)))
    assert max(seconds(span) for span in trace.of("turn") + trace.of("tool")) < 1


@pytest.mark.parametrize(
    ("tool", "length", "decided_by", "expected"),
    [
        ("Edit", 60, "", "unknown"),
        ("Bash", 60, "", "tool"),
        ("Bash", 500, "", "unknown"),
        ("mcp__db__query", 3600, "", "unknown"),
        ("Bash", 500, "config", "tool"),
        ("Bash", 5, "user_temporary", "unknown"),
        ("Agent", 3600, "", "tool"),
    ],
)
def test_imported_call_is_tool_time_unless_it_may_have_waited(pipeline, tool, length, decided_by, expected):
    decision = {"permissionDecision": {"source": decided_by}} if decided_by else {}
    session = Author().prompt().response(use("a", tool)).wait(length).result("a", **decision).stop()
    assert phase(imported(pipeline(), session).of("turn")[0], expected) == pytest.approx(length, abs=0.1)
