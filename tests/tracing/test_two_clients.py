"""Two clients work in one session at once."""

import subprocess
from contextlib import ExitStack

import pytest

from hooktrace.tracing.spans import SECOND
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.clocks import without_prompt_ids
from tests.support.expectations import seconds, whole_traces
from tests.support.pipeline import spool_header

each_client = pytest.mark.parametrize("as_written", [list, without_prompt_ids], ids=["new", "old"])


def two():
    first = Author()
    return first, Author(first.now + 3 * SECOND, first.session)


def trace_of(one, as_written, *scripts):
    """Each script is played by a process of its own, which is gone when the script ends."""
    with ExitStack() as stack:
        steps = []
        for script in scripts:
            client = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            steps += [(step, client, step.at == script[-1].at) for step in as_written(script)]
        for step, client, is_last in sorted(steps, key=lambda one: one[0].at):
            one.header = spool_header(client.pid)
            one.write([step]).pass_time(0)
            one.restart()
            if is_last:
                client.communicate()
    (trace,) = whole_traces(one.settle().spans())
    return trace


def totals(trace):
    names = ("hooktrace.total.model_calls", "hooktrace.total.tool_calls")
    return [(turn["outcome"], *(turn["attributes"][name] for name in names)) for turn in trace.of("turn")]


@each_client
def test_command_goes_on_while_another_client_takes_a_turn(pipeline, as_written):
    first, second = two()
    first.start().prompt().response(use("slow")).pre("slow").wait(9).post("slow", duration_ms=9000).result(
        "slow"
    ).stop().end()
    second.start("resume").result("slow", is_error=True, toolCallEnded="end_unknown").turn().end()
    trace = trace_of(pipeline(), as_written, first, second)
    assert (totals(trace), trace.outcomes("tool")) == ([("ok", 2, 1)] * 2, ["ok"] * 2)
    assert seconds(trace.of("tool")[0]) == pytest.approx(9.01)

    imported = pipeline().write(sorted(rows_only(first + second), key=lambda step: step.at))
    imported.backfill()
    assert totals(*whole_traces(imported.spans())) == totals(trace)


@each_client
def test_slow_answer_belongs_to_the_client_that_asked(pipeline, as_written):
    first, second = two()
    first.start().prompt().wait(9).tool().stop().end()
    second.start("resume").prompt().stop().prompt().stop().end()
    assert totals(trace_of(pipeline(), as_written, first, second)) == [("ok", 2, 1), ("ok", 1, 0), ("ok", 1, 0)]


@each_client
def test_first_client_may_finish_first(pipeline, as_written):
    first, second = two()
    first.start().prompt().response(use("a")).pre("a").wait(5).post("a", duration_ms=5000).result("a").stop().wait(
        1
    ).turn().end()
    second.start("resume").prompt().response(use("b")).pre("b").wait(9).post("b", duration_ms=9000).result(
        "b"
    ).stop().end()
    assert totals(trace_of(pipeline(), as_written, first, second)) == [("ok", 2, 1)] * 3


@each_client
def test_killed_client_orphans_only_its_own_turn(pipeline, as_written):
    first, second = two()
    first.start().prompt().response(use("a")).pre("a").wait(5).hook("Notification")
    second.start("resume").turn().wait(5).turn().wait(5).turn().end()
    trace = trace_of(pipeline(), as_written, first, second)
    assert trace.outcomes("turn") == trace.outcomes("tool") == ["orphaned", "ok", "ok", "ok"]
    assert trace.outcomes("session") == ["ok"]


def test_session_needs_its_user_if_either_client_does(pipeline):
    first, second = two()
    one = pipeline().catch_up(first.start().prompt().pre("a").hook("PermissionRequest", tool_name="Bash"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        one.header = spool_header(client.pid)
        one.catch_up(second.wait(20).start("resume").prompt().pre("b"))
        assert one.sessions()[0]["activity"]["state"] == "waiting"


def test_exit_of_the_second_client_leaves_the_firsts_imported_turn_open(pipeline):
    session = Author(version="2.1.136").prompt().response(use("long")).wait(2).turn().wait(1)
    session.row("user", message={"content": "<command-name>/exit</command-name>"}).wait(1).result("long").stop()
    one = pipeline().write(rows_only(session))
    one.backfill()
    assert [turn["attributes"]["hooktrace.total.model_calls"] for turn in one.spans("turn")] == [2, 2]


def test_client_that_has_exited_since_is_not_dead_while_its_hooks_wait_in_the_spool(pipeline):
    first, second = two()
    first.start().prompt().response(use("a")).pre("a").wait(9).post("a", duration_ms=9000).result("a").stop().end()
    one = pipeline()
    for script in (first, second.start("resume").turn().end()):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
            one.header = spool_header(client.pid)
        one.write(hooks_only(script))
    one.write(sorted(rows_only(first + second), key=lambda step: step.at))
    # The daemon looks just after the first client's last hooks, which are too young to take.
    one.now = first.now
    assert totals(*whole_traces(one.pass_time(0).settle().spans())) == [("ok", 2, 1)] * 2
