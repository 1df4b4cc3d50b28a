"""Sessions recorded from the real client give the traces that their scenarios describe."""

import json
import subprocess

import pytest

from hooktrace import __version__
from hooktrace.delivery import exposition, snapshot
from hooktrace.demo.script import load_recording
from tests.support import expectations
from tests.support.author import hooks_only, rows_only
from tests.support.golden import FIXTURES, assert_golden, outline
from tests.support.pipeline import spool_header

RECORDINGS = sorted(FIXTURES.glob("sessions/*/*"))
each_recording = pytest.mark.parametrize("folder", RECORDINGS, ids=lambda path: f"{path.parent.name}-{path.name}")


def replay(one, folder, how="catch_up", only=list):
    """The recording's client is gone when it ends."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        one.header = spool_header(client.pid)
        script = only(load_recording(folder))
        one.follow(script, settles=False) if how == "follow" else one.write(script)
    return one.settle().settle()


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@each_recording
def test_trace_is_what_the_scenario_says(pipeline, folder):
    one = replay(pipeline(), folder)
    expectations.check(folder.name, one.spans())
    assert_golden(f"{folder.parent.name}/{folder.name}.txt", outline(one.sessions()))
    assert not one.metric("dropped_total")


@each_recording
def test_following_live_and_catching_up_later_give_the_same(pipeline, folder):
    live, late = replay(pipeline(), folder, "follow"), replay(pipeline(), folder)
    assert live.spans() == late.spans()
    assert live.all_metrics() == late.all_metrics()


@each_recording
def test_tokens_equal_what_the_api_served(pipeline, folder):
    served = rows_of(folder / "api.jsonl")
    if folder.name == "no_transcript":
        served = []
    elif (folder.parent.name, folder.name) == ("2.1.136", "resume_fork_compact"):
        # That client writes its compaction call's usage nowhere.
        written = "".join(path.read_text() for path in folder.glob("projects/*/*.jsonl"))
        served = [response for response in served if response["message_id"] in written]
        assert len(served) == len(rows_of(folder / "api.jsonl")) - 1
    one = replay(pipeline(), folder)
    expectations.assert_tokens_equal(one.spans(), served)
    output = sum(response["usage"]["output_tokens"] for response in served if response["status"] == 200)
    assert sum(count for labels, count in one.metric("tokens_total").items() if labels.endswith(",output")) == output


@pytest.mark.parametrize(
    "folder",
    [path for path in RECORDINGS if path.parent.name == "2.1.358" and path.name not in ("killed", "no_transcript")],
    ids=lambda path: path.name,
)
def test_cost_equals_the_clients_own_figure(pipeline, folder):
    for session in replay(pipeline(), folder).sessions():
        rows = rows_of(next(folder.glob(f"projects/*/{session['session_id']}.jsonl")))
        figure = [row["totalCostUSD"] for row in rows if row["type"] == "cost-state"][-1]
        if parents := {row["requestSessionId"] for row in rows if "requestSessionId" in row}:
            # A fork's figure includes what its parent had spent by then: two processes, here.
            parent_rows = rows_of(next(folder.glob(f"projects/*/{parents.pop()}.jsonl")))
            figure -= [row["totalCostUSD"] for row in parent_rows if row["type"] == "cost-state"][1]
        assert session["cost_usd"] == pytest.approx(figure, abs=1e-12)


@each_recording
def test_hooks_alone_give_whole_traces_with_the_same_turns_and_tools(pipeline, folder):
    both = expectations.whole_traces(replay(pipeline(), folder).spans())
    alone = expectations.whole_traces(replay(pipeline(), folder, only=hooks_only).spans())
    assert [(one.outcomes("turn"), one.tools) for one in alone] == [(one.outcomes("turn"), one.tools) for one in both]


def totals(one):
    names = ("turns", "failed_turns", "tool_calls", "model_calls", "output_tokens", "cache_read_tokens")
    return {session["session_id"]: [session[name] for name in names] for session in one.sessions()}


@pytest.mark.parametrize("folder", [path for path in RECORDINGS if path.name != "no_transcript"], ids=str)
def test_backfill_agrees_with_live_tracing_and_doing_both_counts_once(pipeline, folder):
    live, imported = replay(pipeline(), folder), pipeline().write(rows_only(load_recording(folder)))
    imported.backfill()
    assert totals(imported) == totals(live)
    tools = [[trace.tools for trace in expectations.whole_traces(one.spans())] for one in (imported, live)]
    assert tools[0] == tools[1]
    assert not imported.all_metrics()

    before = live.spans(), live.all_metrics()
    assert live.backfill().spans == 0
    assert (live.spans(), live.all_metrics()) == before


def test_metrics_page(pipeline):
    one = pipeline()
    for name in ("parallel_tools", "rate_limit", "overloaded", "resume_fork_compact", "terminal_permissions", "killed"):
        one.now = 0
        replay(one, FIXTURES / "sessions" / "2.1.358" / name)
    page, _ = exposition.render(snapshot.take(one.db, one.home, one.now), "application/openmetrics-text")
    assert_golden("metrics.txt", page.decode().replace(__version__, "0.1.0"))
