"""Settles each item that borrows another device's positions: its zone, its doubt, and whether it is vouched for."""

import polars as pl

from geofill.placing.timeline.clocks.clock import WRONG_S
from geofill.placing.timeline.clocks.finding import TRUSTED_SHARE
from geofill.placing.timeline.line import Line
from geofill.placing.timeline.stamps import DAY_S, HOUR_S
from geofill.placing.timeline.zones import nearest, offsets_at

_VAGUE_S = 20 * 60
_KNOWN_CLOCK = 12  # times less doubt, where only the company is in question
_FROM_A_LINK = ("companion", "together", "refused", "chance", "gap", "own_gap", "lane", "named", "match", "likeness")


def borrowers_of(bursts: pl.DataFrame, best: pl.DataFrame, anchors: pl.DataFrame, line: Line) -> pl.DataFrame:
    """The items of the probes that have a `best` link, in their companion's zone."""
    items = bursts.join(best.select("probe", *_FROM_A_LINK), on="probe", maintain_order="left")
    items = items.with_columns(pl.when("leader").then("match"))
    known = pl.concat([table.select("seconds", "local", "zone", companion="device") for table in (anchors, line.marks)])
    # With two phones in two zones, the first guess at the zone may have come from the wrong one.
    by_wall_clock = (
        ~(pl.col("shifted") | pl.col("proven") | pl.col("utc") | pl.col("paired")) & pl.col("stated").is_null()
    )
    by_wall_clock &= pl.col("own_gap").is_null() | (pl.col("own_gap") > pl.col("gap"))
    by_local, by_utc = (
        nearest(items, known, on=on, by="companion", take="zone")["zone"] for on in ("local", "seconds")
    )
    items = items.with_columns(zone=pl.when(by_wall_clock).then(by_local).otherwise(by_utc))
    again = pl.col("local") - offsets_at(items["zone"], items["local"], local=True)
    items = with_errors(items.with_columns(seconds=pl.coalesce(pl.when(by_wall_clock).then(again), "seconds")))

    changing = pl.col("jump_s") > _VAGUE_S
    vouched = pl.col("together") & (pl.col("basis") != "guessed") & ~changing
    own_is_closer = pl.col("own_gap") <= pl.col("gap")
    chance = pl.col("chance")
    unproven_s = pl.when(chance > 0.5).then(HOUR_S / 2).when(chance > 0.1).then(3 * HOUR_S).otherwise(DAY_S)
    unproven_s = unproven_s / pl.when("sure").then(_KNOWN_CLOCK).otherwise(1)
    return items.with_columns(
        changing=changing, clock_doubt_s="doubt_s", doubt_s=pl.col("doubt_s") + pl.col("jump_s")
    ).with_columns(
        likely=vouched | pl.col("refused") | pl.col("basis").is_in(["found", "checked"]),
        vouched=vouched | (pl.col("refused") & pl.col("own_gap").is_not_null()),
        doubt_s=pl.when(pl.col("refused") | (vouched & own_is_closer))
        .then(0.0)
        .when(pl.col("together") & (pl.col("basis") != "guessed"))
        .then("doubt_s")
        .otherwise(pl.max_horizontal("doubt_s", unproven_s)),
    )


def with_errors(items: pl.DataFrame) -> pl.DataFrame:
    """Adds the zone's offset (`east`), how far the clock is `ahead`, whether that is `wrong`, and on what `basis`."""
    zones = pl.select(pl.coalesce(items["zone"].cast(pl.String), items["home"])).to_series()
    items = items.with_columns(east=offsets_at(zones, items["seconds"]).fill_null(0), zoned=zones.is_not_null())
    of_utc = pl.col("wall") - pl.col("seconds")
    of_local = of_utc - pl.col("east")
    meant_as_utc = pl.col("utc") & (of_utc.abs() < of_local.abs())
    judged = pl.col("given") | pl.col("shifted")
    basis = (
        pl.when("given")
        .then(pl.lit("given"))
        .when(pl.col("shifted") & ~pl.col("sure"))
        .then(pl.lit("guessed"))
        .when("shifted")
        .then(pl.lit("found"))
        .when(pl.col("sure") & (pl.col("share") < TRUSTED_SHARE))
        .then(pl.lit("checked"))
        .otherwise(pl.lit("assumed"))
    )
    ahead = pl.when(~judged).then(0.0).when(meant_as_utc).then(of_utc).otherwise(of_local)
    items = items.with_columns(basis=basis, ahead=pl.coalesce("ahead", ahead))
    return items.with_columns(wrong=pl.col("ahead").abs() >= pl.when("given").then(1).otherwise(WRONG_S))


def corrected_times(items: pl.DataFrame) -> pl.Series:
    """The true local time, as `taken` would give it, for items from `with_errors`."""
    wall, east = pl.col("wall"), pl.col("east").cast(pl.Int64)
    local = wall + (pl.col("seconds") + pl.col("east") - wall).round()
    moment = (local * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    hours, minutes = ((part).cast(pl.String).str.zfill(2) for part in (east.abs() // HOUR_S, east.abs() % HOUR_S // 60))
    suffix = pl.format("{}{}:{}", pl.when(east < 0).then(pl.lit("-")).otherwise(pl.lit("+")), hours, minutes)
    return items.select(corrected=moment + pl.when("zoned").then(suffix).otherwise(pl.lit(""))).to_series()
