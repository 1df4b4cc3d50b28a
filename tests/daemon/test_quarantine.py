"""A damaged record or a failing daemon, as the commands show them."""

import sqlite3
import time
from contextlib import closing

from hooktrace import liveness
from hooktrace.tracing.spans import HOUR
from tests.support.author import Author
from tests.support.expectations import whole_traces
from tests.support.machine import eventually
from tests.support.poisons import DAMAGE, damage


def store(machine):
    return closing(sqlite3.connect(machine.home.store, isolation_level=None))


def test_damaged_records_stop_no_command_and_are_shown(machine, backend):
    backend.answer = lambda request: 503
    machine.configure(destinations={"main": {"endpoint": backend.url}})
    other, session = Author().start().turn().end(), Author().wait(60).start().turn().wait(1).prompt().tool()
    machine.spool(other + session.take())
    machine.run("reconcile")
    machine.run("stop")
    with store(machine) as db:
        assert all(damage(db, what, session.session) for what in DAMAGE)

    assert len(machine.json("sessions")) == 2
    assert [span["kind"] for span in machine.json("show", session.session)["spans"]].count("model") == 2
    for command in ("events", "report", "status", "show"):
        machine.run(command)
    backend.answer = lambda request: 200
    machine.spool(session.wait(60).stop().end())
    machine.run("flush")

    (trace,) = whole_traces(machine.json("show", session.session)["spans"])
    assert (trace.outcomes("turn"), len(trace.of("model")), len(backend.spans)) == (["ok", "ok"], 4, 14)
    status = machine.json("status")
    assert sorted(one["what"] for one in status["quarantined"]) == sorted(DAMAGE)
    assert (status["dropped"], status["store"]["damaged"]) == ({"damaged_record": len(DAMAGE)}, [])
    assert 'hooktrace_dropped_total{reason="damaged_record"} 6' in machine.metrics()
    assert "Quarantined" in machine.run("status").stdout
    assert "6 items quarantined" in machine.run("doctor", check=False).stdout

    machine.run("purge", "--session", session.session, "--yes")
    assert [one["what"] for one in machine.json("status")["quarantined"]] == ["meta value"]
    assert not [file for file in machine.home.state.glob("store*") if session.session.encode() in file.read_bytes()]


def test_daemon_that_is_failing_says_so_and_blames_no_input(machine):
    machine.run("flush")
    with store(machine) as db:
        db.execute("ALTER TABLE claims RENAME TO elsewhere")
        machine.spool(Author().start().turn().end())
        assert "no such table" in eventually(lambda: machine.json("status")["daemon"]["problem"])
        assert "failing" in machine.run("doctor", check=False).stdout
        db.execute("ALTER TABLE elsewhere RENAME TO claims")
    machine.run("flush")
    status = machine.json("status")
    assert (status["daemon"]["failing"], status["quarantined"], status["store"]["sessions"]) == (False, [], 1)


def test_requests_and_start_markers_dated_ahead_hold_nothing_up(machine):
    machine.run("install")
    ahead = time.time_ns() + HOUR
    left = [machine.home.requests / f"{kind}.{ahead}.1" for kind in ("stop", "flush")]
    left.append(machine.home.state / f"starting.{ahead // 10**10}")
    for file in left:
        file.touch()
    machine.hook({"session_id": "s", "hook_event_name": "SessionStart"})
    eventually(lambda: machine.json("sessions") and not any(file.exists() for file in left))
    assert liveness.is_running(machine.home)
