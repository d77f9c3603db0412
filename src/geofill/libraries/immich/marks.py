"""Tells geofill's estimates from real fixes, on any machine, by a note that is stored with the asset.

Search does not return such notes, and asking for each asset's would take hours. So a position that geofill stores is
moved onto a grid, by about a metre, and only the positions on that grid are asked about: one fix in 256.
"""

from typing import Any

import msgspec

from geofill.libraries.immich.client import Client

KEY, VERSION = "geofill", 1
_UNITS = 1_000_000  # in a degree: Immich keeps six decimals
_STEP, _ORIGIN = 16, (7, 3)
"""Of the grid, in those units. Positions that are typed, or rounded, seldom fall on it."""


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


def on_grid(lat: float, lon: float) -> tuple[float, float]:
    """The nearest valid position on the grid."""

    def nearest(degrees: float, origin: int, limit: int) -> float:
        steps = min(max(round((abs(degrees) * _UNITS - origin) / _STEP), 0), limit * _UNITS // _STEP - 1)
        return (steps * _STEP + origin) / _UNITS * (-1 if degrees < 0 else 1)

    return nearest(lat, _ORIGIN[0], 90), nearest(lon, _ORIGIN[1], 180)


def is_on_grid(position: tuple[float, float] | None) -> bool:
    if position is None:
        return False
    return (round(abs(position[0]) * _UNITS) % _STEP, round(abs(position[1]) * _UNITS) % _STEP) == _ORIGIN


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
