"""Builds the timeline: lay out, find the clocks, then decide who was with whom."""

from dataclasses import replace

import polars as pl

from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.borrowers import borrowers_of, corrected_times, with_errors
from geofill.placing.timeline.clocks.finding import TRUSTED_SHARE, find_clocks, ranked_by_trust
from geofill.placing.timeline.company.links import link
from geofill.placing.timeline.company.trails import choose, number_trails
from geofill.placing.timeline.company.verdicts import judge, read_statements
from geofill.placing.timeline.given import apply_pairs, read_pairs
from geofill.placing.timeline.line import IS_ANCHOR, Line, lay_out
from geofill.placing.timeline.probes import in_bursts, probes_of
from geofill.placing.timeline.report import clock_rows, notes, stretches
from geofill.placing.timeline.signs.likeness import Pictures
from geofill.placing.timeline.signs.stops import Stops
from geofill.placing.timeline.stamps import HOUR_S
from geofill.placing.timeline.timeline import CLOCKS, MOMENTS, TRAILS, Timeline
from geofill.placing.timeline.videos import settle_utc_claims
from geofill.placing.timeline.zones import nearest

_UNCHECKED_S, _GIVEN_S, _NETWORK_S, _DATE_ONLY_S = 20.0, 10.0, 2.0, 10.0 * HOUR_S


def build_timeline(collection: Collection, settings: Settings) -> Timeline:
    line = lay_out(collection, settings)
    said = read_statements(line.devices, settings)
    pictures = Pictures(collection, settings)
    lanes = {lane: Stops(points) for (lane,), points in sorted(line.points.partition_by("lane", as_dict=True).items())}
    items = _with_clocks(collection, line, lanes, pictures, settings)
    moments = items.select(
        "seconds", "device", trail="device", vouched=True, likely=True, doubt_s=0.0, note=pl.lit(None, pl.String)
    ).with_columns(corrected="note")
    trails, clocks = line.devices.select("device", trail="device").unique(maintain_order=True), CLOCKS.to_frame()

    known = items.filter(pl.col("given") | (pl.col("shifted") & pl.col("proven")))
    moments = _with_corrections(moments, with_errors(known)) if len(known) else moments
    if found := _borrowers(items, line, lanes, pictures, said):
        borrowers, shared = found
        borrowers = stretches(_named(borrowers, collection, line))
        moments = _updated(
            moments,
            borrowers.with_columns(notes(borrowers)),
            "seconds",
            "vouched",
            "likely",
            "doubt_s",
            "note",
            "trail",
        )
        sure = borrowers.with_columns(
            pl.col("wrong") & ~pl.col("changing") & (pl.col("given") | pl.col("proven") | pl.col("vouched"))
        )
        moments = _with_corrections(moments, sure)
        trails, clocks = pl.concat([trails, shared], how="diagonal"), clock_rows(borrowers)
    moments = moments.with_columns(pl.max_horizontal("doubt_s", items["dated"] * _DATE_ONLY_S))
    return Timeline(moments.select(*MOMENTS), line.points.drop("lane"), trails.select(*TRAILS), clocks, line.ignored)


def _with_clocks(
    collection: Collection, line: Line, lanes: dict[int, Stops], pictures: Pictures, settings: Settings
) -> pl.DataFrame:
    items = ranked_by_trust(line.items)
    trusted, stated = pl.col("share") >= TRUSTED_SHARE, pl.col("given")
    doubt_s = (
        pl.when(pl.col("ahead").is_not_null()).then(_GIVEN_S).when(trusted).then(_NETWORK_S).otherwise(_UNCHECKED_S)
    )
    items = items.with_columns(doubt_s=doubt_s, shifted=False, proven=False, jump_s=0.0, stated_outright=stated)
    pairs = read_pairs(collection.items[: collection.own], items, settings)
    items = apply_pairs(items, pairs).with_columns(sure=trusted | stated, paired=stated & ~pl.col("stated_outright"))
    # The right picture of a pair may be from a camera whose own clock has only now been found.
    items = apply_pairs(find_clocks(replace(line, items=items), lanes, pictures), pairs)
    return settle_utc_claims(items, ~(pl.col("shifted") | pl.col("proven") | pl.col("paired")))


def _borrowers(
    items: pl.DataFrame, line: Line, lanes: dict[int, Stops], pictures: Pictures, said: pl.Expr
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """The items that use another device's anchors, each with its `trail`, and those trails' devices."""
    tracks = line.points["device"].n_unique()
    devices = items.group_by("user", "device").agg(asks=pl.col("lat").is_null().any())
    count = pl.len().over("user") + tracks
    devices = devices.with_columns(count=count).filter(pl.col("asks").any().over("user") & (pl.col("count") > 1))
    if devices.is_empty():
        return None
    bursts = in_bursts(items.filter(pl.col("device").is_in(devices["device"].implode())))
    probes = probes_of(bursts)
    anchors = probes.filter(IS_ANCHOR & ~pl.col("casual"))
    # A device that needs nothing is linked only to learn which of a third one's companions were together.
    probes = probes.join(
        devices.filter(pl.col("asks") | (pl.col("count") > 2)).select("device"), on="device", maintain_order="left"
    )
    probes = probes.with_columns(own_gap=nearest(probes, anchors, on="seconds", by="device", take="row")["gap"])
    links = link(probes, anchors, line, lanes)
    if links.is_empty():
        return None
    best, lenders = choose(judge(links, anchors, pictures, said))
    if best.is_empty():
        return None
    numbers, trails = number_trails(probes, lenders, line.devices["device"].n_unique())
    borrowers = borrowers_of(bursts, best, anchors, line).join(numbers, on="probe", how="left", maintain_order="left")
    return borrowers.with_columns(trail=pl.coalesce("trail", "device")), trails


def _named(borrowers: pl.DataFrame, collection: Collection, line: Line) -> pl.DataFrame:
    names = line.devices.unique("device", keep="first").sort("device")["name"]
    points = line.points.filter(pl.col("track") != pl.col("track").shift(1, fill_value="")).vstack(
        line.points.filter(pl.col("track") != pl.col("track").shift(-1, fill_value=""))
    )
    track = nearest(borrowers, points.rename({"device": "companion"}), on="seconds", by="companion", take="track")[
        "track"
    ]
    own = collection.items.select("taken", user_name="user")[borrowers["row"]]
    return borrowers.with_columns(
        *own,
        name=names.gather(borrowers["device"]),
        companion_name=track.fill_null(names.gather(borrowers["companion"])),
        match=collection.items["id"].gather(borrowers["match"]),
    )


def _with_corrections(moments: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    known = pl.col("wrong") & ~pl.col("dated") & pl.col("seconds").is_not_null()
    return _updated(moments, items.with_columns(corrected=pl.when(known).then(corrected_times(items))), "corrected")


def _updated(moments: pl.DataFrame, changed: pl.DataFrame, *columns: str) -> pl.DataFrame:
    place = pl.repeat(None, len(moments), dtype=pl.Int64, eager=True)
    place = place.scatter(changed["row"], pl.int_range(len(changed), eager=True))
    return moments.with_columns(
        pl.when(place.is_null()).then(name).otherwise(changed[name].gather(place)).alias(name) for name in columns
    )
