"""Destinations come, go and change their names. Each gets whole traces, and no span twice."""

import subprocess
import threading
import time

from hooktrace.tracing.spans import DAY
from tests.support.author import Author, rows_only, use
from tests.support.backend import Backend
from tests.support.expectations import whole_traces
from tests.support.machine import eventually

A, B = "http://127.0.0.1:1", "http://127.0.0.1:2"


def to(**endpoints):
    return {"destinations": {name: {"endpoint": url} for name, url in endpoints.items()}}


def kinds(spans):
    (trace,) = whole_traces(spans)
    return sorted(span["kind"] for span in trace.spans)


WHOLE = ["model", "model", "session", "tool", "turn"]


def test_renamed_destination_keeps_what_it_has_and_what_it_holds(pipeline):
    one = pipeline(**to(old=A)).catch_up(Author().start().turn().end()).deliver()
    one.catch_up(Author(one.now).start().turn().end()).configure(**to(new=A)).deliver()
    one.backfill(export=True)
    assert [len(trace.spans) for trace in whole_traces(one.deliver().received[A])] == [5, 5]
    assert "undelivered" not in one.metric("dropped_total")


def test_slash_at_the_end_of_an_address_makes_no_new_destination(pipeline):
    one = pipeline(**to(main=A)).catch_up(Author().start().turn().end()).deliver()
    for settings in (to(main=f"{A}/"), to(other=A), to(third=f"{A}/")):
        assert not any(one.configure(**settings).backfill(export=True).queued.values())


def test_destinations_that_swap_names_keep_their_own_records(pipeline):
    one = pipeline(**to(x=A, y=B)).catch_up(Author().start().turn().end()).deliver(A)
    one.configure(**to(x=B, y=A)).deliver()
    assert kinds(one.received[A]) == kinds(one.received[B]) == WHOLE


def test_held_spans_follow_a_corrected_address_with_their_ancestors(pipeline):
    session = Author().start().turn().end()
    one = pipeline(**to(main=A)).catch_up(session.take()).deliver()
    one.catch_up(session.wait(60).start("resume").turn().end()).configure(**to(main=B)).deliver()
    assert kinds(one.received[B]) == sorted([*WHOLE, "resume"])


def test_added_destination_can_be_sent_history_and_the_first_gets_nothing_again(pipeline):
    one = pipeline(**to(first=A)).catch_up(Author().start().turn().end()).deliver()
    assert sorted(one.configure(**to(first=A, second=B)).backfill(export=True).queued.values()) == [0, 5]
    assert kinds(one.deliver().received[A]) == kinds(one.received[B]) == WHOLE


def test_destination_that_comes_back_gets_the_parents_that_it_missed(pipeline):
    session = Author().start().turn().prompt().tool().tool()
    one = pipeline(**to(main=A)).catch_up(session.take()).deliver()
    one.configure(**to(main=B)).catch_up(session.wait(20).stop().end()).deliver().configure(**to(main=A)).deliver()
    assert kinds(one.received[A]).count("turn") == 2


def test_session_exported_in_mid_turn_and_resumed_live_arrives_whole(pipeline):
    session = Author().prompt().tool().response(use("b"))
    one = pipeline(**to(main=A)).write(rows_only(session.take()))
    one.backfill(export=True, running={session.session})
    one.write(rows_only(session.result("b").stop().take()))
    one.catch_up(session.wait(60).start("resume").turn().end()).deliver()
    (trace,) = whole_traces(one.received[A])
    assert (len(trace.of("model")), len(trace.spans)) == (5, len(one.spans()))


def test_session_older_than_the_store_keeps_is_exported_once(machine, backend):
    machine.configure(limits={"store_days": 7}, **to(main=backend.url))
    machine.spool(rows_only(Author(time.time_ns() - 30 * DAY).turn()))
    sent = []
    for _ in range(2):
        sent.append(machine.json("backfill", "--export")["exported"])
        machine.run("stop")
        machine.run("flush")
        assert machine.json("sessions") == []
    assert (sent, len(backend.spans)) == ([5, 0], 5)


def test_session_whose_transcript_is_gone_is_exported_too(machine, backend):
    machine.spool(Author().start().turn().end())
    machine.run("flush")
    next(machine.folder.glob(".claude/projects/*/*.jsonl")).unlink()
    machine.configure(**to(main=backend.url))
    assert (machine.json("backfill", "--export")["exported"], len(backend.spans)) == (5, 5)


def test_export_does_not_claim_to_have_sent_what_was_purged_meanwhile(machine):
    with Backend() as backend:
        is_up = threading.Event()
        backend.answer = lambda request: 200 if is_up.is_set() else 503
        machine.configure(**to(main=backend.url))
        machine.spool(rows_only(Author().turn()))
        command = [*machine.program, "backfill", "--export"]
        with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as export:
            eventually(lambda: any(request.spans for request in backend.seen))
            machine.run("purge", "--yes")
            is_up.set()
            output = export.communicate(timeout=60)[0].decode()
        assert (export.returncode, "took 0 of 5 spans" in output, backend.spans) == (1, True, [])
