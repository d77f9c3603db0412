"""Parses IPTC records, where programs older than XMP keep captions and keywords, and edits their dates in place."""

import hashlib
import re
import struct
from collections.abc import Iterator

from geofill.metadata.errors import Refusal
from geofill.metadata.fields import IPTC_DATES, Changes
from geofill.metadata.tiff import Content

_RECORDS, _DIGEST = b"8BIM\4\4\0\0", b"8BIM\4\x25\0\0\0\0\0\x10"
_HEAD = struct.Struct(">BBBH")
_DATES = dict(zip((55, 60, 62, 63), IPTC_DATES, strict=True))


def in_photoshop_resources(block: bytes) -> tuple[int, int]:
    """Where the records start and end."""
    head, found, _ = block.partition(_RECORDS)
    start = len(head) + len(found) + 4
    return start, start + int.from_bytes(block[start - 4 : start])


def records(data: Content, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Those that describe the picture: each one's number, and where its value starts and ends."""
    end = min(end, len(data))
    while start + _HEAD.size <= end:
        sign, record, number, length = _HEAD.unpack_from(data, start)
        start += _HEAD.size + length
        if sign != 0x1C or start > end:
            return
        if record == 2:
            yield number, start - length, start


def dates_in(block: bytes) -> dict[str, str]:
    """Of a JPEG's Photoshop resources, as fields."""
    found = records(block, *in_photoshop_resources(block))
    return {_DATES[number]: _with_colons(block[start:end]) for number, start, end in found if number in _DATES}


def with_dates(block: bytes, changes: Changes) -> bytes:
    """The resources with these dates, each as long as the one that it replaces."""
    edited, (first, last) = bytearray(block), in_photoshop_resources(block)
    for number, start, end in records(block, first, last):
        if value := changes.get(_DATES.get(number, "")):
            edited[start:end] = value.replace(":", "").encode().ljust(end - start)[: end - start]
    # While this digest matches, Adobe's programs trust the XMP over the IPTC.
    old, new = (_DIGEST + hashlib.md5(each[first:last], usedforsecurity=False).digest() for each in (block, edited))
    result = bytes(edited).replace(old, new)
    if dates_in(result) != {**dates_in(block), **changes}:
        raise Refusal("its IPTC dates did not read back as intended")
    return result


def _with_colons(value: bytes) -> str:
    """As ExifTool spells them: `2024:05:03`, `10:00:00+02:00`."""
    text = value.decode("latin-1")
    return re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", re.sub(r"^(\d{2}|\d{4})(\d\d)(\d\d)(?!\d)", r"\1:\2:\3", text))
