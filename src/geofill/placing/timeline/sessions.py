"""Sessions, as the papers define them: one user's items with no long gap."""

import numpy as np
import polars as pl

from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.layout import by_shot, lay_out
from geofill.placing.timeline.stamps import read_stamps
from geofill.placing.timeline.videos import settle_utc_claims


def sessions(collection: Collection, settings: Settings) -> pl.DataFrame:
    """`row`, `seconds` and `session` of every own item that has a time, in order of session, time and row.

    Seconds are UTC wherever there is a track or one of the user's times has a zone. Else they are wall-clock time.
    """
    users = pl.Series(collection.users[: collection.own])
    line = pl.DataFrame({"row": np.arange(collection.own), "user": users, "seconds": _seconds(collection, settings)})
    line = line.drop_nulls("seconds")
    user, pause = pl.col("user").diff(), pl.col("seconds").diff()
    if line.select(((user < 0) | ((user == 0) & (pause < 0))).any()).item():
        line = line.sort("user", "seconds", maintain_order=True)
    starts = (user != 0) | (pause > settings.session_gap_s)
    return line.select("row", "seconds", session=starts.fill_null(False).cast(pl.Int64).cum_sum())


def _seconds(collection: Collection, settings: Settings) -> pl.Series:
    if not settings.rules.clocks and collection.tracks.is_empty():
        stamps = read_stamps(by_shot(collection.items[: collection.own])["taken"])
        if not stamps["utc"].any() and stamps["stated"].null_count() == len(stamps):
            return stamps["wall"]
    return settle_utc_claims(lay_out(collection, settings, naive_as_is=True).items, pl.lit(True))["seconds"]
