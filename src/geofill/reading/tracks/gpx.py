"""GPX and Garmin's TCX, as rows of text. Both define their times as UTC, so one without a zone is UTC too."""

from collections.abc import Iterator

import polars as pl

from geofill.reading.media.fix_quality import METRES_PER_DOP
from geofill.reading.tables.raw import CellError
from geofill.reading.tracks.invented import NoJourney, is_virtual_type, names_a_trainer
from geofill.reading.tracks.markup import Element, children, element_batches, local_name
from geofill.reading.tracks.points import to_points
from geofill.reading.unpacking import InputFile

Row = tuple[int, str | None, str | None, str | None, str | None, str | None]
"""The kind of point, as an index of `_KINDS`; then its time, latitude, longitude, altitude and HDOP."""

_KINDS = {"trkpt": 0, "wpt": 1, "rtept": 2}
_TEXTS = ("time", "lat", "lon", "altitude_m", "accuracy_m")
_ROWS_AT_ONCE = 100_000


def gpx_rows(file: InputFile) -> Iterator[list[Row]]:
    virtual: Element | None = None
    found = False
    for batch in element_batches(file, *_KINDS, "name", "type"):
        rows: list[Row] = []
        creator = batch[0].getroottree().getroot().get("creator", "")
        if names_a_trainer(creator, whole=True):
            raise NoJourney.virtual(file)
        for element in batch:
            kind = _KINDS.get(name := local_name(element.tag))
            if kind is None:
                label, parent = element.text or "", element.getparent()
                says_so = is_virtual_type(label, creator) if name == "type" else names_a_trainer(label)
                if says_so and parent is not None and local_name(parent.tag) == "trk":
                    virtual = parent
            elif virtual is None or virtual not in element.iterancestors():
                text = children(element).get
                if text("fix") != "none":
                    rows.append((kind, text("time"), element.get("lat"), element.get("lon"), text("ele"), text("hdop")))
        found = found or bool(rows)
        yield rows
    if virtual is not None and not found:
        raise NoJourney.virtual(file)


def tcx_rows(file: InputFile) -> Iterator[list[Row]]:
    """Also for the older logbook of a Forerunner, which has shorter names."""
    for batch in element_batches(file, "Trackpoint", "Name", "Notes"):
        rows: list[Row] = []
        for element in batch:
            if local_name(element.tag) != "Trackpoint":
                owner = local_name(next(element.iterancestors(), element).tag)
                if names_a_trainer(element.text or "", whole=owner in ("Creator", "Author")):
                    raise NoJourney.virtual(file)
                if owner == "Course":
                    raise NoJourney.planned(file)
            elif (position := element.find("{*}Position")) is not None:
                text = (children(element) | children(position)).get
                lat, lon = text("LatitudeDegrees") or text("Latitude"), text("LongitudeDegrees") or text("Longitude")
                rows.append((0, text("Time"), lat, lon, text("AltitudeMeters") or text("Altitude"), None))
        yield rows


class RowCollector:
    """Types the rows of many files together, since typing costs as much for ten rows as for a thousand."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._files: list[int] = []
        self._parts: list[pl.DataFrame] = []

    def add(self, number: int, batches: Iterator[list[Row]]) -> None:
        for rows in batches:
            self._rows += rows
            self._files += [number] * len(rows)
            if len(self._rows) >= _ROWS_AT_ONCE:
                self._type_rows()

    def points(self) -> list[pl.DataFrame]:
        """With `file`. Waypoints count only in a file that has no track: their time is often when they were typed."""
        self._type_rows()
        if not self._parts:
            return []
        points = pl.concat(self._parts).filter(pl.col("kind") == pl.col("kind").min().over("file"))
        return [points.drop("kind").with_columns(pl.col("accuracy_m") * METRES_PER_DOP, local=False)]

    def _type_rows(self) -> None:
        if not self._rows:
            return
        kinds, *texts = zip(*self._rows, strict=True)
        raw = pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in zip(_TEXTS, texts, strict=True)])
        raw = raw.with_columns(file=pl.Series(self._files, dtype=pl.UInt32), kind=pl.Series(kinds, dtype=pl.UInt8))
        self._rows, self._files = [], []
        try:
            self._parts.append(to_points(raw))
        except CellError:  # dates in a form that these formats do not allow must not cost the other files theirs
            self._parts.append(
                to_points(raw.with_columns(pl.when(pl.col("time").str.contains(r"^\s*\d{4}")).then("time")))
            )
