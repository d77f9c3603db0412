"""The known positions just before and after each item: its session's anchors, and the points of a named track."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.placing.candidates import ITEM_NAME
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.sessions import sessions
from geofill.placing.timeline.tracks import in_utc


@dataclass(frozen=True)
class Side:
    """For each item, some known positions on one side of it in time, closest first."""

    known: Rows
    """Rows of `Neighbours.known`; meaningless where the gap is infinite."""
    gap_s: Floats

    def merged(self, other: Side, depth: int) -> Side:
        """The closest of both; of two that are equally close, this side's."""
        known, gap_s = np.hstack([self.known, other.known]), np.hstack([self.gap_s, other.gap_s])
        order = np.argsort(gap_s, axis=1, kind="stable")[:, :depth]
        return Side(np.take_along_axis(known, order, axis=1), np.take_along_axis(gap_s, order, axis=1))


@dataclass(frozen=True)
class Neighbours:
    rows: Rows
    """The items to estimate that have any neighbour."""
    before: Side
    after: Side
    known: pl.DataFrame
    """`id`, `path`, `lat`, `lon` and `anchor` of the collection's items, and then of track points."""
    line: pl.DataFrame
    """The sessions."""

    def look_up(self, known: Rows) -> pl.DataFrame:
        return self.known[known].select("lat", "lon", "anchor", name=ITEM_NAME)


def neighbours_in_time(collection: Collection, settings: Settings, depth: int = 1) -> Neighbours:
    line = sessions(collection, settings)
    row, seconds, session = (line[name].to_numpy() for name in ("row", "seconds", "session"))
    located = collection.located[row]
    wanted = np.zeros(collection.own, bool)
    wanted[collection.asked] = True
    anchors, asked = np.flatnonzero(located), np.flatnonzero(wanted[row])
    anchors_before = np.cumsum(located)[asked]

    sides = []
    for steps in (-1 - np.arange(depth), np.arange(depth)):
        # Steps past either end land on the appended -1.
        place = np.append(anchors, -1)[np.clip(anchors_before[:, None] + steps, -1, len(anchors))]
        usable = (place >= 0) & (session[place] == session[asked, None])
        sides.append(Side(row[place], np.where(usable, np.abs(seconds[place] - seconds[asked, None]), np.inf)))

    known = collection.items.select("id", "path", "lat", "lon", anchor=pl.int_range(pl.len()))
    track = _named_track(collection)
    if len(track):
        on_track = _track_sides(track, line, asked, settings, depth)
        sides = [a.merged(Side(b.known + len(known), b.gap_s), depth) for a, b in zip(sides, on_track, strict=True)]
        known = pl.concat([known, track.select("id", "lat", "lon")], how="diagonal")

    reached = np.isfinite(np.minimum(sides[0].gap_s[:, 0], sides[1].gap_s[:, 0]))
    before, after = (Side(side.known[reached], side.gap_s[reached]) for side in sides)
    return Neighbours(row[asked[reached]], before, after, known, line)


def _named_track(collection: Collection) -> pl.DataFrame:
    points = in_utc(collection.tracks.filter("named")).drop_nulls(["time", "lat", "lon"])
    start, end = (pl.coalesce(name, "time").dt.epoch("us") / 1e6 for name in ("time", "until"))
    return points.select("lat", "lon", id="a point of " + pl.col("track"), start=start, end=end).sort(
        "start", maintain_order=True
    )


def _track_sides(track: pl.DataFrame, line: pl.DataFrame, asked: Rows, settings: Settings, depth: int) -> list[Side]:
    """A point counts for an item if it would fall in the item's session. During a visit, the gap to it is zero."""
    seconds = pl.col("seconds")
    spans = line.select(seconds, first=seconds.min().over("session"), last=seconds.max().over("session"))[asked]
    now, first, last = (column.to_numpy()[:, None] for column in spans)
    starts, ends = np.append(track["start"], np.inf), np.append(track["end"], -np.inf)
    passed = np.searchsorted(starts, now, side="right")
    earlier = np.maximum(passed - 1 - np.arange(depth), -1)
    later = np.minimum(passed + np.arange(depth), len(track))
    since = np.where(first - ends[earlier] <= settings.session_gap_s, np.maximum(now - ends[earlier], 0), np.inf)
    until = np.where(starts[later] - last <= settings.session_gap_s, starts[later] - now, np.inf)
    return [Side(earlier, since), Side(later, until)]
