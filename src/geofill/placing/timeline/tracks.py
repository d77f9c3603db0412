"""Puts track points on the timeline, and numbers the tracks as devices."""

from collections import defaultdict

import polars as pl

from geofill.placing.rules import Rules, Scope
from geofill.placing.timeline.zones import offsets_at, zones_at
from geofill.text.times import HOUR_S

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


def timed_points(points: pl.DataFrame, first_device: int, rules: Rules) -> pl.DataFrame:
    """With `seconds` and `device`, sorted by device and time. A visit is two adjacent rows."""
    points = in_utc(points).drop_nulls(["time", "lat", "lon"]).with_columns(pl.col("named").fill_null(False))
    tracks = _numbered(points, first_device, rules)
    points = points.join(tracks, on=["track", "named"], maintain_order="left").sort(
        "device", "time", maintain_order=True
    )
    points = points.with_row_index().with_columns(seconds=pl.col("time").dt.epoch("us") / 1e6)
    ends = points.filter(pl.col("until").is_not_null()).with_columns(seconds=pl.col("until").dt.epoch("us") / 1e6)
    return pl.concat([points, ends]).sort("index", maintain_order=True).drop("index")


def _numbered(points: pl.DataFrame, first_device: int, rules: Rules) -> pl.DataFrame:
    """Named tracks that follow each other are one person's, and so one device, unless a rule tells them apart."""
    end = pl.coalesce("until", "time").max().dt.epoch("s")
    tracks = points.group_by("track", "named").agg(start=pl.col("time").min().dt.epoch("s"), end=end)
    tracks = tracks.sort("start", "track", "named")
    singled_out = {name for rule in rules.companions for name in rule.devices}
    scopes: dict[str, tuple[Scope, ...]] = defaultdict(tuple)
    for rule in rules.tracks:
        scopes[rule.track] += (rule.scope,)
    free_from: dict[object, list[float]] = defaultdict(list)
    devices: dict[object, int] = {}
    numbers = []
    for name, named, start, finish in tracks.iter_rows():
        kind = scopes[name] if named and name not in singled_out else (name, named)
        ends = free_from[kind]
        lane = next((lane for lane, free in enumerate(ends) if free <= start + _OVERLAP_S), len(ends))
        ends[lane : lane + 1] = [finish]
        numbers.append(devices.setdefault((kind, lane), first_device + len(devices)))
    return tracks.select("track", "named", device=pl.Series(numbers, dtype=pl.Int64))


def zone_marks(points: pl.DataFrame) -> pl.DataFrame:
    """A few points an hour, with their `zone`, its `offset` and their `local` time."""
    slot = pl.col("seconds") // _MARK_EVERY_S
    marks = points.filter(((slot.diff() != 0) | (pl.col("device").diff() != 0)).fill_null(True))
    zones = zones_at(marks)
    offsets = offsets_at(zones, marks["seconds"]).fill_null(0)
    return marks.select("device", "named", "seconds", zone=zones, offset=offsets, local=pl.col("seconds") + offsets)
