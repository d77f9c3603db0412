"""Downloads a model's file from Hugging Face anonymously.

It follows `HF_ENDPOINT`, `HF_HUB_OFFLINE` and `HF_HUB_DOWNLOAD_TIMEOUT`, as Hugging Face's own client does,
but sends no token.
"""

import os
from collections.abc import Iterator

from geofill.runtime.progress import notices, progress

_CONNECT_S = 4
_READ_S = 10


def download(repository: str, revision: str, name: str, part: range | None = None) -> Iterator[bytes]:
    """The file's content or a `part` of it, in pieces, behind a progress bar. Raises `OSError` if it cannot be had."""
    import httpx2

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise OSError("HF_HUB_OFFLINE is set")
    hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    address = f"{hub.rstrip('/')}/{repository}/resolve/{revision}/{name}"
    timeout = httpx2.Timeout(float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _READ_S), connect=_CONNECT_S)
    headers = {"Range": f"bytes={part.start}-{part.stop - 1}"} if part else {}
    try:
        with httpx2.stream("GET", address, headers=headers, timeout=timeout, follow_redirects=True) as response:
            size = int(response.raise_for_status().headers.get("content-length", 0))
            notices.info("Downloading %s (%.0f MB), this once", repository, size / 1e6)
            done = 0
            with progress("Downloading", size or None) as advance:
                for piece in response.iter_bytes():
                    # A server may ignore the range, and send the whole file.
                    whole = response.status_code != httpx2.codes.PARTIAL_CONTENT
                    yield piece[max(part.start - done, 0) : max(part.stop - done, 0)] if part and whole else piece
                    done += len(piece)
                    advance(len(piece))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise OSError(str(error)) from error
