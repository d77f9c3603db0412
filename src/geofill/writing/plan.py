"""Turns the chosen positions and times into requests, grouped by the sidecar that their files could share."""

from collections import defaultdict
from operator import itemgetter

import polars as pl

from geofill.core.flags import Flag
from geofill.core.items import has
from geofill.core.paths import text_to_path
from geofill.gazetteer.nearest import name_places
from geofill.writing.requests import Correction, Job, Position, Request

_POSITION = itemgetter("new_lat", "new_lon", "new_source", "radius_m", "method", "altitude_m")
_FLAGS = itemgetter("withdraw", "overruled", "marked", "name_is_shared")


def with_place_names(table: pl.DataFrame) -> pl.DataFrame:
    names = name_places(table["new_lat"].to_numpy(), table["new_lon"].to_numpy(), table["radius_m"].to_numpy())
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
