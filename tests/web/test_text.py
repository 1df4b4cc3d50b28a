"""Text in the web view."""

import json
import shlex
import shutil
import subprocess
import time

from playwright.sync_api import expect

from hooktrace.tracing.spans import DAY
from tests.realclient.scenarios import THINKING_SECONDS
from tests.realclient.scripted_api import play
from tests.support.author import rows_only
from tests.text.terminal import in_terminal
from tests.text.work import call, debugging
from tests.web.view import View

MARKUP = "<img src=x onerror=alert(1)>"


def test_month_old_session_is_found_read_and_hidden(view, page, visit):
    author = debugging(f"Why is the checkout flaky? {MARKUP}", start=time.time_ns() - 29 * DAY)
    call(author, "Edit", file_path="/a.py", old_string="obsolete", new_string=MARKUP)
    view.machine.spool(rows_only(author) + rows_only(debugging("Something else")))
    view.machine.run("backfill")
    visit(view, "history")
    page.get_by_role("searchbox").fill("zebra FLAKY")
    expect(page.get_by_text("No session matches")).to_be_visible()
    page.get_by_label("Replies and results").check()
    expect(page.locator("td.id")).to_have_text([author.session[:8]])
    page.get_by_role("searchbox").fill("flaky test_cart")
    expect(page.locator(".hit")).to_have_text("Bash: pytest -x tests/test_cart.py")
    page.get_by_role("link", name="Why is the checkout flaky?").click()

    details = page.get_by_role("complementary", name="Span details")
    expect(details.locator("pre")).to_have_text(["pytest -x tests/test_cart.py", "Exit code 1\nAssertionError: zebra"])
    expect(details.locator(".failure")).to_have_text("Failed: exit code 1")
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    expect(page.get_by_role("treeitem", name="Turn 1")).to_contain_text("Why is the checkout")
    expect(page.get_by_role("treeitem", name="pytest")).to_contain_text("AssertionError: zebra")
    page.get_by_role("treeitem", name="a.py").click()
    expect(details.locator(".diff-line")).to_have_text(["-obsolete", f"+{MARKUP}"])
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_role("button", name="Hide text").click()
    for route, drawn in (("", ".span-row"), ("history?text=pytest", "td.id"), ("live", "td.id")):
        if route:
            page.goto(f"{view.origin}/#/{route}")
            page.reload()
        expect(page.locator(drawn).first).to_be_visible()
        assert not [word for word in ("checkout", "test_cart", "zebra", "obsolete") if word in page.content()]
    page.get_by_role("button", name="Hide text").click()
    expect(page.get_by_role("link", name="Why is the checkout flaky?")).to_be_visible()

    page.goto(f"{view.origin}/#/report?by=session&since=90d")
    expect(page.get_by_role("table").get_by_role("link", name="Something else")).to_be_visible()

    shutil.rmtree(view.machine.settings.parent / "projects")
    page.goto(f"{view.origin}/#/session?id={author.session}")
    expect(page.get_by_text("transcript is gone")).to_be_visible()


def test_real_session_is_followed_found_restored_and_resumed(claude, page, visit):
    machine = claude.machine
    machine.configure(archive={"enabled": True})
    view = View(machine)
    visit(view)
    steps = ({"tools": [["Bash", {"command": "touch made.txt && cat missing-walrus.txt"}]]}, {"text": "It is missing."})
    with claude.terminal() as terminal:
        terminal.say(f"{play(*steps)} Fix the pelican build", until="waiting")
        expect(page.locator(".card-call")).to_have_text("touch made.txt && cat missing-walrus.txt")
        # The dialog ignores keys at first.
        time.sleep(THINKING_SECONDS)
        terminal.press("Enter", until="idle")
        terminal.say("Now the heron.")
        expect(page.locator(".card-prompt")).to_have_text("Now the heron.")
        terminal.say("/rename Bird work", until="")
        expect(page.locator(".card-title")).to_have_text("Bird work")
        session_id = terminal.state["sessionId"]
    machine.run("flush")
    (file,) = (claude.settings.parent / "projects").glob(f"*/{session_id}.jsonl")
    written = file.read_bytes()
    file.unlink()

    assert "Bird work" in in_terminal(machine, "search", "PELICAN")
    assert "missing-walrus.txt: No such file" in in_terminal(machine, "show", session_id[:8])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{view.origin}/#/history?text=pelican")
    page.get_by_role("link", name="Bird work").click()
    expect(page.get_by_role("treeitem", name="touch made.txt")).to_contain_text("No such file")
    page.get_by_role("button", name="Copy resume command").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    assert command == machine.run("resume", session_id).stdout.strip()

    script = f'hooktrace() {{ {shlex.join(machine.program)} "$@" >&2; }}; {command} -p "Go on." --output-format json'
    shell = subprocess.run(["sh", "-c", script], env=claude.env, cwd="/", input=b"", capture_output=True, timeout=120)
    assert json.loads(shell.stdout)["session_id"] == session_id, shell.stderr
    assert file.read_bytes().startswith(written)
    assert b"Go on." in file.read_bytes()[len(written) :]
