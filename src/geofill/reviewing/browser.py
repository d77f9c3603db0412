"""Opens the page in the user's browser without showing its token to the machine's other users."""

import html
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Anyone can read a command line, so the browser is given a private file that forwards to `address`."""
    link = html.escape(address)
    with tempfile.TemporaryDirectory(prefix="geofill-") as folder:
        page = Path(folder, "review.html")
        page.write_text(
            f'<!doctype html><title>geofill</title><meta http-equiv="refresh" content="0; url={link}">'
            f'<a href="{link}">Open the review</a>'
        )
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
