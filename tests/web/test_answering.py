"""The real client in a terminal, answered from the real browser and from the command line."""

import json
import shlex
import sys
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.realclient.scripted_api import play
from tests.support.machine import eventually
from tests.support.tools import CLIENTS, tool
from tests.web.view import View

SECRET = "plum-tree-secret"
QUESTIONS = [
    {
        "question": question,
        "header": question[6:-1],
        "multiSelect": takes_several,
        "options": [{"label": label, "description": f"About {label}"} for label in labels],
    }
    for question, labels, takes_several in (
        ("Which database?", ("Postgres", "SQLite"), False),
        ("Which checks?", ("Lint", "Types", "Tests"), True),
        ("Which name?", ("shop", "store"), False),
    )
]


def bash(command):
    return {"tools": [["Bash", {"command": command}]]}


def waiting_hooks(claude):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if str(claude.home) in line and ("answer.sh" in line or "answering.hook" in line):
                found.append(process)
    return found


def transcript(claude):
    return json.dumps(claude.rows())


def pending(claude):
    return [file.name.split(".")[1] for file in claude.machine.home.answers.glob("*.request")]


def next_request(claude, *earlier):
    return eventually(lambda: set(pending(claude)) - set(earlier)).pop()


def stored(claude, session_id):
    claude.machine.run("flush")
    return claude.machine.json("show", session_id)


@pytest.fixture
def answering(claude):
    tool("tmux")
    claude.machine.run("install", "--answers")
    return claude


@pytest.mark.parametrize("claude", CLIENTS, indirect=True)
def test_page_answers_what_the_terminal_shows(answering, page, visit):
    claude = answering
    visit(View(claude.machine, ".".join(map(str, claude.version))))
    panel = page.locator(".request:not([data-ended])")
    command = f"touch allowed # <b>{SECRET}</b> {'long ' * 60}end"
    steps = bash(command), {"tools": [["AskUserQuestion", {"questions": QUESTIONS}]]}, bash("touch denied")
    with claude.terminal() as terminal:
        terminal.say(play(*steps), until="waiting")
        session_id = terminal.state["sessionId"]
        expect(panel.locator("pre")).to_have_text(command)
        eventually(lambda: terminal.shows("Do you want to proceed?"))
        page.get_by_label("Note", exact=True).fill(f"Mind the {SECRET}.")
        page.get_by_role("button", name="Leave note").click()
        expect(page.locator(".notes li")).to_contain_text("Pending")
        panel.get_by_role("button", name="Allow once").click()

        expect(panel).to_contain_text("Which checks?")
        expect(page.locator(".notes li")).to_have_count(0)
        assert (claude.project / "allowed").exists()
        eventually(lambda: terminal.shows("Which database?"))
        # The buttons are off for a moment when an earlier panel goes, and a click in that moment is lost.
        expect(page.locator(".request")).to_have_count(1)
        for label in ("SQLite", "Lint", "Tests"):
            panel.get_by_label(label).check()
        panel.get_by_role("button", name="Answer").click()
        expect(panel.get_by_role("status")).to_have_text("Question 3 has no answer yet.")
        panel.get_by_label("Your own answer").last.fill("bazaar")
        panel.get_by_role("button", name="Answer").click()

        expect(panel.locator("pre")).to_have_text("touch denied")
        page.set_viewport_size({"width": 390, "height": 800})
        expect(panel.locator("pre")).to_be_in_viewport()
        assert page.locator(".masthead").evaluate("(bar) => bar.scrollWidth <= bar.clientWidth")
        expect(page.locator(".request")).to_have_count(1)
        panel.get_by_label("Reason to deny").fill(f"Not the {SECRET}")
        panel.get_by_role("button", name="Deny").click()
        terminal.until("idle")
    said = transcript(claude)
    assert '{"Which database?": "SQLite", "Which checks?": "Lint, Tests", "Which name?": "bazaar"}' in said
    assert f"Their reason: Not the {SECRET}" in said
    assert f"Mind the {SECRET}." in said
    assert not (claude.project / "denied").exists()

    spans = stored(claude, session_id)
    spans = spans["spans"] if isinstance(spans, dict) else spans
    events = [event for span in spans for event in span["events"] if event["name"] in ("answer", "note")]
    assert [event["attributes"] for event in events] == [
        {"hooktrace.outside.action": action, "hooktrace.outside.via": "page"}
        for action in ("left", "allow", "delivered", "answer", "deny")
    ]
    calls = [span for span in spans if span["kind"] == "tool"]
    assert [span["outcome"] for span in calls] == ["ok", "ok", "denied"]
    assert {span["attributes"]["hooktrace.permission.decided_by"] for span in calls} == {"person"}
    assert sum(span["kind"] == "wait" for span in spans) == 3
    kept = [file for file in claude.machine.home.state.rglob("*") if file.is_file()]
    assert [file.name for file in kept if SECRET.encode() in file.read_bytes()] == []


def test_first_answer_wins_and_no_failure_allows_a_call(answering, page, visit):
    claude, machine = answering, answering.machine
    visit(View(machine))
    held = []
    page.route("**/api/answer", lambda route: held.append(route))
    with claude.terminal() as terminal:
        # The calls are alike in all but their ids.
        terminal.say(play(*[bash("mktemp -p . made.XXXX")] * 4), until="waiting")
        session_id, first = terminal.state["sessionId"], next_request(claude)

        def made():
            return len(list(claude.project.glob("made.*")))

        page.get_by_role("button", name="Allow once").click()
        assert first in machine.run("answer", session_id).stdout
        terminal.press("Enter", until="waiting")
        second = next_request(claude, first)
        held[0].continue_()
        expect(page.locator(".request").first).to_contain_text("already answered")
        assert "already answered" in machine.run("answer", session_id, "--allow", check=False).stderr
        assert (made(), pending(claude)) == (1, [second])

        machine.daemon().kill()
        terminal.press("Enter", until="waiting")
        third = next_request(claude, second)
        assert made() == 2

        next(hook for hook in waiting_hooks(claude) if hook.cmdline()[0] == sys.executable).kill()
        assert machine.run("answer", session_id, "--allow", "--request", third, check=False).returncode == 1
        assert (made(), terminal.state["status"]) == (2, "waiting")
        terminal.press("Enter", until="waiting")
        next_request(claude, third)
        assert waiting_hooks(claude)

        psutil.Process(terminal.pid).kill()
        eventually(lambda: not waiting_hooks(claude), timeout=5)
    assert (made(), pending(claude)) == (3, [])


def test_commands_answer_and_tell_but_not_from_inside_a_session(answering):
    claude, machine = answering, answering.machine
    inside = f"env -u CLAUDECODE {shlex.join(machine.program)} answer anything --allow"
    question = {"tools": [["AskUserQuestion", {"questions": QUESTIONS}]]}
    with claude.terminal() as terminal:
        session_id = terminal.state["sessionId"]
        assert "with its next prompt" in machine.run("tell", session_id[:8], "While idle.").stdout
        terminal.say(play(bash("touch first"), question, bash(inside), {"text": "Done.", "delay": 4}), until="waiting")
        first = next_request(claude)
        machine.run("answer", session_id[:8], "--allow")
        second = next_request(claude, first)
        choices = "--choice", "Types", "--choice", "Postgres", "--choice", "Lint", "--other", "bazaar"
        machine.run("answer", session_id[:8], *choices)
        next_request(claude, second)
        machine.run("answer", session_id[:8], "--allow")
        eventually(lambda: "refused inside a Claude Code session" in transcript(claude))
        machine.run("tell", session_id[:8], "At the stop.")
        terminal.until("idle")
    said = transcript(claude)
    assert '{"Which database?": "Postgres", "Which checks?": "Lint, Types", "Which name?": "bazaar"}' in said
    assert said.index("While idle.") < said.index("touch first")
    assert said.index("Done.") < said.index("At the stop.")
    # The note made the model go on once, and only once.
    assert sum("is_side_call" not in response for response in claude.api.served) == 5


def test_hook_does_not_wait_where_the_client_would_wait_for_it(answering):
    claude = answering
    # If the hook got as far as Python, this would stand in for it.
    started = claude.root / "started"
    stand_in = claude.root / "python"
    stand_in.write_text(f'#!/bin/sh\ncase "$*" in *answering*) touch {started} ;; esac\n')
    stand_in.chmod(0o700)
    claude.settings.write_text(claude.settings.read_text().replace(sys.executable, str(stand_in)))

    assert claude.run(play(bash("touch headless")))["permission_denials"]
    agent = {"description": "Help", "prompt": play(bash("touch below")), "subagent_type": "general-purpose"}
    with claude.terminal() as terminal:
        terminal.say(play({"tools": [["Agent", agent]]}), until="waiting")
        eventually(lambda: terminal.shows("touch below"))
        assert not started.exists()
        terminal.press("Enter", until="idle")
        terminal.say(play(bash("touch main")), until="waiting")
        eventually(started.exists)
        terminal.press("Escape", until="idle")
