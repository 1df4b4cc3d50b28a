"""Getting in, and what the browser is kept from doing."""

import pytest
from playwright.sync_api import Error, expect

from tests.support.service import free_port
from tests.web.view import View

MARKUP = "<img src=x onerror=alert(1)><b id=planted>"


def test_the_token_leaves_the_address_and_outlasts_a_reload(stocked, page, visit):
    visit(stocked)
    assert page.url == f"{stocked.origin}/#/live"
    page.reload()
    expect(page.get_by_role("table", name="Recently ended")).to_be_visible()
    assert page.context.cookies() == []


def test_without_a_token_the_page_says_how_to_get_one(stocked, page):
    page.goto(stocked.origin)
    expect(page.get_by_role("main")).to_contain_text("This page needs a token")
    expect(page.get_by_role("main")).to_contain_text("hooktrace ui")


def test_a_wrong_token_shows_no_data_until_the_right_one_is_given(stocked, page):
    page.goto(f"{stocked.origin}/#token=wröng")
    expect(page.get_by_role("heading", name="This token is not the daemon's")).to_be_visible()
    expect(page.get_by_role("table")).to_have_count(0)
    page.goto(stocked.address)
    expect(page.get_by_role("table", name="Recently ended")).to_be_visible()


def test_a_link_with_a_wrong_token_does_not_replace_the_right_one(stocked, page, visit):
    visit(stocked)
    page.goto(f"{stocked.origin}/#token=wrong")
    expect(page.locator("#connection")).to_have_text("Locked")
    page.reload()
    expect(page.locator("#connection")).to_have_text("Connected")


def test_a_stopped_daemon_is_announced_and_the_next_one_needs_its_own_token(machine, page, visit):
    machine.env["HOOKTRACE_LISTEN"] = f"127.0.0.1:{free_port()}"
    view = View(machine)
    visit(view)
    machine.run("stop")
    expect(page.get_by_role("alert")).to_contain_text("The daemon is not answering")
    page.get_by_role("link", name="History").click()
    view.start()
    expect(page.get_by_role("main")).to_contain_text("changes after a stop")
    expect(page.get_by_role("alert")).to_be_hidden()
    visit(view, "history")
    expect(page.get_by_role("heading", name="No session is stored yet")).to_be_visible()


def test_markup_in_payloads_is_shown_as_text(machine, page, visit):
    machine.configure(capture={"errors": True})
    view = View(machine)
    session = view.open_session(MARKUP)
    session.prompt()
    call = session.ask_permission(MARKUP)

    def expect_as_text(place):
        expect(place).to_contain_text(MARKUP)
        expect(page.locator("main img, #planted")).to_have_count(0)

    visit(view)
    expect_as_text(page.locator(".card .doing"))
    expect_as_text(page.locator(".card h3"))
    session.send("PostToolUseFailure", **call, error=f"It broke: {MARKUP}")
    machine.run("flush")
    page.locator(".card").click()
    page.get_by_role("treeitem").filter(has_text=MARKUP).click()
    expect_as_text(page.get_by_label("Span details").get_by_role("heading", level=2))
    expect_as_text(page.locator(".events"))
    for route in ("history", "report?by=tool", "report?by=project"):
        page.goto(f"{view.origin}/#/{route}")
        expect_as_text(page.get_by_role("table"))


def test_the_browser_refuses_to_make_markup_from_a_string(stocked, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(stocked.origin)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_no_request_leaves_the_origin_or_has_the_token_in_its_address(stocked, page, visit):
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    visit(stocked, "report")
    expect(page.get_by_role("img", name="Cost by day")).to_be_visible()
    page.get_by_role("link", name="History").click()
    page.get_by_role("table", name="Sessions").get_by_role("link").first.click()
    page.get_by_role("treeitem").first.click()
    expect(page.get_by_role("heading", name="Attributes")).to_be_visible()
    assert any("/api/span" in url for url in requested)
    assert [url for url in requested if not url.startswith(f"{stocked.origin}/") or stocked.token in url] == []
