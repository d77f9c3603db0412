"""Takes the screenshots of the review page, on the demo library: `uv run python docs/images/make.py`."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

GEOFILL = [sys.executable, "-m", "geofill"]
_PHOTO = 21  # in the filmstrip: one that lies between two anchors
SIZES = {"review": (1440, 900), "review-narrow": (390, 844)}


def save(page: Page, name: str) -> None:
    page.wait_for_timeout(3000)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def photograph(address: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-GB")
        for name, (width, height) in SIZES.items():
            page.set_viewport_size({"width": width, "height": height})
            page.goto(address)
            page.wait_for_selector("body.ready")
            for key in ("Home", *["ArrowRight"] * _PHOTO):
                page.keyboard.press(key)
            page.wait_for_selector(".reason")
            page.wait_for_timeout(1000)
            if (decline := page.get_by_role("button", name="No thanks")).is_visible():
                decline.click()
            page.mouse.move(0, 0)
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                save(page, f"{name}-{scheme}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GEOFILL_HOME"], folder = str(Path(scratch, "home")), Path(scratch, "geofill-demo")
        subprocess.run([*GEOFILL, "demo", folder], check=True, stdout=subprocess.DEVNULL)
        with subprocess.Popen(
            [*GEOFILL, "review", folder, "--no-browser"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                photograph(server.stdout.readline().strip())
            finally:
                server.terminate()
