"""Pairs a photo with its JSON, under every way in which Google Takeout cuts, numbers and translates their names."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from geofill.reading.media.names import MEDIA, VIDEOS

_SUPPLEMENT = ".supplemental-metadata"
_MEDIA = tuple(MEDIA)
_CUT_AT = 46  # UTF-16 units of a JSON's name, before its `(1)` and `.json`
_COPY = re.compile(r"\(\d+\)$")
_LAST_WORDS = re.compile(r"-([^\W\d_]+(?: [^\W\d_]*)?)$")
_EDITED = (
    *("edited", "effects", "smile", "mix", "bearbeitet", "bewerkt", "edytowane", "modificato", "modificata"),
    *("editado", "editada", "editat", "ha editado", "redigerad", "redigeret", "redigert", "muokattu", "upraveno"),
    *("szerkesztett", "diedit", "redaguota", "muudetud", "urejeno"),
)
"""Other translations are known by letters beyond ASCII, or by recurring."""


class TakeoutNames:
    """The JSON files of one folder. The names of its media files show what this account's language calls an edit."""

    def __init__(self, json_paths: Iterable[str], media_names: Sequence[str] = ()) -> None:
        self._media_names = media_names
        self._by_name: dict[tuple[str, str], str] = {}
        for path in json_paths:
            base, copy = _split_copy(_folded(os.path.basename(path))[: -len(".json")])
            head, dot, tail = base.rpartition(".")
            is_translated = _split_copy(head)[0].endswith(_MEDIA) and dot + tail not in MEDIA
            if dot and (is_translated or _SUPPLEMENT.startswith(dot + tail)):
                plain, earlier = (head, "") if copy else _split_copy(head)
                self._by_name[plain, earlier or copy] = path
            self._by_name.setdefault((base, copy), path)

    def find(self, name: str) -> str | None:
        for base, number in self._spellings(_folded(name)):
            if found := self._by_name.get((base, number)) or self._by_name.get((_cut(base), number)):
                return found
        return None

    def _spellings(self, name: str) -> Iterator[tuple[str, str]]:
        yield name, ""
        stem, suffix = os.path.splitext(name)
        plain, copy = _split_copy(stem)
        # `a(1).jpg` is either the second `a.jpg`, described by `a.jpg(1).json`, or was always called that.
        yield from ((plain + suffix, copy), (stem, ""), (plain, copy))
        stems = [(stem, ""), (plain, copy)] if suffix in VIDEOS else []  # a Live Photo's video has its still's
        if original := self._without_edit_suffix(plain, len(name)):
            stems = [(original, copy), *([] if copy else [_split_copy(original)])]
            yield from ((base + suffix, number) for base, number in stems)
        # An edit of a HEIC is a JPEG.
        yield from (
            (base + other, number) for base, number in stems for other in (".heic", ".jpg", ".jpeg", ".png", "")
        )

    def _without_edit_suffix(self, stem: str, length: int) -> str | None:
        if not (found := _LAST_WORDS.search(stem)):
            return None
        words = found[1]
        is_cut = length > _CUT_AT and any(known.startswith(words) for known in _EDITED)
        is_edit = words in _EDITED or is_cut or not words.isascii() or self._endings[words] > 1
        return stem[: found.start()] if is_edit else None

    @cached_property
    def _endings(self) -> Counter[str]:
        """How often each follows the name of another file, in files that have no JSON of their own."""
        names = [name for name in map(_folded, self._media_names) if (name, "") not in self._by_name]
        split = ((_LAST_WORDS.search(stem), stem, suffix) for stem, suffix in map(os.path.splitext, names))
        return Counter(
            end[1] for end, stem, suffix in split if end and (stem[: end.start()] + suffix, "") in self._by_name
        )


def _folded(name: str) -> str:
    return (name if name.isascii() else unicodedata.normalize("NFC", name)).lower()


def _split_copy(stem: str) -> tuple[str, str]:
    found = _COPY.search(stem) if stem.endswith(")") else None
    return (stem[: found.start()], found[0]) if found else (stem, "")


def _cut(name: str) -> str:
    return name.encode("utf-16-le", "surrogatepass")[: 2 * _CUT_AT].decode("utf-16-le", "ignore")
