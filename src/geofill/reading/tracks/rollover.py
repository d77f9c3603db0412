"""GPS counts weeks in ten bits, so old receivers fell back by 1,024 weeks when their count ran out. This undoes it."""

import re
from datetime import date, datetime, timedelta

import polars as pl

from geofill.reading.media.names import time_in
from geofill.reading.media.values import iso_time

ROLLOVER = timedelta(weeks=1024)
NOTE = "its dates are 1,024 weeks behind, as those of old GPS receivers are; corrected"

_FIRST_AFFECTED = datetime(1999, 8, 22)  # what the first day of the present count is taken for
_SLACK = timedelta(days=2)
_SAVED = re.compile(rb"<(?:\w+:)?time>\s*([\d-]{10})")
_TIME = pl.col("time")


def dates_stated(name: str, head: bytes) -> list[date]:
    """From the computer or phone that saved a track: in its name, and in a GPX's metadata."""
    saved = _SAVED.search(re.split(rb"<(?:\w+:)?(?:trk|wpt|rte)\b", head, maxsplit=1)[0])
    texts = time_in(name), iso_time(saved[1].decode()) if saved else None
    return [date.fromisoformat(text[:10]) for text in texts if text]


def behind_by_own_dates(points: pl.DataFrame, stated: list[tuple[int, date]]) -> pl.Series:
    """For each point: whether a later date in its `file`, or one `stated` for that, shows it to be behind."""
    suspect = (_TIME >= _FIRST_AFFECTED) & (datetime.now() - ROLLOVER + _SLACK >= _TIME)
    spans = points.filter(suspect).group_by("file").agg(first=_TIME.min() + ROLLOVER, last=_TIME.max() + ROLLOVER)
    if spans.is_empty():
        return pl.repeat(False, len(points), eager=True)
    own = points.filter(~suspect).group_by("file").agg(day=_TIME.min().dt.date())
    dates = pl.concat([own, pl.DataFrame(stated, own.schema, orient="row")])
    shown = spans.join(dates, on="file").filter(
        pl.col("day").is_between(pl.col("first") - _SLACK, pl.col("last") + _SLACK)
    )
    return points.select((suspect & pl.col("file").is_in(shown["file"].implode())).fill_null(False)).to_series()


def behind_by_items(points: pl.DataFrame, taken: pl.Series) -> pl.Series:
    """For each point: whether its `track` has no item on its days, and has some 1,024 weeks later.

    An old track that merely lies in a folder needs a clear year, for in a large library every day has its photos.
    """
    spans = points.group_by("track").agg(first=_TIME.min(), last=_TIME.max(), named=pl.col("named").first())
    spans = spans.filter(pl.col("first") >= _FIRST_AFFECTED, pl.col("last") <= datetime.now() - ROLLOVER + _SLACK)
    if spans.is_empty():
        return pl.repeat(False, len(points), eager=True)
    days = taken.str.head(10).str.to_date(strict=False).drop_nulls().unique().sort().cast(pl.Datetime("us"))

    def has_items(first: pl.Series, last: pl.Series) -> pl.Series:
        return days.search_sorted(last, "right") > days.search_sorted(first, "left")

    day = timedelta(days=1)
    margin = spans.select(pl.when("named").then(_SLACK).otherwise(180 * day)).to_series()
    later = has_items(spans["first"] + ROLLOVER - day, spans["last"] + ROLLOVER + day / 2)
    behind = spans.filter(later & ~has_items(spans["first"] - margin, spans["last"] + margin))
    return points["track"].is_in(behind["track"].implode())


def corrected(points: pl.DataFrame, behind: pl.Series) -> pl.DataFrame:
    times = (pl.when(behind).then(pl.col(name) + ROLLOVER).otherwise(name) for name in ("time", "until"))
    return points.with_columns(times)
