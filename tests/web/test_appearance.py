"""Light, dark and narrow."""

import re

from playwright.sync_api import expect


def test_colours_follow_the_systems_scheme(stocked, page, visit):
    def brightness(name):
        colour = page.evaluate("(name) => getComputedStyle(document.body)[name]", name)
        return sum(map(int, re.findall(r"\d+", colour))) / (3 * 255)

    visit(stocked)
    page.emulate_media(color_scheme="light")
    assert brightness("color") < 0.2 < 0.8 < brightness("backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 0.2 < 0.8 < brightness("color")


def test_no_page_scrolls_sideways_in_a_narrow_window(stocked, page, visit):
    page.set_viewport_size({"width": 380, "height": 800})
    visit(stocked)
    for route, content in {
        "live": "[aria-label='Recently ended']",
        "history": "[aria-label=Sessions]",
        "report": ".day-chart",
        "report?by=session": ".bar-cell",
        f"session?id={stocked.limited}": ".span-row",
    }.items():
        page.goto(f"{stocked.origin}/#/{route}")
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, route
