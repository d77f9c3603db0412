"""Turns times in UTC into the local time, which is what photo programs show."""

from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl


def local_times(table: pl.DataFrame, wanted: pl.Expr) -> pl.Series:
    """`taken`, of the `wanted` rows. One in UTC gets the zone of its position, or of the nearest in time with one."""
    times = table.select(pl.when(wanted).then("taken")).to_series()
    if not (in_utc := times.str.ends_with("Z").fill_null(False)).any():
        return times
    from tzfpy import get_tz

    moment = pl.col("taken").str.head(19).str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False)
    rows = table.select("taken", moment=moment, lat=pl.coalesce("new_lat", "lat"), lon=pl.coalesce("new_lon", "lon"))
    rows = rows.with_row_index().drop_nulls("moment").sort("moment")
    asked = rows.filter(in_utc.gather(rows["index"])).join_asof(rows.drop_nulls("lat"), on="moment", strategy="nearest")
    places = asked.select("taken", pl.coalesce("lat", "lat_right"), pl.coalesce("lon", "lon_right"))
    local = [_in_zone(time, "UTC" if lat is None else get_tz(lon, lat) or "UTC") for time, lat, lon in places.rows()]
    return times.scatter(asked["index"], pl.Series(local, dtype=pl.String))


def _in_zone(utc: str, zone: str) -> str:
    moment = datetime.fromisoformat(utc)
    local = moment.astimezone(ZoneInfo(zone)).isoformat()
    return local if local[-6] in "+-" else moment.isoformat()  # before standard time, offsets had seconds
