"""Times and angles, as cameras and photo programs spell them."""

import re
from datetime import datetime, timedelta
from typing import TypeGuard

_TIME = re.compile(
    r"\s*(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)(?!\d)"
    r"(?:[T\s]+(\d\d?):(\d\d?)(?::(\d\d?)(\.\d{1,6})?\d*)?\s?(Z|[+-](?:0\d|1[0-4]):?[0-5]\d)?)?",
    re.ASCII,
)
_PLAIN_EXIF_TIME = re.compile(  # the commonest form, on a day that every month has
    r"(?:19|20)\d\d:(?:0[1-9]|1[0-2]):(?:0[1-9]|1\d|2[0-8]) (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:[+-]0\d:[03]0)?",
    re.ASCII,
)
_NUMBER = re.compile(r"([+-]?\d+(?:\.\d*)?(?:e-\d+)?)(?:/(\d+))?", re.ASCII | re.IGNORECASE)
_ISO_6709 = re.compile(r"([+-])(\d+)(\.?\d*)([+-])(\d+)(\.?\d*)", re.ASCII)
_EPOCH = datetime(1970, 1, 1)
_ZONES = frozenset((*range(-720, 841, 60), -570, -270, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825))
"""The offsets from UTC that are in use, in minutes."""


def iso_time(text: str | None) -> str | None:
    """The form of the `taken` column, or `None` for blanks, zeros and days that do not exist."""
    if text and _PLAIN_EXIF_TIME.fullmatch(text):
        return f"{text[:4]}-{text[5:7]}-{text[8:10]}T{text[11:]}"
    found = _TIME.match(text) if text else None
    if not found:
        return None
    year, month, day, hour, minute, second, fraction, zone = found.groups("")
    hour = "00" if hour == "24" else hour  # some phones write the hour after midnight so, with the new day's date
    clock = f"T{hour.zfill(2)}:{minute.zfill(2)}:{second.zfill(2)}" if hour else ""
    time = f"{year}-{month.zfill(2)}-{day.zfill(2)}{clock}"
    try:
        datetime.fromisoformat(time)
    except ValueError:
        return None
    if not "1800" < year < "2200":
        return None
    return time + (fraction if fraction.strip(".0") else "") + (f"{zone[:3]}:{zone[3:]}" if len(zone) == 5 else zone)


def unix_time(seconds: float, offset_minutes: int | None = None, *, earliest: float = 0) -> str | None:
    """`None` for 0, which programs write where they have no time."""
    if not earliest < seconds < 7e9:
        return None
    if offset_minutes is None or abs(offset_minutes) > 14 * 60:
        return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}Z"
    return with_zone(f"{_EPOCH + timedelta(seconds=seconds, minutes=offset_minutes):%Y-%m-%dT%H:%M:%S}", offset_minutes)


def with_zone(wall_clock: str, minutes_east: int) -> str:
    hours, minutes = divmod(abs(minutes_east), 60)
    return f"{wall_clock}{'-' if minutes_east < 0 else '+'}{hours:02}:{minutes:02}"


def is_zone(minutes_east: int | None) -> bool:
    return minutes_east in _ZONES


def zone_between(wall_clock: datetime, utc: datetime, *, within_s: float = 15) -> int | None:
    """The offset in minutes that makes them the same moment, if there is such a time zone."""
    seconds = (wall_clock - utc).total_seconds()
    minutes = round(seconds / 900) * 15
    return minutes if minutes in _ZONES and abs(seconds - 60 * minutes) <= within_s else None


def has_hour(time: str | None) -> TypeGuard[str]:
    """Whether it has both a date and a time of day."""
    return time is not None and "T" in time


def has_zone(time: str) -> bool:
    return len(time) > 19 and (time[-1] == "Z" or time[-6] in "+-")


def seconds_since(time: str, utc: str) -> float:
    """`time` minus `utc`. Without a zone, `time` counts as UTC. `utc` may be `10:00:00Z`, on the nearest day."""
    later = datetime.fromisoformat(time if has_zone(time) else f"{time}Z")
    if "T" in utc:
        return (later - datetime.fromisoformat(utc)).total_seconds()
    return ((later - datetime.fromisoformat(f"{time[:10]}T{utc}")).total_seconds() + 43_200) % 86_400 - 43_200


def numbers_in(text: str) -> tuple[float, ...]:
    """Decimals and fractions. Empty if one divides by zero, which is how Exif says "unknown"."""
    try:
        return tuple(float(top) / float(bottom or 1) for top, bottom in _NUMBER.findall(text))
    except ZeroDivisionError:
        return ()


def degrees(parts: tuple[float, ...], hemisphere: str) -> float | None:
    """From degrees, minutes and seconds, or the first one or two of them."""
    if not parts:
        return None
    whole, minutes, seconds = (*parts, 0, 0)[:3]
    size = abs(whole) + abs(minutes) / 60 + abs(seconds) / 3600
    return -size if hemisphere[:1] in ("S", "W", "s", "w") or min(parts) < 0 else size


def iso_6709(text: str | None) -> tuple[float | None, float | None]:
    """A video's `+48.8125+002.4862/`. More digits before the point are minutes, and then seconds."""
    found = _ISO_6709.match(text or "")
    if not found:
        return None, None
    return _packed_degrees(found[1], found[2], found[3], 2), _packed_degrees(found[4], found[5], found[6], 3)


def _packed_degrees(sign: str, digits: str, fraction: str, width: int) -> float | None:
    cuts = (digits[:width], digits[width : width + 2], digits[width + 2 :])
    parts = [cut for cut in cuts if cut] if len(digits) in (width + 2, width + 4) else [digits]
    parts[-1] += fraction
    return degrees(tuple(map(float, parts)), "S" if sign == "-" else "N")
