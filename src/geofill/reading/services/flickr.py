"""Flickr's export, which has one `photo_ID.json` for each picture, in a folder apart."""

import html
import re
from typing import Any

from geofill.metadata.xmp import as_stored
from geofill.reading.media.tags import Listed, ListedTime, Tags
from geofill.reading.media.values import iso_time

JSON_NAME = re.compile(r"photo_(\d+)(?:_[0-9a-f]+)?\.json")
STREET_ZOOM, STREET_M = 16, 50
"""Flickr's accuracy is the zoom of the map that the pin was dropped on. Each step out from this doubles the doubt."""

_IDS = re.compile(r"^(\d+)_[0-9a-f]{6,}(?:_o)?\.\w+$|(?:^|_)(\d+)(?:_[0-9a-f]{10})?(?:_o)?\.\w+$")
_MARKUP = re.compile(r"</?(?:a|b|i|u|em|strong|p|br|blockquote|img)\b[^<>]*>")


def id_in(name: str) -> str | None:
    """From `the-title_ID_o.jpg`, `ID_secret_o.jpg`, or a video's `the-title_ID.mov`."""
    found = _IDS.search(name)
    return found and (found[1] or found[2])


def read_flickr(item: dict[str, Any]) -> Tags:
    title, description = (_plain(item.get(key)) or None for key in ("name", "description"))
    keywords = [word for tag in item.get("tags") or () if (word := _plain(tag["tag"]))]
    tags = Tags(title=title, description=description, keywords=keywords, by_hand=True)
    if time := iso_time(item["date_taken"]):
        is_upload = item["date_taken"] == item.get("date_imported")
        tags.listed = Listed(time, ListedTime.UPLOADED if is_upload else ListedTime.EDITABLE)
    places = item.get("geo") or []
    for geo in places[:1] if isinstance(places, list) else [places]:
        tags.place(_degrees(geo["latitude"]), _degrees(geo["longitude"]))
        if 0 < (zoom := int(geo.get("accuracy") or 0)) < STREET_ZOOM:
            tags.accuracy_m = STREET_M * 2.0 ** (STREET_ZOOM - zoom)
    return tags


def _plain(text: object) -> str:
    return as_stored(html.unescape(_MARKUP.sub("", str(text or ""))))


def _degrees(value: object) -> float:
    """Whole numbers are millionths."""
    text = str(value)
    return float(text) if "." in text else float(text) / 1e6
