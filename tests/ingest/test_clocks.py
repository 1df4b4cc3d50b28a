"""Ids are trusted over time: whatever the clocks do, totals are exact and traces whole."""

import os
import subprocess
import time
from collections import Counter
from functools import cache
from itertools import chain, count
from random import Random

import pytest

from hooktrace.demo.script import load_recording, starting_at
from hooktrace.ingest import intake
from hooktrace.store import sessions
from hooktrace.tracing.spans import SECOND
from tests.support import clocks
from tests.support import pipeline as support
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.expectations import whole_traces
from tests.support.golden import FIXTURES

SEEDS = range(int(os.environ.get("HOOKTRACE_TEST_SEEDS", "2")))
COUNTERS = ("turns_total", "tool_calls_total", "tokens_total", "sessions_total", "resumes_total")
RECORDINGS = [
    f"{version}/{name}"
    for version in ("2.1.136", "2.1.358")
    for name in ("parallel_tools", "foreground_subagents", "resume_fork_compact", "rate_limit", "stop_blocked")
] + ["2.1.358/background_subagent", "2.1.358/terminal_permissions"]


def turns(how_many, pause=0, tools=True):
    session = Author().wait(0.377).start()
    for number in range(how_many):
        session.wait(pause).prompt().wait(pause / 2)
        if tools and number % 3:
            call = f"toolu_{number:020}"
            session.response(use(call)).pre(call).wait(pause).post(call, duration_ms=1000 * pause).result(call).wait(
                pause / 2
            )
        session.stop()
    return list(session.wait(pause).end())


@cache
def script_of(name):
    if name in RECORDINGS:
        return load_recording(FIXTURES / "sessions" / name)
    pace, client = name.split("-")
    script = turns(6, {"quick": 0, "slow": 1.3, "talk": 0.7}[pace], tools=pace != "talk")
    return clocks.without_prompt_ids(script) if client == "old" else script


def facts(one):
    """All that must not depend on the clocks."""
    spans = one.spans()
    whole_traces(spans)
    stored = [span for summary in sessions.search(one.db) for span in sessions.spans(one.db, summary.key)]
    return {
        "spans": Counter((span["name"], span["outcome"]) for span in spans if span["kind"] != "wait"),
        "not sent": [span.kind for span in stored if not span.is_live],
        "dropped": one.metric("dropped_total"),
    } | {name: one.metric(name) for name in COUNTERS}


def play(one, script, how):
    return (one.follow(script, restarts=False) if how == "follow" else one.catch_up(script)).pass_time(10).settle()


@pytest.mark.parametrize("how", ["catch_up", "follow"])
@pytest.mark.parametrize("name", [f"{a}-{b}" for a in ("quick", "slow", "talk") for b in ("old", "new")] + RECORDINGS)
def test_wrong_clocks_change_no_total(pipeline, name, how):
    right = facts(pipeline().catch_up(script_of(name)))
    for seed in SEEDS:
        script, done = clocks.distort(script_of(name), Random(f"{name} {how} {seed}"))
        assert facts(play(pipeline(), script, how)) == right, (seed, done)


def lengths(one):
    """Of each turn and the calls in it, in order."""
    stored = sessions.spans(one.db, sessions.search(one.db)[0].key)
    return [
        [turn.seconds, *(span.seconds for span in stored if span.parent == turn.id)]
        for turn in stored
        if turn.kind == "turn"
    ]


@pytest.mark.parametrize("how", ["catch_up", "follow"])
@pytest.mark.parametrize("name", ["slow-old", "slow-new"])
@pytest.mark.parametrize(
    ("distortion", "arguments", "error"),
    [
        (clocks.step_clock, (24, -3600), 0.1),
        (clocks.step_clock, (20, -3600), 1.4),
        (clocks.skew_spool, (5,), 0.1),
        (clocks.skew_spool, (-5,), 0.1),
        (clocks.skew_transcript, (5,), 0.1),
        (clocks.coarse_spool, (2,), 1.4),
    ],
)
def test_calls_stay_in_their_turns_and_keep_their_lengths(pipeline, name, how, distortion, arguments, error):
    right = lengths(pipeline().catch_up(script_of(name)))
    found = lengths(play(pipeline(), distortion(script_of(name), *arguments), how))
    assert found == [pytest.approx(turn, abs=error) for turn in right]


@pytest.mark.parametrize(
    "distortion", [(clocks.step_clock, 20, -3600), (clocks.step_clock, 9, -2), (clocks.coarse_spool,)]
)
def test_hooks_alone_give_the_same_turns(pipeline, distortion):
    script, (function, *arguments) = hooks_only(clocks.without_prompt_ids(turns(8, 0.3))), distortion
    assert facts(pipeline().catch_up(function(script, *arguments))) == facts(pipeline().catch_up(script))


def test_backlog_of_several_batches_keeps_its_order(pipeline, monkeypatch):
    right = facts(pipeline().catch_up(script_of("slow-old")))
    monkeypatch.setattr(intake, "BATCH_FILES", 4)
    for script in (clocks.step_clock(script_of("slow-old"), 20, -3600), clocks.skew_spool(script_of("slow-old"), 5)):
        assert facts(pipeline().catch_up(script)) == right


def test_pids_that_wrap_around_are_no_step_of_the_clock(pipeline, monkeypatch):
    right = pipeline().catch_up(script_of("slow-old")).spans()
    monkeypatch.setattr(support, "_names", chain(range(900, 910), count(300)))
    assert pipeline().catch_up(script_of("slow-old")).spans() == right


def test_deadlines_pass_although_the_clock_is_set_back(pipeline):
    one = pipeline().write(turns(1)).pass_time(0.3)
    one.now -= 3600 * SECOND
    assert one.settle().metric("sessions_total") == {"ok": 1}


def test_client_that_died_is_noticed_although_the_clock_is_set_back(pipeline):
    one = pipeline()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        one.header = support.spool_header(client.pid)
        one.catch_up(Author().start().prompt())
    one.pass_time(3).now -= 3600 * SECOND
    assert one.settle().metric("sessions_total") == {"orphaned": 1}


def test_history_stays_history_when_the_clock_was_set_back_since(pipeline):
    session = Author().turn().turn()
    history = rows_only(session.take())
    script = clocks.step_clock([*history, *session.wait(60).start("resume").turn().end()], len(history), -3600)
    one = pipeline().follow(script)
    assert (one.metric("turns_total"), len(one.spans("turn"))) == ({"ok": 1}, 3)


def test_flush_delivers_what_follows_a_step_back(machine, backend):
    machine.configure(destinations={"main": {"endpoint": backend.url}})
    # The first three turns are dated an hour ahead of the daemon's clock.
    script = starting_at(turns(8), time.time_ns() + 3590 * SECOND)
    machine.spool(clocks.step_clock(script, 20, -3600))
    machine.run("flush")
    assert [span.name for span in backend.spans].count("invoke_agent claude-code") == 8
    assert {span.parent_span_id for span in backend.spans} <= {b"", *(span.span_id for span in backend.spans)}


@pytest.mark.parametrize("seconds", [-5, 5])
def test_forks_own_turn_is_live_whatever_its_rows_are_dated(pipeline, seconds):
    script = script_of("2.1.358/resume_fork_compact")
    assert facts(play(pipeline(), clocks.skew_transcript(script, seconds), "follow")) == facts(
        pipeline().catch_up(script)
    )
