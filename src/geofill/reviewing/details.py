"""What the page says about single items: the reason, the anchors, the look-alikes and the other candidates."""

import polars as pl

from geofill.core.arrays import Floats
from geofill.core.geo import metres_between, to_points
from geofill.gazetteer.nearest import name_places
from geofill.reviewing.table import ItemTable
from geofill.reviewing.wording import CAUSES

_LOOK_ALIKE = ("pictures", "copy", "cedd", "hmp", "reachable")
_MOST_LOOK_ALIKES = 3
_SAME_PLACE_M = 20  # a candidate this near to where the item stands is not another one
_LONGEST_CAPTION = 1000


def details_of(table: ItemTable, numbers: pl.Series) -> pl.DataFrame:
    """One row for each of `numbers`, in their order."""
    caption = pl.concat_str("title", "description", "tags", separator="\n", ignore_nulls=True)
    here = table.items[numbers].select("id", "problem", caption=caption.str.head(_LONGEST_CAPTION))
    here = here.hstack(table.positions[numbers])
    own = pl.col("id").is_in(here["id"].implode())
    ignored = table.placement.ignored.filter(own).unique("id").select("id", ignored="reason")
    found = table.placement.estimates.filter(own)
    anchors = (table.numbers_of(found[side]) for side in ("before", "after"))
    # A reason ends in its cause, which the page may have its own words for.
    own_words = pl.when(pl.col("cause").is_not_null()).then(pl.col("code").replace_strict(CAUSES, default=None))
    reason = pl.coalesce(pl.col("reason").str.strip_suffix(pl.col("cause")) + own_words, "reason")
    found = found.select("id", *anchors, reason=reason, cause=pl.coalesce(own_words, "cause"))
    candidates = table.placement.candidates.filter(own).join(here, on="id", suffix="_here").sort("rank")
    for part in (ignored, found, _look_alikes(table, candidates), _others(candidates)):
        here = here.join(part, on="id", how="left", maintain_order="left")

    seconds = table.layout["seconds"]
    return here.select(
        "cause",
        "problem",
        "caption",
        "before",
        "after",
        pl.col("alike", "others").fill_null([]),
        reason=pl.coalesce("reason", "Not used as an anchor: " + pl.col("ignored")),
        place=_labels(here, here["radius"].fill_null(0).to_numpy()),
        before_s=(seconds.gather(numbers) - seconds.gather(here["before"])).round(),
        after_s=(seconds.gather(here["after"]) - seconds.gather(numbers)).round(),
    )


def _look_alikes(table: ItemTable, candidates: pl.DataFrame) -> pl.DataFrame:
    alike = candidates.filter(pl.col("evidence").is_in(_LOOK_ALIKE))
    alike = alike.select("id", alike=table.numbers_of(alike["anchor"])).drop_nulls()
    return alike.group_by("id").agg(pl.col("alike").unique(maintain_order=True).head(_MOST_LOOK_ALIKES))


def _others(candidates: pl.DataFrame) -> pl.DataFrame:
    there, here = (to_points(candidates[f"lat{end}"], candidates[f"lon{end}"]) for end in ("", "_here"))
    apart = pl.Series(metres_between(there, here), nan_to_null=True)
    elsewhere = (pl.lit(apart) > pl.max_horizontal(_SAME_PLACE_M, pl.col("radius") / 10)).fill_null(True)
    # The first candidate is the estimate itself. Where pictures usually are says nothing about this one.
    is_estimate = (pl.col("rank") == 1) & pl.col("state").is_in(["confident", "unsure", "accepted"])
    others = candidates.filter(elsewhere, ~is_estimate, pl.col("evidence").ne_missing("usual"))
    others = others.with_columns(pl.col("lat", "lon").round(6), place=_labels(others))
    return others.group_by("id").agg(others=pl.struct("lat", "lon", "why", "place"))


def _labels(table: pl.DataFrame, radius_m: Floats | None = None) -> pl.Series:
    return name_places(table["lat"].to_numpy(), table["lon"].to_numpy(), radius_m)["label"]
