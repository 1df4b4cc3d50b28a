"""Finding one's way in a long session, and keeping one's place while things change."""

import re
import socket
import time

from playwright.sync_api import expect

from hooktrace.demo.invention import Plan
from hooktrace.tracing.spans import HOUR
from hooktrace.web import pages
from tests.support.author import Author
from tests.support.expectations import seconds
from tests.support.machine import eventually
from tests.web.view import View, write_transcript


def row_id(span):
    return f"span-{span['span_id']}"


def test_slowest_and_costliest_calls_come_first(stocked, page, visit):
    spans = stocked.machine.json("show", stocked.huge)["spans"]
    visit(stocked, f"session?id={stocked.huge}")
    first = page.get_by_role("treeitem").first
    page.get_by_label("Order").select_option("slowest")
    slowest = max((span for span in spans if span["kind"] in ("model", "tool", "wait")), key=seconds)
    expect(first).to_have_id(row_id(slowest))
    page.get_by_label("Order").select_option("costliest")
    expect(first).to_have_id(row_id(max(spans, key=lambda span: span["attributes"].get("hooktrace.cost.usd", 0))))


def test_search_knows_the_pages_words_and_enter_goes_to_the_next_match(stocked, page, visit):
    spans = stocked.machine.json("show", stocked.huge)["spans"]
    failed = [span for span in spans if span["kind"] == "tool" and span["outcome"] == "error"]
    visit(stocked, f"session?id={stocked.huge}")
    search, tree = page.get_by_label("Find a span"), page.get_by_role("tree")
    search.fill("subagent")
    expect(page.locator(".match-count")).to_have_text(f"{sum(span['kind'] == 'agent' for span in spans)} matches")
    search.fill("FAILED tool")
    for key, number in (("Enter", 1), ("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", len(failed))):
        search.press(key)
        expect(tree).to_have_attribute("aria-activedescendant", row_id(failed[number - 1]))
        expect(page.locator(".match-count")).to_have_text(f"{number} of {len(failed)}")


def test_reload_and_back_restore_search_filter_scale_and_position(stocked, page, visit):
    visit(stocked, f"session?id={stocked.huge}")
    page.get_by_label("Find a span").fill("call")
    page.get_by_role("button", name="Failures").click()
    page.get_by_label("Whole session").check()
    tree = page.get_by_role("tree")
    tree.evaluate("(tree) => tree.scrollTo(0, 700)")
    top = page.locator("[data-index='25']").get_attribute("id").removeprefix("span-")
    eventually(lambda: page.evaluate("() => history.state?.waterfall?.top") == top)
    for come_back in (page.reload, lambda: (page.get_by_role("link", name="Report").click(), page.go_back())):
        come_back()
        expect(page.get_by_label("Find a span")).to_have_value("call")
        expect(page.get_by_role("button", name="Failures")).to_have_attribute("aria-pressed", "true")
        expect(page.get_by_label("Whole session")).to_be_checked()
        expect(tree).to_have_js_property("scrollTop", 700)


def test_back_returns_to_the_same_place_in_history(stocked, page, visit):
    visit(stocked, "history")
    expect(page.locator("a.row-link")).to_have_count(50)
    page.evaluate("() => scrollTo(0, document.body.scrollHeight)")
    position = eventually(lambda: page.evaluate("() => history.state?.scroll"))
    page.locator("a.row-link").nth(45).click()
    expect(page.get_by_role("tree")).to_be_visible()
    page.go_back()
    eventually(lambda: page.evaluate("() => scrollY") == position)


def test_page_that_is_being_left_cannot_undo_back(stocked, page, visit):
    visit(stocked, "history")
    page.locator("a.row-link").first.click()
    expect(page.get_by_role("tree")).to_be_visible()
    # As a timer of the session's page does when it fires after the address has changed and before the page has.
    page.evaluate("""async () => {
        const main = document.querySelector("script[type=module]").src;
        const { remember } = await import(new URL("shared/route.js", main));
        addEventListener("popstate", () => remember("session", { id: "late" }));
    }""")
    page.go_back()
    expect(page.locator("a.row-link")).to_have_count(50)


def test_narrow_window_leaves_room_for_rows_and_names(stocked, page, visit):
    page.set_viewport_size({"width": 640, "height": 700})
    visit(stocked, "history")
    assert page.locator("td.name").first.bounding_box()["width"] > 200
    visit(stocked, f"session?id={stocked.huge}")
    page.get_by_role("treeitem").nth(3).click()
    expect(page.locator(".details")).to_be_visible()
    assert page.get_by_role("tree").bounding_box()["height"] >= 10 * 28


def test_history_and_report_follow_the_store(view, page, visit):
    for number, (route, total) in enumerate((("history", ".page-head"), ("report", ".totals")), 1):
        visit(view, route)
        expect(page.locator(".loading")).to_have_count(0)
        write_transcript(view.machine, number, time.time_ns() - number * HOUR, Plan(turns=3))
        view.machine.run("backfill")
        expect(page.locator(total)).to_contain_text(re.compile(r"1 session stored|Turns6"))


def test_rows_stay_in_place_while_a_subagent_grows_above_them(view, page, visit):
    session = view.open_session("shop")
    session.prompt()
    session.send("SubagentStart", agent_id="x", agent_type="Explore")
    for _ in range(60):
        session.send("PostToolUse", **session.call("Read"))
    visit(view, f"session?id={session.id}")
    expect(page.locator(".session-head")).to_contain_text("Tool calls60")
    page.get_by_role("tree").evaluate("(tree) => tree.scrollTo(0, 400)")
    row = page.locator("#" + page.locator("[data-index='20']").get_attribute("id"))
    before = row.bounding_box()["y"]
    for number in range(3):
        session.send("PostToolUse", agent_id="x", tool_name="Grep", tool_use_id=f"toolu_x{number}", tool_input={})
    expect(page.locator(".session-head")).to_contain_text("Tool calls63")
    assert (int(row.get_attribute("data-index")) > 20, row.bounding_box()["y"]) == (True, before)


def test_model_call_in_flight_has_a_row(view, page, visit):
    session = view.open_session("shop")
    session.prompt()
    visit(view, f"session?id={session.id}")
    in_flight = page.locator("[data-kind=model]")
    expect(in_flight).to_contain_text("running")
    in_flight.click()
    expect(page.locator(".details")).to_contain_text("Model call")
    session.call("Bash")
    expect(in_flight).to_have_count(0)


def test_longest_session_is_there_although_others_cost_more(pipeline, monkeypatch):
    monkeypatch.setattr(pages, "LARGEST_GROUPS", 1)
    longest = Author().start().prompt().wait(600).stop().end()
    costliest, neither = (Author(longest.now).start().turn().turn().end(), Author(longest.now).start().turn().end())
    rows = pages.usage_report(pipeline().catch_up(longest + costliest + neither).db, {"by": "session", "until": "now"})
    assert {row["key"] for row in rows["rows"]} == {longest.session, costliest.session}


def test_daemon_whose_port_is_taken_keeps_to_one_other(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        machine.env["HOOKTRACE_LISTEN"] = f"127.0.0.1:{taken.getsockname()[1]}"
        view = View(machine)
        first = view.machine.json("status")["daemon"]["url"]
        machine.run("stop")
        view.start()
        assert view.machine.json("status")["daemon"]["url"] == first
