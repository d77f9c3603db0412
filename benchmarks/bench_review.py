"""The review page in headless Chromium, on simulated libraries of small JPEG files: loading it, and deciding."""

import io
import os
import shutil
import statistics
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from PIL import ExifTags, Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import GEOFILL, measure, target

SIZES = (100, 10_000, 100_000)
_A_DAY = 100
_PLACEHOLDER = "2000:01:01 00:00:00"

# From an event until the frame that shows the answer, which is a new toast.
_TIME_THE_ANSWER = """(event) => { window.answered = new Promise((resolve) => addEventListener(event, () => {
    const [start, earlier] = [performance.now(), document.querySelector(".message.news")];
    const wait = () => ![null, earlier].includes(document.querySelector(".message.news"))
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start))) : setTimeout(wait, 2);
    wait();
}, { once: true, capture: true })); }"""


def _jpeg(position: np.ndarray | None) -> bytes:
    exif, encoded = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Model] = "Pocket"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = _PLACEHOLDER
    if position is not None:
        lat, lon = ((round(float(degrees), 5), 0.0, 0.0) for degrees in position)
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: lat, 3: "E", 4: lon})
    Image.new("RGB", (64, 48), "teal").save(encoded, "jpeg", exif=exif)
    return encoded.getvalue()


def make_library(folder: Path, size: int) -> None:
    """An album for each day's walk, somewhere in Europe. Every tenth photo has GPS, except in the second half."""
    random, blank = np.random.default_rng(0), _jpeg(None)
    for number in range(size):
        day, step = divmod(number, _A_DAY)
        if step == 0:
            position = random.uniform((44, 2), (53, 25))
            (folder / str(day)).mkdir(parents=True)
        position += random.normal(0.0002, 0.0005, 2)
        taken = datetime(2015, 1, 1, 9) + timedelta(days=3 * day, minutes=4 * step)
        content = _jpeg(position) if step % 10 == 0 and step < _A_DAY / 2 else blank
        stamped = content.replace(_PLACEHOLDER.encode(), f"{taken:%Y:%m:%d %H:%M:%S}".encode())
        (folder / str(day) / f"IMG_{number:06}.jpg").write_bytes(stamped)


def _load(page: Page, address: str) -> float:
    """Until the marks are painted, an album and a thumbnail are in, and a key has been answered."""
    start = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_selector("body.ready .tile img[src]")
    page.wait_for_selector(".card.group")
    page.keyboard.press("Home")
    page.wait_for_selector(".tile.current")
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
    return time.perf_counter() - start


def _drag(page: Page) -> float:
    page.keyboard.press("ArrowRight")
    page.wait_for_selector(".neighbour")
    page.wait_for_timeout(500)
    box = page.locator(".pin.current").bounding_box()
    page.evaluate(_TIME_THE_ANSWER, "mouseup")
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 70, box["y"] + 50, steps=3)
    page.mouse.up()
    return page.evaluate("window.answered") / 1000


def _press(page: Page, key: str) -> float:
    page.wait_for_timeout(500)
    page.evaluate(_TIME_THE_ANSWER, "keydown")
    page.keyboard.press(key)
    return page.evaluate("window.answered") / 1000


def _accept_album(page: Page) -> float:
    page.keyboard.press("n")
    accepted = _press(page, "a")
    _press(page, "z")
    return accepted


def _pin_album(page: Page) -> float:
    page.keyboard.type("n/Salzburg\n")
    page.wait_for_selector(".banner")
    return _press(page, "Enter")


def run(scratch: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        print("skipped: needs `chromium` on the PATH")
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for size in SIZES:
            folder, home = scratch / f"review-{size}", scratch / f"review-{size}-home"
            make_library(folder, size)
            measure([*GEOFILL, "locate", folder, "--no-pictures"], home=home)
            start = time.perf_counter()
            command, environment = (
                [*GEOFILL, "review", folder, "--no-browser"],
                os.environ | {"GEOFILL_HOME": str(home)},
            )
            with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
                try:
                    address = server.stdout.readline().decode().strip()
                    started = time.perf_counter() - start
                    page = browser.new_page(viewport={"width": 1440, "height": 900})
                    usable = _load(page, address)
                    answers = {"drag": [_drag(page) for _ in range(5)]}
                    answers["accept an album"] = [_accept_album(page) for _ in range(5)]
                    answers["put an album in a town"] = [_pin_album(page) for _ in range(5 if size > _A_DAY else 1)]
                    memory = server.memory_info().rss / 1e9
                    page.close()
                finally:
                    server.terminate()
            print(
                f"{size:,} items: address printed after {started:.2f} s, page usable in {usable:.2f} s, "
                f"server {memory:.2f} GB"
            )
            for name, seconds in answers.items():
                print(f"  {name}: {statistics.median(seconds):.2f} s (slowest {max(seconds):.2f} s)")
    target(f"seconds until the page is usable, {size:,} items in {size // _A_DAY:,} albums", usable, at_most=2)
    for name, seconds in answers.items():
        target(f"seconds to {name}, the slowest of five, {size:,} items", max(seconds), at_most=0.5)
