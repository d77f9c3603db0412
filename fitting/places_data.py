"""Builds the gazetteer's parks, islands, lakes, mountains, regions and sights, and reports the rows that it drops.

    uv run --group fitting python -m fitting.places_data NATURAL_EARTH

The sources are the model-written lists in fitting/places, and Natural Earth's physical features. Afterwards raise
`FORMAT` in gazetteer/compiled.py, and run fitting/gazetteer_names.py and fitting/scenery.py.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path

import numpy as np
import polars as pl

from fitting.gazetteer_towns import read_geonames
from fitting.natural_earth import features
from geofill.core.arrays import Floats
from geofill.core.geo import metres_between, points_of, to_degrees, to_points
from geofill.gazetteer.borders import countries_at
from geofill.gazetteer.compiled import SHIPPED
from geofill.gazetteer.spelling import number_names
from geofill.gazetteer.towns import TOWN_RADIUS_M, towns
from geofill.gazetteer.vocabulary import usage

LISTS = Path(__file__).with_name("places")
KINDS = {"p": "park", "i": "island", "l": "lake", "m": "mountain", "c": "coast", "n": "nature", "r": "region"}
KINDS |= {"d": "quarter", "s": "sight", "f": "amusement"}
_LAYERS = {
    "geography_regions_polys": "region",
    "geography_regions_points": "nature",
    "geography_marine_polys": "sea",
    "lakes": "lake",
}
_LANGUAGES = ["de", "es", "fr", "it", "pt", "nl", "pl", "sv", "tr", "ru", "el", "ja", "ko", "zh", "zht"]
_LEAST_KNOWN = 4
_POINT_RADIUS_M = 15_000  # Natural Earth gives small islands and capes no outline
_EVERYDAY_USES = 10  # in a million words
_NEAR_TOWN_M = 30_000
_NEAR_SOURCE_M = 15_000
_NAMESAKE_M = 500_000  # another source's place of the same name is the same place if it is nearer than this

# The ways in which a name is also written. The first group is its proper part.
_FORMS = {
    r"(.+) National (?:Park|Reserve)": "{} NP;Nationalpark {};Parc national {};Parque Nacional {};Parco Nazionale {}",
    r"Mount (.+)": "Mt {};Mont {};Monte {}",
    r"Lake (.+)": "{} Lake;Lago {};Lac {};{}see",
    r"(.+) Lake": "Lake {};Lago {};Lac {}",
    r"(?:Isles? of|Île de|Koh|Isla) (.+)": "",
    r"(.+) Islands?": "Isla {};Insel {};Île {}",
    r"(Disneyland|Legoland|SeaWorld|Universal Studios) .+": "",
    r".+ (Disneyland)": "",
    r"(?:Schloss|Château de) (.+)": "",
    r"(.+) (?:Castle|Palace|Monastery|Temple|Desert|Peninsula|Beach)": "",
    r"(.+) (?:Volcano|Mountains|Valley|Gorge|Caves|Falls|Glacier)": "",
}


@dataclass
class Place:
    name: str
    feature: str
    renown: int
    """From 1, known worldwide, to 4, only in Natural Earth."""
    lat: float
    lon: float
    radius_m: float
    names: list[str]
    country_code: str | None = None
    town: str = ""
    short_names: list[str] = field(default_factory=list)
    local_name: str | None = None
    """What it is called in its town: the name without the town's."""

    def metres_to(self, points: Floats) -> Floats:
        return metres_between(to_points(self.lat, self.lon), points)


class Check(Enum):
    NEAR_ITS_TOWN = "near its town"
    IN_ITS_COUNTRY = "in its country"
    AS_IN_NATURAL_EARTH = "where Natural Earth has it"


def read_lists(folder: Path) -> tuple[list[Place], list[tuple[str, str]]]:
    """The places, and each listed town with its country."""
    places, visited, country = [], [], ""
    for line in (line for file in sorted(folder.glob("*.txt")) for line in file.read_text("utf-8").splitlines()):
        if line.startswith("["):
            country = line.strip("[]")
        elif line.startswith("towns: "):
            visited += [(town, country) for town in line.removeprefix("towns: ").split(", ")]
        else:
            written, kind, lat, lon, km, town = line.split("|")
            names = written.split(";")
            circle = float(lat), float(lon), float(km) * 1000
            places.append(Place(names[0], KINDS[kind[0]], int(kind[1]), *circle, names, country, town))
    return places, visited


def read_natural_earth(folder: Path) -> Iterator[Place]:
    import shapely

    for layer, kind in _LAYERS.items():
        for found in features(folder, layer):
            if not found["name"] or not found["name_en"] or found["featurecla"] in ("ocean", "Dragons-be-here"):
                continue
            # The corners of a fine triangulation, weighted by area, stand for the whole of a shape.
            shape, weights = found["geometry"], np.ones(1)
            if shape.area:
                pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(shape.buffer(0)))
                shape, weights = shapely.centroid(pieces), shapely.area(pieces)
            lon, lat = shapely.get_coordinates(shape).T
            points, weights = to_points(lat, lon), weights * np.cos(np.radians(lat))
            middle = weights @ points
            away = metres_between(points, middle / np.linalg.norm(middle))
            radius = 1.15 * np.quantile(away, 0.9, weights=weights, method="inverted_cdf") or _POINT_RADIUS_M
            names = [found["name_en"], *filter(None, (found[f"name_{language}"] for language in _LANGUAGES))]
            feature = "island" if found["featurecla"].lower().startswith("island") else kind
            centre = [round(float(degrees), 3) for degrees in to_degrees(middle)]
            yield Place(names[0], feature, _LEAST_KNOWN, centre[0], centre[1], max(round(radius, -2), 1000), names)


class Towns:
    """GeoNames' towns, by any of their names."""

    def __init__(self) -> None:
        others = read_geonames("cities500.json", geonameid=pl.Int64(), alternatenames=pl.List(pl.String))
        named = towns().join(others, on="geonameid", maintain_order="left").with_columns(edge_m=TOWN_RADIUS_M)
        named = named.with_columns(text=pl.concat_list("name", "alternatenames")).drop("alternatenames").explode("text")
        self._named = named.with_columns(number_names(named["text"])).sort("word", maintain_order=True)

    def called(self, name: str, country: str | None) -> pl.DataFrame:
        """Largest first, but those whose main name it is before the rest."""
        words, word = self._named["word"], number_names(pl.Series([name]))
        first, beyond = (words.search_sorted(word, side).item() for side in ("left", "right"))
        found = self._named[first:beyond].filter(country_code=country)
        return found.sort(pl.col("text") != pl.col("name"), maintain_order=True)


def checked(place: Place, known: Towns, twin: Place | None) -> dict[Check, bool]:
    """The result of each check that can be made."""
    angles = np.linspace(0, 2 * np.pi, 12)
    steps = np.outer([0, 0.3, 0.6, 1], place.radius_m / 111_000 * np.exp(1j * angles)).ravel()
    lon = (place.lon + steps.real / np.cos(np.radians(place.lat)) + 180) % 360 - 180
    around = countries_at((place.lat + steps.imag).clip(-90, 90), lon)
    results = {Check.IN_ITS_COUNTRY: place.country_code in around.explode().to_list()}
    if place.town and len(namesakes := known.called(place.town, place.country_code)):
        beyond = place.metres_to(points_of(namesakes)) - namesakes["edge_m"].to_numpy()
        results[Check.NEAR_ITS_TOWN] = bool(beyond.min() < _NEAR_TOWN_M + 1.5 * place.radius_m)
    if twin:
        apart = place.metres_to(to_points(twin.lat, twin.lon))
        results[Check.AS_IN_NATURAL_EARTH] = bool(apart < _NEAR_SOURCE_M + max(place.radius_m, twin.radius_m))
    return results


def verified(written: list[Place], surveyed: list[Place], known: Towns) -> list[Place]:
    """The written places that pass, with Natural Earth's names for them, and then the rest of Natural Earth's."""
    kept, merged, counts = [], set(), Counter[tuple[Check, bool]]()
    points = to_points([place.lat for place in surveyed], [place.lon for place in surveyed])
    for place in written:
        near = np.flatnonzero(place.metres_to(points) < _NAMESAKE_M + place.radius_m).tolist()
        twins = [n for n in near if surveyed[n].name.casefold() in map(str.casefold, place.names[:2])]
        results = checked(place, known, surveyed[twins[0]] if twins else None)
        counts.update(results.items())
        if failed := [check.value for check, passed in results.items() if not passed]:
            print(f"dropped {place.name} ({place.country_code}): not {', not '.join(failed)}")
            continue
        place.names += [name for n in twins for name in surveyed[n].names]
        merged.update(twins)
        kept.append(place)
    for check in Check:
        print(f"{check.value}: {counts[check, True]} passed, {counts[check, False]} failed")
    print(f"kept {len(kept)} of {len(written)} written places")
    return kept + [place for n, place in enumerate(surveyed) if n not in merged]


def with_other_forms(place: Place) -> Place:
    """Adds "Mt Fuji" and "Saint Paul's" to `names`, and "Fuji" to `short_names`."""
    pending = place.names[: 1 if place.renown == _LEAST_KNOWN else None]
    while pending:
        name = pending.pop()
        if found := next(((m[1], forms) for rule, forms in _FORMS.items() if (m := re.fullmatch(rule, name))), None):
            proper, forms = found
            place.names += [form.format(proper) for form in forms.split(";") if form]
            pending.append(proper)
            if _is_everyday_word(proper) or (place.renown == _LEAST_KNOWN and place.feature != "island"):
                continue
            # Nobody says the "National Park" of a famous one.
            is_usual = place.feature == "park" and "National" in name and (place.renown == 1 or " " in proper)
            (place.names if is_usual else place.short_names).append(proper)
    if place.town and " " in (local := place.name.removeprefix(f"{place.town} ").removesuffix(f" {place.town}")):
        place.local_name = local if local != place.name and place.feature == "sight" else None
    place.names = sorted({*place.names, *(re.sub(r"\bSt ", "Saint ", name) for name in place.names)})
    return place


def _is_everyday_word(name: str) -> bool:
    """Easter, for Easter Island."""
    return bool(usage(number_names(pl.Series([name])).to_numpy())["most"].item() >= _EVERYDAY_USES)


def with_area_codes(table: pl.DataFrame) -> pl.DataFrame:
    """The country and the region of the nearest town in that country. A sea or a continent has neither."""
    inside = countries_at(table["lat"].to_numpy(), table["lon"].to_numpy()).list.first()
    small = (pl.col("radius_m") < 400_000) & (pl.col("feature") != "sea")
    table = table.with_columns(pl.col("country_code").fill_null(pl.when(small).then(inside)))
    by_country, regions = towns().partition_by("country_code", as_dict=True), []
    for point, country, radius_m in zip(points_of(table), table["country_code"], table["radius_m"], strict=True):
        there = by_country.get((country,)) if radius_m < 200_000 else None
        regions.append(None if there is None else there["region_code"][int((points_of(there) @ point).argmax())])
    return table.with_columns(region_code=pl.Series(regions, dtype=pl.String))


def visited_towns(listed: list[tuple[str, str]], known: Towns) -> pl.DataFrame:
    numbers = []
    for written, country in listed:
        name, _, region = written.removesuffix(")").partition(" (")
        found = known.called(name, country).filter(pl.col("region").str.contains(region).fill_null(True))
        numbers += found["geonameid"].head(1).to_list()
        if found.is_empty():
            print(f"dropped the town {written} ({country}): GeoNames does not have it")
    print(f"kept {len(numbers)} of {len(listed)} towns")
    return pl.DataFrame({"geonameid": sorted(set(numbers))})


def main(natural_earth: Path) -> None:
    (written, visited), known = read_lists(LISTS), Towns()
    places = verified(written, list(read_natural_earth(natural_earth)), known)
    table = with_area_codes(
        pl.DataFrame([asdict(with_other_forms(place)) for place in places], infer_schema_length=None)
    )
    table.drop("town").write_parquet(SHIPPED / "landmarks.parquet", compression_level=19)
    visited_towns(visited, known).write_csv(SHIPPED / "visited-towns.csv")
    print(f"{len(table)} places in all")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
