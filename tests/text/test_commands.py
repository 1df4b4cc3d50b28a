"""Commands show text to a terminal, and to a pipe only on request."""

import csv
import json
import re

import pytest

from tests.support.author import rows_only
from tests.support.machine import Machine
from tests.text.terminal import in_terminal
from tests.text.work import call, debugging

HOSTILE = "\x1b]0;owned\x07\x9b2J\u202e[red]"


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("user")) as machine:
        author = debugging(f"Why is the checkout flaky? {HOSTILE}")
        machine.spool(rows_only(call(author, command=f"echo {HOSTILE}", result=HOSTILE, is_error=True)))
        machine.run("backfill")
        yield machine


@pytest.mark.parametrize("command", [["sessions"], ["show"], ["search", "flaky"]])
def test_text_goes_to_a_terminal_and_elsewhere_only_on_request(user, command):
    shown = in_terminal(user, *command)
    assert "Why is the checkout" in shown
    assert not re.search("[\x1b\x07\x9b\u202e]", shown)
    assert "[red]" in shown
    assert "checkout" not in user.run(*command).stdout + in_terminal(user, *command, "--json")
    assert "checkout" not in in_terminal(user, *command, "--no-text")
    described = json.loads(user.run(*command, "--json", "--text").stdout)
    assert (described if command == ["show"] else described[0])["title"].startswith("Why is the checkout flaky?")


def test_hit_leads_to_the_failed_command_and_its_error(user):
    listed = in_terminal(user, "search", "TEST_CART", columns=80)
    assert "  Why is the checkout flaky?" in listed
    assert "Bash: pytest -x tests/test_cart.py" in listed
    shown = in_terminal(user, *re.search("`hooktrace (show .*)`", listed)[1].split())
    assert shown.endswith("Command\n  pytest -x tests/test_cart.py\n\nError\n  Exit code 1\n  AssertionError: zebra\n")
    assert re.search(r"Turn 1 · \d\d:\d\d:\d\d · Why is", user.run("show", "--text").stdout)


def test_no_match_and_bad_input_say_what_to_do(user):
    assert "--all" in user.run("search", "zebra").stdout
    assert user.json("search", "zebra") == []
    assert user.json("search", "zebra", "--all") == user.json("sessions")
    assert "at least one word" in user.run("search", " ", check=False).stderr
    assert "No span" in user.run("show", "--span", "xyz", check=False).stderr
    assert "[archive]" in user.run("restore", user.json("show")["session_id"], check=False).stderr


def test_report_by_session_has_titles_that_no_spreadsheet_runs(machine):
    machine.spool(rows_only(debugging("=SUM(A1) is wrong")))
    machine.run("backfill")
    report = ("report", "--by", "session")
    assert "=SUM(A1) is wrong" in in_terminal(machine, *report)
    assert "SUM" not in machine.run(*report).stdout + in_terminal(machine, *report, "--csv")
    assert machine.json(*report, "--text")["rows"][0]["title"] == "=SUM(A1) is wrong"
    (row,) = csv.DictReader(machine.run(*report, "--csv", "--text").stdout.splitlines())
    assert row["title"] == "'=SUM(A1) is wrong"
