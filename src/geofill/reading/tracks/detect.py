"""Tells a track's format from its first bytes: loggers and apps name their files as they please."""

import re
from enum import Enum, auto
from pathlib import PurePath

from geofill.reading.tables import names
from geofill.reading.tables.header import find_header
from geofill.reading.tables.raw import key_of
from geofill.reading.tables.workbooks import WORKBOOK_SUFFIXES
from geofill.reading.tracks.source import ESTIMATE_MARK
from geofill.reading.unpacking import inner_suffix

TRACK_SUFFIXES = (".gpx", ".kml", ".kmz", ".tcx", ".fit", ".nmea", ".nma", ".geojson", ".igc")
EITHER_SUFFIXES = ("", ".txt", ".log", ".json", ".jsonl", ".rec", ".xml", ".gps")


class Format(Enum):
    GPX = auto()
    KML = auto()
    TCX = auto()
    FIT = auto()
    NMEA = auto()
    IGC = auto()
    WINPLUS = auto()
    BRAMOR = auto()
    JSON = auto()
    JSON_LINES = auto()
    CSV = auto()
    PARQUET = auto()
    WORKBOOK = auto()


_ROOT = re.compile(
    rb"[^\w<]*+(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>[]*(?:\[.*?\]\s*)?>\s*)*+<(?:\w+:)?(\w+)", re.DOTALL
)
_ROOTS = {
    b"gpx": Format.GPX,
    **dict.fromkeys((b"kml", b"Document", b"Folder", b"Placemark"), Format.KML),
    **dict.fromkeys((b"TrainingCenterDatabase", b"History"), Format.TCX),
}
_SIGNATURES = {
    Format.JSON_LINES: rb'\A\S+\t[^\t]*\t\{"|\A\{[^\n]*\}\s*\n\{',
    Format.JSON: rb"\A[^\w\[{]*(\{|\[\s*[\[{\]])",
    Format.NMEA: rb'\$([A-Z]{2}(RMC|GGA|GLL)|PMGNTRK)"?[,;\t|]',
    Format.IGC: rb"[\r\n]B\d{13}[NS]\d{8}[EW]",
    Format.WINPLUS: rb"(?m)^TP,D,",
    Format.BRAMOR: rb"\d[ \t]+ypr\s",
}
_TRACK_KEYS = re.compile(
    rb'"(latitudeE7|timelineObjects|semanticSegments|rawSignals|timelineEdits|timelinePath|topCandidate|tst|geometry)"'
    rb'|\{(?=[^{}]{0,500}"lat(itude)?")(?=[^{}]{0,500}"(lon|lng|longitude)")(?=[^{}]{0,500}"time(stamp)?")'
)
# Google's saved places and reviews are GeoJSON, dated when they were saved.
_NOT_A_TRACK = re.compile(rb'"google_maps_url"|"Google Maps URL"|' + ESTIMATE_MARK.encode())


def format_of(head: bytes, suffix: str = "") -> Format | None:
    if head[8:12] == b".FIT":
        return Format.FIT
    if head.startswith(b"PAR1"):
        return Format.PARQUET
    if suffix in WORKBOOK_SUFFIXES:
        return Format.WORKBOOK
    text = head.replace(b"\0", b"")
    if root := _ROOT.match(text):
        return _ROOTS.get(root[1])
    for name, signature in _SIGNATURES.items():
        if re.search(signature, text):
            return name
    return Format.CSV if find_header(head) else None


def may_be_a_track(path: PurePath) -> bool:
    """By its name, for one among many files."""
    return inner_suffix(path) in (*TRACK_SUFFIXES, *EITHER_SUFFIXES, ".csv", ".tsv")


def looks_like_a_track(head: bytes, suffix: str = "") -> bool:
    """For a file that nobody called a track. Takeout's sidecars are JSON too, and a list of photos is CSV."""
    if suffix in TRACK_SUFFIXES and suffix != ".geojson":
        return ESTIMATE_MARK.encode() not in head
    if _NOT_A_TRACK.search(head):
        return False
    found = format_of(head)
    if found in (Format.JSON, Format.JSON_LINES):
        return bool(_TRACK_KEYS.search(head))
    if found is Format.CSV and (header := find_header(head)):
        keys = set(map(key_of, header.names))
        of_items = ("taken", "datetaken", "datetimeoriginal", "title", *names.TEXT["path"], *names.TEXT["user"])
        position = (*names.LAT, *names.LAT_E7, *names.LAT_LON, *names.START_LAT)
        time = (*names.TAKEN, *names.DATE, *names.TIME, *names.START)
        return keys.isdisjoint(of_items) and not keys.isdisjoint(position) and not keys.isdisjoint(time)
    return found not in (None, Format.PARQUET)
