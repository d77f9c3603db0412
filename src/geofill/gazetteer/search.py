"""Finds places by a name as someone types it."""

from functools import cache

import numpy as np
import polars as pl

from geofill.core.geo import metres_between, points_of
from geofill.gazetteer.load import Gazetteer
from geofill.gazetteer.names import UNLIKELY, places, unlikely_meaning
from geofill.gazetteer.spelling import letters_of, number_names
from geofill.gazetteer.towns import LABEL

_LONGEST = 200
_MOST_COMPARED = 100
_LANDMARK_PEOPLE = 100_000  # among names that start alike, a landmark ranks as a town of this size
_COLUMNS = ["label", "name", "kind", "lat", "lon", "population", "radius_m", "chance"]


def search_places(text: str, limit: int = 10, gazetteer: Gazetteer | None = None) -> pl.DataFrame:
    """`label`, `name`, `kind`, `lat`, `lon`, `population`, `radius_m` (the extent) and `chance`, best first.

    `chance` is that the text means this place. It is 0 where the text is only the start of the name.

    `text` is a name in any language or the start of a main name, and may go on with what it lies in: `Paris, TX`.
    """
    gazetteer = gazetteer or Gazetteer()
    typed = text[:_LONGEST].encode(errors="replace").decode().strip(" ,")  # an argument may hold stray bytes
    words = typed.split()
    readings = [(typed.partition(",")[0], typed.split(",")[1:])]
    readings += [(" ".join(words[:-count]), [" ".join(words[-count:])]) for count in (1, 2) if len(words) > count]
    for name, areas in readings:
        found = _named(name, gazetteer)
        for area in filter(str.strip, areas):
            found = _inside(found, _named(area, gazetteer, codes=True))
        if len(found):
            break
    chance = (pl.col("meant") / pl.col("meant").sum()).fill_nan(0)
    found = found.sort("fame", descending=True, maintain_order=True).with_columns(label=LABEL, chance=chance)
    best = found.unique("label", keep="first", maintain_order=True).head(_MOST_COMPARED + limit)
    return _without_duplicates(best).head(limit).select(_COLUMNS)


def _without_duplicates(found: pl.DataFrame) -> pl.DataFrame:
    """A place that overlaps a better one of its name, as a province does its capital, adds its chance to that one."""
    points, radius, chance = points_of(found), found["radius_m"].to_numpy(), found["chance"].to_numpy()
    same = metres_between(points[:, None], points) <= np.maximum.outer(radius, radius)
    same = same & np.outer(chance > 0, chance > 0) | np.eye(len(found), dtype=bool)
    best = np.arange(len(found))
    for row in range(len(found)):
        best[row] = best[same[row].argmax()]
    return found.with_columns(chance=np.bincount(best, chance, len(found)))[np.unique(best)]


def _named(name: str, gazetteer: Gazetteer, *, codes: bool = False) -> pl.DataFrame:
    """The places that have this name, or whose main name starts with it. `meant` is 0 for those, and else `fame`."""
    whole = gazetteer.look_up(number_names(pl.Series([name])).to_numpy())
    whole = whole.with_columns(pl.col("fame") * pl.when(unlikely_meaning()).then(UNLIKELY).otherwise(1))
    whole = whole.select(*places().columns, "fame", meant="fame")
    start = letters_of(pl.Series([name])).item()
    begun = places().filter(_folded_names().str.starts_with(start) & bool(start))
    people = pl.when(kind="landmark").then(_LANDMARK_PEOPLE).otherwise("population")
    begun = begun.with_columns(fame=people / 10, meant=0.0)
    return pl.concat([whole if codes else whole.filter(pl.col("fame") > 0), begun], how="vertical_relaxed")


def _inside(found: pl.DataFrame, areas: pl.DataFrame) -> pl.DataFrame:
    """Those of `found` that lie in one of the `areas`."""
    countries, regions = (areas.filter(kind=kind)[f"{kind}_code"].implode() for kind in ("country", "region"))
    around = areas.filter(pl.col("meant") > 0, pl.col("kind").is_in(["landmark", "town", "district"]))
    near = metres_between(points_of(found)[:, None], points_of(around)) <= around["radius_m"].to_numpy()
    coded = pl.col("country_code").is_in(countries) | pl.col("region_code").is_in(regions)
    return found.filter(coded | pl.Series(near.any(axis=1)))


@cache
def _folded_names() -> pl.Series:
    return letters_of(places()["name"])
