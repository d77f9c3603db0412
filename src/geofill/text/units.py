"""Distances and durations, as people type and read them."""

import re

from geofill.core.errors import InputError

_METRES = {"": 1.0, "m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
_SECONDS = {"": 3600.0, "s": 1.0, "m": 60.0, "min": 60.0, "h": 3600.0, "d": 86_400.0}


def read_metres(typed: str | float) -> float:
    """`500`, `500m` or `2 km`."""
    return _read(typed, _METRES, "a distance such as 500m or 2km")


def read_seconds(typed: str | float) -> float:
    """`90min`, `4h` or `2d`. A bare number is hours."""
    return _read(typed, _SECONDS, "a duration such as 90min or 4h")


def spell_metres(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 999.5 else f"{metres / 1000:,.{1 if metres < 9950 else 0}f} km"


def _read(typed: str | float, units: dict[str, float], expected: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", str(typed).strip().lower())
    if not found or found[2] not in units:
        raise InputError(f"{typed!r} is not {expected}")
    return float(found[1]) * units[found[2]]
