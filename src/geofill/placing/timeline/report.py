"""Says what was found: a note for each item, and a row for each stretch of a clock."""

from typing import Any

import polars as pl

from geofill.placing.timeline.clocks.clock import WRONG_S
from geofill.placing.timeline.stamps import DAY_S, HOUR_S
from geofill.placing.timeline.timeline import CLOCKS
from geofill.text.times import spell_dates, spell_error, spell_span

_JUMP_S = 150
_IDLE_S = 30 * DAY_S
_OWN_ROW = 12  # items that were apart, for the stretch to be split around them
_PAIRS_SHOWN = 6
_DRIFT_S = 90


def stretches(borrowers: pl.DataFrame) -> pl.DataFrame:
    """The items in order of device and recorded time, with a number for each `stretch` of one clock and company."""
    items = borrowers.sort("device", "wall", "row")
    # A camera's videos, and pictures that may be on either side of a change, follow their neighbours.
    follows = (pl.col("utc") & ~pl.col("utc").all().over("device")) | pl.col("casual") | pl.col("changing")
    follows &= ~follows.all().over("device")
    items = items.with_columns(follows=follows, together=pl.col("together") & (pl.col("basis") != "guessed"))
    basis, ahead = pl.col("basis"), pl.col("ahead")
    changes = (pl.col("device").diff() != 0) | (basis != basis.shift()) | (pl.col("wall").diff() > _IDLE_S)
    changes |= (ahead.diff().abs() > _JUMP_S) & (basis != "guessed") | (pl.col("refused") != pl.col("refused").shift())
    leading = items.filter(~pl.col("follows")).with_columns(spell=changes.fill_null(True).cum_sum())
    run = pl.struct("spell", "together").rle_id()
    apart = ~pl.col("together") & (pl.len().over(run) >= _OWN_ROW) & (pl.col("chance").median().over(run) < 0.5)
    apart &= pl.col("together").any().over("spell")
    leading = leading.select("row", stretch=pl.struct("spell", apart.alias("apart")).rle_id())
    items = items.join(leading, on="row", how="left", maintain_order="left")
    return items.with_columns(pl.col("stretch").forward_fill().backward_fill().over("device"))


def clock_rows(items: pl.DataFrame) -> pl.DataFrame:
    """`CLOCKS`, from the result of `stretches`."""
    items = items.filter(~pl.col("casual") | pl.col("dated"))
    leading = items.filter(~pl.col("follows"))
    clocks = leading.group_by("stretch").agg(
        pl.col("user_name", "name", "basis", "refused").first(),
        pl.col("ahead", "clock_doubt_s").median(),
        first=pl.col("taken").first(),
        last=pl.col("taken").last(),
        ahead_first=pl.col("ahead").first(),
        ahead_last=pl.col("ahead").last(),
    )
    day = pl.col("seconds") + pl.col("east")
    company = items.group_by("stretch").agg(
        items=pl.len(), joined=pl.col("together").sum(), start=day.min(), end=day.max(), matches=pl.col("match").count()
    )
    companions = items.group_by("stretch", "companion_name").agg(weight=pl.len() + 1000 * pl.col("together").sum())
    companions = companions.sort("weight", "companion_name").unique("stretch", keep="last").drop("weight")
    pairs = items.drop_nulls("match").sort("likeness", "row", descending=True).group_by("stretch").head(_PAIRS_SHOWN)
    pairs = pairs.group_by("stretch").agg(pairs=pl.concat_arr("id", "match"))
    rows = clocks.join(company, on="stretch").join(companions, on="stretch").join(pairs, on="stretch", how="left")
    together = pl.col("joined") >= pl.col("items") / 2
    unknown = (pl.col("basis") == "guessed") | ((pl.col("basis") == "assumed") & (pl.col("joined") == 0))
    rows = rows.sort("stretch").with_columns(together=together)
    return (
        rows.select(
            "first",
            "last",
            "items",
            "together",
            user="user_name",
            device="name",
            ahead_s=pl.when(~unknown).then("ahead"),
            doubt_s=pl.when(~unknown).then("clock_doubt_s"),
            basis=pl.when(unknown).then(pl.lit("unknown")).otherwise(pl.col("basis").replace("checked", "found")),
            companion="companion_name",
            pairs=pl.col("pairs").fill_null([]),
            summary=pl.Series([_summary(row) for row in rows.iter_rows(named=True)], dtype=pl.String),
        )
        .select(*CLOCKS)
        .cast(CLOCKS)
    )


def _summary(row: dict[str, Any]) -> str:
    basis, dates, companion = row["basis"], spell_dates(row["start"], row["end"]), row["companion_name"]
    wrong = abs(row["ahead"]) >= (1 if basis == "given" else WRONG_S)
    error = spell_error(row["ahead"]) if wrong else "clock right"
    if wrong and abs(row["ahead_last"] - row["ahead_first"]) > _DRIFT_S:
        error = f"drifting from {spell_error(row['ahead_first'])} to {spell_error(row['ahead_last'])}"
    grounds = (
        f"on {row['matches']:,} matching pairs" if row["matches"] > 1 else f"on the times and places of {companion}"
    )
    clock = {
        "given": f"{error} {dates}, as given",
        "guessed": f"perhaps {error} {dates}, on too little evidence",
        "assumed": f"clock taken to be right {dates}" if row["joined"] else f"no clock offset is supported {dates}",
    }.get(basis, f"{error} (±{spell_span(row['clock_doubt_s'])}) {dates}" + f", {grounds}" * row["together"])
    if row["refused"]:
        return f"{row['name']}: {clock}; not with {companion}, as given"
    return f"{row['name']}: {clock}" + ("" if row["together"] else f"; nothing shows that it was with {companion}")


def notes(items: pl.DataFrame) -> pl.Series:
    """The clock's error or, for an item that is not vouched for, the doubt and what would settle it."""
    ahead, basis, name, companion = (pl.col(name) for name in ("ahead", "basis", "name", "companion_name"))
    rounded = pl.when(ahead.abs() < 60).then(ahead.round()).otherwise((ahead / 60).round() * 60)
    items = items.with_columns(rounded=pl.when(pl.col("wrong")).then(rounded))
    spelled = {value: spell_error(value) for value in items["rounded"].drop_nulls().unique()}
    error = pl.col("rounded").replace_strict(spelled, default=None, return_dtype=pl.String)
    clock = pl.lit("camera clock ") + error
    settle = "--clock or --same-moment"
    together, track = pl.format('--together "{}+{}"', name, companion), pl.format('--track "{}"', companion)
    say_so = pl.when(pl.col("lane").is_null()).then(together).otherwise(track)
    doubt = (
        pl.when("refused")
        .then(pl.format("{} was not with {}, as given; a --track of its own would place it", name, companion))
        .when(basis == "guessed")
        .then(
            pl.format(
                "camera clock perhaps {}, on too little evidence; {} would settle it",
                error.fill_null("right"),
                pl.lit(settle),
            )
        )
        .when("changing")
        .then(pl.lit("the camera clock was changed around then; --clock with a range of dates would settle it"))
        .when(pl.col("named"))
        .then(
            pl.format(
                f"taken outside the times of {{}}; if the camera clock is wrong, {settle} would settle it", companion
            )
        )
        .when(pl.col("gap") > 24 * HOUR_S)
        .then(
            pl.format(
                f"{{}} has no position within a day of it; if the camera clock is wrong, {settle} would settle it",
                companion,
            )
        )
        .when(basis == "assumed")
        .then(
            pl.format(
                f"nothing shows that {{}} was with {{}} then; {{}} would settle it, or {settle} if its clock is wrong",
                name,
                companion,
                say_so,
            )
        )
        .otherwise(pl.format("nothing shows that {} was with {} then; {} would settle it", name, companion, say_so))
    )
    return items.select(note=pl.when("vouched").then(clock).otherwise(doubt)).to_series()
