"""Downloads a model's file from Hugging Face anonymously.

`hf_hub_download` would send the user's token, and name their other software. A bare request on the client's own
session sends neither, and still follows `HF_ENDPOINT`, `HF_HUB_OFFLINE` and the proxy settings.
"""

from collections.abc import Iterator

from geofill.runtime.progress import notices, progress

_CONNECT_S = 4


def download(repository: str, revision: str, name: str) -> Iterator[bytes]:
    """The file's content, in pieces, behind a progress bar. Raises `OSError` if it cannot be had."""
    import httpx2
    import huggingface_hub as hub

    address = hub.hf_hub_url(repository, name, revision=revision)
    patience = httpx2.Timeout(hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_CONNECT_S)
    try:
        with hub.get_session().stream("GET", address, timeout=patience, follow_redirects=True) as response:
            size = int(response.raise_for_status().headers.get("content-length", 0))
            notices.info("Downloading %s (%.0f MB), this once", repository, size / 1e6)
            with progress("Downloading", size or None) as advance:
                for piece in response.iter_bytes():
                    yield piece
                    advance(len(piece))
    except httpx2.HTTPError as error:
        raise OSError(str(error)) from error
