"""Copy the known position that is closest in time, as osxphotos does. The score is that time, in seconds."""

import numpy as np
import polars as pl

from geofill.placing.baselines.neighbours import neighbours_in_time
from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    neighbours = neighbours_in_time(collection, settings, settings.candidates)
    closest = neighbours.before.merged(neighbours.after, settings.candidates)
    item, place = np.nonzero(np.isfinite(closest.gap_s))
    ranking = neighbours.look_up(closest.known[item, place]).select(
        row=pl.Series(neighbours.rows[item]),
        rank=pl.Series(place + 1),
        lat="lat",
        lon="lon",
        score=pl.Series(closest.gap_s[item, place]),
        anchor="anchor",
        why="close in time to " + pl.col("name"),
    )
    return ranking.cast(RANKING)
