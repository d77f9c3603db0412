"""Google Timeline: Records.json, Semantic Location History, Timeline Edits, and the exports of Android and iOS."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import polars as pl

Record = dict[str, Any]
Row = tuple[Any, Any, Any, Any, Any, Any, Any]
"""Time, latitude, longitude, altitude, accuracy, the end of a visit, and the device."""

_CELL_DEGREES = 0.001


def e7_row(point: Record, time: Any = None, until: Any = None) -> Row:
    """A point in units of 10⁻⁷ degrees. Some exports wrote negative ones as unsigned integers."""
    lat, lon = point.get("latitudeE7", point.get("latE7")), point.get("longitudeE7", point.get("lngE7"))
    if lat is not None and lon is not None:
        lat, lon = ((int(lat) + 2**31) % 2**32 - 2**31) / 1e7, ((int(lon) + 2**31) % 2**32 - 2**31) / 1e7
    time = time or point.get("timestamp") or point.get("timestampMs")
    accuracy = point.get("accuracy") or point.get("accuracyMeters")
    return time, lat, lon, point.get("altitude"), accuracy, until, point.get("deviceTag")


def semantic_rows(record: Record) -> Iterator[Row]:
    """A visit or a journey of Semantic Location History."""
    event = record.get("placeVisit") or record["activitySegment"]
    span = event.get("duration", {})
    start, end = (span.get(f"{edge}Timestamp") or span.get(f"{edge}TimestampMs") for edge in ("start", "end"))
    if "centerLatE7" in event:  # where the phone was; `location` is only the place that Google took it for
        yield e7_row({"latE7": event["centerLatE7"], "lngE7": event["centerLngE7"]}, start, end)
    elif "location" in event:
        yield e7_row(event["location"], start, end)
    else:
        route = event.get("waypointPath", {}).get("waypoints") or [{}]
        yield e7_row(event.get("startLocation") or route[0], start)
        yield e7_row(event.get("endLocation") or route[-1], end)
    yield from map(e7_row, event.get("simplifiedRawPath", {}).get("points", ()))


def segment_rows(record: Record) -> Iterator[Row]:
    """A visit, a journey or a path of the export that phones make."""
    start, end = record["startTime"], record.get("endTime")
    if "visit" in record:
        yield _text_row(start, record["visit"]["topCandidate"]["placeLocation"], until=end)
    if "activity" in record:
        yield _text_row(start, record["activity"]["start"])
        yield _text_row(end, record["activity"]["end"])
    for step in record.get("timelinePath", ()):
        if (time := step.get("time")) is None:
            minutes = timedelta(minutes=float(step["durationMinutesOffsetFromStartTime"]))
            time = (datetime.fromisoformat(start) + minutes).isoformat()
        yield _text_row(time, step["point"])


def signal_row(record: Record) -> Row:
    """One of Android's `rawSignals`, or of Timeline Edits'."""
    position = record.get("position") or record["rawSignal"]["signal"]["position"]
    time, altitude = position["timestamp"], position.get("altitudeMeters")
    if "point" in position:
        return e7_row(
            position["point"] | {"altitude": altitude, "accuracy": position.get("accuracyMm", 0) / 1000}, time
        )
    return _text_row(time, position.get("LatLng") or position["latLng"], altitude, position.get("accuracyMeters"))


def without_devices_left_behind(points: pl.DataFrame) -> pl.DataFrame:
    """Records.json mixes an account's devices. Each day, only the most mobile one is kept for its hours."""
    if points["device"].drop_nulls().n_unique() < 2:
        return points
    cell = (pl.col("lat") // _CELL_DEGREES) * 1e6 + pl.col("lon") // _CELL_DEGREES
    day = pl.col("time").dt.date().alias("day")
    main_devices = (
        points.lazy()
        .drop_nulls("device")
        .group_by(day, main="device")
        .agg(places=cell.n_unique(), count=pl.len(), first=pl.min("time"), last=pl.max("time"))
        .sort("places", "count", "main")
        .unique("day", keep="last")
    )
    overruled = (pl.col("device") != pl.col("main")) & pl.col("time").is_between("first", "last")
    days = points.lazy().select("time", "device", day).join(main_devices, on="day", how="left", maintain_order="left")
    return points.filter(days.select(~overruled.fill_null(False)).collect().to_series())


def _text_row(time: Any, place: Any, altitude: Any = None, accuracy: Any = None, until: Any = None) -> Row:
    """From `48.85°, 2.35°` on Android, or `geo:48.85,2.35` on iOS."""
    text = place["latLng"] if isinstance(place, dict) else place
    lat, lon = text.removeprefix("geo:").replace("°", "").split(",")
    return time, float(lat), float(lon), altitude, accuracy, until, None
