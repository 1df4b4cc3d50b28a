"""Days are the browser's, whatever the daemon's zone."""

from datetime import datetime

import pytest
from playwright.sync_api import expect

from hooktrace.tracing.spans import SECOND
from tests.support.author import Author
from tests.support.machine import Machine
from tests.web.view import View

# The clocks in New York went back on 1 November 2026, so that day had 25 hours there.
TURNS = ("2026-11-01T03:30Z", "2026-11-01T04:30Z", "2026-11-01T18:40Z", "2026-11-02T04:30Z", "2026-11-02T05:30Z")


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("days")) as machine:
        for start in TURNS:
            script = Author(int(datetime.fromisoformat(start).timestamp()) * SECOND).turn()
            machine.spool([step for step in script if step.file])
        machine.run("backfill")
        yield View(machine)


@pytest.mark.parametrize(
    ("zone", "turns_by_day"),
    [
        ("America/New_York", {"Nov 2": 1, "Nov 1": 3, "Oct 31": 1}),
        ("Asia/Kolkata", {"Nov 2": 3, "Nov 1": 2}),
        ("UTC", {"Nov 2": 2, "Nov 1": 3}),
    ],
)
def test_the_report_counts_the_browsers_days(view, browser, zone, turns_by_day):
    with browser.new_context(locale="en-US", timezone_id=zone) as context:
        page = context.new_page()
        page.goto(view.address)
        expect(page.locator("#connection")).to_have_text("Connected")
        page.goto(f"{view.origin}/#/report?since=all")
        rows = page.get_by_role("table", name="Usage by day").locator("tbody tr")
        expect(rows.locator("td:nth-child(1)")).to_contain_text(list(turns_by_day))
        expect(rows.locator("td:nth-child(2)")).to_have_text(list(map(str, turns_by_day.values())))
        page.goto(f"{view.origin}/#/report?since=2026-11-01&until=2026-11-01")
        expect(rows.locator("td:nth-child(2)")).to_have_text([str(turns_by_day["Nov 1"])])


def test_a_time_without_an_offset_is_in_the_browsers_zone(view):
    assert len(view.data("history", since="2026-11-02T00:00", zone="America/New_York")["sessions"]) == 1


@pytest.mark.parametrize("zone", ["Etc/Unknown", "../../etc/passwd", "America", ""])
def test_a_zone_that_is_not_known_goes_by_its_offset_or_is_refused(view, zone):
    assert [row["turns"] for row in view.data("report", zone=zone, offset=330)["rows"]] == [2, 3]
    assert view.ask("report", zone=zone, offset=9999).status == 400
