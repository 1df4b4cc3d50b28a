"""What Live says of the real client in a terminal."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.realclient.scenarios import DONE, RATE_LIMITED, agent, bash, tools
from tests.realclient.scripted_api import play
from tests.support.tools import NEWEST_CLIENT
from tests.web.view import View


@pytest.fixture
def card(claude, page, visit):
    view = View(claude.machine, ".".join(map(str, claude.version)))
    visit(view)
    return page.locator(".card")


def held_until(name):
    """A command that needs approval, and runs until the project has this file."""
    return bash(f"touch started; until [ -e {name} ]; do sleep 0.1; done")


def expect_in_group(page, group, text):
    expect(page.get_by_role("region", name=group).locator(".doing")).to_have_text(text)


@pytest.mark.parametrize(("claude", "is_subagent"), [(NEWEST_CLIENT, True), ("2.1.136", False)], indirect=["claude"])
def test_an_approved_call_no_longer_needs_the_user(claude, card, page, is_subagent):
    prompt = play(tools(held_until("go")), DONE)
    with claude.terminal() as terminal:
        terminal.say(play(tools(agent(prompt)), DONE) if is_subagent else prompt, until="waiting")
        expect_in_group(page, "Needs you", "Waiting for permission to run Bash")
        expect(card.locator(".pill")).to_have_text("Needs you")
        terminal.press("Enter")
        expect_in_group(page, "Working", "Running Bash")
        expect(page).to_have_title("Live · hooktrace")
        spans = claude.machine.json("show")["spans"]
        assert [span["outcome"] for span in spans if span["kind"] == "wait"] == ["ok"]
        (claude.project / "go").touch()
        expect_in_group(page, "Idle", "Ready for a prompt")


@pytest.mark.parametrize(
    ("step", "text"),
    [
        (RATE_LIMITED, "The turn failed on a rate limit"),
        ({"status": 529, "error": "overloaded_error"}, "The turn failed: the API is overloaded"),
    ],
    ids=["429", "529"],
)
def test_a_turn_that_died_is_not_idle_until_another_succeeds(claude, card, page, step, text):
    with claude.terminal() as terminal:
        terminal.say(play(step))
        claude.machine.run("flush")
        expect_in_group(page, "Blocked", text)
        assert "blocked" in claude.machine.run("sessions").stdout
        assert 'hooktrace_sessions_active{state="blocked"} 1' in claude.machine.metrics()
        terminal.say(play(DONE))
        expect_in_group(page, "Idle", "Ready for a prompt")


def test_a_session_at_a_limit_names_it_and_its_reset(claude, card, page):
    claude.subscribe()
    reset = (int(time.time()) // 3600 + 72) * 3600
    limit = {"status": "rejected", "representative-claim": "seven_day", "reset": reset}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    with claude.terminal() as terminal:
        terminal.say(play(RATE_LIMITED | {"headers": headers}), until="idle waiting")
        expect_in_group(page, "Blocked", re.compile(r"^At the weekly limit until \w+ \d+.*, \d\d:\d\d$"))
        assert claude.machine.json("sessions")[0]["activity"]["until"] == reset * 10**9
        if terminal.state["status"] == "waiting":
            terminal.press("Escape", until="idle")


def test_a_session_whose_background_command_runs_is_not_idle(claude, card, page):
    name, arguments = bash("until [ -e go ]; do sleep 0.1; done")
    with claude.terminal("--allowedTools", "Bash") as terminal:
        terminal.say(play(tools((name, arguments | {"run_in_background": True})), DONE), until="")
        expect_in_group(page, "Working", "Running Bash in the background")
        expect(card.locator(".pill")).to_have_text("Background")
        (claude.project / "go").touch()
        expect_in_group(page, "Idle", "Ready for a prompt")
