"""Google Takeout's JSON sidecars: which one belongs to a file, and what it says."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from geofill.reading.media.tags import Tags
from geofill.reading.media.values import unix_time

_SUPPLEMENT = ".supplemental-metadata"
_CUT_AT = 46  # UTF-16 units of a JSON's name, before its `(1)` and `.json`
_COPY = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(
    r"-(edited|effects|smile|mix|modifie\u0301|modifié|bearbeitet|bewerkt|edytowane|modificato|editado|editat"
    r"|ha editado|redigerad|redigeret|redigert|muokattu|upraveno|szerkesztett|измененный|編集済み|已修改|수정됨)$",
    re.IGNORECASE,
)


class TakeoutNames:
    """The JSON files of one folder, under every spelling that Takeout has used."""

    def __init__(self, json_names: Iterable[str]) -> None:
        self._by_name: dict[tuple[str, str], str] = {}
        for name in json_names:
            base, copy = _split_copy(name[: -len(".json")])
            head, dot, tail = base.rpartition(".")
            if dot and "." in head and _SUPPLEMENT.startswith(dot + tail):
                self._by_name[head.casefold(), copy] = name
            self._by_name.setdefault((base.casefold(), copy), name)

    def find(self, name: str) -> str | None:
        stem, suffix = os.path.splitext(name)
        plain, copy = _split_copy(stem)
        original = _EDITED.sub("", plain)
        # `a(1).jpg` is either the second `a.jpg`, described by `a.jpg(1).json`, or was always called that.
        spellings = [(name, ""), (plain + suffix, copy), (original + suffix, copy), (stem, ""), (plain, copy)]
        for base, number in spellings:
            for spelled in (base, _cut(base)):
                if found := self._by_name.get((spelled.casefold(), number)):
                    return found
        return None


def _split_copy(stem: str) -> tuple[str, str]:
    base, copy = _COPY.fullmatch(stem).groups("")  # type: ignore[union-attr]
    return base, copy


def _cut(name: str) -> str:
    return name.encode("utf-16-le", "surrogatepass")[: 2 * _CUT_AT].decode("utf-16-le", "ignore")


def read_takeout(content: bytes) -> Tags:
    """Any other JSON, such as an album's, says nothing."""
    try:
        item = json.loads(content)
        if not isinstance(item, dict) or "photoTakenTime" not in item:
            return Tags()
        shown, recorded = _position(item.get("geoData")), _position(item.get("geoDataExif"))
        tags = shown if shown.position else recorded
        tags.by_hand = "geoDataExif" in item and tags.position != recorded.position
        tags.created = unix_time(float(item["photoTakenTime"].get("timestamp", 0)))
        tags.description = str(item.get("description") or "").encode(errors="replace").decode().strip() or None
    except ValueError, TypeError, AttributeError, OverflowError, RecursionError:
        return Tags(problem="the JSON is damaged")
    return tags


def _position(geo: Any) -> Tags:
    return Tags().place(float(geo.get("latitude", 0)), float(geo.get("longitude", 0))) if geo else Tags()
