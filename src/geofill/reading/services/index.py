"""Finds what an export says about a file, though it may lie in another folder or another part of the export."""

import os
import re
from collections.abc import Sequence
from functools import cache, cached_property

from geofill.reading.services import flickr, icloud
from geofill.reading.services.takeout_names import TakeoutNames
from geofill.reading.walk import Listing

_TAKEOUT = re.compile("takeout|google", re.IGNORECASE)


class ExportIndex:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = {listing.folder: listing for listing in listings}
        self._jsons: dict[str, list[str]] = {}
        self._flickr: dict[str, str] = {}
        self._tables: dict[str, list[str]] = {}
        self._parts: dict[tuple[str, ...], list[str]] = {}
        for folder, _, others, _ in listings:
            start = os.path.join(folder, "")
            for name in others:
                if found := flickr.JSON_NAME.fullmatch(name):
                    self._flickr[found[1]] = start + name
                if name[-5:].lower() == ".json":
                    self._jsons.setdefault(folder, []).append(start + name)
                elif icloud.TABLE_NAME.fullmatch(name):
                    self._tables.setdefault(folder, []).append(start + name)
            if folder in self._jsons and _TAKEOUT.search(folder):
                self._parts.setdefault(_album_of(folder), []).append(folder)
        self._names_in, self._dates_in = cache(self._read_names), cache(self._read_dates)
        self._media_in = cache(lambda folder: frozenset(self._listings[folder].media))
        self._other_parts = cache(self._find_other_parts)

    def json_of(self, folder: str, name: str) -> str | None:
        if not self._jsons:
            return None
        if folder in self._jsons and (found := self._names_in(folder).find(name)):
            return found
        # A JSON that lies beside a file of this name is that file's: two people's exports can share all their names.
        parts = (part for part in self._other_parts(folder) if name not in self._media_in(part))
        if len(elsewhere := [found for part in parts if (found := self._names_in(part).find(name))]) == 1:
            return elsewhere[0]
        return self._flickr.get(flickr.id_in(name) or "") if self._flickr else None

    def date_of(self, folder: str, name: str) -> str | None:
        """From Apple's tables: those beside the file, or else those in the export's other parts."""
        if not self._tables:
            return None
        if name in (beside := self._dates_in(folder)):
            return beside[name]
        return self._unclaimed_dates.get(name) if beside or "icloud" in folder.lower() else None

    @cached_property
    def _unclaimed_dates(self) -> dict[str, str | None]:
        dates: dict[str, str | None] = {}
        for folder in self._tables:
            for name, time in self._dates_in(folder).items():
                if name not in self._media_in(folder):
                    dates[name] = time if dates.get(name, time) == time else None
        return dates

    def _find_other_parts(self, folder: str) -> list[str]:
        return [part for part in self._parts.get(_album_of(folder), ()) if part != folder and _TAKEOUT.search(folder)]

    def _read_names(self, folder: str) -> TakeoutNames:
        return TakeoutNames(self._jsons[folder], self._listings[folder].media)

    def _read_dates(self, folder: str) -> dict[str, str | None]:
        return icloud.read_dates(self._tables.get(folder, ()))


def _album_of(folder: str) -> tuple[str, ...]:
    """Each part repeats the folders `Google Photos/ALBUM`, in the account's language, though users drop the first."""
    above, album = os.path.split(folder)
    product = os.path.basename(above)
    return ("" if product.lower().startswith("takeout") else product), album
