"""Reads the subtitles in which a DJI drone records its flight."""

import math
import re

from geofill.reading.media.tags import Tags
from geofill.reading.media.values import iso_time

_DEGREES = r"\s*([+-]?\d+\.\d+)"
_NAMED = re.compile(rf"\[latitude\s*:{_DEGREES}\]\s*\[longt?itude\s*:{_DEGREES}\]")
_PAIR = re.compile(rf"GPS\s*\({_DEGREES},{_DEGREES},\s*[-\d.]+(M?)")
_TIME = re.compile(r"20\d\d[-.]\d\d?[-.]\d\d? \d\d?:\d\d:\d\d")


def read_subtitles(content: bytes) -> Tags:
    """The first position with a fix, and the drone's wall clock."""
    text = content.decode(errors="replace")
    named = ((found[1], found[2]) for found in _NAMED.finditer(text))
    # Models that end with a height in metres put the latitude first. Those that count satellites do not.
    pairs = ((found[1], found[2]) if found[3] else (found[2], found[1]) for found in _PAIR.finditer(text))
    tags = Tags()
    for positions in (named, pairs):
        for lat, lon in positions:
            tags.make = "DJI"
            if position := Tags().place(*_in_degrees(float(lat), float(lon))).position:
                tags.position = position
                break
    if (tags.make or "[iso" in text) and (time := _TIME.search(text)):
        tags.taken = iso_time(time[0])
    return tags


def _in_degrees(lat: float, lon: float) -> tuple[float, float]:
    """Some models give radians. As degrees, any such pair would lie in open sea, in the Gulf of Guinea."""
    is_radians = abs(lat) <= math.pi / 2 and abs(lon) <= math.pi
    return (math.degrees(lat), math.degrees(lon)) if is_radians else (lat, lon)
