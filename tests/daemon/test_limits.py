"""What a limit drops is counted, and `purge` deletes."""

import time

import pytest

from hooktrace.tracing.spans import DAY
from tests.support.author import Author
from tests.support.machine import eventually


def session_ids(machine):
    return {one["session_id"] for one in machine.json("sessions")}


def test_payload_over_the_limit_is_dropped_and_the_transcript_fills_in(pipeline):
    script = Author().start().prompt().tool(tool_response="x" * 2_000_000).stop().end()
    for step in script:
        if step.record.get("hook_event_name") == "PreToolUse":
            del step.record["tool_response"]
    one = pipeline(limits={"payload_mb": 1}).catch_up(script)
    assert (one.metric("dropped_total"), one.metric("tool_calls_total")) == ({"payload_size": 1}, {"Bash,ok": 1})


def test_spool_over_its_size_or_age_loses_its_oldest(pipeline):
    session = Author().start().wait(40 * 86400)
    for _ in range(5):
        session.hook("Notification", message="x" * 300_000 + str(session.now))
    one = pipeline(limits={"spool_mb": 1}).catch_up(session)
    assert one.metric("dropped_total") == {"spool_age": 1, "spool_size": 2}
    assert one.metric("events_total") == {"Notification": 3}


def test_old_sessions_leave_the_store_and_unsent_spans_are_counted_apart(machine, backend):
    sent, unsent = (Author(time.time_ns() - days * DAY).start().turn().end() for days in (9, 8))
    recent, destinations = Author().start().turn().end(), {"main": {"endpoint": backend.url}}
    machine.configure(destinations=destinations)
    machine.spool(sent)
    machine.run("flush")
    backend.answer = lambda request: 503
    machine.spool(unsent + recent)
    machine.run("reconcile")
    eventually(lambda: machine.json("status")["destinations"][0]["last_error"])
    machine.configure(destinations=destinations, limits={"store_days": 7})
    machine.run("reconcile")
    assert session_ids(machine) == {recent.session}
    assert machine.json("status")["dropped"] == {"retention": 5, "undelivered": 5}
    assert "5 undelivered" in machine.run("status").stdout


def test_store_over_its_size_loses_its_oldest_sessions(machine):
    sessions, start = [], Author().now
    for number in range(12):
        sessions.append(session := Author(start + number * 10**12).start())
        for _ in range(60):
            session.turn()
        machine.spool(session.end())
    machine.run("flush")
    machine.configure(limits={"store_mb": 0.7})
    machine.run("flush")
    machine.run("stop")
    kept = session_ids(machine)
    assert 0 < len(kept) < 12
    assert kept == {session.session for session in sessions[-len(kept) :]}
    assert machine.home.store.stat().st_size <= 0.7 * 2**20


@pytest.mark.parametrize(
    "text",
    [
        b"[capture]\npromts = true\n[limits]\nspool_days = 1\n",
        b"[limits]\nspool_mb = 'many'\nspool_dayz = 9\nspool_days = 1 # short\n[exclude\n",
        b'\xef\xbb\xbflimits.spool_days = 1\r\nteam = "caf\xe9\r\n',
        b"projects = [\nlimits = { spool_days = 1 }\n",
    ],
)
def test_spool_limits_hold_despite_a_mistake_elsewhere_in_the_settings(machine, text):
    machine.spool(Author(time.time_ns() - 2 * DAY).start() + Author(time.time_ns() - DAY // 2).start())
    machine.home.config.mkdir(parents=True)
    machine.home.config_file.write_bytes(text)
    assert machine.run("flush", check=False).returncode == 1
    assert [time.time_ns() - file.stat().st_mtime_ns < DAY for file in machine.home.spool.iterdir()] == [True]


def test_purge(machine):
    old, chosen, kept = (
        Author(time.time_ns() - days * DAY, cwd=f"/w/project{days}").start().turn().end() for days in (9, 2, 1)
    )
    machine.spool(old + chosen + kept)
    machine.run("flush")
    assert "--yes" in machine.run("purge", check=False).stderr
    machine.run("purge", "--before", "7d", "--yes")
    machine.run("purge", "--session", chosen.session[:8], "--yes")
    assert session_ids(machine) == {kept.session}
    assert machine.json("report")["total"]["turns"] == 1
    assert not [file for file in machine.home.state.glob("store*") if chosen.session.encode() in file.read_bytes()]

    machine.run("purge", "--yes")
    assert not session_ids(machine)
    words = (kept.session.encode(), b"project1", b"Bash")
    assert not [word for word in words for file in machine.home.state.glob("store*") if word in file.read_bytes()]
