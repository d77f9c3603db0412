"""Finds tracks whose own time is wrong by a zone, by comparing them with the fixes of phones."""

from dataclasses import replace

import numpy as np
import polars as pl

from geofill.core.arrays import evenly_spaced
from geofill.core.geo import metres_between, points_of
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.likelihoods.fixes import agreement
from geofill.placing.timeline.clocks.planning import PHONE_SHARE
from geofill.placing.timeline.layout import IS_ANCHOR, Layout, lay_out
from geofill.placing.timeline.timeline import IGNORED
from geofill.placing.timeline.zones import offsets_at, zones_at
from geofill.text.times import HOUR_S, spell_error

_FIXES = 30  # compared with each track, at each error
_APART_S = 120
_PROOF = 9  # a log ratio, which takes three fixes that fit closely


def lay_out_correcting_tracks(collection: Collection, settings: Settings) -> Layout:
    """`lay_out`, with each track that is in a wrong time corrected, and noted in `ignored`."""
    layout = lay_out(collection, settings)
    if (errors := _track_errors(layout)).is_empty():
        return layout
    layout = lay_out(replace(collection, tracks=_without_errors(collection.tracks, errors)), settings)
    reasons = [
        f"its times are {spell_error(ahead_s)}, as the photos with GPS show, and were corrected"
        for ahead_s in errors["ahead_s"]
    ]
    noted = errors.with_columns(id="track", reason=pl.Series(reasons)).select(*IGNORED)
    return replace(layout, ignored=pl.concat([noted, layout.ignored]))


def _track_errors(layout: Layout) -> pl.DataFrame:
    """Each `track` that is `ahead_s` of UTC: it marks local time as UTC, or has its zone reversed or an hour wrong."""
    items, points = layout.items, layout.track_points
    if points.is_empty() or not items["lat"].count():
        return pl.DataFrame(schema={"track": pl.String, "lat": pl.Float64, "lon": pl.Float64, "ahead_s": pl.Float64})
    by_phone = IS_ANCHOR.mean().over("device") >= PHONE_SHARE
    fixes = items.filter(by_phone & IS_ANCHOR & ~pl.col("uninformative") & ~pl.col("stale")).sort("seconds")
    fixes = fixes.filter((pl.col("seconds") // _APART_S).is_first_distinct())
    points = points.with_columns(device=pl.col("track").rank("dense").cast(pl.Int64) - 1)
    seconds = pl.col("seconds")
    tracks = points.group_by("device").agg(
        pl.col("track", "lat", "lon").first(), start=seconds.min(), end=seconds.max()
    )
    tracks = tracks.sort("device")
    east = offsets_at(zones_at(tracks), tracks["start"]).fill_null(0).to_numpy()
    errors_s = np.column_stack([0 * east, east, -east, 0 * east + HOUR_S, 0 * east - HOUR_S])

    times = fixes["seconds"].to_numpy()
    first, last = (
        np.searchsorted(times, tracks[end].to_numpy()[:, None] - errors_s).ravel() for end in ("start", "end")
    )
    within = [evenly_spaced(np.arange(start, end), _FIXES) for start, end in zip(first, last, strict=True)]
    trial, fix = np.repeat(np.arange(len(within)), list(map(len, within))), np.concatenate(within)
    way, leeway_m = Anchors(fixes.clear(), points, layout.marks).whereabouts(
        trial // errors_s.shape[1], times[fix] + errors_s.ravel()[trial]
    )
    ratios = agreement(metres_between(way, points_of(fixes)[fix]) ** 2, leeway_m)
    # Where someone stayed put, every error fits, so the recorded time keeps its own evidence and the doubt.
    fits = np.bincount(trial, ratios, errors_s.size).reshape(errors_s.shape)
    proven = (fits.max(axis=1) > _PROOF) & (fits[:, 0] <= 0)
    ahead_s = errors_s[np.arange(len(fits)), fits.argmax(axis=1)]
    return tracks.select("track", "lat", "lon", ahead_s=ahead_s).filter(proven)


def _without_errors(track_points: pl.DataFrame, errors: pl.DataFrame) -> pl.DataFrame:
    ahead_s = pl.col("track").replace_strict(errors["track"], errors["ahead_s"], default=0).cast(pl.Int64)
    return track_points.with_columns(pl.col("time", "until") - pl.duration(seconds=ahead_s, time_unit="us"))
