"""Turns `taken` into numbers."""

import polars as pl

from geofill.text.times import HOUR_S


def read_stamps(taken: pl.Series) -> pl.DataFrame:
    """`wall`: the time shown, as seconds. `stated`: its UTC offset. `utc`: it ends in Z. `dated`: no hour."""
    text = pl.col("taken")
    length = text.str.len_bytes()
    frame = pl.DataFrame({"taken": taken}, schema={"taken": pl.String})
    dated, wall = (length == 10).fill_null(False), text
    shortest, longest = frame.select(length.min().fill_null(19), longest=length.max().fill_null(19)).row(0)
    fraction, stated, utc = pl.lit(0.0), pl.lit(None, pl.Float64), pl.lit(False)
    if shortest < 19:
        wall = pl.when(dated).then(text + "T12:00:00").otherwise(text)
    if longest > 19:
        wall, tail, zone = wall.str.head(19), text.str.slice(19), text.str.tail(6)
        sign = pl.when(zone.str.starts_with("+")).then(1).when(zone.str.starts_with("-") & (length > 19)).then(-1)
        hours, minutes = (zone.str.slice(start, 2).cast(pl.Float64, strict=False) for start in (1, 4))
        stated, utc = sign * (hours * HOUR_S + minutes * 60), text.str.ends_with("Z").fill_null(False)
        digits = pl.when(sign.is_null()).then(tail.str.strip_suffix("Z")).otherwise(tail.str.head(-6))
        fraction = digits.cast(pl.Float64, strict=False).fill_null(0)
    whole = wall.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="ms", strict=False, cache=False).dt.epoch("s")
    return frame.lazy().select(wall=whole + fraction, stated=stated, utc=utc, dated=dated).collect()
