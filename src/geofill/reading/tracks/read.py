"""Track files in, points out."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import polars as pl

from geofill.core.errors import InputError
from geofill.core.paths import path_to_text
from geofill.reading.archives import is_zip, members
from geofill.reading.tables.raw import CellError
from geofill.reading.tracks import invented, rollover
from geofill.reading.tracks.detect import Format, format_of, looks_like_a_track, may_be_a_track
from geofill.reading.tracks.fit import read_fit
from geofill.reading.tracks.gpx import gpx_rows
from geofill.reading.tracks.invented import NoJourney
from geofill.reading.tracks.json_tracks import read_json, read_json_lines
from geofill.reading.tracks.kml import read_kml
from geofill.reading.tracks.line_logs import read_bramor, read_igc, read_winplus
from geofill.reading.tracks.nmea import read_nmea
from geofill.reading.tracks.points import POINTS
from geofill.reading.tracks.rows import Cells, RowCollector
from geofill.reading.tracks.table_tracks import read_table_track
from geofill.reading.tracks.tcx import tcx_rows
from geofill.reading.unpacking import InputFile, inner_suffix, read_head

READER = 2
"""Raise it when a reader learns something, so that cached tracks are read again."""

_ROW_READERS: dict[Format, Callable[[InputFile], Iterator[Cells]]] = {Format.GPX: gpx_rows, Format.TCX: tcx_rows}
_READERS: dict[Format, Callable[[InputFile], pl.DataFrame]] = {
    Format.KML: read_kml,
    Format.FIT: read_fit,
    Format.NMEA: read_nmea,
    Format.IGC: read_igc,
    Format.WINPLUS: read_winplus,
    Format.BRAMOR: read_bramor,
    Format.JSON: read_json,
    Format.JSON_LINES: read_json_lines,
    **dict.fromkeys((Format.CSV, Format.PARQUET, Format.WORKBOOK), read_table_track),
}
_NUMBERED = pl.Schema({**POINTS, "file": pl.UInt32()})
# Receivers that have not yet found the time write 1970, or 1901 or 1899, which are zero by other counts.
_IS_TIMED = pl.col("time").is_between(datetime(1971, 1, 1), datetime(2100, 1, 1))


class Remark(IntEnum):
    """The cache of tracks stores these numbers."""

    WARNING = 0
    REFUSED = 1
    NO_JOURNEY = 2


class Tracks(NamedTuple):
    points: pl.DataFrame
    """`POINTS`, and `file`, which counts in `files`. In order of file and time."""
    files: list[tuple[str, str]]
    """The path that was given, and the track's own, which differs for a member of a zip. Both as text."""
    remarks: list[tuple[str, Remark, str]]
    """With the path that was given."""

    def of(self, given: set[str]) -> Tracks:
        """Only what came from these paths."""
        kept = [number for number, (path, _) in enumerate(self.files) if path in given]
        file = pl.col("file").replace_strict(kept, list(range(len(kept))), default=None, return_dtype=pl.UInt32)
        points = self.points.with_columns(file).drop_nulls("file")
        return Tracks(points, [self.files[n] for n in kept], [each for each in self.remarks if each[0] in given])


def read_tracks(paths: Sequence[str | os.PathLike[str]], *, are_tracks: bool) -> Tracks:
    """Takes files and zips. Unless they are said to be tracks, those that do not look like one are passed over."""
    reader = _TrackReader()
    for path in map(Path, paths):
        if is_zip(path):
            reader.add_zip(InputFile(path))
        else:
            reader.add(path_to_text(path), InputFile(path), is_track=are_tracks)
    return reader.finish()


class _TrackReader:
    """Checks all files' points at once, which for thousands of small files is many times as fast."""

    def __init__(self) -> None:
        self._remarks: list[tuple[str, Remark, str]] = []
        self._files: list[tuple[str, str]] = []
        self._refused: set[int] = set()
        self._rows, self._frames = RowCollector(), [pl.DataFrame(schema=_NUMBERED)]
        self._dates: list[tuple[int, date]] = []
        self._may_be_routes: list[int] = []

    def add(self, given: str, file: InputFile, *, is_track: bool) -> None:
        """`given` is the path of the file, or of the zip that holds it."""
        number, suffix = len(self._files), inner_suffix(file.path)
        self._files.append((given, path_to_text(file.path)))
        try:
            head = read_head(file)
            if is_track or looks_like_a_track(head, suffix):
                self._read(number, file, head, format_of(head, suffix))
            else:
                self._files.pop()
        except CellError as error:
            self._refuse(number, InputError(f"{file}: {error}"))
        except InputError as error:
            self._refuse(number, error)
        else:
            self._remarks += ((given, Remark.WARNING, warning) for warning in file.warnings)

    def add_zip(self, archive: InputFile) -> None:
        given, first = str(archive), len(self._files)
        try:
            for file in members(archive, may_be_a_track):
                self.add(given, file, is_track=False)
        except InputError as error:
            self._remarks.append((given, Remark.REFUSED, str(error)))
            self._refused.update(range(first, len(self._files)))
        self._remarks += ((given, Remark.REFUSED, cause) for cause in archive.warnings)

    def finish(self) -> Tracks:
        """Corrects week rollovers, and refuses files without times, indoor rides and planned routes."""
        points = pl.concat([*self._frames, *self._rows.points()], how="diagonal")
        self._frames.clear()
        self._refuse_untimed(points)
        points = points.filter(_IS_TIMED, self._is_accepted())
        if (behind := rollover.behind_by_own_dates(points, self._dates)).any():
            for number in points["file"].filter(behind).unique().sort():
                given, path = self._files[number]
                self._remarks.append((given, Remark.WARNING, f"{path}: {rollover.NOTE}"))
            points = rollover.corrected(points, behind)
        points = _in_order(points)
        for number in invented.virtual_files(points):
            self._refuse(number, NoJourney.virtual(self._files[number][1]))
        for number in invented.planned_files(points.filter(pl.col("file").is_in(self._may_be_routes))):
            self._refuse(number, NoJourney.planned(self._files[number][1]))
        return Tracks(points.filter(self._is_accepted()), self._files, self._remarks)

    def _read(self, number: int, file: InputFile, head: bytes, found: Format | None) -> None:
        if not head.strip():
            raise InputError(f"{file}: no points: the file is empty")
        if found is None:
            formats = "GPX, KML, KMZ, TCX, FIT, NMEA, IGC, GeoJSON, CSV, Excel and Google Timeline"
            raise InputError(f"{file}: not a track: geofill reads {formats}")
        self._dates += ((number, day) for day in rollover.dates_stated(file.path.name, head))
        if found in (Format.GPX, Format.TCX, Format.KML):
            self._may_be_routes.append(number)
        if found in _ROW_READERS:
            self._rows.add(number, _ROW_READERS[found](file))
        else:
            self._frames.append(_READERS[found](file).select(*POINTS, file=pl.lit(number, pl.UInt32)))

    def _refuse_untimed(self, points: pl.DataFrame) -> None:
        year = pl.col("time").drop_nulls().first().dt.year()
        counts = points.group_by("file").agg(pl.len(), timed=_IS_TIMED.any(), year=year)
        for number in sorted(set(range(len(self._files))) - set(counts["file"])):
            self._refuse(number, InputError(f"{self._files[number][1]}: no points: nothing in it has a position"))
        for number, count, _, dated in counts.filter(~pl.col("timed")).sort("file").rows():
            cause = f"are dated {dated}, by a clock that was not set" if dated else "do not say when they were recorded"
            self._refuse(number, InputError(f"{self._files[number][1]}: no times: its {count:,} points {cause}"))

    def _refuse(self, number: int, error: InputError) -> None:
        if number not in self._refused:
            self._refused.add(number)
            kind = Remark.NO_JOURNEY if isinstance(error, NoJourney) else Remark.REFUSED
            self._remarks.append((self._files[number][0], kind, str(error)))

    def _is_accepted(self) -> pl.Expr:
        return ~pl.col("file").is_in(list(self._refused)) if self._refused else pl.lit(True)


def _in_order(points: pl.DataFrame) -> pl.DataFrame:
    """Of passing points at one moment, such as NMEA's two sentences for a fix, the most accurate stays."""
    file, time = pl.col("file"), pl.col("time")
    if points.select(((file < file.shift()) | ((file == file.shift()) & (time < time.shift()))).any()).item():
        points = points.sort("file", "time", maintain_order=True)
    shared = (time == time.shift()) | (time == time.shift(-1))
    repeats = points.with_row_index().filter(shared).sort("accuracy_m", nulls_last=True, maintain_order=True)
    duplicates = repeats.filter(~pl.struct("file", "time", "until").is_first_distinct())["index"]
    return (
        points.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(duplicates.implode()))
        if len(duplicates)
        else points
    )
