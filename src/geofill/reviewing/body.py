"""Checks the JSON that the page sends."""

import base64
from typing import Any

from geofill.core.errors import InputError
from geofill.reviewing.revisions import Window
from geofill.reviewing.verdicts import Action, Target
from geofill.text.times import read_offset, read_zone

_WIDEST_M = 20_000_000


class Body:
    """A request's fields, each of which is checked when it is asked for."""

    def __init__(self, fields: object) -> None:
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}

    def one(self, name: str, *kinds: type) -> Any:
        return self._checked(name, type(self.fields.get(name)) in kinds)

    def choice(self, name: str, *choices: str | None) -> Any:
        return self._checked(name, self.fields.get(name, "") in choices)

    def many(self, name: str, allowed: range | list[str], length: int | None = None) -> Any:
        values = self.one(name, list)
        return self._checked(name, length in (None, len(values)) and all(_is_in(value, allowed) for value in values))

    def window(self) -> Window:
        return Window(self.one("window", str), self.one("revision", int), self.one("numbering", str))

    def ahead(self) -> str | None:
        text: str | None = self.one("ahead", str, type(None))
        if text is not None and read_offset(text) is None and read_zone(text) is None:
            raise InputError(f"“{text}” is neither a difference such as +2:07:00 nor a zone such as Europe/Berlin.")
        return text and text.strip()

    def content(self) -> bytes:
        try:
            return base64.b64decode(self.one("content", str), validate=True)
        except ValueError as error:
            raise InputError("the request's `content` is not Base64") from error

    def target(self, action: Action) -> Target:
        values = self.one("position", list)
        self._checked("position", len(values) == 2 and all(type(value) in (int, float) for value in values))
        lat, lon = self._checked("position", abs(values[0]) <= 90 and abs(values[1]) <= 180)
        if lat == lon == 0:
            raise InputError("0, 0 stands for no position in photo files: choose a point beside it.")
        if action is Action.MOVED:
            return Target(float(lat), float(lon))
        radius_m = self._checked("radius", 0 < self.one("radius", int, float) <= _WIDEST_M)
        return Target(float(lat), float(lon), float(radius_m), self.one("place", str))

    def _checked(self, name: str, valid: bool) -> Any:
        if not valid:
            raise InputError(f"the request's `{name}` is missing or wrong")
        return self.fields.get(name)


def _is_in(value: object, allowed: range | list[str]) -> bool:
    return type(value) is (int if isinstance(allowed, range) else str) and value in allowed
