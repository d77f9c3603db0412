"""The examples that the word model is fitted on: Flickr captions, hidden in the many situations that users are in."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fitting.samples import tables
from geofill.core.arrays import Floats
from geofill.core.geo import points_of
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.collection import Collection

_LARGE = 100_000  # rows
_AREA_DEGREES, _AREAS = 0.5, 12
_NUMBER = pl.col("number")


@dataclass(frozen=True)
class Trial:
    """Some hidden items of a table, beside the located ones that they are placed from."""

    region: str
    situation: str
    collection: Collection
    truth: Floats


def trials(data: Path) -> Iterator[Trial]:
    """From the tables in `text` and `trails`. Every fifth user is left out of all."""
    sets = [(name, _numbered(table)) for kind in ("text", "trails") for name, table in tables(data, kind)]
    for region, table in sets:
        worldwide = table["lon"].to_numpy().std() > 60
        situations = [*_among_strangers(table, each=15 if worldwide else 4), *_with_own_pictures(table)]
        if worldwide:
            # The regional sets were cut out by a box, so alone they would teach that nobody ever travels.
            for fold, home in enumerate(other for _, other in sets if other is not table):
                abroad = _a_few_each(table.filter(fold % 2 == _NUMBER % 2), 5).with_columns(
                    user="far " + pl.col("user")
                )
                situations.append(("far from the reference", abroad, _a_few_each(home, 30).head(30_000)))
        elif len(table) > _LARGE:
            situations += _in_one_area(table)
        for situation, asked, known in situations:
            items = conform(pl.concat([asked.drop("lat", "lon"), known], how="diagonal"), ITEMS)
            collection = Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items))
            yield Trial(region, situation, collection, points_of(asked))


type Situation = tuple[str, pl.DataFrame, pl.DataFrame]


def _numbered(table: pl.DataFrame) -> pl.DataFrame:
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    return shuffled.with_columns(number=pl.col("user").rank("dense")).filter(_NUMBER % 5 != 0)


def _a_few_each(table: pl.DataFrame, count: int) -> pl.DataFrame:
    return table.filter(pl.int_range(pl.len()).over("user") < count)


def _among_strangers(table: pl.DataFrame, each: int) -> Iterator[Situation]:
    """With all of the other users, with a share of them, and with none."""
    large = len(table) > _LARGE
    for fold, thinning in enumerate((1, 1, 4, 20, 100)) if large else ((n, t) for n in range(7) for t in (1, 3)):
        known = table.filter(fold != _NUMBER % 7, _NUMBER // 7 % thinning == 0)
        yield "strangers", _a_few_each(table.filter(fold == _NUMBER % 7), 1 if large else each), known
    yield "no reference", _a_few_each(table, max(each - 3, 1)).head(2000), table.clear()


def _in_one_area(table: pl.DataFrame) -> Iterator[Situation]:
    """Hundreds of users in an area the size of a city, where most words are used everywhere."""
    areas = table.with_columns(area=pl.struct(pl.col("lat", "lon") // _AREA_DEGREES)).partition_by("area")
    for area in sorted(areas, key=lambda area: area["user"].n_unique())[-_AREAS:]:
        for fold, given in enumerate([area, area.drop("title").drop_nulls("tags")] * 2):
            yield "one area", _a_few_each(given.filter(fold == _NUMBER % 7), 3), given.filter(fold != _NUMBER % 7)


def _with_own_pictures(table: pl.DataFrame) -> Iterator[Situation]:
    """Whole days are hidden, or without dates whole neighbourhoods, as well as single pictures."""
    table = table.filter(_NUMBER % 12 == 0) if len(table) > _LARGE else table
    day = pl.col("taken").str.head(10) if "taken" in table.columns else pl.col("lat").round(2)
    for hidden in (pl.struct("user", day.alias("day")).rank("dense") % 4 == 0, pl.int_range(pl.len()) % 3 == 0):
        table = table.with_columns(hidden=hidden)
        yield "own pictures", _a_few_each(table.filter("hidden"), 5), table.filter(~pl.col("hidden"))
        for user in table["user"].value_counts().sort("count", "user")["user"].tail(15):
            if (own := table.filter(user=user))["hidden"].any():
                yield "one user", own.filter("hidden").head(15), own.filter(~pl.col("hidden"))
