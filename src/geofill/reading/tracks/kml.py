"""KML and KMZ: tracks, and placemarks that have a time."""

import re

import polars as pl

from geofill.reading.tracks.markup import Element, element_batches, local_name
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile

# Some loggers give a point's time only in the HTML table of its description.
_TIME_IN_TABLE = re.compile(r"<td[^>]*>[^<]{0,40}?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)")
_Row = tuple[str | None, str | None, str | None]
_COLUMNS = pl.Schema({"time": pl.String(), "until": pl.String(), "coordinates": pl.String()})


def read_kml(file: InputFile) -> pl.DataFrame:
    """As in GPX, single placemarks count only in a file that has no track."""
    tracks: list[_Row] = []
    marks: list[_Row] = []
    for batch in element_batches(file, track_blocks(file), "Placemark"):
        for placemark in batch:
            for track in (each for each in placemark.iter() if local_name(each.tag) == "Track"):
                times, places = (
                    [each.text for each in track if local_name(each.tag) == name] for name in ("when", "coord")
                )
                tracks += [(time, None, place) for time, place in zip(times, places, strict=False)]
            marks += _timed_geometry(placemark)
    numbers = pl.col("coordinates").str.extract_all(r"[^,\s]+")
    raw = pl.DataFrame(tracks or marks, _COLUMNS, orient="row").select(
        "time",
        "until",
        *(numbers.list.get(n, null_on_oob=True).alias(name) for n, name in enumerate(("lon", "lat", "altitude_m"))),
    )
    # A line that is clamped to the ground has an altitude of 0.
    return to_points(raw).with_columns(altitude_m=pl.when(pl.col("altitude_m") != 0).then("altitude_m"))


def _timed_geometry(placemark: Element) -> list[_Row]:
    """A point with a span of time is a visit. Of a line with one, only the two ends have a known time."""
    begin = placemark.findtext("{*}TimeStamp/{*}when") or placemark.findtext("{*}TimeSpan/{*}begin")
    end = placemark.findtext("{*}TimeSpan/{*}end")
    if not begin and (described := _TIME_IN_TABLE.search(placemark.findtext("{*}description") or "")):
        begin = f"{described[1]}Z"
    if line := (placemark.findtext(".//{*}LineString/{*}coordinates") or "").replace(", ", ",").split():
        return [(begin, None, line[0]), (end, None, line[-1])]
    return [(begin, end, placemark.findtext(".//{*}Point/{*}coordinates"))]
