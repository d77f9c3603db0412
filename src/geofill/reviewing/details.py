"""What the page says about single items: the reason, the anchors, the look-alikes and the other candidates."""

import polars as pl

from geofill.core.geo import metres_between, to_points
from geofill.gazetteer.nearest import name_places
from geofill.reviewing.sheet import Sheet

_LOOK_ALIKE = ("pictures", "copy", "cedd", "hmp", "reachable")
_MOST_LOOK_ALIKES = 3
_SAME_PLACE_M = 20  # a candidate this near to where the item stands is not another one
_LONGEST_CAPTION = 1000
_OPTION_HINT = ";[^;]* --[a-z][^;]*"  # what to type on the command line; the page has buttons for it


def details_of(sheet: Sheet, numbers: pl.Series) -> pl.DataFrame:
    """One row for each of `numbers`, in their order."""
    caption = pl.concat_str("title", "description", "tags", separator="\n", ignore_nulls=True)
    here = sheet.items[numbers].select("id", "problem", caption=caption.str.head(_LONGEST_CAPTION))
    here = here.hstack(sheet.positions[numbers])
    own = pl.col("id").is_in(here["id"].implode())
    ignored = sheet.placement.ignored.filter(own).unique("id").select("id", ignored="reason")
    found = sheet.placement.estimates.filter(own)
    anchors = (sheet.numbers_of(found[side]) for side in ("before", "after"))
    found = found.select("id", pl.col("reason", "cause").str.replace_all(_OPTION_HINT, ""), *anchors)
    candidates = sheet.placement.candidates.filter(own).join(here, on="id", suffix="_here").sort("rank")
    for part in (ignored, found, _look_alikes(sheet, candidates), _others(candidates)):
        here = here.join(part, on="id", how="left", maintain_order="left")

    seconds = sheet.layout["seconds"]
    return here.select(
        "cause",
        "problem",
        "caption",
        "before",
        "after",
        pl.col("alike", "others").fill_null([]),
        reason=pl.coalesce("reason", "Not used as an anchor: " + pl.col("ignored")),
        place=_labels(here),
        before_s=(seconds.gather(numbers) - seconds.gather(here["before"])).round(),
        after_s=(seconds.gather(here["after"]) - seconds.gather(numbers)).round(),
    )


def _look_alikes(sheet: Sheet, candidates: pl.DataFrame) -> pl.DataFrame:
    alike = candidates.filter(pl.col("evidence").is_in(_LOOK_ALIKE))
    alike = alike.select("id", alike=sheet.numbers_of(alike["anchor"])).drop_nulls()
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


def _labels(table: pl.DataFrame) -> pl.Series:
    return name_places(table["lat"].to_numpy(), table["lon"].to_numpy())["label"]
