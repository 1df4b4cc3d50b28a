"""The report as charts."""

import pytest
from playwright.sync_api import expect

from hooktrace.reports.units import dollars
from hooktrace.tracing.dimensions import GROUPINGS

NAMES = {"pr": "pull request", "mcp": "MCP server"}


def test_columns_are_in_proportion_to_each_days_cost(stocked, page, visit):
    report = stocked.machine.json("report")
    visit(stocked, "report?since=all")
    expect(page.locator(".totals .value").first).to_have_text(dollars(report["total"]["cost_usd"]))
    heights = page.locator(".column .stack").evaluate_all("(all) => all.map((one) => one.offsetHeight)")
    costs = [row["cost_usd"] for row in report["rows"]]
    assert heights == pytest.approx([max(heights) * cost / max(costs) for cost in costs], abs=1.5)
    assert page.locator(".column").count() > len(costs), "days without work keep their place"


def test_every_grouping_has_a_chart_for_each_of_its_measures(stocked, page, visit):
    visit(stocked, "report")
    for by in GROUPINGS:
        page.get_by_label("Grouping").select_option(by)
        expect(page.get_by_role("table", name=f"Usage by {by}")).to_be_visible()
        measures = page.get_by_role("radiogroup", name="Measure").locator("label").all_inner_texts()
        assert ("Cost" in measures) == ("model" in GROUPINGS[by])
        for measure in measures:
            page.get_by_role("radio", name=measure).check()
            expect(page.get_by_role("heading", name=f"{measure} by {NAMES.get(by, by)}")).to_be_visible()
            # The made-up skills come from slash commands, and so have no call of the Skill tool.
            expect(page.locator(".usage .stack").first).to_be_visible(visible=(by, measure) != ("skill", "Tool calls"))


def test_groups_are_ranked_by_cost(stocked, page, visit):
    rows = stocked.machine.json("report", "--by", "project")["rows"]
    visit(stocked, "report?by=project")
    page.get_by_role("radio", name="All", exact=True).check()
    expect(page.locator("td.chosen")).to_have_text([dollars(row["cost_usd"]) for row in rows])
    expect(page.locator("td.name")).to_have_text([row["key"] for row in rows])


def test_time_waste_and_rate_limits_are_explained(stocked, page, visit):
    report = stocked.machine.json("report")
    visit(stocked, "report?since=all")
    expect(page.get_by_label("Where the time went")).to_contain_text("Waiting for you")
    waste = page.get_by_label("Waste, largest first")
    waste.get_by_role("button", name="Show all").click()
    expect(waste.locator("h3")).to_have_text([found["summary"] for found in report["waste"]])
    expect(waste.locator("p")).to_have_text([found["remedy"].replace("`", "") for found in report["waste"]])
    (episode,) = report["rate_limits"]
    expect(page.get_by_label("Rate limits")).to_contain_text(f"{episode['retries']} retried")
    page.get_by_label("Rate limits").get_by_role("link").first.click()
    expect(page.locator(".session-head")).to_contain_text(episode["consumers"][0]["session_id"])


def test_a_bad_period_is_explained_and_can_be_put_right(stocked, page, visit):
    visit(stocked, "report")
    page.get_by_label("From").fill("soon")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("'soon' is not a time")
    page.get_by_role("radio", name="7 days").check()
    expect(page.get_by_role("img", name="Cost by day")).to_be_visible()
