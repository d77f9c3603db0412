"""People stop to take pictures, and take them while their track is being recorded."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask
from geofill.core.geo import metres_between, points_of
from geofill.placing.timeline.stamps import HOUR_S

_STEP_S = 15  # over shorter steps, GPS noise looks like walking
_STROLL_M_PER_S = 0.4
_STOPPED = 0.7  # the share of pictures that are taken standing
_LOST_S = 1800
_PAUSED_S, _PAUSED_M = 3 * HOUR_S, 300
_WIDEST_S, _NARROWEST_S = HOUR_S, 60
_BEAT_S = 90


class Stops:
    def __init__(self, points: pl.DataFrame) -> None:
        """`points` are those of one lane: tracks that follow each other."""
        visit = pl.col("until").is_not_null()
        points = points.sort("seconds", maintain_order=True)
        points = points.filter(visit | ((pl.col("seconds") // _STEP_S).diff() != 0).fill_null(True))
        self._times, places = points["seconds"].to_numpy(), points_of(points)
        seconds, metres = np.diff(self._times), metres_between(places[1:], places[:-1])
        usual = np.median(seconds) if len(seconds) > 2 else 0
        visiting = points.select((pl.col("until") > pl.col("time")) & (pl.col("until") == pl.col("until").shift(-1)))
        recorded = (
            (seconds <= np.clip(3 * usual, _LOST_S, _PAUSED_S))
            | ((seconds <= _PAUSED_S) & (metres < _PAUSED_M))
            | visiting.to_series().fill_null(False).to_numpy()[:-1]
        )
        still = recorded / (1 + (metres / np.maximum(seconds, 1) / _STROLL_M_PER_S) ** 4)
        self._recorded_s, self._still_s = (np.r_[0, np.cumsum(seconds * share)] for share in (recorded, still))
        self.starts, self.ends = self._times[np.r_[True, ~recorded]], self._times[np.r_[~recorded, True]]
        """The spans that were recorded without a break."""
        halts = np.diff(np.r_[0, still > 0.5, 0])
        arrived, left = self._times[halts == 1], self._times[halts == -1]
        inward = np.minimum((left - arrived) / 2, _BEAT_S)
        self.beats: Floats = np.unique(np.r_[arrived + inward, left - inward].round())
        """The likeliest moments for a picture: just after each arrival, and before each departure."""

    def weigh(self, times: Floats, pause: Floats) -> Floats:
        """Compares how still the track is at each time with how still it is around it, as `Rhythm` does."""
        here, recorded = self._stillness(times, np.full_like(pause, _STEP_S))
        usual = self._stillness(times, np.clip(2 * pause, _NARROWEST_S, _WIDEST_S))[0]
        return np.where(recorded, np.log(1 - _STOPPED + _STOPPED * (here + 0.02) / (usual + 0.02)), 0)

    def outside_s(self, times: Floats) -> Floats:
        """How long before or after the recorded spans each time is; 0 inside one."""
        after = np.searchsorted(self.starts, times, side="right")
        since, until = times - np.r_[-np.inf, self.ends][after], np.r_[self.starts, np.inf][after] - times
        return np.asarray(np.maximum(np.minimum(since, until), 0))

    def _stillness(self, times: Floats, reach: Floats) -> tuple[Floats, Mask]:
        still, recorded = (
            np.interp(times + reach, self._times, total) - np.interp(times - reach, self._times, total)
            for total in (self._still_s, self._recorded_s)
        )
        return still / np.maximum(recorded, 1), recorded >= 1
