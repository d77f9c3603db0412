"""The tags that geofill may change, under ExifTool's names, as text. Every container speaks these."""

import math
import re
from collections.abc import Mapping

from geofill.core import mark

Fields = Mapping[str, str]
Changes = Mapping[str, str | None]
"""New values; `None` removes a tag."""


def _names(group: str, *tags: str) -> tuple[str, ...]:
    return tuple(f"{group}:{tag}" for tag in tags)


MARK = "XMP-geofill"
MARK_VERSION = f"{MARK}:Version"
MARK_POSITION = _names(MARK, *mark.POSITION_FIELDS)
MARK_ALTITUDE = f"{MARK}:Altitude"
MARK_PLACE = _names(MARK, "City", "Region", "Country")
MARK_TIME = _names(MARK, *mark.TIME_FIELDS)
MARK_COPIED_TIME = f"{MARK}:{mark.COPIED_TIME}"

GPS_GROUPS = ("GPS", "XMP-exif")
VIDEO_COORDINATES = ("Keys:GPSCoordinates", "UserData:GPSCoordinates", "ItemList:GPSCoordinates")
_PAIRS = ("GPSLatitude", "GPSLatitudeRef", "GPSLongitude", "GPSLongitudeRef")
COORDINATES = (*(name for group in GPS_GROUPS for name in _names(group, *_PAIRS)), *VIDEO_COORDINATES)
BESIDE_COORDINATES = (
    *(name for group in GPS_GROUPS for name in _names(group, "GPSVersionID", "GPSStatus", "GPSMapDatum")),
    "UserData:LocationInformation",
)
PROVENANCE = tuple(name for g in GPS_GROUPS for name in _names(g, "GPSProcessingMethod", "GPSHPositioningError"))
ALTITUDE = tuple(name for group in GPS_GROUPS for name in _names(group, "GPSAltitude", "GPSAltitudeRef"))
PLACE = _names("XMP-photoshop", "City", "State", "Country")

SIDECAR_TIME = "XMP-exif:DateTimeOriginal"
CAPTURE_DATES = (
    *("ExifIFD:DateTimeOriginal", "IFD0:DateTimeOriginal", SIDECAR_TIME, "XMP-photoshop:DateCreated"),
    *("Keys:CreationDate", "UserData:DateTimeOriginal", "ItemList:ContentCreateDate", "UserData:ContentCreateDate"),
)
"""These mean nothing but when the picture was taken."""
FILE_DATES = (
    *("ExifIFD:CreateDate", "IFD0:ModifyDate", "XMP-exif:DateTimeDigitized", "XMP-tiff:DateTime"),
    *_names("XMP-xmp", "CreateDate", "ModifyDate", "MetadataDate"),
    "XMP-dc:Date",
)
"""A camera repeats the capture time in these. A scanner or an editor gives them a time of its own."""
HEADER_DATES = tuple(f"QuickTime:{of}{event}Date" for of in ("", "Track", "Media") for event in ("Create", "Modify"))
"""A video's, in UTC."""
DATES = (*CAPTURE_DATES, *FILE_DATES, *HEADER_DATES)
OFFSETS = {
    "ExifIFD:DateTimeOriginal": "ExifIFD:OffsetTimeOriginal",
    "ExifIFD:CreateDate": "ExifIFD:OffsetTimeDigitized",
    "IFD0:ModifyDate": "ExifIFD:OffsetTime",
}
"""Exif keeps each date's offset in a tag of its own."""
IPTC_DATES = _names("IPTC", "DateCreated", "TimeCreated", "DigitalCreationDate", "DigitalCreationTime")
ABOUT_TIME = (*DATES, *OFFSETS.values(), *IPTC_DATES)

WORDS = _names("XMP-dc", "Title", "Description", "Subject")
KEYWORDS, KEYWORD_SEPARATOR = WORDS[2], "\n"

ABOUT_POSITION = (*COORDINATES, *BESIDE_COORDINATES, *PROVENANCE, *ALTITUDE, *PLACE)
MARKS_OF_POSITION = (*MARK_POSITION, MARK_ALTITUDE, *MARK_PLACE)
MANAGED = frozenset(
    (*ABOUT_POSITION, *ABOUT_TIME, *WORDS, *MARKS_OF_POSITION, *MARK_TIME, MARK_COPIED_TIME, MARK_VERSION)
)

NUMERIC = frozenset(
    name
    for group in GPS_GROUPS
    for name in _names(group, "GPSLatitude", "GPSLongitude", "GPSAltitude", "GPSHPositioningError")
)


def mark_in(fields: Fields) -> mark.Mark:
    return {name.partition(":")[2]: value for name, value in fields.items() if name.startswith(MARK)}


def positions_in(fields: Fields) -> list[tuple[float, float]]:
    """Every usable position. 0,0, impossible values and a fix that the receiver called void are none."""
    pairs = [
        (_signed(fields, f"{group}:GPSLatitude"), _signed(fields, f"{group}:GPSLongitude"))
        for group in GPS_GROUPS
        if f"{group}:GPSLatitude" in fields and fields.get(f"{group}:GPSStatus") != "V"
    ]
    for name in VIDEO_COORDINATES:
        if len(parts := fields.get(name, "").split()) >= 2:
            pairs.append((number(parts[0]), number(parts[1])))
    return [(lat, lon) for lat, lon in pairs if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon)]


def number(text: str) -> float:
    """From `-33.86`, `125/10` or `33,51.6S`. NaN if it is none of these."""
    text = text.strip()
    try:
        if "/" in text:
            above, below = text.split("/")
            return float(above) / float(below)
        whole, *parts = text.rstrip("NSEW").split(",")[:3]
        value = float(whole)
        for place, part in enumerate(parts, 1):
            value += float(part) / 60**place
    except ValueError, ZeroDivisionError:
        return math.nan
    return -value if text.endswith(("S", "W")) else value


def same_value(name: str, one: str | None, other: str | None) -> bool:
    """Whether two spellings mean the same. Programs respell what they copy."""
    if one is None or other is None or one == other:
        return one == other
    if name in NUMERIC:
        return abs(number(one) - number(other)) < 5e-8
    if name in VIDEO_COORDINATES:
        return list(map(number, one.split())) == list(map(number, other.split()))
    if name in DATES:
        return wall_clock(one) == wall_clock(other) and _offset(one) == _offset(other)
    return False


def wall_clock(date: str) -> str:
    """The digits of a date and time, to the second."""
    return re.sub(r"\D", "", date[:19])


def _offset(date: str) -> str:
    return date[19:].lstrip(".0123456789").replace("Z", "+00:00")


def _signed(fields: Fields, name: str) -> float:
    value = number(fields.get(name, ""))
    return -abs(value) if fields.get(f"{name}Ref", "").upper().startswith(("S", "W")) else value
