"""GeoJSON features that have times, and the plain JSON points of OwnTracks and its kind."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from geofill.reading.tracks.google import Record, Row

_TIME = ("time", "timestamp", "tst", "datetime", "date_time", "taken", "when", "Time", "Timestamp", "date")
_ACCURACY = ("accuracy", "horizontal_accuracy", "accuracy_m", "acc")
_ALTITUDE = ("altitude", "ele", "elevation", "alt")


def feature_rows(feature: Record) -> Iterator[Row]:
    """A line's times stand in a list among its properties, or as a fourth number in each position."""
    properties, geometry = feature.get("properties") or {}, feature["geometry"]
    kind, positions = geometry["type"], geometry["coordinates"]
    if kind == "Point":
        lon, lat, *rest = positions
        yield point_row(dict(zip(("altitude", "time"), rest, strict=False)) | properties | {"lat": lat, "lon": lon})
    elif kind in ("LineString", "MultiPoint", "MultiLineString"):
        times = (properties.get("coordinateProperties") or {}).get("times")
        times = times or _first(properties, ("coordTimes", "times", "timestamps", "time"))
        times = times if isinstance(times, list) else []
        if kind == "MultiLineString":
            positions = list(chain.from_iterable(positions))
            times = list(chain.from_iterable(times)) if times and isinstance(times[0], list) else times
        for (lon, lat, *rest), time in zip_longest(positions, times if len(times) == len(positions) else ()):
            altitude, own_time = (*rest, None, None)[:2]
            yield time or own_time, lat, lon, altitude, None, None, None


def point_row(point: Record) -> Row:
    lat, lon = _first(point, ("lat", "latitude")), _first(point, ("lon", "lng", "longitude"))
    # An OwnTracks waypoint is a region on the map, dated when it was drawn.
    time = None if point.get("_type") == "waypoint" else _first(point, _TIME)
    return time, lat, lon, _first(point, _ALTITUDE), _first(point, _ACCURACY), None, None


def _first(record: Record, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None
