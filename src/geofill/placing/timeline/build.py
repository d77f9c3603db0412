"""Builds the timeline: lays items and tracks out in UTC, infers clock errors and companions, and forms the trails."""

from dataclasses import replace

import polars as pl

from geofill.core.items import conform
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.clocks.bursts import counter_runs
from geofill.placing.timeline.clocks.chains import solve_chains
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.corrections import corrected_times, in_companions_zone, is_certain, with_errors
from geofill.placing.timeline.layout import Layout
from geofill.placing.timeline.report import clock_rows, with_matches, with_names
from geofill.placing.timeline.same_moment import apply_pairs
from geofill.placing.timeline.stretches import in_stretches
from geofill.placing.timeline.timeline import CLOCKS, MOMENTS, RIVALS, Timeline
from geofill.placing.timeline.track_clocks import lay_out_correcting_tracks
from geofill.placing.timeline.trails import form_trails
from geofill.placing.timeline.videos import settle_utc_claims, with_videos_reread
from geofill.text.times import HOUR_S

_DATE_ONLY_S = 10.0 * HOUR_S


def build_timeline(collection: Collection, settings: Settings) -> Timeline:
    layout, pictures = lay_out_correcting_tracks(collection, settings), Pictures(collection, settings)
    items = settle_utc_claims(apply_pairs(layout.items, settings.rules), ~pl.col("paired"))
    timeline = _as_recorded(items, layout)
    has_companions = len(layout.devices) > layout.devices["user"].n_unique() or not layout.track_points.is_empty()
    solution = has_companions and solve_chains(_for_inference(items, collection), layout, settings.rules, pictures)
    if not solution:
        return timeline

    solution = solution._replace(items=with_videos_reread(solution.items))
    formed = form_trails(solution, layout.devices["device"].n_unique())
    found = with_names(with_errors(in_companions_zone(solution.items, solution.anchors)), collection, layout)
    found = in_stretches(with_matches(found, collection.items["id"], solution.anchors, pictures))
    unlocated = found.filter(pl.col("lat").is_null()).select("row", "episode", "stretch", clock_doubt_s="doubt_s")
    moments = _updated(timeline.moments, found.select("row", "seconds"))
    moments = _updated(moments, corrected_times(found.filter(is_certain() & ~pl.col("given"))))
    return replace(
        timeline,
        moments=_updated(moments, unlocated.join(formed.episodes, on="episode")),
        rivals=formed.rivals,
        trails=pl.concat([timeline.trails, formed.trails]),
        clocks=clock_rows(found),
    )


def _as_recorded(items: pl.DataFrame, layout: Layout) -> Timeline:
    """Each device is its own trail, and each clock is right or as the user gave it."""
    precision_s = pl.max_horizontal("precision_s", pl.col("dated") * _DATE_ONLY_S)
    moments = items.select("seconds", "device", "age_s", "age_is_dated", precision_s, trail="device")
    moments = conform(moments, MOMENTS).with_columns(probability=1.0, together=1.0, nearby=0.0, clock_doubt_s=0.0)
    moments = _updated(moments, corrected_times(with_errors(items.filter("given").with_columns(offset_s=0.0))))
    trails = layout.devices.select(trail="device", device="device").unique(maintain_order=True)
    return Timeline(moments, RIVALS.to_frame(), layout.track_points, trails, CLOCKS.to_frame(), layout.ignored)


def _for_inference(items: pl.DataFrame, collection: Collection) -> pl.DataFrame:
    """Adds each item's `run`, its zone's offset (`east`), and whether it is `floating`: that zone is a guess."""
    own = collection.items[: collection.own]
    # What a camera means by UTC in its videos is a guess, so they tell nothing about the clock of its photos.
    guessed = pl.col("utc") & ~pl.col("utc").all().over("device") & pl.col("lat").is_null()
    bare = pl.col("stated").is_null() & ~pl.col("utc") & ~pl.col("paired")
    return items.with_columns(
        counter_runs(items, own["path"].fill_null(own["id"])),
        uninformative=pl.col("uninformative") | guessed,
        floating=bare & ~pl.col("in_own_zone"),
        east=pl.col("local") - pl.col("seconds"),
    )


def _updated(moments: pl.DataFrame, changed: pl.DataFrame) -> pl.DataFrame:
    """With the other columns of `changed`, at its rows."""
    place = pl.repeat(None, len(moments), dtype=pl.Int64, eager=True)
    place = place.scatter(changed["row"], pl.int_range(len(changed), eager=True))
    return moments.with_columns(
        pl.when(place.is_null()).then(column.name).otherwise(column.gather(place)).alias(column.name)
        for column in changed.drop("row")
    )
