"""Decides what each file should say, from a run's estimates and the verdicts of review."""

from collections import defaultdict
from operator import itemgetter

import polars as pl

from geofill.core.flags import Flag
from geofill.core.geo import metres_between, to_points
from geofill.core.items import has
from geofill.core.paths import text_to_path
from geofill.gazetteer.nearest import name_places
from geofill.writing.requests import Correction, Job, Position, Request

_POSITION = itemgetter("new_lat", "new_lon", "new_source", "radius_m", "method", "altitude_m")
_FLAGS = itemgetter("withdraw", "overruled", "marked", "name_is_shared")


def choose_positions(items: pl.DataFrame, estimates: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """The items with `new_lat`, `new_lon`, `new_source`, `radius_m`, `method`, `altitude_m` and what is to go."""
    table = items.join(
        estimates.select("id", "status", "radius_m", "method", "altitude_m", new_lat="lat", new_lon="lon"),
        on="id",
        how="left",
        maintain_order="left",
    ).join(
        verdicts.select("id", "verdict", chosen_lat="lat", chosen_lon="lon", chosen_radius="radius_m"),
        on="id",
        how="left",
        maintain_order="left",
    )
    held, new, chosen = (to_points(table[f"{at}lat"], table[f"{at}lon"]) for at in ("", "new_", "chosen_"))
    table = table.with_columns(
        from_held=pl.Series(metres_between(held, new), nan_to_null=True),
        from_chosen=pl.Series(metres_between(chosen, new), nan_to_null=True),
    )
    verdict, source = pl.col("verdict").fill_null(""), pl.col("source").fill_null("")
    rejected = (verdict == "rejected").any().over(pl.coalesce("shot", "id")) & ~verdict.is_in(["accepted", "moved"])
    # A run with less to go on, such as one without the track, does not blunt an earlier estimate that it agrees with.
    sharper = (pl.col("accuracy_m") < pl.col("radius_m") / 2) & (pl.col("from_held") < pl.col("radius_m"))
    confident = (pl.col("status") == "confident") & ~rejected & ~sharper.fill_null(False)
    reviewed = verdict.is_in(["accepted", "moved"]) & (source != "fix")
    automatic = confident & source.is_in(["", "estimate"])

    def pick(of_review: pl.Expr, of_run: str) -> pl.Expr:
        return pl.when(reviewed).then(of_review).when(automatic).then(of_run)

    moved = verdict == "moved"
    return table.with_columns(
        new_lat=pick(pl.col("chosen_lat"), "new_lat"),
        new_lon=pick(pl.col("chosen_lon"), "new_lon"),
        radius_m=pick(pl.col("chosen_radius"), "radius_m"),
        method=pick(pl.when(moved).then(pl.lit("review")).otherwise(pl.col("method").fill_null("auto")), "method"),
        altitude_m=pick(pl.when(pl.col("from_chosen") < 1).then("altitude_m"), "altitude_m"),
        new_source=pl.when(moved).then(pl.lit("user")).otherwise(pl.lit("estimate")),
        withdraw=rejected & (source == "estimate"),
        overruled=has(Flag.OVERRULED) & ~reviewed,
        doubted=(source == "estimate") & ~rejected & ~reviewed & pl.col("status").is_in(["unsure", "unplaced"]),
    )


def with_place_names(table: pl.DataFrame) -> pl.DataFrame:
    names = name_places(table["new_lat"].to_numpy(), table["new_lon"].to_numpy())
    return table.hstack(names.select("city", "region", "country"))


def jobs_of(table: pl.DataFrame) -> list[Job]:
    """From `choose_positions`, with `corrected` and `clock`, and perhaps place names."""
    stem = pl.col("path").str.replace(r"\.[^./\\]*$", "")
    # Many disks ignore letter case, so there `a.xmp` also serves `A.jpg`.
    table = table.with_columns(stem=stem.str.to_lowercase(), exact_stem=stem)
    wanted = (
        pl.col("new_lat").is_not_null() | pl.col("corrected").is_not_null() | pl.col("withdraw") | pl.col("overruled")
    )
    values = pl.struct(
        pl.coalesce("shot", "id"), "exact_stem", "new_lat", "new_lon", "radius_m", "corrected", "withdraw"
    )
    may_hold_ours = pl.col("source").ne_missing("fix") | pl.col("overruled")
    table = table.with_columns(
        may_share=((values.n_unique() == 1) & may_hold_ours.all()).over("stem"),
        name_is_shared=pl.col("path").is_in(pl.col("exact_stem").implode()),
        marked=pl.col("source").is_in(["estimate", "user"]).fill_null(False)
        | pl.col("recorded").is_not_null()
        | pl.col("overruled")
        | has(Flag.UNKNOWN_MARK),
    ).filter(wanted)

    named = "country" in table.columns
    groups: dict[tuple[str, bool], list[Request]] = defaultdict(list)
    for row in table.iter_rows(named=True):
        position = time = None
        if row["new_lat"] is not None:
            place = (row["city"], row["region"], row["country"]) if named and row["country"] else None
            position = Position._make((*_POSITION(row), place))
        if row["corrected"]:
            time = Correction(row["corrected"], row["recorded"] or row["taken"], row["clock"])
        request = Request(text_to_path(row["path"]), row["stamp"], position, time, *_FLAGS(row))
        groups[row["stem"], row["may_share"]].append(request)
    return [Job(tuple(requests), may_share) for (_, may_share), requests in groups.items()]
