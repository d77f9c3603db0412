"""Chooses the places that scenery can recognise, and describes each by text vectors. fitting/scenery.py runs it.

MODEL is a folder made by `hf download google/siglip2-base-patch16-224 --local-dir MODEL`. The first run encodes some
13,000 prompts, which takes 20 minutes on one core. NATURAL_EARTH holds the shapefiles that natural_earth.py names.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pykdtree.kdtree import KDTree

from fitting.natural_earth import features
from fitting.scenery_text import prompt_vectors
from geofill.core.arrays import Matrix
from geofill.core.geo import metres_to_chord, points_of
from geofill.gazetteer.landmarks import landmarks, visited_towns
from geofill.gazetteer.names import names, places
from geofill.gazetteer.towns import towns as towns_table
from geofill.placing.sources.scenery.places import Places

TOWNS, REGIONS = 2500, 900
_APART_M = 20_000  # a suburb looks like its city
_WIDEST_M = 500_000
_KNOWN_BY_REGION = ["US", "CA", "AU"]
_ENGLISH = ["US", "GB", "CA", "AU", "NZ", "IE"]  # the prompts' language, which the model takes as a hint of the country
_SIGHT_M = 3_000
_NEIGHBOURHOODS_M = (30_000, 300_000)
_COUNTRY_PROMPTS = (
    *("a photo taken in {}.", "{}", "my holiday in {}."),
    *("a street in {}.", "the countryside of {}.", "people in {}.", "a house in {}."),
)


class Catalogue(NamedTuple):
    table: pl.DataFrame
    """`name`, `country`, `lat`, `lon`, `radius_m`, and `group`: 0 for a town, 1 for a sight, 2 for an area."""
    texts: Matrix
    """(terms, places, features): the place's two prompts, and then those of its country and of its neighbours."""
    traits: Matrix
    """(places, terms): what predicts how often a place is photographed."""


def incomes(natural_earth: Path) -> dict[str, float]:
    """Dollars a head in each country: with population, what predicts where photos are taken."""
    countries = sorted(features(natural_earth, "admin_0_countries"), key=lambda country: country["pop_est"])
    return {country["iso_a2_eh"]: country["gdp_md"] * 1e6 / max(country["pop_est"], 1) for country in countries}


def with_fame(income: dict[str, float]) -> pl.DataFrame:
    """The gazetteer's places, with `fame`, `income`, and the `setting` that a prompt names after the place."""
    fame = names().group_by("place").agg(pl.col("fame").max())
    by_region = pl.col("country_code").is_in(_KNOWN_BY_REGION) & (pl.col("kind") != "region")
    return (
        places()
        .with_row_index("place")
        .join(fame, on="place", maintain_order="left")
        .with_columns(
            income=pl.col("country_code").replace_strict(income, default=1e4).clip(2e3, 6e4),
            setting=pl.coalesce(pl.when(by_region).then("region"), "country"),
        )
    )


def evenly(found: pl.DataFrame, merit: pl.Expr, count: int) -> pl.DataFrame:
    """The best by `merit`, which counts for less the more places a country has already."""
    nth = merit.rank("ordinal", descending=True).over("country_code")
    return found.sort(merit / nth.sqrt(), descending=True, maintain_order=True).head(count)


def towns_and_regions(known: pl.DataFrame) -> pl.DataFrame:
    wealth, people = pl.col("income").sqrt(), (pl.col("population") + 1000).sqrt()
    merit = pl.col("fame") / people * wealth
    towns = known.filter(kind="town").sort(merit, descending=True, maintain_order=True).head(10 * TOWNS)
    points = points_of(towns)
    around = KDTree(points).query(points, k=64, distance_upper_bound=float(metres_to_chord(_APART_M)))[1]
    towns = towns.filter(around.min(axis=1) == np.arange(len(towns)))
    visited = np.flatnonzero(towns_table()["geonameid"].is_in(visited_towns().implode()))
    regions = evenly(known.filter(kind="region"), people * wealth, REGIONS)
    chosen = [known.filter(pl.col("place").is_in(visited)), evenly(towns, merit, TOWNS), regions]
    return pl.concat(chosen).unique("place", keep="first", maintain_order=True)


def prompts(known: pl.DataFrame) -> pl.DataFrame:
    """The places that scenery knows, each with the `prompt` that describes it."""
    sights = known.filter(kind="landmark").hstack(landmarks().select("feature", "renown"))
    sights = sights.filter(pl.col("radius_m") < _WIDEST_M, pl.col("renown") < 4, pl.col("country").is_not_null())
    return pl.concat(
        [
            towns_and_regions(known).with_columns(prompt=pl.format("a photo taken in {}, {}.", "name", "setting")),
            sights.with_columns(prompt=pl.format("a photo of {}, {}.", "name", "setting")),
        ],
        how="diagonal",
    ).drop_nulls("prompt")


def build_catalogue(model: Path, natural_earth: Path) -> Catalogue:
    known = with_fame(incomes(natural_earth))
    countries = known.filter(kind="country").select("country_code", spoken="name")
    table = prompts(known).join(countries, on="country_code", maintain_order="left")
    town, sight = pl.col("kind") == "town", (pl.col("kind") == "landmark") & (pl.col("radius_m") < _SIGHT_M)
    table = table.with_columns(group=pl.when(town).then(0).when(sight).then(1).otherwise(2))
    own = [table["prompt"].to_list(), table.select(pl.format("{}, {}", "name", "setting")).to_series().to_list()]
    wordings = [*own, *([prompt.format(name) for name in table["spoken"]] for prompt in _COUNTRY_PROMPTS)]
    texts = [prompt_vectors(wording, model) for wording in wordings]

    chosen, crowding = Places(table), []
    apart = chosen.metres_from(chosen.points)
    for spread_m in _NEIGHBOURHOODS_M:
        near = np.asarray(1 / (1 + (apart / spread_m) ** 2) ** 2, np.float32)
        crowding.append(np.log(near.sum(axis=1)))
        texts += [near @ text / near.sum(axis=1, keepdims=True) for text in texts[:2]]
    texts += [text * (table["group"] == 1).to_numpy()[:, None] for text in texts[:2]]

    fame, region, renown = pl.col("fame").log() - 15, pl.col("kind") == "region", pl.col("renown").fill_null(0)
    traits = table.select(
        *(pl.col("group").eq(group).alias(str(group)) for group in (0, 1)),
        *(renown.eq(level).alias(f"renown {level}") for level in (1, 2, 3)),
        town_fame=fame * town,
        region_fame=fame * region,
        people=((pl.col("population") + 1000).log() - 12) * town,
        income=pl.col("income").log(),
        english=pl.col("country_code").is_in(_ENGLISH),
        places_in_country=pl.len().over("country").log(),
        sights_in_country=(renown > 0).sum().over("country").log1p(),
    )
    columns = np.column_stack([traits.cast(pl.Float32).to_numpy(), *crowding])
    return Catalogue(
        table.select("name", "country", "lat", "lon", "radius_m", "group"),
        np.stack(texts),
        (columns - columns.mean(axis=0)) / columns.std(axis=0),
    )
