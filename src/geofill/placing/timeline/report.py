"""Says what was found: a row for each stretch of one clock error and one companion."""

from typing import Any

import numpy as np
import polars as pl

from geofill.core.time_index import nearest
from geofill.placing.collection import Collection
from geofill.placing.timeline.clocks.alignment import Alignment
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import Bursts
from geofill.placing.timeline.clocks.companions import Role
from geofill.placing.timeline.clocks.likelihoods.looks import matches
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.prior import ZONES_S
from geofill.placing.timeline.corrections import WRONG_S
from geofill.placing.timeline.layout import Layout
from geofill.placing.timeline.timeline import CLOCKS, Basis
from geofill.text.times import spell_dates, spell_error, spell_span

_PAIRS_SHOWN = 6
_DRIFT_S = 120


def with_names(items: pl.DataFrame, collection: Collection, layout: Layout) -> pl.DataFrame:
    """Adds `taken`, the names of the user, the device and the companion, and whether that is a track."""
    names = layout.devices.unique("device", keep="first").sort("device")["name"]
    track = pl.col("track")
    ends = layout.track_points.filter(track.ne_missing(track.shift(1)) | track.ne_missing(track.shift(-1)))
    tracks = nearest(items, ends.rename({"device": "companion"}), on="seconds", by="companion", take="track")["track"]
    return items.with_columns(
        *collection.items.select("taken", user_name="user")[items["row"]],
        name=names.gather(items["device"]),
        companion_name=tracks.fill_null(names.gather(items["companion"])),
        on_track=tracks.is_not_null(),
    )


def with_matches(items: pl.DataFrame, ids: pl.Series, anchors: Anchors, pictures: Pictures) -> pl.DataFrame:
    """Adds the id of the `match` that each burst has among its companion's pictures, if any, and its `odds`."""
    comparable = items["first"] & ~items["uninformative"] & ~items["on_track"]
    seen = comparable.to_numpy() & pictures.known[items["row"].to_numpy()]
    match, odds = np.full(len(items), -1), np.zeros(len(items))
    if seen.any():
        bursts = items.filter(seen).with_columns(weight=1.0)
        aligned = Alignment(Bursts.of(bursts), bursts["companion"].to_numpy(), np.zeros(1), 0, anchors, pictures)
        match[seen], odds[seen] = matches(aligned)
    return items.with_columns(match=ids.gather(pl.Series(match).replace(-1, None)), odds=odds)


def clock_rows(items: pl.DataFrame) -> pl.DataFrame:
    """`CLOCKS`, from items that have their stretches, names and matches."""
    ahead, day = pl.col("ahead"), pl.col("seconds") + pl.col("east")
    rival = (ahead + pl.col("offset_s") - pl.col("rival_s")).drop_nulls()
    clocks = (
        items.filter(~pl.col("follows"))
        .group_by("stretch")
        .agg(
            pl.col("user_name", "name").first(),
            pl.col("ahead", "doubt_s").quantile(0.5),
            pl.col("basis").mode().min(),
            rival=pl.when(rival.len() > pl.len() / 2).then(rival.quantile(0.5)),
            apart=(pl.col("role") == Role.APART).first(),
            first=pl.col("taken").first(),
            last=pl.col("taken").last(),
            ahead_first=ahead.first(),
            ahead_last=ahead.last(),
            start=day.min(),
            end=day.max(),
        )
    )
    # What the user has said of another device is shown, however far away its anchors are.
    compared = (pl.col("gap_s").min() <= ZONES_S) | (pl.col("role").min() != Role.UNKNOWN) & ~pl.col("on_track").any()
    counts = items.group_by("stretch").agg(
        items=pl.len(),
        together=(pl.col("together").median() >= 0.9) & compared,
        matches=pl.col("match").count(),
        compared=compared,
    )
    companions = items.group_by("stretch", "companion_name", "on_track").agg(weight=(pl.col("together") + 1e-3).sum())
    companions = companions.sort("weight", "companion_name").unique("stretch", keep="last").drop("weight")
    pairs = items.drop_nulls("match").sort("odds", "row", descending=True).group_by("stretch").head(_PAIRS_SHOWN)
    pairs = pairs.group_by("stretch").agg(pairs=pl.concat_arr("id", "match"))
    rows = (
        clocks.join(counts, on="stretch")
        .join(companions, on="stretch")
        .join(pairs, on="stretch", how="left")
        .sort("stretch")
    )
    known = pl.when(pl.col("basis") != Basis.UNKNOWN)
    rounded = pl.when((ahead.abs() < WRONG_S) & (pl.col("basis") != Basis.GIVEN)).then(0.0).otherwise(ahead)
    return (
        rows.with_columns(
            user="user_name",
            device="name",
            ahead_s=known.then(rounded),
            doubt_s=known.then("doubt_s"),
            plausible_s=pl.concat_list(rounded, (pl.col("rival") / 60).round() * 60).list.drop_nulls(),
            companion=pl.when("compared").then("companion_name"),
            pairs=pl.col("pairs").fill_null([]),
            summary=pl.Series([_summary(row) for row in rows.iter_rows(named=True)], dtype=pl.String),
        )
        .select(*CLOCKS)
        .cast(CLOCKS)
    )


def _summary(row: dict[str, Any]) -> str:
    dates, companion = spell_dates(row["start"], row["end"]), row["companion_name"]
    wrong = abs(row["ahead"]) >= (1 if row["basis"] == Basis.GIVEN else WRONG_S)
    error = spell_error(row["ahead"]) if wrong else "clock right"
    if not row["compared"]:
        clock = (
            f"{error} {dates}, as given" if row["basis"] == Basis.GIVEN else f"nothing to check its clock by {dates}"
        )
        return f"{row['name']}: {clock}"
    match Basis(row["basis"]):
        case Basis.GIVEN:
            clock = f"{error} {dates}, as given"
        case Basis.ASSUMED:
            clock = f"clock taken to be right {dates}"
        case Basis.UNKNOWN:
            clock = (
                f"perhaps {error} {dates}, on too little evidence" if wrong else f"no clock offset is supported {dates}"
            )
        case Basis.FOUND:
            if wrong and abs(row["ahead_last"] - row["ahead_first"]) > max(_DRIFT_S, 2 * row["doubt_s"]):
                error = f"drifting from {spell_error(row['ahead_first'])} to {spell_error(row['ahead_last'])}"
            pairs = row["matches"] > 1
            grounds = (
                f", on {row['matches']:,} matching pairs" if pairs else f", on the times and places of {companion}"
            )
            clock = f"{error} (±{spell_span(max(row['doubt_s'], 10))}) {dates}{grounds * row['together']}"
    if row["apart"]:
        return f"{row['name']}: {clock}; not with {companion}, as given"
    return f"{row['name']}: {clock}" + ("" if row["together"] else f"; nothing shows that it was with {companion}")
