"""What was purged or excluded stays out, whatever the session and the machine do next."""

import shutil
import time
from random import Random

import pytest

from hooktrace.daemon import housekeeping
from hooktrace.delivery import snapshot
from hooktrace.demo.script import Step
from hooktrace.ingest.spool import by_session, remove
from hooktrace.store import purging
from hooktrace.tracing.spans import DAY, SECOND
from tests.support.author import Author, hooks_only, use
from tests.support.expectations import whole_traces

URL = "http://127.0.0.1:1"
SETTINGS = {
    "destinations": {"main": {"endpoint": URL}},
    "capture": dict.fromkeys(("prompts", "replies", "tool_input", "tool_output", "errors"), True),
    "exclude": {"projects": ["hidden-*"]},
}


def purge(one, session_id=None):
    """As the command does, on the test's clock."""
    for owner, entries in by_session(one.home.spool).items():
        remove(one.home.spool, entries if session_id in (None, owner) else [])
    if session_id:
        purging.purge_sessions(one.db, [session_id], one.now)
    else:
        purging.purge_everything(one.db, one.now)
    one.received.clear()
    return one.configure(**SETTINGS)


def places_with(one, word):
    one.deliver().db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    places = {str(file): file.read_bytes() for file in one.home.state.rglob("*") if file.is_file()}
    places |= {"sent": str(one.received).encode(), "metrics": str(snapshot.take(one.db, one.home, one.now)).encode()}
    return [name for name, data in places.items() if word.encode() in data]


def work(session, word):
    agent = f"a{session.now:x}"
    session.prompt(f"{word} prompt").tool(f"mcp__{word}__get", tool_input={"key": word}, tool_response=word)
    session.hook("SubagentStart", agent_id=agent, agent_type=f"{word}-agent").response(agent=agent)
    return session.hook("SubagentStop", agent_id=agent, agent_type=f"{word}-agent").stop()


def fork_of(session, rows):
    """A client that does not mark its copies."""
    fork = Author(session.now).start("fork")
    copies = [Step(fork.now, step.record | {"sessionId": fork.session}, f"{fork.file}.jsonl") for step in rows]
    fork.extend(copies)
    return fork.turn().end()


@pytest.mark.parametrize("seed", range(30))
def test_purged_or_excluded_work_never_comes_back(pipeline, seed):
    random, one = Random(seed), pipeline(**SETTINGS)
    how, has_transcript = ("session", "everything", "excluded")[seed % 3], random.random() < 0.8
    bystander = Author().start().turn().end()
    session = Author(bystander.now, cwd="/work/hidden-deal" if how == "excluded" else "/work/shop").start()
    steps, is_open = work(work(session, "hidden"), "hidden").take(), random.random() < 0.6
    steps += [] if is_open else session.end().take()
    rows = [step for step in steps if step.file.endswith(f"{session.session}.jsonl")]
    only = list if has_transcript else hooks_only
    one.catch_up(bystander).catch_up(only(steps))
    if random.random() < 0.5:
        one.deliver()
    if how != "excluded":
        assert places_with(one, "hidden")
        purge(one, session.session if how == "session" else None)
    session.cwd, turns = "/work/shop", 0

    for _ in range(8):
        session.now = one.now + random.choice((1, 3600)) * SECOND
        action = random.choice(("work", "work", "exit", "sweep", "restart", "rebuild", "fork", "purge", "backfill"))
        if action == "work":
            one.catch_up(only(work(session if is_open else session.start("resume"), "later").take()))
            is_open, turns = True, turns + 1
        elif action == "exit" and is_open:
            one.catch_up(only(session.end().take()))
            is_open = False
        elif action == "sweep":
            housekeeping.sweep(one.home, one.db, one.config.limits, one.now)
        elif action == "restart":
            one.restart()
        elif action == "rebuild":
            one.rebuild()
            one.restart()
        elif action == "fork" and how != "excluded" and has_transcript:
            one.catch_up(fork_of(session, rows))
        elif action == "purge" and how == "excluded":
            purge(one)
        elif action == "backfill" and how == "excluded":
            one.backfill(export=True)
        assert places_with(one, "hidden") == [], action

    one.catch_up(only(session.wait(60).end() if is_open else []))
    counted = sum(stored["turns"] for stored in one.sessions() if stored["session_id"] == session.session)
    assert counted == (0 if how == "excluded" else turns)
    whole_traces(one.deliver().received[URL])


def test_totals_at_exit_do_not_bring_purged_tokens_back_but_a_backfill_does(pipeline):
    session = Author().start().turn()
    one = purge(pipeline(**SETTINGS).catch_up(session.take()))
    totals = {"type": "cost-state", "modelUsage": {"claude-opus-5-6": {"outputTokens": 207}}}
    one.catch_up([*session.wait(60).turn().end(), Step(session.now, totals, f"{session.file}.jsonl")])
    assert [stored["output_tokens"] for stored in one.sessions()] == [100]
    one.backfill()
    assert [stored["output_tokens"] for stored in one.sessions()] == [207]


def test_session_whose_root_was_sent_goes_on_in_a_new_trace(pipeline):
    session = Author().start().turn().end()
    one = pipeline(**SETTINGS).catch_up(session.take()).deliver()
    earlier = one.received[URL]
    purge(one, session.session).catch_up(session.wait(60).start("resume").turn().end()).deliver()
    assert [len(trace.of("turn")) for trace in whole_traces(earlier + one.received[URL])] == [1, 1]


@pytest.mark.parametrize("everything", [True, False])
@pytest.mark.parametrize("goes_on", [True, False])
def test_backfill_brings_back_what_was_purged_once(pipeline, everything, goes_on):
    session = Author().start().turn().turn()
    one = purge(pipeline(**SETTINGS).catch_up(session.take()), None if everything else session.session)
    one.catch_up((session.wait(60).turn() if goes_on else session.wait(60)).end())
    for _ in range(2):
        one.backfill()
    (trace,) = whole_traces(one.spans())
    assert (len(trace.of("turn")), one.sessions()[0]["output_tokens"]) == (2 + goes_on, 200 + 100 * goes_on)


def test_backfill_imports_a_session_once_its_exclusion_is_lifted(pipeline):
    one = pipeline(**SETTINGS).catch_up(Author(cwd="/work/hidden-deal").start().turn().end())
    housekeeping.sweep(one.home, one.db, one.config.limits, one.now)
    one.backfill()
    assert one.sessions() == []
    one.configure(exclude={"projects": ["another"]}).backfill()
    assert [stored["turns"] for stored in one.sessions()] == [1]


def test_command_leaves_no_name_in_the_files_or_in_later_pushes(machine, backend):
    machine.configure(**SETTINGS | {"destinations": {"main": {"endpoint": backend.url}}})
    kept = Author().start().turn().end()
    session = work(Author(kept.now, cwd="/work/gone-project").start(), "gone")
    machine.spool(kept + session.take())
    machine.run("flush")
    machine.run("stop")
    machine.spool(session.prompt("gone, and still in the spool").response(use("a")).take())
    machine.run("purge", "--session", session.session, "--yes")
    backend.seen.clear()
    session.now = time.time_ns()
    machine.spool(session.end())
    machine.run("flush")
    assert [request.path for request in backend.seen if b"gone" in request.body] == []
    assert any(b"shop" in request.body for request in backend.seen)
    assert [file for file in machine.home.state.rglob("*") if file.is_file() and b"gone" in file.read_bytes()] == []


def test_session_that_is_only_in_the_spool_can_be_purged(machine):
    kept, gone = Author(), Author(cwd="/work/gone-project")
    machine.spool(kept.start().turn().end() + gone.start().turn().end())
    machine.run("purge", "--session", gone.session, "--yes")
    assert list(by_session(machine.home.spool)) == [kept.session]
    machine.run("flush")
    assert [stored["session_id"] for stored in machine.json("sessions")] == [kept.session]


def test_before_takes_in_old_sessions_that_are_still_in_the_spool(machine):
    old, recent = (Author(time.time_ns() - days * DAY).start().turn().end() for days in (9, 1))
    machine.spool(old + recent)
    shutil.rmtree(machine.settings.parent)
    machine.run("purge", "--before", "7d", "--yes")
    machine.run("flush")
    assert [stored["session_id"] for stored in machine.json("sessions")] == [recent.session]
