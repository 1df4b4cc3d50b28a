"""The price list comes from a child process, which can fail."""

import shlex
import subprocess
import time

import pytest
from msgspec import msgpack

from hooktrace.pricing import lookup
from hooktrace.reports.status import status
from tests.support.author import Author
from tests.support.machine import eventually


@pytest.fixture
def cold(pipeline, monkeypatch, tmp_path):
    """A pipeline with no cached list. Its lookups fail `times` times."""

    def make(times):
        one, tries = pipeline(), tmp_path / "tries"
        listed = one.home.prices.rename(tmp_path / "list")
        script = f"echo >>{tries}; [ $(wc -l <{tries}) -gt {times} ] || {{ echo MemoryError >&2; exit 1; }}"
        monkeypatch.setattr(lookup, "COMMAND", ("sh", "-c", f"{script}; cat {shlex.quote(str(listed))}"))
        monkeypatch.setattr(lookup, "FIRST_PAUSES", (0, 0))
        return one, listed

    return make


def is_priced(one):
    return ["hooktrace.cost.usd" in span["attributes"] for span in one.spans("model")]


def test_passing_failure_leaves_no_call_unpriced(cold):
    one, _ = cold(times=2)
    one.restart()
    assert is_priced(one.catch_up(Author().start().turn())) == [True, True]
    assert not status(one.home, one.db).price_problem


def test_lasting_failure_is_shown_and_tried_again(cold, monkeypatch):
    (one, _), session = cold(times=3), Author().start()
    one.restart()
    assert is_priced(one.catch_up(session.turn().take())) == [False, False]
    assert "MemoryError" in status(one.home, one.db).price_problem
    later = time.monotonic() + lookup.LONGEST_PAUSE
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert is_priced(one.catch_up(session.wait(60).turn()))[2:] == [True, True]


def test_list_of_an_earlier_version_serves_while_the_lookup_fails(cold):
    one, listed = cold(times=99)
    one.home.prices.write_bytes(msgpack.encode(msgpack.decode(listed.read_bytes()) | {"version": "0.0.1"}))
    one.restart()
    assert is_priced(one.catch_up(Author().start().turn())) == [True, True]
    assert status(one.home, one.db).price_problem


def test_damaged_cache_is_made_anew_and_no_new_model_needs_a_lookup(pipeline, monkeypatch):
    one, run, in_transaction = pipeline(), lookup.subprocess.run, []
    one.home.prices.write_bytes(one.home.prices.read_bytes()[:1000])

    def watched(*arguments, **options):
        in_transaction.append(one.db.in_transaction)
        return run(*arguments, **options)

    monkeypatch.setattr(lookup.subprocess, "run", watched)
    one.restart()
    session = Author().start().turn().prompt().response(model="in-house-9").stop()
    assert (is_priced(one.catch_up(session)), in_transaction) == ([True, True, False, True], [False])


def test_daemon_prices_the_calls_stored_meanwhile_once_the_lookup_works(machine, tmp_path):
    session, broken = Author().start().turn(), tmp_path / "broken"
    machine.spool(session.take())
    machine.home.prices.unlink()
    broken.mkdir()
    (broken / "genai_prices.py").write_text("raise MemoryError")
    env = machine.env | {"PYTHONPATH": str(broken), "PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen([*machine.program, "serve"], env=env) as daemon:
        try:
            eventually(lambda: [one for one in machine.json("sessions") if one["unpriced_calls"] == 2])
            assert "MemoryError" in machine.run("status").stdout
            assert "MemoryError" in machine.run("doctor", check=False).stdout
            (broken / "genai_prices.py").unlink()
            eventually(lambda: not machine.home.price_problem.exists())
            machine.spool(session.end())
            machine.run("flush")
        finally:
            daemon.terminate()
    shown = machine.json("show")
    assert (shown["unpriced_calls"], shown["cost_is_lower_bound"]) == (0, False)
    assert shown["spans"][0]["attributes"]["hooktrace.total.cost_usd"] == pytest.approx(shown["cost_usd"])
