"""Searching the stored sessions."""

from playwright.sync_api import expect

from hooktrace.web.pages import PAGE_SIZE
from tests.support.author import Author


def expect_listed(page, sessions):
    assert sessions
    expect(page.locator("td.id")).to_have_text([session["session_id"][:8] for session in sessions])


def test_pages_hold_every_session_once(stocked, page, visit):
    sessions = stocked.machine.json("sessions")
    visit(stocked, "history")
    expect_listed(page, sessions[:PAGE_SIZE])
    page.get_by_role("button", name="Older").click()
    expect_listed(page, sessions[PAGE_SIZE:])
    expect(page.get_by_role("button", name="Older")).to_be_disabled()
    page.get_by_role("button", name="Newer").click()
    expect_listed(page, sessions[:PAGE_SIZE])


def test_filters_combine_and_outlast_a_visit_to_a_session(stocked, page, visit):
    sessions = stocked.machine.json("sessions", "--project", "infra", "--since", "7d")
    wanted = [session for session in sessions if "opus" in session["model"]]
    visit(stocked, "history?page=2")
    page.get_by_role("combobox", name="Project").select_option("infra")
    page.get_by_role("combobox", name="Period").select_option("7d")
    page.get_by_role("searchbox").fill("OPUS")
    expect_listed(page, wanted)
    page.get_by_role("table").get_by_role("link").first.click()
    expect(page.get_by_role("tree")).to_be_visible()
    page.go_back()
    expect_listed(page, wanted)
    expect(page.get_by_role("combobox", name="Project")).to_have_value("infra")


def test_projects_of_one_name_can_be_told_apart(view, page, visit):
    work, oss = (Author(cwd=f"/home/dev/{folder}/api").start().turn().end() for folder in ("work", "oss"))
    view.machine.spool([*work, *oss])
    view.machine.run("flush")
    visit(view, "history")
    page.get_by_role("combobox", name="Project").select_option("oss/api")
    expect_listed(page, [{"session_id": oss.session}])
    expect(page.get_by_role("table")).to_contain_text("oss/api")


def test_sessions_with_a_failed_turn_can_be_picked_out(stocked, page, visit):
    visit(stocked, "history")
    page.get_by_role("combobox", name="State").select_option("With a failed turn")
    expect_listed(page, [{"session_id": stocked.limited}])


def test_a_search_that_finds_nothing_offers_a_way_back(stocked, page, visit):
    visit(stocked, "history")
    page.get_by_role("searchbox").fill("no such project")
    page.get_by_role("link", name="Show all sessions").click()
    expect(page.locator("td.id")).to_have_count(PAGE_SIZE)
