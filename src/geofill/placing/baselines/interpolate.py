"""JKU's run 1: along the great circle between the known neighbours, in proportion to time.

It has one answer and no runners-up. The score is the time to the closer neighbour, in seconds.
"""

import numpy as np
import polars as pl

from geofill.core.geo import along_great_circle, points_of, to_degrees
from geofill.placing.baselines.neighbours import Neighbours, neighbours_in_time
from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    return between(neighbours_in_time(collection, settings))


def between(neighbours: Neighbours) -> pl.DataFrame:
    since, until = neighbours.before.gap_s[:, 0], neighbours.after.gap_s[:, 0]
    before, after = neighbours.before.known[:, 0], neighbours.after.known[:, 0]
    has_before, has_after = np.isfinite(since), np.isfinite(until)
    start = neighbours.look_up(np.where(has_before, before, after))
    end = neighbours.look_up(np.where(has_after, after, before))
    share = np.divide(since, since + until, out=np.zeros(len(since)), where=has_before & (since > 0))
    lat, lon = to_degrees(along_great_circle(points_of(start), points_of(end), share))

    # A position that is copied keeps every digit.
    copied = pl.Series(share == 0) | ((start["lat"] == end["lat"]) & (start["lon"] == end["lon"]))
    only = pl.when(pl.Series(has_before)).then(pl.lit("after ")).otherwise(pl.lit("before ")) + pl.col("name")
    both = pl.when(pl.col("name") == end["name"]).then(pl.lit("the next")).otherwise(end["name"])
    return start.select(
        row=pl.Series(neighbours.rows),
        rank=pl.repeat(1, pl.len()),
        lat=pl.when(copied).then("lat").otherwise(pl.Series(lat)),
        lon=pl.when(copied).then("lon").otherwise(pl.Series(lon)),
        score=pl.Series(np.minimum(since, until)),
        anchor=pl.when(pl.Series(since <= until)).then("anchor").otherwise(end["anchor"]),
        why=pl.when(pl.Series(has_before & has_after))
        .then(pl.format("taken between {} and {}", "name", both))
        .otherwise("taken " + only),
    ).cast(RANKING)
