"""A fault touches only the input or the session that causes it."""

import errno
import os
import sqlite3

import pytest

from hooktrace.claude import lines
from hooktrace.demo.script import Step
from hooktrace.ingest import tracker
from hooktrace.store import changes, feed, quarantine
from tests.support import poisons
from tests.support.author import Author, hooks_only, rows_only, use
from tests.support.expectations import whole_traces
from tests.support.poisons import BAD_BLOBS, DAMAGE, POISONS, ROW_POISONS, damage


@pytest.fixture(autouse=True)
def planted_bugs():
    with poisons.armed():
        yield


def quarantined(one):
    return sorted((fault.what, fault.session_id) for _, fault in quarantine.entries(one.db))


def shape(one):
    """Of every trace, having checked that it is whole: each span with its parent, outcome and totals."""
    return [
        sorted(
            (
                span["name"],
                trace.parent(span)["name"] if span["parent_span_id"] else "",
                span["outcome"],
                sorted((name, round(value, 9)) for name, value in span["attributes"].items() if ".total." in name),
            )
            for span in trace.spans
        )
        for trace in whole_traces(one.spans())
    ]


def counters(one):
    return {name: one.metric(f"{name}_total") for name in ("tokens", "turns", "tool_calls", "sessions", "resumes")}


def neighbours(session):
    return [step for seconds in (-60, 60) for step in Author(session[0].at + seconds * 10**9).start().turn().end()]


@pytest.mark.parametrize("how", ["catch_up", "follow"])
@pytest.mark.parametrize("place", [4, 12])
@pytest.mark.parametrize("poison", POISONS)
def test_input_that_raises_is_passed_over_and_leaves_no_trace(pipeline, poison, place, how):
    session = Author().start().prompt().tool().wait(2).stop().wait(2).prompt().tool().wait(2).stop().end()
    others = neighbours(session)
    clean = pipeline().catch_up([*session, *others])
    one = getattr(pipeline(), how)([*POISONS[poison](session, place), *others])
    assert (shape(one), counters(one)) == (shape(clean), counters(clean))
    assert {session_id for _, session_id in quarantined(one)} == {session.session}
    assert 1 <= sum(one.metric("dropped_total").values()) == len(quarantined(one)) <= 2
    assert not any(one.home.spool.iterdir())
    assert not [file for file in one.home.state.glob("*.*") if poisons.SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("poison", ROW_POISONS)
def test_row_that_raises_in_a_long_history_costs_only_itself(pipeline, poison, monkeypatch):
    monkeypatch.setattr(tracker, "SPANS_PER_CHANGE", 8)
    session = Author()
    for _ in range(6):
        session.turn()
    script = ROW_POISONS[poison](rows_only(session.take()), 17)
    one = pipeline().catch_up([*script, *session.wait(60).start("resume").turn().end()])
    (trace,) = whole_traces(one.spans())
    assert (len(trace.of("turn")), one.sessions()[0]["output_tokens"]) == (7, 700)


def test_transcript_name_that_the_file_system_refuses_leaves_the_hooks(pipeline):
    session = Author()
    session.file = f"projects/-home-dev-shop/{'x' * 300}"
    one = pipeline().write(neighbours(session.start().turn().end())).follow(hooks_only(session))
    assert [each["tool_calls"] for each in one.sessions()] == [1, 1, 1]
    assert quarantined(one) == [("transcript path", session.session)]


def busy_session():
    session = Author().start().turn().wait(1).prompt().tool().wait(1).tool().wait(1)
    session.response(use("toolu_agent", "Agent")).pre("toolu_agent", "Agent")
    meta = {"agentType": "Explore", "toolUseId": "toolu_agent"}
    session.append(Step(session.now, meta, f"{session.file}/subagents/agent-a1.meta.json"))
    session.hook("SubagentStart", agent_id="a1", agent_type="Explore").response(use("inner", "Read"), agent="a1")
    session.pre("inner", "Read", agent_id="a1").post("inner", "Read", agent_id="a1").result("inner", agent="a1")
    session.wait(1).response(agent="a1").hook("SubagentStop", agent_id="a1").wait(3)
    done = {"agentId": "a1", "agentType": "Explore"}
    session.post("toolu_agent", "Agent", tool_response=done).result("toolu_agent", toolUseResult=done).wait(1).stop()
    return session.wait(1).end().wait(60).start("resume").turn().wait(1).turn().end()


def step_through(one, script):
    for step in script:
        one.write([step]).now = step.at
        one.live.step(step.at + 250_000_001)
    return one


@pytest.mark.parametrize("what", ["saved state", "cursor"])
@pytest.mark.parametrize("place", range(4, len(busy_session()) - 1, 3))
def test_session_whose_record_is_damaged_goes_on_and_ends_whole(pipeline, what, place):
    session = busy_session()
    clean, one = step_through(pipeline(), session).settle(), step_through(pipeline(), session[:place])
    assert damage(one.db, what, session.session)
    one.restart()
    step_through(one, session[place:]).settle()
    assert (shape(one), counters(one)) == (shape(clean), counters(clean))
    assert set(quarantined(one)) == {(what, session.session)}


@pytest.mark.parametrize("place", [5, 12])
def test_session_without_a_transcript_is_restored_too(pipeline, place):
    script = hooks_only(
        Author().start().turn().wait(9).prompt().tool().wait(1).tool().wait(1).turn().wait(9).turn().end()
    )
    one = step_through(pipeline(), script[:place]).settle()
    damage(one.db, "saved state", script[0].record["session_id"])
    one.restart()
    (trace,) = whole_traces(step_through(one, script[place:]).settle().spans())
    assert len(trace.of("tool")) == 5


def test_excluded_session_stays_excluded_when_its_state_is_lost(pipeline):
    session = Author(cwd="/home/dev/secret").start().turn()
    one = pipeline(exclude={"projects": ["/home/dev/secret"]}).catch_up(session.take())
    assert damage(one.db, "saved state", session.session)
    one.restart()
    session.cwd = "/home/dev/shop"
    assert one.catch_up(session.wait(20).turn().end()).spans() == []


def test_session_that_cannot_be_stored_at_all_is_given_up_alone(pipeline, monkeypatch):
    session, write = Author().start().turn().end(), changes.write
    monkeypatch.setattr(
        changes, "write", lambda db, change: 1 / 0 if change.session_id == session.session else write(db, change)
    )
    one = pipeline().catch_up([*session, *neighbours(session)])
    assert (len(one.sessions()), quarantined(one)) == (2, [("session", session.session)])
    assert not any(one.home.spool.iterdir())


def sqlite_error(code):
    error = sqlite3.OperationalError()
    error.sqlite_errorcode = code
    return error


@pytest.mark.parametrize(
    "error",
    [
        *map(sqlite_error, (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR_WRITE)),
        OSError(errno.EMFILE, "Too many open files"),
    ],
)
def test_fault_of_the_machine_is_not_blamed_on_an_input(pipeline, monkeypatch, error):
    def fail(*_):
        raise error

    one = pipeline().write(Author().start().turn().end())
    with monkeypatch.context() as patched, pytest.raises(type(error)):  # noqa: PT012
        patched.setattr(changes, "write", fail)
        one.settle()
    one.restart()
    assert (one.settle().sessions()[0]["output_tokens"], quarantined(one)) == (100, [])


def test_fault_that_does_not_recur_loses_nothing(pipeline, monkeypatch):
    write, failures = changes.write, [MemoryError()]

    def fail_once(db, change):
        key = write(db, change)
        if failures:
            raise failures.pop()
        return key

    monkeypatch.setattr(changes, "write", fail_once)
    one = pipeline().catch_up(Author().start().turn().end())
    assert (one.sessions()[0]["output_tokens"], one.metric("turns_total"), quarantined(one)) == (100, {"ok": 1}, [])


@pytest.mark.parametrize("poison", ROW_POISONS)
def test_backfill_passes_over_a_row_that_raises(pipeline, poison):
    session = Author().turn().turn()
    clean, one = pipeline().write(rows_only([*session, *(others := neighbours(session))])), pipeline()
    clean.backfill()
    imported = one.write(ROW_POISONS[poison](rows_only(session), 2) + rows_only(others)).backfill()
    assert (shape(one), quarantined(one)) == (shape(clean), [("row", session.session)])
    assert (len(imported.quarantined), one.backfill().quarantined) == (1, [])


@pytest.mark.parametrize("what", ["saved state", "cursor"])
def test_backfill_goes_on_with_a_session_whose_record_is_damaged(pipeline, what):
    session, clean, one = Author().turn(), pipeline(), pipeline()
    first, second = rows_only(session.take()), rows_only(session.wait(60).turn())
    for each in (clean, one):
        each.write(first).backfill()
    assert damage(one.db, what, session.session)
    for each in (clean, one):
        each.write(second).backfill()
    assert (shape(one), quarantined(one)) == (shape(clean), [(what, session.session)])


def test_line_that_memory_cannot_hold_is_quarantined(pipeline, monkeypatch):
    read_at = lines.read_at

    def read_little(path, offset, size):
        if size > lines.BLOCK:
            raise MemoryError
        return read_at(path, offset, size)

    monkeypatch.setattr(lines, "read_at", read_little)
    session = Author().start().prompt().response(use("a")).result("a", "x" * 2 * lines.BLOCK).stop().turn().end()
    one = pipeline().catch_up(session)
    assert (one.sessions()[0]["output_tokens"], quarantined(one)) == (200, [("row", session.session)])


def test_stray_file_in_the_spool_stops_nothing(pipeline):
    one = pipeline().write(Author().start().turn().end())
    (one.home.spool / os.fsdecode(b"caf\xe9")).write_text("0\0\0\0\0{}\n")
    os.utime(one.home.spool / os.fsdecode(b"caf\xe9"), ns=(one.now, one.now))
    assert (len(one.settle().sessions()), one.metric("dropped_total")) == (1, {"malformed_payload": 1})


@pytest.mark.parametrize("blob", BAD_BLOBS)
def test_every_kind_of_record_can_be_damaged_in_any_way(pipeline, blob):
    session = Author().start().turn().wait(1).prompt().tool()
    one = pipeline().catch_up(session.take())
    assert all(damage(one.db, what, session.session, BAD_BLOBS[blob]) for what in DAMAGE)
    assert len(one.spans("model")) == 2
    assert len(feed.after(one.db, 0)) == 7
    one.restart()
    (trace,) = whole_traces(one.catch_up(session.wait(20).stop().end()).spans())
    assert (trace.outcomes("turn"), one.sessions()[0]["output_tokens"]) == (["ok", "ok"], 200)
    assert [what for what, _ in quarantined(one)] == sorted(DAMAGE)


def test_any_damaged_span_has_a_stand_in_that_keeps_its_place(pipeline):
    one = pipeline().catch_up(busy_session())
    fields = ("trace_id", "span_id", "parent_span_id", "kind", "outcome", "start_unix_nano", "end_unix_nano")
    before = [[span[name] for name in fields] for span in one.spans()]
    for key, body in one.db.execute("SELECT key, body FROM spans").fetchall():
        one.db.execute("UPDATE spans SET body = x'c1' WHERE key = ?", (key,))
        assert sorted([span[name] for name in fields] for span in one.spans()) == sorted(before)
        assert sum("hooktrace.damaged" in span["attributes"] for span in one.spans()) == 1
        one.db.execute("UPDATE spans SET body = ? WHERE key = ?", (body, key))
