"""Rows say what they do not know, as the commands do."""

import re

from playwright.sync_api import expect

from tests.support.author import Author, hooks_only


def test_lower_bounds_and_unknown_costs_say_so_in_every_row(view, page, visit):
    mixed, unrecorded = Author().start().prompt().response(model="in-house-9").stop().end(), Author().start()
    view.machine.spool([*mixed, *hooks_only(unrecorded.turn().end())])
    view.machine.run("flush")
    visit(view, f"session?id={mixed.session}")
    costs = page.get_by_role("treeitem").locator(".spend:last-child")
    expect(costs).to_have_text([re.compile(r"^\$0\.\d+\+$")] * 2 + ["unpriced", re.compile(r"^\$0\.\d+$")])
    visit(view, f"session?id={unrecorded.session}")
    expect(costs).to_have_text(["unknown", "unknown", ""])
    visit(view, "history")
    expect(page.get_by_role("row").filter(has_text=unrecorded.session[:8])).to_contain_text("unknown")
    visit(view, "report")
    expect(page.locator(".totals")).to_contain_text(re.compile(r"\$0\.\d+\+"))
