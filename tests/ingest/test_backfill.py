import json
import os
import shutil
import subprocess
import time
from random import Random

import pytest

from hooktrace.demo.invention import Plan, invent_session
from hooktrace.demo.script import load_recording
from hooktrace.ingest import backfill, tracker
from tests.support.author import Author, rows_only, use
from tests.support.expectations import whole_traces
from tests.support.golden import FIXTURES
from tests.support.machine import eventually
from tests.support.pipeline import warm_prices
from tests.support.tools import REPOSITORY

REAL = REPOSITORY.parent / "shared" / "transcripts"


def total(one, name):
    return sum(session[name] for session in one.sessions())


@pytest.mark.skipif(not REAL.exists(), reason="optional data: other people's transcripts are not in the repository")
def test_real_transcripts_give_the_expected_totals_in_whole_traces(pipeline):
    expected = json.loads((REAL / "expected.json").read_text())
    for name, facts in expected.items():
        one = pipeline()
        assert not one.backfill(REAL / "projects" / name).drops
        roots = one.spans("session")
        found = {column: total(one, column) for column in ("model_calls", "tool_calls", "output_tokens")}
        versions = sorted({root["attributes"]["hooktrace.client.version"] for root in roots})
        assert found | {"sessions": len(one.sessions()), "versions": versions} == facts, name
        for trace in whole_traces(one.spans()):
            assert all(trace.parent(agent)["kind"] == "tool" for agent in trace.of("agent"))
    together = pipeline()
    together.backfill(REAL / "projects")
    assert total(together, "output_tokens") == 16_361


@pytest.mark.parametrize("version", ["2.1.136", "2.1.358"])
@pytest.mark.parametrize("order", [1, -1])
def test_forked_history_counts_once_in_either_order(pipeline, version, order):
    folder = FIXTURES / "sessions" / version / "resume_fork_compact"
    together, apart = pipeline(), pipeline()
    together.backfill(folder / "projects")
    for file in sorted(folder.glob("projects/*/*.jsonl"))[::order]:
        apart.backfill(file)
    assert [total(apart, name) for name in ("turns", "model_calls", "tool_calls")] == [4, 5, 1]
    assert total(apart, "output_tokens") == total(together, "output_tokens")
    assert len(whole_traces(apart.spans())) == 2


def test_fork_in_another_workers_batch_counts_once(machine, pipeline, monkeypatch):
    monkeypatch.setattr(backfill, "LARGEST_BATCH", 1)
    one = pipeline()
    one.db.close()
    one.backfill(FIXTURES / "sessions/2.1.136/resume_fork_compact/projects")
    sessions = json.loads(machine.run("sessions", "--json", env={"HOOKTRACE_HOME": str(one.home.state)}).stdout)
    assert sorted(session["turns"] for session in sessions) == [1, 3]


def test_repeat_reads_only_what_is_new(pipeline):
    one, session = pipeline(), Author().turn()
    one.write(rows_only(session.take())).backfill()
    assert one.backfill().spans == 0
    # What was read is not looked at again, so damaging it changes nothing.
    path = one.claude / f"{session.file}.jsonl"
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(first + b"\n" + rest.replace(b"{", b"?"))
    assert not one.write(rows_only(session.wait(60).turn())).backfill().drops
    (trace,) = whole_traces(one.spans())
    assert (len(trace.of("turn")), total(one, "output_tokens")) == (2, 200)


def test_long_session_gives_the_same_spans_in_parts(pipeline, monkeypatch):
    rows = rows_only(invent_session(Random(3), Author().now, Plan(turns=30)))
    whole, parts = pipeline().write(rows), pipeline().write(rows)
    whole.backfill()
    monkeypatch.setattr(tracker, "SPANS_PER_CHANGE", 7)
    parts.backfill()
    assert parts.spans() == whole.spans()


def test_transcript_that_ends_in_open_work_is_orphaned_and_one_that_just_ends_is_ok(pipeline):
    done = Author().prompt().response(stop="tool_use")
    cut = Author(done.now + 10**9).prompt().response(use("a"))
    one = pipeline().write(rows_only(done + cut))
    one.backfill()
    assert [session["outcome"] for session in one.sessions()] == ["ok", "orphaned"]


def test_session_traced_live_after_a_backfill_counts_each_part_once(pipeline):
    one, session = pipeline(), Author().turn()
    one.write(rows_only(session.take())).backfill()
    one.catch_up(session.wait(60).start("resume").turn().take())
    assert one.backfill().spans == 0
    (trace,) = whole_traces(one.catch_up(session.wait(60).end()).spans())
    assert (len(trace.of("turn")), total(one, "output_tokens"), one.metric("turns_total")) == (2, 200, {"ok": 1})


def test_session_that_is_still_running_is_left_open(machine):
    session = Author().prompt().response(use("a"))
    for step in rows_only(session):
        step.append(machine.folder / ".claude")
    registry = machine.folder / ".claude/sessions/1.json"
    registry.parent.mkdir()
    registry.write_text(json.dumps({"pid": os.getpid(), "sessionId": session.session}))
    warm_prices(machine.home)
    machine.run("backfill")
    assert machine.json("sessions")[0]["outcome"] == "open"
    registry.unlink()
    machine.run("backfill")
    assert machine.json("sessions")[0]["outcome"] == "orphaned"


def test_killed_backfill_resumes_to_the_same_totals(machine):
    folder, rows = machine.folder / ".claude", rows_only(invent_session(Random(0), Author().now, Plan(turns=40)))
    text = b"".join(
        step.line(folder) for step in rows if "/agent-" not in step.file and "modelUsage" not in step.record
    )
    text = text.replace(b"\n", b'\n{"type":"attachment","text":"' + b"x" * 500 + b'"}\n')
    session = rows[0].record["sessionId"].encode()
    (folder / "projects/p").mkdir(parents=True)
    for number in range(150):
        own = b"%08d" % number + session[8:]
        copy = (
            text.replace(session, own)
            .replace(b'"msg_', b'"msg_%d_' % number)
            .replace(b'"uuid":"', b'"uuid":"%d' % number)
        )
        (folder / f"projects/p/{own.decode()}.jsonl").write_bytes(copy)
    warm_prices(machine.home)
    with subprocess.Popen([*machine.program, "backfill"], env=machine.env, stdout=subprocess.DEVNULL) as process:
        eventually(lambda: machine.home.store.exists() and machine.home.store.with_suffix(".db-wal").exists())
        eventually(
            lambda: process.poll() is not None or machine.home.store.with_suffix(".db-wal").stat().st_size > 10**6
        )
        time.sleep(0.05)
        process.kill()
    machine.run("backfill")
    sessions = machine.json("sessions")
    assert len(sessions) == 150
    assert {(one["turns"], one["model_calls"]) for one in sessions} == {(40, len({*_message_ids(rows)}))}
    shutil.rmtree(folder)


def _message_ids(rows):
    return [
        step.record["message"]["id"]
        for step in rows
        if step.record["type"] == "assistant" and "/agent-" not in step.file
    ]


def test_export_sends_true_times_once_even_after_a_plain_backfill(machine, backend):
    folder = FIXTURES / "sessions/2.1.358/background_subagent"
    machine.configure(destinations={"default": {"endpoint": backend.url}}, limits={"store_days": 10**5})
    machine.run("backfill", folder / "projects")
    machine.run("flush")
    assert not backend.spans
    for _ in range(2):
        machine.run("backfill", "--export", folder / "projects")
    stored = machine.json("show")["spans"]
    assert sorted((span.span_id.hex(), span.start_time_unix_nano) for span in backend.spans) == sorted(
        (span["span_id"], span["start_unix_nano"]) for span in stored
    )
    assert abs(stored[0]["start_unix_nano"] - load_recording(folder)[0].at) < 10**9


def test_since_leaves_out_older_files_and_mistakes_are_named(machine):
    old, new = Author().turn(), Author().turn()
    for step in rows_only(old + new):
        step.append(machine.folder / ".claude")
    os.utime(machine.folder / f".claude/{old.file}.jsonl", (0, time.time() - 10 * 86400))
    machine.run("backfill", "--since", "7d")
    assert [one["session_id"] for one in machine.json("sessions")] == [new.session]
    assert "does not exist" in machine.run("backfill", "nowhere", check=False).stderr
    (machine.folder / "notes.jsonl").write_text("[1]\n")
    assert "no line that is a row" in machine.run("backfill", "notes.jsonl", check=False).stderr
    assert "nowhere to export" in machine.run("backfill", "--export", check=False).stderr
