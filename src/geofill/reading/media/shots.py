"""Finds the files of one exposure, such as RAW+JPEG or a Live Photo, and gives them one position."""

import polars as pl

from geofill.reading.media.names import RAWS

_SAME_MOMENT_S = 5  # a Live Photo's video starts before its still
_ZONE_STEP_S = 900
_POSITION = ("lat", "lon", "source", "accuracy_m")
_IS_PHOTO = pl.col("media") == "photo"


def with_shots(files: pl.DataFrame) -> pl.DataFrame:
    """Adds `shot`. Names alone prove nothing, because counters wrap and cameras share them: times must agree too."""
    members = _members(files) if files["suffix"].n_unique() > 1 else pl.DataFrame()
    if members.is_empty():
        return files.with_columns(shot=pl.lit(None, pl.String))
    located = members.filter(pl.col("source").is_in(["fix", "user"]))
    best = located.sort(pl.col("source") != "user", ~_IS_PHOTO, "id").unique("shot", keep="first")
    lacking = members.filter(pl.col("source").is_null() | (pl.col("source") == "estimate"))
    shared = lacking.select("id", "shot").join(best.select("shot", *_POSITION), on="shot").drop("shot")
    # The file itself does not hold this position, so it is still one to place and to write.
    shared = shared.with_columns(source=pl.lit("estimate"))
    files = files.join(members.select("id", "shot"), on="id", how="left", maintain_order="left")
    return files.update(shared, on="id", include_nulls=True, maintain_order="left")


def _members(files: pl.DataFrame) -> pl.DataFrame:
    stem = pl.col("name").str.to_lowercase().str.replace(r"(\.raw-\d+\..*|\.mp)?\.[^.]*$", "")
    wall_clock = pl.col("taken").str.head(19).str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False).dt.epoch("s")
    files = _with_live_videos(files.with_columns(stem=stem, seconds=wall_clock))
    files = files.filter(pl.col("suffix").n_unique().over("stem") > 1)

    # Beside its still, a RAW file with no readable time and a video in UTC are still recognised.
    still = pl.col("seconds").filter(_IS_PHOTO).min().over("directory", "stem")
    zones_apart = ((pl.col("seconds") - still) / _ZONE_STEP_S).round().cast(pl.Int64)
    in_utc = ~_IS_PHOTO & pl.col("taken").str.ends_with("Z") & (zones_apart.abs() <= 14 * 4)
    with_raw = _IS_PHOTO & pl.col("suffix").is_in(list(RAWS)).any().over("directory", "stem")
    seconds = (
        pl.when(in_utc)
        .then(pl.col("seconds") - zones_apart * _ZONE_STEP_S)
        .otherwise(pl.coalesce("seconds", pl.when(with_raw).then(still)))
    )
    files = files.with_columns(seconds=seconds).drop_nulls("seconds").sort("stem", "seconds")

    starts = (pl.col("stem") != pl.col("stem").shift()) | (pl.col("seconds").diff() > _SAME_MOMENT_S)
    files = files.with_columns(run=starts.fill_null(True).cum_sum())
    one_camera = pl.col("device").filter(pl.col("model").is_not_null()).str.replace(" #.*", "").n_unique() <= 1
    files = files.filter(((pl.col("suffix").n_unique() > 1) & one_camera).over("run"))
    return files.with_columns(shot=pl.col("id").min().over("run"))


def _with_live_videos(files: pl.DataFrame) -> pl.DataFrame:
    """A video that shares its id with a still counts as having the still's name and time."""
    stills = files.filter(_IS_PHOTO).drop_nulls(["live_id", "seconds"]).sort("stem").unique("live_id", keep="first")
    videos = files.filter(~_IS_PHOTO).select("id", "live_id").join(stills.drop("id"), on="live_id")
    return files.update(videos.select("id", "stem", "seconds"), on="id")
