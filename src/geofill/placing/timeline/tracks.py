"""Puts track points on the timeline, and numbers the tracks as devices."""

import polars as pl

from geofill.placing.timeline.stamps import HOUR_S
from geofill.placing.timeline.zones import offsets_at, zones_at

_MARK_EVERY_S = HOUR_S / 4
_OVERLAP_S = 60


def in_utc(points: pl.DataFrame) -> pl.DataFrame:
    """The points with `time` and `until` in UTC, where the file gave them on the wall clock."""
    if not points["local"].any():
        return points
    zones = zones_at(points)
    moved = []
    for name in ("time", "until"):
        offsets = offsets_at(zones, points[name].dt.epoch("s"), local=True).fill_null(0).cast(pl.Int64)
        moved.append(pl.col(name) - pl.duration(seconds=pl.when("local").then(offsets).otherwise(0), time_unit="us"))
    return points.with_columns(*moved, local=False)


def timed_points(points: pl.DataFrame, first_device: int) -> pl.DataFrame:
    """With `seconds`, `device` and `lane`, sorted by device and time. A visit is two adjacent rows."""
    points = in_utc(points).drop_nulls(["time", "lat", "lon"]).with_columns(pl.col("named").fill_null(False))
    tracks = _numbered(points, first_device)
    points = points.join(tracks, on=["track", "named"], maintain_order="left").sort(
        "device", "time", maintain_order=True
    )
    points = points.with_row_index().with_columns(seconds=pl.col("time").dt.epoch("us") / 1e6)
    ends = points.filter(pl.col("until").is_not_null()).with_columns(seconds=pl.col("until").dt.epoch("us") / 1e6)
    return pl.concat([points, ends]).sort("index", maintain_order=True).drop("index")


def _numbered(points: pl.DataFrame, first_device: int) -> pl.DataFrame:
    """Tracks that follow each other share a `lane`. Named ones in a lane are one person's, and so one device."""
    end = pl.coalesce("until", "time").max().dt.epoch("s")
    tracks = points.group_by("track", "named").agg(start=pl.col("time").min().dt.epoch("s"), end=end)
    tracks = tracks.sort("start", "track", "named")
    free_from: dict[bool, list[float]] = {True: [], False: []}
    lanes = []
    for named, start, finish in tracks.select("named", "start", "end").iter_rows():
        ends = free_from[named]
        lane = next((lane for lane, free in enumerate(ends) if free <= start + _OVERLAP_S), len(ends))
        ends[lane : lane + 1] = [finish]
        lanes.append(2 * lane + (not named))
    tracks = tracks.with_columns(lane=pl.Series(lanes, dtype=pl.Int64))
    identity = pl.when("named").then("lane").otherwise(2 * (pl.len() + pl.int_range(pl.len())))
    return tracks.select("track", "named", "lane", device=identity.rank("dense").cast(pl.Int64) + first_device - 1)


def zone_marks(points: pl.DataFrame) -> pl.DataFrame:
    """A few points an hour, with their `zone`, its `offset` and their `local` time."""
    slot = pl.col("seconds") // _MARK_EVERY_S
    marks = points.filter(((slot.diff() != 0) | (pl.col("device").diff() != 0)).fill_null(True))
    zones = zones_at(marks)
    offsets = offsets_at(zones, marks["seconds"]).fill_null(0)
    return marks.select("device", "named", "seconds", zone=zones, offset=offsets, local=pl.col("seconds") + offsets)
