"""The page in headless Chromium, against the real server."""

import io
import json
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect

import geofill
from tests.reviewing.browsing import choose, clock_card, drag_pin, expect_state, set_clock, tile, until_drawn, visit


def test_accept_drag_restart_and_write(page, start, library):
    if not shutil.which("exiftool"):
        pytest.skip("needs exiftool")
    process, client = start(library)
    before = client.items()
    visit(page, client.address)
    choose(page, "gap2.jpg")
    page.get_by_role("button", name="Accept", exact=True).click()
    expect_state(page, "gap2.jpg", "Accepted")

    choose(page, "gap0.jpg")
    expect(page.locator(".neighbour").first).to_contain_text("fix16.jpg")
    drag_pin(page, 120, 60)
    expect_state(page, "gap0.jpg", "Placed by you")
    expect_state(page, "gap1.jpg", "Confident")
    after = client.items()
    assert after["gap0.jpg"]["lon"] > before["gap0.jpg"]["lon"] and after["gap0.jpg"]["lat"] < before["gap0.jpg"]["lat"]
    assert after["gap1.jpg"]["lon"] == pytest.approx(after["gap0.jpg"]["lon"], abs=0.003)
    assert after["gap2.jpg"]["lon"] == before["gap2.jpg"]["lon"]

    page.goto("about:blank")
    process.kill()
    (library / "gap0.jpg").rename(library / "renamed.jpg")
    geofill.locate(library, pictures=False)
    visit(page, start(library)[1].address)
    expect_state(page, "renamed.jpg", "Placed by you")
    expect_state(page, "gap2.jpg", "Accepted")

    page.get_by_role("button", name="Write…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("renamed.jpg.xmp")
    assert not list(library.glob("*.xmp"))
    dialog.get_by_role("button", name="Write", exact=True).click()
    expect(dialog).to_contain_text("Wrote sidecars")
    for file, name in (("renamed.jpg", "gap0.jpg"), ("gap2.jpg", "gap2.jpg")):
        command = ["exiftool", "-json", "-n", "-GPSLatitude", "-GPSLongitude", library / f"{file}.xmp"]
        [read] = json.loads(subprocess.check_output(command))
        assert (read["GPSLatitude"], read["GPSLongitude"]) == pytest.approx((after[name]["lat"], after[name]["lon"]))


def test_keyboard_alone_places_a_session_by_name_and_undoes_it(page, serve, library):
    client = serve(library)
    visit(page, client.address)
    page.keyboard.press("End")
    page.keyboard.press("s")
    expect(page.locator("#details h2")).to_have_text("3 photos")
    page.keyboard.press("/")
    page.keyboard.type("Siena")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Place 3 photos in Siena")).to_be_visible()
    expect(page.get_by_label("Search for a place")).to_have_value("Siena, Tuscany, Italy")
    page.keyboard.press("Enter")
    expect_state(page, "other0.jpg", "Placed by you")
    assert client.items()["other1.jpg"]["lat"] == pytest.approx(43.32, abs=0.02)

    page.keyboard.press("z")
    expect_state(page, "other0.jpg", "(Unsure|Not known)")
    for key in ("Escape", "Home", "ArrowRight", "r", "r"):
        page.keyboard.press(key)
    expect_state(page, "gap0.jpg", "Rejected")
    assert [name for name, item in client.items().items() if item["state"] == "rejected"] == ["gap0.jpg", "later.jpg"]


def test_filters_links_and_text(page, serve, library, markup):
    visit(page, serve(library).address)
    choose(page, "near.jpg")
    expect(page.locator(".caption")).to_have_text(markup)
    assert page.title() == "library · geofill"

    choose(page, "oslo.jpg")
    expect(page.locator(".where")).to_contain_text("59.91000")
    expect(page.locator(".leaflet-marker-draggable")).to_have_count(0)
    expect(page.get_by_role("button", name="Move")).to_have_count(0)
    until_drawn(page)
    box = page.locator(".marker:has(.current)").bounding_box()
    page.keyboard.press("Escape")
    until_drawn(page)
    page.mouse.click(box["x"], box["y"])
    expect(tile(page, "oslo.jpg")).to_have_attribute("aria-selected", "true")

    options = page.locator("#strip").get_by_role("option")
    page.get_by_label("Filter by device").select_option(label="Acme Reflex")
    expect(options).to_have_count(3)
    expect(page.locator("#details")).to_be_hidden()
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("To date").fill("2021-01-10")
    expect(options).to_have_count(2)
    page.get_by_role("button", name="GPS fix").click()
    expect(options).to_have_count(1)


def test_a_clock_and_a_companion_are_set_on_their_card(page, serve, library):
    client = serve(library)
    card = clock_card(page, client.address, "Acme Reflex")
    set_clock(page, card, "+7:00:00")
    expect(card).to_contain_text("7 h fast")
    card.get_by_role("button", name="Together").click()
    expect(card.get_by_role("button", name="Together")).to_have_attribute("aria-pressed", "true")
    assert client.items()["other1.jpg"]["state"] == "confident"


@pytest.fixture
def tile_server():
    picture, seen = io.BytesIO(), []
    Image.new("RGB", (256, 256), "wheat").save(picture, "png")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(picture.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", seen
        server.shutdown()


def test_tiles_wait_for_a_click_that_names_their_host(page, serve, library, tile_server, markup):
    (host, seen), client = tile_server, serve(library)
    visit(page, client.address)
    expect(page.get_by_role("button", name="Show streets from tile.openstreetmap.org")).to_be_visible()
    page.get_by_role("button", name="Tile server").click()
    page.get_by_label("Address").fill(f"http://{host}/{{z}}/{{x}}/{{y}}.png")
    page.get_by_label("credit").fill(markup)
    page.get_by_role("button", name="Save").click()
    allow = page.get_by_role("button", name=f"Show streets from {host}")
    expect(allow).to_be_visible()
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("Natural Earth")
    assert seen == [] and all(url.startswith(client.origin) for url in page.requested)

    allow.click()
    page.wait_for_selector(".leaflet-tile-loaded")
    expect(page.locator(".leaflet-control-attribution")).to_contain_text(markup)
    assert {headers["Referer"] for _, headers in seen} == {client.origin + "/"}
    assert not any(client.token in f"{path}{headers}" for path, headers in seen)

    visit(page, serve(library).address, routed=True)
    page.wait_for_selector(".leaflet-tile-loaded")
    page.route(f"http://{host}/**", lambda route: route.abort())
    page.keyboard.press("+")
    expect(page.locator("#toast")).to_contain_text(f"could not be loaded from {host}")


def test_a_pin_is_dragged_across_the_date_line(page, serve, tmp_path, photo):
    for minute, lon in ((0, 179.998), (5, None), (10, -179.998)):
        photo(tmp_path / f"{minute}.jpg", f"2024:05:03 09:{minute:02}:00", lon and (-16.8, lon))
    geofill.locate(tmp_path, pictures=False)
    client = serve(tmp_path)
    visit(page, client.address)
    expect(page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"^\d+ m|^[12] km"))
    choose(page, "5.jpg")
    expect(page.locator(".pin.anchor")).to_have_count(2)
    for pin in page.locator(".pin").all():
        expect(pin).to_be_in_viewport()
    drag_pin(page, 200, 0)
    expect_state(page, "5.jpg", "Placed by you")
    assert -180 < client.items()["5.jpg"]["lon"] < -179.9


def test_the_report_stands_alone_and_is_read_only(page, library, tmp_path, markup):
    report = tmp_path / "report.html"
    geofill.locate(library, pictures=False, out=report)
    assert str(library) not in report.read_text("utf-8")
    shutil.rmtree(library)
    visit(page, report.as_uri())
    choose(page, "near.jpg")
    expect(page.locator(".caption")).to_have_text(markup)
    expect(page.locator(".reason")).to_contain_text("fix04.jpg")
    expect(page.locator(".hero img").last).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("Natural Earth")
    expect(page.get_by_role("button", name=re.compile("^(Accept|Reject|Move|Write|Undo)"))).to_have_count(0)
    assert [url for url in page.requested if not url.startswith(("data:", "blob:"))] == [report.as_uri()]


def test_the_report_of_a_large_table_without_pictures(page, tmp_path, markup):
    row = pl.int_range(12_000)
    table = pl.select(
        id=pl.lit(markup) + row.cast(pl.String),
        taken=pl.datetime(2024, 1, 1) + pl.duration(minutes=row),
        lat=pl.when(row % 4 == 0).then(40 + row / 1e5),
        lon=pl.when(row % 4 == 0).then(12.0),
    )
    report = tmp_path / "report.html"
    geofill.locate(table, out=report)
    assert report.stat().st_size < 10e6
    visit(page, report.as_uri())
    expect(page.locator("#subtitle")).to_have_text(re.compile("10,000 .* sample of 12,000"))
    page.keyboard.press("End")
    expect(page.locator("#details h2")).to_have_text(f"{markup}11999")
    assert page.locator("#strip").get_by_role("option").count() < 30


def test_a_crowd_and_a_box_are_selected_and_a_tile_is_dropped_on_the_map(page, serve, tmp_path, photo):
    for minute in range(40):
        photo(tmp_path / f"{minute}.jpg", f"2024:05:03 09:{minute:02}:00", (48.2, 16.37) if minute % 2 else None)
    geofill.locate(tmp_path, pictures=False)
    visit(page, serve(tmp_path).address)
    box = page.locator("#map").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.keyboard.down("Shift")
    page.mouse.move(x - 150, y - 150)
    page.mouse.down()
    page.mouse.move(x + 150, y + 150, steps=2)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(page.locator("#details h2")).to_have_text("40 photos")
    pin = page.locator(".marker:has(.current)").bounding_box()
    page.keyboard.press("Escape")
    page.mouse.click(pin["x"], pin["y"])
    page.get_by_role("button", name="Accept 20").last.click()
    expect_state(page, "2.jpg", "Accepted")

    page.keyboard.press("Escape")
    tile(page, "2.jpg").drag_to(page.locator("#map"), target_position={"x": 200, "y": 300})
    expect_state(page, "2.jpg", "Placed by you")
    expect_state(page, "4.jpg", "Accepted")


def test_an_empty_folder_says_so(page, serve, tmp_path):
    visit(page, serve(tmp_path).address)
    expect(page.locator("#strip")).to_have_text("No photos.")
