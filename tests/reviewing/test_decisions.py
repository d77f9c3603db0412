"""Decisions are the user's own and last, whatever other windows and processes do. In Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect

import geofill
from tests.reviewing.browsing import choose, drag_pin, expect_state, tile, until_drawn, visit


def named(client, state):
    return sorted(name for name, item in client.items().items() if item["state"] == state)


def test_another_window_stops_only_the_decision_that_conflicts(page, serve, library):
    client = serve(library)
    visit(page, client.address)
    choose(page, "gap0.jpg")
    client.decide("accepted", "near.jpg")
    client.post("plan", options=[])
    for _ in range(3):
        page.keyboard.press("r")
    expect_state(page, "gap2.jpg", "Rejected")
    expect_state(page, "near.jpg", "Accepted")
    assert named(client, "rejected") == ["gap0.jpg", "gap1.jpg", "gap2.jpg"]

    choose(page, "other0.jpg")
    client.decide("moved", "other0.jpg", position=[43.3, 11.3])
    page.keyboard.press("r")
    expect(page.locator("#toast")).to_contain_text("Not saved: another window")
    expect(page.locator("#details h2").first).to_have_text("other0.jpg")

    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undid rejecting gap2.jpg")
    assert (named(client, "yours"), named(client, "accepted")) == (["other0.jpg"], ["near.jpg"])


def test_a_decision_that_fails_keeps_its_photo_and_its_message(page, serve, library):
    client = serve(library)
    visit(page, client.address, routed=True)
    choose(page, "gap0.jpg")
    page.clock.install()
    page.route("**/verdicts", lambda route: route.abort())
    page.keyboard.type("rrr")
    expect(page.locator("#toast")).to_contain_text("not saved")
    page.clock.fast_forward(60_000)
    expect(page.locator("#toast")).to_contain_text("not saved")
    expect(tile(page, "gap0.jpg")).to_have_attribute("aria-selected", "true")
    page.unroute("**/verdicts")
    page.keyboard.press("r")
    expect_state(page, "gap0.jpg", "Rejected")
    assert named(client, "rejected") == ["gap0.jpg"]


def test_two_servers_on_one_folder_keep_each_others_decisions(serve, library):
    first, second = serve(library), serve(library)
    clock = first.items()["other0.jpg"]["clock"]
    first.post("clocks", clock=clock, ahead="+7:00:00")
    second.post("clocks", clock=second.items()["other0.jpg"]["clock"], relation="together")
    kept = first.ask("overview")["clocks"][first.items()["other0.jpg"]["clock"]]
    assert (kept["ahead"], kept["relation"]) == ("+7:00:00", "together")

    second.post("plan", options=[])
    first.decide("rejected", "near.jpg")
    second.post("write", status=409)
    second.post("plan", options=[])
    second.post("write")
    assert (library / "other1.jpg.xmp").exists() and not (library / "near.jpg.xmp").exists()


def test_a_double_click_decides_once(page, serve, library):
    client = serve(library)
    visit(page, client.address)
    choose(page, "gap0.jpg")
    page.get_by_role("button", name="Accept", exact=True).dblclick()
    expect_state(page, "gap0.jpg", "Accepted")
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undid accepting gap0.jpg")
    assert named(client, "accepted") == []


def test_the_page_settles_on_what_a_restart_shows_and_undo_restores_exactly(page, serve, library):
    geofill.locate(library, pictures=False, clock="Acme Reflex=+5:00:00", together="Acme Reflex+Acme Pocket")
    client = serve(library)
    before = client.items()
    visit(page, client.address)
    choose(page, "gap0.jpg")
    until_drawn(page)
    with page.expect_response("**/news"):
        drag_pin(page, 120, 60)
    page.keyboard.press("End")
    expect_state(page, "other0.jpg", "Confident")
    assert client.items() == serve(library).items() != before
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undid placing gap0.jpg")
    assert client.items() == before


def test_a_searched_town_keeps_its_extent_and_spares_what_was_placed_by_hand(page, serve, library):
    client = serve(library)
    client.decide("moved", "other0.jpg", position=[43.7, 11.2])
    visit(page, client.address)
    page.keyboard.press("End")
    page.keyboard.type("s/")
    page.keyboard.type("Salzburk\n")
    expect(page.get_by_role("group", name="Placing")).to_contain_text("1 that you placed will stay")
    page.get_by_role("button", name="Place 2 photos in Salzburg").click()
    expect_state(page, "other2.jpg", "Placed by you")
    found = geofill.locate(library, pictures=False).with_columns(name=pl.col("path").str.tail(10))
    assert found.filter(name="other0.jpg")["lat"].item() == 43.7
    lat, radius_m = found.filter(name="other2.jpg").select("lat", "radius_m").row(0)
    assert lat == pytest.approx(47.8, abs=0.05) and radius_m > 3000
    assert client.items()["other2.jpg"]["radius"] == pytest.approx(radius_m, abs=1)

    choose(page, "other2.jpg")
    page.keyboard.press("x")
    expect(page.locator("#toast")).to_contain_text("Reset 1 photo")
    assert [path[-10:] for path in geofill.pin(library)["path"]] == ["other1.jpg"]


def test_moving_starts_at_the_pin_and_saves_nothing_by_accident(page, serve, library):
    client = serve(library)
    before = client.items()
    visit(page, client.address)
    choose(page, "gap0.jpg")
    choose(page, "gap2.jpg", modifiers=["Shift"])
    until_drawn(page)
    drag_pin(page, 4, 1)
    expect(page.get_by_role("button", name="Place 3 photos here")).to_be_visible()

    choose(page, "gap0.jpg")
    until_drawn(page)
    page.keyboard.press("m")
    tip, crosshair = (page.locator(part).bounding_box() for part in (".marker:has(.current)", ".crosshair"))
    assert (tip["x"], tip["y"]) == pytest.approx((crosshair["x"] + 24, crosshair["y"] + 24), abs=2)
    page.mouse.dblclick(tip["x"] + 80, tip["y"] + 40)
    page.wait_for_timeout(800)
    page.keyboard.press("Escape")
    for _ in range(3):
        page.keyboard.press("+")
        until_drawn(page)
    expect(page.locator(".pin.current")).to_be_in_viewport()
    assert client.items() == before

    page.get_by_role("button", name="No thanks").click()
    expect(page.get_by_role("group", name="Streets")).to_have_count(0)
    assert client.ask("overview")["tiles"]["answered"]


def test_write_keeps_its_ticks_and_shows_its_result_after_it_was_closed(page, serve, library):
    visit(page, serve(library).address, routed=True)
    dialog, write = page.get_by_role("dialog"), page.get_by_role("button", name="Write", exact=True)
    page.keyboard.press("w")
    page.get_by_label("Place names").check()
    expect(write).to_be_enabled()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("w")
    expect(page.get_by_label("Place names")).to_be_checked()
    held = []
    page.route("**/write", lambda route: held.append(route))
    write.click()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    held[0].continue_()
    expect(dialog).to_contain_text("Wrote sidecars")
    expect(dialog).not_to_contain_text("--")
