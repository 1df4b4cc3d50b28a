"""From a figure to the sessions and spans behind it."""

import re
import time

from playwright.sync_api import expect

from tests.support.author import Author
from tests.support.work import run, run_failing


def test_report_row_leads_to_its_sessions(stocked, page, visit):
    visit(stocked, "report?since=all&by=pr")
    page.get_by_role("link", name=re.compile(r"#\d+$")).first.click()
    chip = page.get_by_role("button", name=re.compile(r"^pr: \d+"))
    expect(page.locator("tbody tr")).to_have_count(1)
    chip.click()
    expect(page.locator("tbody tr").nth(1)).to_be_visible()


def test_finding_leads_to_its_span(stocked, page, visit):
    example = stocked.machine.json("report")["waste"][0]["sessions"][0]
    visit(stocked, "report?since=all")
    page.locator(".examples a").first.click()
    expect(page.locator(".session-head")).to_contain_text(example["session_id"])
    expect(page.locator(".details")).to_contain_text(example["span_id"])


def test_comparison_of_one_project_is_that_of_the_command(stocked, page, visit):
    report = stocked.machine.json("report", "--compare", "--since", "7d", "--project", "checkout")
    visit(stocked, "report?since=7d")
    page.get_by_label("Project").select_option("checkout")
    page.get_by_role("button", name="Compare").click()
    cells = page.get_by_role("table", name="Total").get_by_role("row", name="Turns").locator("td")
    expect(cells.nth(1)).to_have_text(str(report["previous"]["total"]["turns"]))
    expect(cells.nth(2)).to_have_text(str(report["total"]["turns"]))


def test_context_shows_what_filled_it_and_its_compactions(stocked, page, visit):
    session = max(stocked.machine.json("sessions", "--limit", "100"), key=lambda one: one["model_calls"])
    spans = stocked.machine.json("show", session["session_id"])["spans"]
    turns = {span["span_id"] for span in spans if span["kind"] == "turn"}
    own = [span for span in spans if span["parent_span_id"] in turns]
    largest = max(own, key=lambda span: span["attributes"].get("hooktrace.tool.result_bytes", 0))
    compactions = sum(event["name"] == "compaction" for span in spans for event in span["events"])
    visit(stocked, f"session?id={session['session_id']}")
    page.get_by_role("button", name="Context").click()
    calls = sum(span["kind"] == "model" for span in own)
    expect(page.get_by_role("img", name=f"Context at {calls} model calls")).to_be_visible()
    assert page.locator(".context-chart .cut").count() == compactions > 0
    expect(page.locator(".context li .name").first).to_have_text(re.compile(r"^Read src/\w+\.py$"))
    page.locator(".context li button").first.click()
    expect(page.locator(".details")).to_contain_text(largest["span_id"])


def test_live_card_shows_a_loop_while_it_lasts(view, page, visit):
    visit(view)
    session = Author(time.time_ns() - 10**9).start().prompt()
    for _ in range(3):
        run_failing(session, "npm test")
    view.machine.spool(session.take())
    expect(page.locator(".card .loop")).to_have_text("In a loop: the same npm test call has failed 3 times")
    session.now = time.time_ns()
    view.machine.spool(run(session, "npm test"))
    expect(page.locator(".card .loop")).to_have_count(0)
