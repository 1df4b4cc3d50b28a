import time

import pytest
from playwright.sync_api import expect, sync_playwright

from hooktrace.demo.invention import Plan
from hooktrace.tracing.spans import DAY, HOUR, SECOND
from tests.support.machine import Machine
from tests.support.tools import tool
from tests.web.view import View, write_transcript

# Left to itself, Chromium calls its maker's servers.
QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    program = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails its test on an uncaught error, and on anything that the page's own policy had to block."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-US") as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.expose_function("reportBlocked", problems.append)
        page.add_init_script("addEventListener('securitypolicyviolation', (e) => reportBlocked(e.violatedDirective))")
        yield page
    assert not problems


@pytest.fixture
def view(machine):
    """A daemon with an empty store."""
    return View(machine)


@pytest.fixture(scope="package")
def stocked(tmp_path_factory):
    """A daemon with two months of history, which tests only read."""
    with Machine(tmp_path_factory.mktemp("stocked")) as machine:
        now = time.time_ns()
        # None is near a week old, so none leaves "the last 7 days" while a test runs.
        for number in range(60):
            write_transcript(machine, number, now - (3 + 7 * number) * HOUR, Plan(turns=3))
        start = now - 3 * DAY
        storm = ((start + 60 * SECOND, start + 120 * SECOND, 429),)
        limited = write_transcript(machine, 100, start, Plan(turns=12, failures=storm))
        huge = write_transcript(machine, 101, now - 60 * DAY, Plan(turns=420))
        machine.run("backfill")
        view = View(machine)
        view.limited, view.huge = limited, huge
        yield view


@pytest.fixture
def visit(page):
    """Opens the address that `hooktrace ui` gave, and from there a route."""

    def visit(view, route=""):
        page.goto(view.address)
        expect(page.locator("#connection")).to_have_text("Connected")
        if route:
            page.goto(f"{view.origin}/#/{route}")

    return visit
