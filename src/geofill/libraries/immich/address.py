"""Reads the address of an Immich server, or of one of its albums or assets, as a browser shows it."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from geofill.core.errors import InputError

_PAGE = re.compile(
    r"(?P<below>.*?)(/api(/.*)?|/map|/albums|(/albums/(?P<album>[^/]+))?(/photos(/(?P<asset>[^/]+)(/[^/]*)?)?)?)/*"
)
_USUAL_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    server: str
    """With no slash at the end."""
    album: str | None
    """Its name or its id."""
    asset: str | None

    def __str__(self) -> str:
        album = "" if self.album is None else f"/albums/{quote(self.album, safe=' ')}"
        return self.server + album + (f"/photos/{self.asset}" if self.asset else "")


def read_address(typed: str) -> Address:
    """An error never repeats the address, which may have had a key pasted into it."""
    try:
        parts = urlsplit(typed.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or not (page := _PAGE.fullmatch(parts.path)) or re.search(r"[\s\x00-\x1f]", host):
        raise InputError("that is not a server's address, such as https://photos.example or http://nas:2283")
    if parts.username is not None or re.search(r"key=", parts.query, re.IGNORECASE):
        raise InputError("leave any key or password out of the address, and put the key in IMMICH_API_KEY")
    host = (f"[{host}]" if ":" in host else host) + ("" if port in (None, _USUAL_PORTS[parts.scheme]) else f":{port}")
    return Address(f"{parts.scheme}://{host}{page['below']}", page["album"] and unquote(page["album"]), page["asset"])
