"""What a user does on the page."""

import re

from playwright.sync_api import expect


def visit(page, address, *, routed=False):
    """`routed` is for a test that calls `page.route` later: an open page's first route takes hold a moment too late."""
    if routed:
        page.route("**/no-such-address", lambda route: route.abort())
    page.goto(address)
    page.wait_for_selector("body.ready")


def tile(page, name):
    return page.get_by_role("option", name=re.compile(f"^{re.escape(name)},"))


def choose(page, name, **options):
    tile(page, name).click(**options)


def until_drawn(page):
    """The map follows a selection, and repaints its marks, over the next few frames."""
    page.evaluate("async () => { for (let n = 0; n < 20; n++) await new Promise(requestAnimationFrame); }")


def expect_state(page, name, state):
    expect(tile(page, name)).to_have_accessible_name(re.compile(f", {state},"))


def drag_pin(page, right, down):
    box = page.locator(".pin.current").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=3)
    page.mouse.up()


def clock_card(page, address, device):
    visit(page, address)
    page.get_by_role("button", name="Clocks").click()
    return page.get_by_role("region", name=f"Clock of {device}")


def set_clock(page, card, ahead):
    card.get_by_role("button", name="Change…").click()
    page.get_by_label("How far ahead").fill(ahead)
    page.keyboard.press("Enter")
