"""A finished session's page."""

import re
import time

import pytest
from playwright.sync_api import expect

from hooktrace.demo.invention import Plan
from hooktrace.tracing.spans import DAY
from tests.web.view import View, write_transcript

MOST_ROWS = 60


def row_of(page, span):
    return page.locator(f"#span-{span['span_id']}")


@pytest.fixture(scope="module")
def spans(stocked):
    return stocked.machine.json("show", stocked.limited)["spans"]


def test_five_thousand_spans_take_a_screenful_of_elements(stocked, page, visit):
    spans = stocked.machine.json("show", stocked.huge)["spans"]
    assert len(spans) >= 5000
    visit(stocked, f"session?id={stocked.huge}")
    expect(page.locator(".trace footer")).to_contain_text(f"{len(spans):,} spans")
    for share in (0, 0.5, 1):
        page.get_by_role("tree").evaluate(
            "(tree, share) => tree.scrollTo(0, share * (tree.scrollHeight - tree.clientHeight))", share
        )
        expect(row_of(page, spans[round(share * (len(spans) - 1))])).to_be_in_viewport()
        assert page.get_by_role("treeitem").count() < MOST_ROWS
        assert page.locator("*").count() < 30 * MOST_ROWS


def test_a_session_is_found_and_explored_by_keyboard_alone(stocked, spans, page, visit):
    visit(stocked)
    press, selected = page.keyboard.press, page.get_by_role("treeitem", selected=True)
    press("2")
    expect(page.get_by_role("searchbox")).to_be_visible()
    press("/")
    page.keyboard.type(stocked.limited[:8])
    expect(page.get_by_role("table").get_by_role("link")).to_have_count(1)
    for key in ("Tab", "Tab", "Tab", "Tab", "Tab", "Enter"):
        press(key)
    expect(page.get_by_role("tree")).to_be_focused()
    press("ArrowDown")
    press("ArrowDown")
    expect(page.get_by_label("Span details")).to_contain_text(spans[1]["span_id"])
    press("ArrowLeft")
    expect(selected).to_have_attribute("aria-expanded", "false")
    expect(row_of(page, spans[2])).to_have_count(0)
    press("ArrowRight")
    press("ArrowRight")
    expect(row_of(page, spans[2])).to_have_attribute("aria-selected", "true")
    press("ArrowLeft")
    expect(selected).to_contain_text("Turn 1")
    press("End")
    expect(row_of(page, spans[-1])).to_be_in_viewport()
    expect(page.get_by_role("tree")).to_have_attribute("aria-activedescendant", f"span-{spans[-1]['span_id']}")
    press("Escape")
    expect(page.get_by_label("Span details")).to_be_hidden()


def test_a_failed_turn_shows_its_cause_and_events_and_can_be_linked_to(stocked, spans, page, visit):
    failed = next(span for span in spans if span["kind"] == "turn" and span["outcome"] == "error")
    visit(stocked, f"session?id={stocked.limited[:8]}")
    page.get_by_role("searchbox").fill("rate limit")
    row_of(page, failed).click()
    expect(page).to_have_url(re.compile(failed["span_id"]))
    page.reload()
    expect(row_of(page, failed)).to_be_in_viewport()
    expect(page.locator(".failure")).to_have_text("Failed: rate limit")
    expect(page.locator(".event-head b")).to_have_text([event["name"] for event in failed["events"]])


def test_the_failures_filter_leaves_failed_spans_and_their_ancestors(stocked, spans, page, visit):
    kept = set()
    for span in reversed(spans):
        if span["outcome"] == "error" or span["span_id"] in kept:
            kept |= {span["span_id"], span["parent_span_id"]}
    page.set_viewport_size({"width": 1280, "height": 1600})
    visit(stocked, f"session?id={stocked.limited}")
    page.get_by_role("button", name="Failures").click()
    listed = page.get_by_role("treeitem").evaluate_all("(rows) => rows.map((row) => row.id)")
    assert 1 < len(listed) < len(spans)
    assert listed == [f"span-{span['span_id']}" for span in spans if span["span_id"] in kept]
    page.get_by_role("searchbox").fill("no such tool")
    expect(page.get_by_text("No span matches.")).to_be_visible()


def test_turns_collapse_and_expand(stocked, spans, page, visit):
    visit(stocked, f"session?id={stocked.limited}")
    page.get_by_role("button", name="Collapse turns").click()
    expect(page.get_by_role("treeitem")).to_have_count(sum(span["depth"] <= 1 for span in spans))
    row_of(page, spans[1]).locator(".twisty").click()
    expect(row_of(page, spans[2])).to_be_visible()
    page.get_by_role("button", name="Expand all").click()
    expect(page.get_by_role("treeitem", expanded=False)).to_have_count(0)


def test_a_click_at_the_end_of_the_overview_goes_to_the_last_turn(stocked, spans, page, visit):
    visit(stocked, f"session?id={stocked.limited}")
    page.get_by_role("button", name="Collapse turns").click()
    strip = page.locator(".strip")
    strip.click(position={"x": strip.bounding_box()["width"] - 2, "y": 10})
    turns = sum(span["kind"] == "turn" for span in spans)
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text(f"Turn {turns}")


def test_a_day_of_idleness_leaves_the_turns_their_width(machine, page, visit):
    start = time.time_ns() - 3 * DAY
    first, second = (write_transcript(machine, 1, at, Plan(turns=1)) for at in (start, start + DAY))
    (folder,) = machine.settings.parent.glob("projects/*")
    before, after = (folder / f"{session}.jsonl" for session in (first, second))
    rows = [*before.read_text().splitlines(), *after.read_text().replace(second, first).splitlines()]
    before.write_text("".join(f"{row}\n" for row in rows if "cost-state" not in row))
    after.unlink()
    machine.run("backfill")
    visit(View(machine), f"session?id={first}")
    page.get_by_role("button", name="Collapse turns").click()
    turns = page.locator("[data-kind=turn]")
    expect(turns.last).to_contain_text(re.compile(r"after 2[34]h \d\dm idle"))

    def shares():
        room = turns.first.locator(".track").bounding_box()["width"]
        return [bar.bounding_box()["width"] / room for bar in turns.locator(".bar").all()]

    assert shares() == pytest.approx([1, 1], abs=0.01)
    page.get_by_label("Whole session").check()
    assert shares() == pytest.approx([0.48, 0.48], abs=0.02)


def test_an_unknown_session_leads_to_the_history(stocked, page, visit):
    visit(stocked, "session?id=zzz")
    expect(page.locator(".notice")).to_contain_text("No session's id starts with 'zzz'")
    page.get_by_role("link", name="Search the history").click()
    expect(page.get_by_role("table", name="Sessions")).to_be_visible()
