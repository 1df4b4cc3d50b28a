"""What 0.1.0 stored opens whole, however the upgrade is interrupted."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from itertools import count

import pytest

from hooktrace.home import Home
from hooktrace.reports import report
from hooktrace.reports.period import Period
from hooktrace.store import caches, database, routes, series, sessions
from hooktrace.tracing.dimensions import GROUPINGS
from tests.support.author import Author
from tests.support.backend import attributes
from tests.support.golden import FIXTURES
from tests.support.installation import install_release, upgrade


def home_of_format_1(folder):
    home = Home.at(folder)
    home.create()
    with closing(sqlite3.connect(home.store)) as db:
        db.executescript((FIXTURES / "stores/1.sql").read_text())
    return home


def contents(home):
    with closing(database.connect(home)) as db:
        stored = sessions.search(db)
        spans = [sessions.spans(db, one.key) for one in stored]
        waiting = db.execute("SELECT route, session, span FROM outbox").fetchall()
        return stored, spans, waiting, series.read(db), routes.active(db), report.build(db, "model", Period())


def layout(db):
    names = db.execute("SELECT name, type FROM sqlite_master WHERE sql NOT NULL").fetchall()
    return {name: sorted(row[1:] for row in db.execute(f"PRAGMA {kind}_info({name})")) for name, kind in names}


def test_upgraded_store_has_the_tables_of_a_new_one(tmp_path):
    old, new = home_of_format_1(tmp_path / "old"), Home.at(tmp_path / "new")
    with closing(database.connect(old)) as upgraded, closing(database.connect(new)) as created:
        assert layout(upgraded) == layout(created)


def test_upgrade_that_stops_after_any_step_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "SPANS_PER_STEP", 4)
    expected, home, shares = contents(home_of_format_1(tmp_path / "calm")), home_of_format_1(tmp_path / "cut"), []

    def stop(done):
        shares.append(done)
        raise KeyboardInterrupt

    while database.needs_upgrade(home):
        with suppress(KeyboardInterrupt):
            database.connect(home, stop).close()
    assert contents(home) == expected
    assert (len(shares) > 10, shares, shares[-1]) == (True, sorted(shares), 1)


def test_upgrade_that_is_killed_inside_any_step_goes_on(tmp_path):
    expected, home = contents(home_of_format_1(tmp_path / "calm")), home_of_format_1(tmp_path / "killed")
    # Each run gets a little further than the last before it dies, so that kills fall all over the steps.
    program = """
import itertools, os, pathlib, sqlite3, sys
from hooktrace.home import Home
from hooktrace.store import database
statements, connect = itertools.count(), sqlite3.connect
def doomed(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda _: next(statements) == int(sys.argv[2]) and os.kill(os.getpid(), 9))
    return db
sqlite3.connect = doomed
database.connect(Home.at(pathlib.Path(sys.argv[1])))
"""
    kills = next(
        runs for runs in count() if not subprocess.call([sys.executable, "-c", program, home.state, str(8 + 9 * runs)])
    )
    assert (kills > 4, contents(home)) == (True, expected)


def test_unreadable_span_keeps_no_other_from_the_upgrade(tmp_path):
    whole, home = contents(home_of_format_1(tmp_path / "whole"))[1], home_of_format_1(tmp_path / "damaged")
    with closing(sqlite3.connect(home.store)) as db, db:
        db.execute("UPDATE spans SET body = x'c1' WHERE key = 1")
        db.execute("UPDATE states SET state = x'c1' WHERE session = 1")
    kept = [span for spans in contents(home)[1] for span in spans]
    assert sum(span not in kept for spans in whole for span in spans) == 1


def test_new_dimension_is_filled_in_for_stored_spans(machine):
    machine.spool(Author().start().prompt().tool("mcp__db__get").tool("Read").stop().end())
    machine.run("flush")
    machine.run("stop")
    program = """
import sys
from hooktrace.tracing import attributes
attributes.SPAN_ATTRIBUTES.append(attributes.Attribute(attributes.STOP_REASON, "model", "", group_by="stop"))
from hooktrace.cli.main import main
sys.exit(main())
"""
    plain, machine.program = machine.program, [sys.executable, "-c", program]
    rows = machine.json("report", "--by", "stop")["rows"]
    assert [(row["key"], row["model_calls"]) for row in rows] == [("tool_use", 2), ("end_turn", 1)]
    machine.program = plain
    assert [(row["key"], row["tool_calls"]) for row in machine.json("report", "--by", "mcp")["rows"]] == [("db", 1)]


def common_part(new, old):
    """What `new` has of the keys that `old` has."""
    if isinstance(old, dict):
        return {key: common_part(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [common_part(*pair) for pair in zip(new, old, strict=True)]
    return pytest.approx(new) if isinstance(old, float) else new


def test_commands_answer_as_before_the_upgrade(machine, backend, tmp_path):
    package = install_release(machine, tmp_path / "venv")
    backend.answer = lambda request: 503
    machine.configure(team="a", destinations={"main": {"endpoint": backend.url}}, limits={"store_days": 10**5})
    machine.run("backfill", FIXTURES / "sessions/2.1.358/resume_fork_compact", FIXTURES / "sessions/2.1.136")
    session = Author().start().turn().prompt().tool()
    machine.spool(session.take())
    machine.run("reconcile")
    machine.run("stop")
    # Left in the spool by the old hook.
    machine.spool(session.wait(20).stop().end())
    groupings = [by for by in GROUPINGS if re.search(rf"\b{by}\b", machine.run("report", "--help").stdout)]

    def answers():
        # An open session's totals now include the turn that is under way.
        closed = [one for one in machine.json("sessions") if one["outcome"] != "open"]
        return closed, [machine.json("report", "--by", by)["total"] for by in groupings]

    before = answers()
    upgrade(package)
    assert "being upgraded" in machine.run("status").stderr
    assert list(before) == common_part(list(answers()), list(before))
    backend.answer = lambda request: 200
    machine.run("flush")
    assert sorted(span.span_id.hex() for span in backend.spans) == sorted(
        span["span_id"] for span in machine.json("show", session.session)["spans"]
    )
    turns = [request.metrics for request in backend.accepted if request.metrics][-1]["hooktrace_turns_total"]
    assert [
        (str(point.attributes).count('"a"'), point.as_double) for point in turns.sum.data_points if point.as_double
    ][-1:] == [(1, 2)]


def test_secret_that_the_old_version_captured_is_not_sent(machine, backend, tmp_path):
    package, token = install_release(machine, tmp_path / "venv"), "ghp_" + "a1" * 18
    backend.answer = lambda request: 503
    machine.configure(capture={"tool_output": True}, destinations={"main": {"endpoint": backend.url}})
    output = {"stdout": f"one\n{token}", "password": "x"}
    machine.spool(Author().start().prompt().tool(tool_response=output).stop().end())
    machine.run("reconcile")
    machine.run("stop")
    assert token in machine.run("show", "--json").stdout
    upgrade(package)
    backend.answer = lambda request: 200
    machine.run("flush")
    (result,) = filter(None, (attributes(span).get("gen_ai.tool.call.result") for span in backend.spans))
    assert "stdout" in result
    assert token not in result
