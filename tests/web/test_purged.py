"""An open page stops showing what was purged."""

import time

import pytest
from playwright.sync_api import expect

from hooktrace.tracing.spans import HOUR
from tests.support.author import Author


@pytest.fixture
def tabs(view, page):
    """One tab for each page, all showing the project `gone`."""
    gone, kept = (Author(time.time_ns() - HOUR, cwd=f"/w/{name}").start().turn().end() for name in ("gone", "kept"))
    view.machine.spool(gone + kept)
    view.machine.run("flush")
    view.gone, tabs = gone.session, []
    for route in ("live", "history", "report?by=project", f"session?id={gone.session}"):
        tabs.append(tab := page.context.new_page())
        tab.goto(view.address)
        expect(tab.locator("#connection")).to_have_text("Connected")
        tab.goto(f"{view.origin}/#/{route}")
        expect(tab.get_by_role("main")).to_contain_text("gone")
    return tabs


def expect_no_trace(tab):
    expect(tab.locator("html")).not_to_contain_text("gone")
    assert "gone" not in tab.title()


def test_after_a_purge_of_one_session(view, tabs):
    view.machine.run("purge", "--session", view.gone, "--yes")
    for tab, text in zip(tabs, ("kept", "1 session stored", "kept", "cannot be shown"), strict=True):
        expect_no_trace(tab)
        expect(tab.get_by_role("main")).to_contain_text(text)


def test_after_a_purge_of_everything_with_no_step_to_reconnect(view, tabs):
    view.machine.run("purge", "--yes")
    texts = ("your first session", "No session is stored", "Nothing is stored", "cannot be shown")
    for tab, text in zip(tabs, texts, strict=True):
        expect(tab.get_by_role("main")).to_contain_text(text)
        expect_no_trace(tab)


def test_while_there_is_no_daemon_to_ask(view, tabs):
    view.machine.run("stop")
    for tab in tabs:
        expect(tab.get_by_role("alert")).to_be_visible()
        expect_no_trace(tab)
