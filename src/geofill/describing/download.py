"""Downloads a model's file from Hugging Face anonymously.

`hf_hub_download` would send the user's token, and name their other software. A bare request on the client's own
session sends neither, and still follows `HF_ENDPOINT`, `HF_HUB_OFFLINE` and the proxy settings.
"""

from collections.abc import Iterator

from geofill.runtime.progress import notices, progress

_CONNECT_S = 4


def download(repository: str, revision: str, name: str, part: range | None = None) -> Iterator[bytes]:
    """The file's content or a `part` of it, in pieces, behind a progress bar. Raises `OSError` if it cannot be had."""
    import httpx2
    import huggingface_hub as hub

    address = hub.hf_hub_url(repository, name, revision=revision)
    patience = httpx2.Timeout(hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_CONNECT_S)
    headers = {"Range": f"bytes={part.start}-{part.stop - 1}"} if part else {}
    try:
        with hub.get_session().stream(
            "GET", address, headers=headers, timeout=patience, follow_redirects=True
        ) as response:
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
    except httpx2.HTTPError as error:
        raise OSError(str(error)) from error
