"""The Exif tags that geofill may change, between their bytes and their text."""

import math
import struct
from fractions import Fraction
from functools import lru_cache

from geofill.metadata.errors import Refusal
from geofill.metadata.fields import number

BYTE, TEXT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL = 1, 2, 4, 5, 7, 10
TAGS = {
    "GPS:GPSVersionID": (0, BYTE),
    "GPS:GPSLatitudeRef": (1, TEXT),
    "GPS:GPSLatitude": (2, RATIONAL),
    "GPS:GPSLongitudeRef": (3, TEXT),
    "GPS:GPSLongitude": (4, RATIONAL),
    "GPS:GPSAltitudeRef": (5, BYTE),
    "GPS:GPSAltitude": (6, RATIONAL),
    "GPS:GPSStatus": (9, TEXT),
    "GPS:GPSMapDatum": (18, TEXT),
    "GPS:GPSProcessingMethod": (27, UNDEFINED),
    "GPS:GPSHPositioningError": (31, RATIONAL),
    "IFD0:ModifyDate": (0x0132, TEXT),
    "IFD0:DateTimeOriginal": (0x9003, TEXT),
    "ExifIFD:OffsetTime": (0x9010, TEXT),
    "ExifIFD:DateTimeOriginal": (0x9003, TEXT),
    "ExifIFD:CreateDate": (0x9004, TEXT),
    "ExifIFD:OffsetTimeOriginal": (0x9011, TEXT),
    "ExifIFD:OffsetTimeDigitized": (0x9012, TEXT),
}

_ANGLES = ("GPS:GPSLatitude", "GPS:GPSLongitude")
_ASCII = b"ASCII\0\0\0"


@lru_cache(maxsize=256)  # most values are the same in every file, and each is read before and after an edit
def decode(name: str, kind: int, value: bytes, order: str) -> str:
    """`kind` is the type that the file states, which need not be the standard's."""
    if kind in (RATIONAL, SIGNED_RATIONAL):
        pairs = list(struct.iter_unpack(order + ("II" if kind == RATIONAL else "ii"), value[: len(value) // 8 * 8]))
        if len(pairs) == 1 and name not in _ANGLES:
            return "{}/{}".format(*pairs[0])
        degrees = 0.0
        for (above, below), unit in zip(pairs, (1, 60, 3600), strict=False):
            if below or above or unit == 1:  # some cameras write 0/0 for no seconds
                degrees += above / below / unit if below else math.nan
        return f"{degrees:.7f}"
    if TAGS[name][1] == BYTE:
        return " ".join(map(str, value[:4]))
    return value.removeprefix(_ASCII).partition(b"\0")[0].decode("latin-1").strip()


@lru_cache(maxsize=256)
def encode(name: str, text: str, order: str) -> bytes:
    kind = TAGS[name][1]
    try:
        if name in _ANGLES:
            minutes, seconds = divmod(round(number(text) * 3600e5), 60 * 10**5)
            return struct.pack(f"{order}6I", minutes // 60, 1, minutes % 60, 1, seconds, 10**5)
        if kind == RATIONAL:
            parts = map(int, text.split("/")) if "/" in text else Fraction(text).as_integer_ratio()
            return struct.pack(f"{order}2I", *parts)
        if kind == BYTE:
            return bytes(map(int, text.split()))
        return _ASCII + text.encode("latin-1") if kind == UNDEFINED else text.encode("latin-1") + b"\0"
    except ValueError, struct.error:
        raise Refusal(f"{text!r} does not fit in {name}") from None
