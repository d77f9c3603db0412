"""The cards of albums and clocks, and the keys that go through them. In Chromium."""

import base64

import pytest
from playwright.sync_api import expect

import geofill
from tests.reviewing.browsing import choose, clock_card, expect_state, set_clock, visit

_DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([atob(content)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(page, name, text):
    page.evaluate(_DROP, [name, base64.b64encode(text.encode()).decode()])


@pytest.fixture
def albums(tmp_path, photo):
    folder = tmp_path / "albums"
    for name, year, count in (("Salzburg", 2009, 4), ("Lisbon", 2012, 3), ("Misc", 2015, 2)):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            photo(folder / name / f"{name}{number}.jpg", f"{year}:05:03 12:0{number}:00")
    geofill.locate(folder, pictures=False)
    return folder


def test_albums_come_by_size_and_take_one_key_or_a_track(page, serve, albums):
    client = serve(albums)
    visit(page, client.address)
    expect(page.locator(".group .title")).to_have_text(["Salzburg", "Lisbon", "Misc"])
    expect(page.get_by_role("region", name="Lisbon")).to_contain_text("folder")
    page.keyboard.type("na")
    expect_state(page, "Salzburg3.jpg", "Accepted")
    expect(page.locator("#details h2")).to_have_text("3 photos")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#details h2").first).to_have_text("Lisbon0.jpg")

    drop(page, "notes.gpx", "no track")
    expect(page.locator("#toast .error")).to_contain_text("notes.gpx")
    point = '<trkpt lat="51.5" lon="-0.1"><time>2015-05-03T{}:00Z</time></trkpt>'
    points = "".join(point.format(f"{hour}:{minute:02}") for hour in (10, 11) for minute in range(60))
    drop(page, "walk.gpx", f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    expect(page.get_by_role("region", name="Remembered")).to_contain_text("walk.gpx")
    assert serve(albums).items()["Misc0.jpg"]["lat"] == pytest.approx(51.5, abs=0.01)


def test_keys_go_to_photos_in_doubt_and_a_heading_selects_its_whole_day(page, serve, library):
    visit(page, serve(library).address)
    choose(page, "fix00.jpg")
    page.keyboard.press("d")
    expect(page.locator("#details h2").first).to_have_text("gap0.jpg")
    page.locator(".heading b", has_text="3 May 2024").first.click()
    expect(page.locator("#details h2")).to_have_text("13 photos")


def test_a_clock_card_speaks_of_its_own_controls(page, serve, library):
    client = serve(library)
    card = clock_card(page, client.address, "Acme Reflex")
    set_clock(page, card, "soon")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("“soon” is neither")
    page.keyboard.press("Escape")
    card.get_by_role("button", name="Apart").click()
    expect(card).to_contain_text("Not with")
    expect(card.get_by_role("button", name="Change…")).to_have_count(0)
    assert not any("--" in (client.ask(f"items/{one['item']}")["reason"] or "") for one in client.items().values())


def test_one_click_chooses_between_two_errors_and_a_double_click_is_one_step(page, serve, tmp_path, photo):
    for minute in (0, 7, 11, 26, 40):
        for hour in (9, 11):
            photo(tmp_path / f"{hour}-{minute}.jpg", f"2024:05:03 {hour:02}:{minute:02}:00", (43.4 + hour / 20, 11.88))
        photo(tmp_path / f"{minute}.jpg", f"2024:05:03 16:{minute:02}:05", model="Reflex")
    geofill.locate(tmp_path, pictures=False)
    client = serve(tmp_path)
    [[_, (rival, label)]] = [clock["plausible"] for clock in client.ask("overview")["clocks"]]
    visit(page, client.address)
    page.get_by_role("button", name=label, exact=True).dblclick()
    expect(page.get_by_role("region", name="Remembered")).to_contain_text(rival)
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undid the decision on the clock of Acme Reflex")
    expect(page.locator("#tools").get_by_role("button", name="Undo")).to_be_disabled()


def test_pairs_show_what_each_clock_said_and_apart_offers_to_drop_what_remains(page, serve, tmp_path):
    geofill.demo(tmp_path / "demo")
    client = serve(tmp_path / "demo")
    card = clock_card(page, client.address, "Simulated Camera")
    said = card.locator(".pair").first.locator("time").all_inner_texts()
    camera, phone = (int(text[:2]) * 60 + int(text[3:]) for text in said)
    assert camera - phone == pytest.approx(127, abs=6)

    set_clock(page, card, "+2:07:00")
    expect(card.get_by_role("button", name="Confirmed")).to_be_visible()
    expect(card.locator(".pair")).to_have_count(4)

    card.get_by_role("button", name="Apart").click()
    card.get_by_role("button", name="Reject").click()
    expect(page.locator("#toast")).to_contain_text("Rejected")
    assert not [one for one in client.items().values() if one["clock"] is not None and one["state"] == "confident"]
