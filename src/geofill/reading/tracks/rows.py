"""Turns the text of GPX and TCX into points. Both define their times as UTC, so one without a zone is UTC too."""

from collections.abc import Iterator

import polars as pl

from geofill.reading.media.fix_quality import METRES_PER_DOP
from geofill.reading.tables.raw import CellError
from geofill.reading.tracks.points import to_points

Cells = list[str | None]
"""Rows, one after the other. Each has its kind of point, one of `KINDS`; then its latitude, longitude, altitude, time
and HDOP. A tuple for each would cost as much as finding it."""

KINDS = ("trkpt", "wpt", "rtept")
_TEXTS = ("kind", "lat", "lon", "altitude_m", "time", "accuracy_m")
WIDTH = len(_TEXTS)
_ROWS_AT_ONCE = 100_000


class RowCollector:
    """Converts the rows of many files together, since that costs as much for ten rows as for a thousand."""

    def __init__(self) -> None:
        self._rows: Cells = []
        self._files: list[int] = []
        self._parts: list[pl.DataFrame] = []

    def add(self, number: int, batches: Iterator[Cells]) -> None:
        for rows in batches:
            self._rows += rows
            self._files += [number] * (len(rows) // WIDTH)
            if len(self._files) >= _ROWS_AT_ONCE:
                self._convert()

    def points(self) -> list[pl.DataFrame]:
        """With `file`. Waypoints count only in a file that has no track: their time is often when they were typed."""
        self._convert()
        if not self._parts:
            return []
        points = pl.concat(self._parts).filter(pl.col("kind") == pl.col("kind").min().over("file"))
        return [points.drop("kind").with_columns(pl.col("accuracy_m") * METRES_PER_DOP, local=False)]

    def _convert(self) -> None:
        if not self._rows:
            return
        raw = pl.DataFrame([pl.Series(name, self._rows[at::WIDTH], pl.String) for at, name in enumerate(_TEXTS)])
        raw = raw.with_columns(
            pl.col("kind").cast(pl.Enum(KINDS)).to_physical(), file=pl.Series(self._files, dtype=pl.UInt32)
        )
        self._rows, self._files = [], []
        try:
            self._parts.append(to_points(raw))
        except CellError:  # dates in a form that these formats do not allow must not cost the other files theirs
            self._parts.append(
                to_points(raw.with_columns(pl.when(pl.col("time").str.contains(r"^\s*\d{4}")).then("time")))
            )
