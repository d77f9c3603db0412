"""Builds the timeline: lays items and tracks out in UTC, infers clock errors and companions, and forms the trails."""

from dataclasses import replace

import numpy as np
import polars as pl

from geofill.core.items import conform
from geofill.core.time_index import nearest
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.clocks.alignment import Alignment
from geofill.placing.timeline.clocks.bursts import OUTING_GAP_S, Bursts, counter_runs
from geofill.placing.timeline.clocks.chains import Solution, solve_chains
from geofill.placing.timeline.clocks.likelihoods.looks import matches
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.corrections import corrected_times, in_companions_zone, is_certain, with_errors
from geofill.placing.timeline.layout import Layout, lay_out
from geofill.placing.timeline.lenders import lend
from geofill.placing.timeline.report import clock_rows, in_stretches
from geofill.placing.timeline.same_moment import apply_pairs, read_pairs
from geofill.placing.timeline.timeline import CLOCKS, IGNORED, MOMENTS, RIVALS, TRAILS, Timeline
from geofill.placing.timeline.track_clocks import track_errors, without_errors
from geofill.placing.timeline.videos import settle_utc_claims
from geofill.text.times import HOUR_S, spell_error

_DATE_ONLY_S = 10.0 * HOUR_S


def build_timeline(collection: Collection, settings: Settings) -> Timeline:
    layout, pictures = _laid_out(collection, settings), Pictures(collection, settings)
    pairs = read_pairs(layout.items, settings)
    items = settle_utc_claims(apply_pairs(layout.items, pairs), ~pl.col("paired"))
    trails, rivals, clocks = (
        layout.devices.select("device", trail="device").unique(maintain_order=True),
        RIVALS.to_frame(),
        CLOCKS.to_frame(),
    )
    moments = items.select("seconds", "device", "age_s", "age_is_dated", "precision_s", trail="device")
    moments = conform(moments, MOMENTS).with_columns(probability=1.0, together=1.0, nearby=0.0, clock_doubt_s=0.0)
    moments = _updated(moments, corrected_times(with_errors(items.filter("given").with_columns(offset_s=0.0))))

    has_company = len(layout.devices) > layout.devices["user"].n_unique() or not layout.track_points.is_empty()
    if has_company and (solution := solve_chains(_for_inference(items, collection), layout, settings.rules, pictures)):
        solution = solution._replace(items=_videos_reconsidered(solution.items))
        lending = lend(solution, layout.devices["device"].n_unique())
        found = with_errors(in_companions_zone(solution.items, solution.anchors))
        found = in_stretches(_named(found, collection, layout, solution, pictures))
        borrowers = found.filter(pl.col("lat").is_null()).drop("probability").join(lending.episodes, on="episode")
        borrowers = borrowers.with_columns(together=pl.when("borrows").then("together").otherwise("probability"))
        moments = _updated(moments, found.select("row", "seconds"))
        moments = _updated(moments, corrected_times(found.filter(is_certain() & ~pl.col("given"))))
        moments = _updated(
            moments,
            borrowers.select(
                "row", "trail", "probability", "episode", "nearby", "together", "stretch", clock_doubt_s="doubt_s"
            ),
        )
        trails, rivals, clocks = pl.concat([trails, lending.trails], how="diagonal"), lending.rivals, clock_rows(found)
    moments = moments.with_columns(pl.max_horizontal("precision_s", items["dated"] * _DATE_ONLY_S))
    return Timeline(moments, rivals, layout.track_points, trails.select(*TRAILS), clocks, layout.ignored)


def _laid_out(collection: Collection, settings: Settings) -> Layout:
    layout = lay_out(collection, settings)
    if (errors := track_errors(layout)).is_empty():
        return layout
    layout = lay_out(replace(collection, tracks=without_errors(collection.tracks, errors)), settings)
    reasons = [
        f"its times are {spell_error(ahead_s)}, as the photos with GPS show, and were corrected"
        for ahead_s in errors["ahead_s"]
    ]
    noted = errors.with_columns(id="track", reason=pl.Series(reasons)).select(*IGNORED)
    return replace(layout, ignored=pl.concat([noted, layout.ignored]))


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


def _videos_reconsidered(items: pl.DataFrame) -> pl.DataFrame:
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


def _named(
    items: pl.DataFrame, collection: Collection, layout: Layout, solution: Solution, pictures: Pictures
) -> pl.DataFrame:
    """Adds what the report shows: names, and the `match` that each burst has among its companion's pictures."""
    names = layout.devices.unique("device", keep="first").sort("device")["name"]
    track = pl.col("track")
    ends = layout.track_points.filter(track.ne_missing(track.shift(1)) | track.ne_missing(track.shift(-1)))
    tracks = nearest(items, ends.rename({"device": "companion"}), on="seconds", by="companion", take="track")["track"]
    seen = (items["first"] & ~items["uninformative"] & tracks.is_null()).to_numpy() & pictures.known[
        items["row"].to_numpy()
    ]
    match, odds = np.full(len(items), -1), np.zeros(len(items))
    if seen.any():
        bursts = items.filter(seen).with_columns(weight=1.0)
        companion = bursts["companion"].to_numpy()
        match[seen], odds[seen] = matches(
            Alignment(Bursts.of(bursts), companion, np.zeros(1), 0, solution.anchors, pictures)
        )
    return items.with_columns(
        *collection.items.select("taken", user_name="user")[items["row"]],
        name=names.gather(items["device"]),
        companion_name=tracks.fill_null(names.gather(items["companion"])),
        on_track=tracks.is_not_null(),
        match=collection.items["id"].gather(pl.Series(match).replace(-1, None)),
        odds=odds,
    )


def _updated(moments: pl.DataFrame, changed: pl.DataFrame) -> pl.DataFrame:
    """With the other columns of `changed`, at its rows."""
    place = pl.repeat(None, len(moments), dtype=pl.Int64, eager=True)
    place = place.scatter(changed["row"], pl.int_range(len(changed), eager=True))
    return moments.with_columns(
        pl.when(place.is_null()).then(column.name).otherwise(column.gather(place)).alias(column.name)
        for column in changed.drop("row")
    )
