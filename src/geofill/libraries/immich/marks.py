"""Tells geofill's estimates from real fixes, on any machine, by a note that is stored with the asset.

Search does not return such notes, and asking for each asset's would take hours. So a position that geofill stores ends
in set digits, which moves it by under a metre, and only the one position in a hundred that ends so is asked about.
"""

from typing import Any

import msgspec

from geofill.libraries.immich.client import Client

KEY, VERSION = "geofill", 1
_UNITS = 1_000_000  # in a degree: Immich keeps six decimals
_LAST_DIGITS = (7, 3)


class Stored(msgspec.Struct, frozen=True):
    lat: float
    lon: float
    source: str
    """`estimate`, or `user` for a position chosen in review."""
    radius_m: float | None
    method: str


class Mark(msgspec.Struct, frozen=True):
    version: int
    positions: tuple[Stored, ...] = ()
    """The one being stored, then the one that it replaces: whichever an interrupted write leaves is known."""
    taken: str | None = None
    """The capture time as it was read before. Immich forgets a camera's own offset once it has a position."""
    shown: str = ""
    """While Immich shows this time, `taken` still holds."""

    def at(self, position: tuple[float, float] | None) -> Stored | None:
        """`None` for a position that someone else has put there."""
        return next((one for one in self.positions if is_at(one, position)), None)


class _Note(msgspec.Struct):
    key: str
    value: dict[str, Any]


def signed(lat: float, lon: float) -> tuple[float, float]:
    """The nearest valid position that ends in the set digits."""

    def ending(degrees: float, digit: int, limit: int) -> float:
        tens = min(max(round((abs(degrees) * _UNITS - digit) / 10), 0), limit * _UNITS // 10 - 1)
        return (tens * 10 + digit) / _UNITS * (-1 if degrees < 0 else 1)

    return ending(lat, _LAST_DIGITS[0], 90), ending(lon, _LAST_DIGITS[1], 180)


def is_signed(position: tuple[float, float] | None) -> bool:
    return position is not None and (
        round(abs(position[0]) * _UNITS) % 10 == _LAST_DIGITS[0]
        and round(abs(position[1]) * _UNITS) % 10 == _LAST_DIGITS[1]
    )


def is_at(stored: Stored | None, position: tuple[float, float] | None) -> bool:
    if stored is None or position is None:
        return stored is None and position is None
    return max(abs(stored.lat - position[0]), abs(stored.lon - position[1])) < 0.5 / _UNITS


def read_mark(client: Client, asset: str) -> Mark | None:
    """One that cannot be understood comes back with no positions and another version."""
    for note in client.read(list[_Note], "GET", f"/assets/{asset}/metadata"):
        if note.key == KEY:
            try:
                mark = msgspec.convert(note.value, Mark)
            except msgspec.ValidationError:
                return Mark(0)
            return mark if mark.version == VERSION else Mark(0)
    return None


def put_mark(client: Client, asset: str, mark: Mark) -> None:
    client.send(
        "PUT", "/assets/metadata", json={"items": [{"assetId": asset, "key": KEY, "value": msgspec.to_builtins(mark)}]}
    )


def remove_mark(client: Client, asset: str) -> None:
    client.send("DELETE", "/assets/metadata", json={"items": [{"assetId": asset, "key": KEY}]})
