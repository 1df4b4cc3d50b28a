import json
import time

import pytest
from playwright.sync_api import expect

from tests.realclient.scripted_api import play
from tests.support.machine import eventually
from tests.web.view import View


def limit_headers(used, resets_at, status="allowed_warning"):
    headers = {"status": status, "representative-claim": "five_hour", "reset": resets_at, "overage-status": "rejected"}
    headers |= {"5h-utilization": used, "5h-reset": resets_at, "5h-status": status}
    headers |= {"7d-utilization": 0.31, "7d-reset": resets_at + 200_000, "7d-status": "allowed"}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()}


def test_gauge_is_what_the_api_sent_and_the_warning_comes_before_the_429(claude, backend, page, visit):
    machine, resets_at = claude.machine, int(time.time()) + 3600
    machine.configure(notify={"urls": [backend.url.replace("http", "json")]}, budget={"month": 50})
    claude.subscribe()
    machine.run("install", "--statusline")
    visit(View(machine))
    section = page.get_by_role("region", name="Allowance")
    expect(section).to_contain_text("hooktrace install --statusline")

    def told():
        return "\n".join(json.loads(request.body)["message"] for request in backend.seen)

    with claude.terminal() as terminal:
        # After the first turn, 2.1.358 shows the headers of its request for a title, which no script reaches.
        for used in (0.79, 0.83):
            terminal.say(play({"delay": 0.5, "headers": limit_headers(used, resets_at)}))
        expect(page.get_by_role("meter", name="Five-hour limit")).to_have_attribute("aria-valuenow", "83")
        expect(page.get_by_role("meter", name="Weekly limit")).to_have_attribute("aria-valuenow", "31")
        eventually(lambda: terminal.shows("5h 83% · week 31% · context"))
        assert 'hooktrace_limit_used_ratio{window="five_hour"} 0.83\n' in machine.metrics()
        eventually(lambda: "The five-hour limit is 83% used" in told())
        (session,) = machine.json("sessions")
        expect(section).to_contain_text("of $50.00")
        section.get_by_text("What used it").click()
        expect(page.get_by_role("table", name="Five-hour limit by session")).to_contain_text(session["session_id"][:8])

        refusal = {"status": 429, "error": "rate_limit_error", "headers": limit_headers(1, resets_at, "rejected")}
        assert all(call["status"] == 200 for call in claude.api.served)
        terminal.say(play(refusal | {"delay": 0.5}), until="idle waiting")
        expect(section).to_contain_text("It is used up.")
        open_cost = machine.json("sessions")[0]["cost_usd"]
        terminal.press("Escape")
        eventually(lambda: not terminal.shows("esc to cancel"))
    machine.run("flush")
    # The title's call is in no row until the client exits, and yet the open session's cost had it.
    assert any(call.get("is_side_call") for call in claude.api.served)
    assert machine.json("sessions")[0]["cost_usd"] == pytest.approx(open_cost)
    assert not machine.json("status")["dropped"]
