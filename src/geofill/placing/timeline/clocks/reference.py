"""What a device's clock is compared with: the anchors whose times are already trusted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.core.geo import points_of
from geofill.placing.timeline.clocks.runs import best_runs
from geofill.placing.timeline.probes import Probes
from geofill.placing.timeline.signs.fixes import Path
from geofill.placing.timeline.signs.habits import HABIT_COSTS, HABITS, weigh_both
from geofill.placing.timeline.signs.likeness import Likeness
from geofill.placing.timeline.signs.rhythm import Rhythm
from geofill.placing.timeline.signs.stops import Stops
from geofill.placing.timeline.zones import offsets_at

_FRESH_AFTER_S = 300  # a picture this long after the last one is wholly new evidence


class Reference:
    def __init__(self, anchors: pl.DataFrame, points: pl.DataFrame, marks: pl.DataFrame, lanes: list[Stops]) -> None:
        """From located probes, and the track points with their zone marks and stops."""
        self._anchors, self._points, self.lanes = anchors.sort("seconds"), points, lanes
        self.rows: Rows = self._anchors["row"].to_numpy()
        self.times: Floats = self._anchors["seconds"].to_numpy()
        self.rhythm = Rhythm(self.times)
        offsets = offsets_at(self._anchors["zone"], self._anchors["seconds"]).fill_null(0)
        zoned = pl.concat([self._anchors.select("seconds", offsets), marks.select("seconds", "offset")]).sort("seconds")
        self.present: Floats = zoned["seconds"].to_numpy()
        """Times at which some position is known."""
        self._east: Floats = zoned["offset"].to_numpy()
        self._halfway = (self.present[1:] + self.present[:-1]) / 2
        self._halfway_local = np.maximum.accumulate(self._halfway + (self._east[1:] + self._east[:-1]) / 2)

    @cached_property
    def path(self) -> Path:
        both = pl.concat([table.select("seconds", "lat", "lon") for table in (self._anchors, self._points)])
        both = both.sort("seconds")
        return Path(both["seconds"].to_numpy(), points_of(both))

    @cached_property
    def beats(self) -> Floats:
        """The moments at which a companion would be likeliest to take a picture."""
        return np.sort(np.concatenate([self.times, *(lane.beats for lane in self.lanes)]))

    def east(self, utc: Floats) -> Floats:
        """The UTC offset of local time."""
        return self._east[np.searchsorted(self._halfway, utc)]

    def to_utc(self, local: Floats) -> Floats:
        return local - self._east[np.searchsorted(self._halfway_local, local)]

    def gap_s(self, utc: Floats) -> Floats:
        return np.asarray(np.abs(self.present[np.searchsorted(self._halfway, utc)] - utc))


@dataclass(frozen=True)
class Judge:
    """Weighs any guess at when some probes were taken, by every sign."""

    probes: Probes
    reference: Reference
    likeness: Likeness

    def weigh(self, index: Rows, times: Floats) -> Floats:
        """`times` has a row for each guess, and a column for each probe of `index`."""
        pause, points = self.probes.pause[index], self.probes.points[index]
        closeness, looks = self.reference.rhythm.closeness(times, pause), self.likeness.looks(index, times, pause)
        by_habit = np.array([weigh_both(closeness, looks, habit) for habit in HABITS])
        fits = best_runs(by_habit.reshape(-1, len(index)))[0].reshape(len(HABITS), -1) - HABIT_COSTS[:, None]
        weights = by_habit[fits.argmax(axis=0), np.arange(len(times))]
        for lane in self.reference.lanes:
            weights += lane.weigh(times, pause)
        fixed = np.isfinite(points[:, 0])
        if fixed.any():
            weights[..., fixed] += freshness(pause[fixed]) * self.reference.path.weigh(times[..., fixed], points[fixed])
        return np.asarray(weights)


def freshness(pause: Floats) -> Floats:
    return np.asarray(np.minimum(pause / _FRESH_AFTER_S, 1) ** 0.3)
