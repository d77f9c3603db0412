from datetime import datetime

import polars as pl

from geofill.core.items import TRACK_POINTS, conform
from geofill.reading.tracks.thinning import thinned

TIMES = pl.datetime_range(datetime(2024, 5, 1), datetime(2024, 5, 31), "1m", eager=True)
MONTH = conform(pl.DataFrame({"time": TIMES, "lat": 1.0, "lon": 2.0}), TRACK_POINTS)


def test_the_items_days_keep_every_point_and_other_days_a_coarser_track():
    kept = thinned(MONTH, pl.Series(["2024-05-10T12:00:00", None]), most=8000)
    per_day = dict(kept.group_by(pl.col("time").dt.day()).len().rows())
    assert [per_day[day] for day in (9, 10, 11)] == [1440] * 3
    assert per_day[20] in range(130, 145) and abs(len(kept) - 8000) < 5


def test_items_on_every_day_still_leave_visits_and_the_ends_of_gaps():
    visit, last_before_gap = datetime(2024, 5, 3, 1, 1), datetime(2024, 5, 9, 23, 59)
    points = MONTH.filter(pl.col("time").dt.day() != 10).with_columns(until=pl.when(time=visit).then("time"))
    kept = thinned(points, TIMES.dt.to_string("%FT%T"), most=500)
    assert abs(len(kept) - 500) < 6 and visit in kept["time"] and last_before_gap in kept["time"]


def test_days_without_items_stay_whole_only_for_a_camera_that_may_have_been_reset():
    seconds = pl.int_range(200_000, eager=True) * 30 + 1_700_000_000
    points = pl.DataFrame({"time": pl.from_epoch(seconds), "lat": 1.0, "lon": seconds / 1e8})
    points = points.with_columns(until=pl.lit(None, pl.Datetime("us")))
    on_the_day = pl.col("time").dt.to_string("%F") == "2023-11-20"
    kept = thinned(points, pl.Series(["2023-11-20T10:00:00"]))
    assert len(kept) < 60_000
    assert kept.filter(on_the_day).equals(points.filter(on_the_day))
    assert len(thinned(points, pl.Series(["2023-11-20T10:00:00", "2000-01-01T00:05:00"]))) == len(points)
