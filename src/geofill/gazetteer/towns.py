"""The world's towns of 500 people or more."""

from functools import cache

import polars as pl

from geofill.core.geo import metres_between, points_of
from geofill.gazetteer.compiled import SHIPPED, compiled, read_geonames

TOWN_RADIUS_M = 4 * pl.col("population").sqrt()
"""The built-up area of a town with 20,000 people to the square kilometre: 5.8 km for Paris."""

LABEL = pl.concat_list("name", "region", "country").list.drop_nulls().list.unique(maintain_order=True).list.join(", ")

_CITY_PEOPLE = 100_000


@cache
def towns() -> pl.DataFrame:
    """Largest first: geonameid, name, lat, lon, population, region, region_code, country, country_code and city.

    `city` is the row of the city that a district belongs to, and otherwise the town's own row.
    """
    return compiled("towns", _compile)


def largest_towns(count: int) -> pl.DataFrame:
    """Name, lat, lon and population, largest first and without districts: the labels of a map."""
    whole = towns().filter(pl.col("city") == pl.int_range(pl.len()))
    return whole.select("name", "lat", "lon", "population").head(count)


def with_area_names(places: pl.DataFrame) -> pl.DataFrame:
    """Adds `region` and `country` to a table with `region_code` (`IT.16`) and `country_code`."""
    regions = pl.read_csv(SHIPPED / "regions.tsv", separator="\t", glob=False)
    countries = read_geonames("countries.json", iso=pl.String(), name=pl.String())
    return places.with_columns(
        region=pl.col("region_code").replace_strict(regions["code"], regions["name"], default=None),
        country=pl.col("country_code").replace_strict(
            countries["iso"], countries["name"].str.strip_chars(), default=None
        ),
    )


def _compile() -> pl.DataFrame:
    text, number = pl.String(), pl.Float64()
    found = read_geonames(
        "cities500.json",
        geonameid=pl.Int64(),
        name=text,
        latitude=number,
        longitude=number,
        population=pl.Int64(),
        countrycode=text,
        admin1code=text,
    ).select(
        "geonameid",
        "name",
        "population",
        lat="latitude",
        lon="longitude",
        country_code="countrycode",
        region_code=pl.format("{}.{}", "countrycode", "admin1code"),
    )
    found = found.sort("population", "geonameid", descending=[True, False])
    return with_area_names(found).with_columns(city=_cities_of(found))


def _cities_of(found: pl.DataFrame) -> pl.Series:
    """GeoNames lists districts as towns. One that lies inside a much larger town of its region belongs to that."""
    places = found.select("region_code", "population", "lat", radius=TOWN_RADIUS_M).with_row_index("row")
    pairs = (
        places.lazy()
        .join(places.lazy().filter(pl.col("population") >= _CITY_PEOPLE), on="region_code", suffix="_city")
        .filter(
            pl.col("population_city") > 3 * pl.col("population"),
            (pl.col("lat") - pl.col("lat_city")).abs() * 111_000 < pl.col("radius_city"),
        )
        .select("row", "row_city", "radius_city")
        .collect()
    )
    points = points_of(found)
    apart = metres_between(points[pairs["row"].to_numpy()], points[pairs["row_city"].to_numpy()])
    inside = pairs.filter(pl.col("radius_city") > apart).group_by("row").agg(pl.col("row_city").min())
    return places["row"].clone().scatter(inside["row"], inside["row_city"])
