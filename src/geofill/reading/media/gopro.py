"""Reads GPMF, the format of a GoPro's telemetry track and of the camera's details."""

import struct
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from geofill.metadata.mp4 import Box
from geofill.reading.media.tags import Tags, text_of
from geofill.reading.media.values import iso_time, seconds_since, unix_time

_MOST_SAMPLES = 120  # about one a second: a later fix is no longer where the clip starts
_LONGEST_SAMPLE = 1 << 20
_FROM_2000_S = 946_684_800
_SAME_CLOCK_S = 15 * 60
_MODELS = {"HD3": "HERO3", "HD4": "HERO4", "HD5": "HERO5 Black"}  # by firmware; later ones state their name


class Fix(NamedTuple):
    lat: float
    lon: float
    time: str | None


def read_gopro(movie: Box, user: dict[bytes, bytes], header_time: str | None) -> Tags:
    camera = dict(_entries(user.get(b"GPMF", b"")))
    tags = Tags(
        make="GoPro",
        model=text_of(camera.get(b"MINF")) or _MODELS.get((text_of(user.get(b"FIRM")) or "")[:3]),
        serial=text_of(camera.get(b"CASN")),
    )
    fix = next(filter(None, map(first_fix, islice(_samples(movie), _MOST_SAMPLES))), None)
    if fix:
        tags.place(fix.lat, fix.lon)
    satellite_time = fix.time if fix else None
    if not header_time:
        tags.created = satellite_time
    elif b"TZON" in camera:  # cameras that know their zone write UTC
        seconds = datetime.fromisoformat(header_time).timestamp()
        tags.created = unix_time(seconds, int.from_bytes(camera[b"TZON"], signed=True))
    else:
        is_utc = satellite_time and abs(seconds_since(header_time, satellite_time)) < _SAME_CLOCK_S
        tags.created = header_time if is_utc else header_time[:19]
    return tags


def first_fix(sample: bytes) -> Fix | None:
    """Without a lock the receiver repeats an old position, so those readings are passed over."""
    latest: dict[bytes, bytes] = {}
    for key, value in _entries(sample):
        latest[key] = value
        scale = int.from_bytes(latest.get(b"SCAL", b"")[:4])
        if key == b"GPS5" and scale and len(value) >= 8 and int.from_bytes(latest.get(b"GPSF", b"\3")) >= 2:
            lat, lon = struct.unpack_from(">ii", value)
            t = text_of(latest.get(b"GPSU")) or ""
            return Fix(lat / scale, lon / scale, iso_time(f"20{t[:2]}-{t[2:4]}-{t[4:6]} {t[6:8]}:{t[8:10]}:{t[10:]}Z"))
        if key == b"GPS9" and scale and len(value) % 32 == 0:
            for lat, lon, days, milliseconds, lock in struct.iter_unpack(">ii12xii2xH", value):
                if lock >= 2:
                    return Fix(lat / scale, lon / scale, unix_time(_FROM_2000_S + days * 86_400 + milliseconds / 1000))
        if key == b"GLPI" and len(value) >= 12 and any(value[4:12]):  # from a Karma drone
            lat, lon = struct.unpack_from(">4xii", value)
            milliseconds = int.from_bytes(dict(_entries(sample)).get(b"SYST", b"")[8:16])
            return Fix(lat / 1e7, lon / 1e7, unix_time(milliseconds / 1000))
    return None


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Keys and values in order. An entry of type 0 holds further entries, which simply follow."""
    at = 0
    while at + 8 <= len(data):
        key, kind, size, count = struct.unpack_from(">4sBBH", data, at)
        at += 8
        if kind:
            yield key, data[at : at + size * count]
            at += (size * count + 3) & ~3


def _samples(movie: Box) -> Iterator[bytes]:
    """Each chunk of the telemetry track holds one."""
    for table in movie.find(b"trak", b"mdia", b"minf", b"stbl"):
        if table.read(b"stsd")[12:16] == b"gpmd":
            width, starts = (4, narrow) if (narrow := table.read(b"stco")) else (8, table.read(b"co64"))
            sizes = table.read(b"stsz")
            for number in range(len(starts[8:]) // width):
                start = int.from_bytes(starts[8 + number * width :][:width])
                size = int.from_bytes(sizes[4:8]) or int.from_bytes(sizes[12 + 4 * number :][:4])
                yield movie.data[start : start + min(size, _LONGEST_SAMPLE)]
