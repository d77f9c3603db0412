"""Decides what a time marked as UTC means. Many cameras write their wall clock into a video and call it UTC."""

import polars as pl

from geofill.core.time_index import nearest
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S
from geofill.placing.timeline.layout import IS_ANCHOR
from geofill.placing.timeline.zones import offsets_at
from geofill.text.times import HOUR_S

_CLOSE_S = 300
_FAR_S = 3 * HOUR_S
_ODDS_FOR_A_CAMERA = 2.0  # natural logarithms, in favour of UTC
_ODDS_OTHERWISE = 4.5


def settle_utc_claims(items: pl.DataFrame, open_to_doubt: pl.Expr) -> pl.DataFrame:
    """Moves each device's UTC times to the reading under which they fall among its photos, or else its user's."""
    claims = items.with_row_index().filter(pl.col("utc") & open_to_doubt)
    if claims.is_empty():
        return items
    timed = items.filter(~pl.col("uninformative") & pl.col("user").is_in(claims["user"].implode()))
    photos = timed.filter(~pl.col("utc")).with_columns(shift=pl.col("wall") - pl.col("seconds"))
    photos = photos.with_columns(error=pl.col("shift") - offsets_at(photos["zone"], photos["seconds"]).fill_null(0))
    shift, of_photos = (nearest(claims, photos, on="wall", by="device", take=name)[name] for name in ("shift", "error"))
    east = offsets_at(pl.select(pl.coalesce(claims["home"], claims["zone"])).to_series(), claims["local"], local=True)
    error = pl.coalesce("ahead", of_photos, 0.0)
    minutes = pl.coalesce("ahead", error - (error / HOUR_S).round() * HOUR_S)
    readings = claims.select(
        "user",
        "device",
        zone_set_right=pl.col("wall") - minutes,
        hands_set_wrong=pl.col("wall") - error,
        wall_clock=pl.coalesce(pl.col("wall") - shift, pl.col("local") - east.fill_null(0)),
    )
    names = readings.columns[2:]
    has_photos, anchors = shift.is_not_null(), timed.filter(IS_ANCHOR & ~pl.col("utc"))
    misfits = pl.DataFrame({name: _misfit(readings.rename({name: "seconds"}), photos, anchors) for name in names})
    # Videos of one outing tell little more than one of them does.
    outing = pl.len().over("device", pl.col("wall") // _FAR_S)
    camera = has_photos & claims["lat"].is_null()
    misfits = misfits.with_columns(*claims.select("device", "wall"), camera=camera).with_columns(
        pl.col(names) / outing.sqrt()
    )
    utc, hands, wall_clock = (pl.col(name).sum().over("device") for name in names)
    odds = pl.when(pl.col("camera").all().over("device")).then(_ODDS_FOR_A_CAMERA).otherwise(_ODDS_OTHERWISE)
    chosen = (
        pl.when(wall_clock + odds < pl.min_horizontal(utc, hands))
        .then(readings["wall_clock"])
        .when(hands < utc)
        .then(readings["hands_set_wrong"])
        .otherwise(readings["zone_set_right"])
    )
    seconds = items["seconds"].clone().scatter(claims["index"], misfits.select(chosen).to_series())
    return items.with_columns(seconds)


def with_videos_reread(items: pl.DataFrame) -> pl.DataFrame:
    """Once a camera's error is known, its videos may be read better. They then share the episode of a photo nearby."""
    doubted = pl.col("utc") & pl.col("uninformative") & (pl.col("offset_s") != 0).any().over("device")
    if not items.select(doubted.any()).item():
        return items
    items = settle_utc_claims(items.with_columns(doubted=doubted), pl.col("doubted"))
    videos, photos = items.filter("doubted"), items.with_row_index().filter(~pl.col("uninformative"))
    closest = nearest(videos, photos, on="seconds", by="device", take="index")
    beside = (closest["gap"] < OUTING_GAP_S).fill_null(False)
    shared = items.select(
        "episode", "companion", "role", "gap_s", "probability", "together", "related", "doubt_s", "widest_s", "offset_s"
    )
    return items.update(shared[closest["index"].filter(beside)].with_columns(videos["row"].filter(beside)), on="row")


def _misfit(videos: pl.DataFrame, photos: pl.DataFrame, anchors: pl.DataFrame) -> pl.Series:
    own = nearest(videos, photos, on="seconds", by="device", take="row")["gap"]
    shared = nearest(videos, anchors, on="seconds", by="user", take="row")["gap"]
    return pl.select((pl.coalesce(own, shared, _FAR_S).clip(upper_bound=_FAR_S) + _CLOSE_S).log()).to_series()
