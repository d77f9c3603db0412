"""The search box: coordinates, or a place by its name."""

import string

import polars as pl

from geofill.core.geo import metres_between, points_of
from geofill.gazetteer.load import Gazetteer
from geofill.gazetteer.search import search_places
from geofill.gazetteer.spelling import number_names
from geofill.reading.tables.coordinates import read_coordinates

_SHOWN, _COMPARED = 7, 60
_CORRECTED_LETTERS = range(4, 40)
_MOST_CORRECTIONS = 3
_NEAR_M = 50_000
# Added to a match's chance. A nearby place whose name only starts so does not pass a place that the text surely means.
_NEAR_AND_NAMED, _NEAR = 2.0, 0.7
_HALF_VIEW_AT_ZOOM_0_M = 30_000_000
_POINT_ZOOM = 16


def find_places(text: str, photos: pl.DataFrame) -> pl.DataFrame:
    """`label`, `lat`, `lon`, `radius_m`, a `note` on how it matches, and the `zoom` at which it fills the map.

    Those near the positions of `photos` come first.
    """
    if (point := read_coordinates(text)) and abs(point[0]) <= 90 and abs(point[1]) <= 180:
        lat, lon = point
        return pl.select(label=pl.lit(f"{lat:.5f}, {lon:.5f}"), lat=lat, lon=lon, zoom=_POINT_ZOOM)
    name, comma, area = text.strip().partition(",")
    if not any(map(str.isalpha, name)) or name[0] in "([+-−" or sum(map(str.isdigit, name)) > 3:
        return pl.DataFrame()  # coordinates that are mistyped or unfinished are no name
    found = _matches(text, name)
    if found["note"].null_count() == 0:
        for spelling in _corrections(name):
            corrected = _matches(spelling + comma + area, spelling).filter(pl.col("chance") > 0)
            found = pl.concat([found, corrected.with_columns(chance=0.0, note=pl.lit("spelled almost so"))])
    named = (pl.col("chance") > 0) & pl.col("note").is_null()
    bonus = pl.when(~_is_near(found, photos)).then(0).when(named).then(_NEAR_AND_NAMED).otherwise(_NEAR)
    found = found.sort(pl.col("chance") + bonus, descending=True, maintain_order=True)
    zoom = (_HALF_VIEW_AT_ZOOM_0_M / pl.col("radius_m")).log(2).clip(3, _POINT_ZOOM).floor()
    found = found.unique("label", keep="first", maintain_order=True).head(_SHOWN)
    return found.select("label", "lat", "lon", "radius_m", "note", zoom=zoom)


def _matches(text: str, name: str) -> pl.DataFrame:
    own, typed = _letters(pl.col("name")), _letters(pl.lit(name))
    other = (pl.col("chance") > 0) & ~typed.str.starts_with(own)
    found = search_places(text, _COMPARED).cast({"chance": pl.Float64})
    return found.with_columns(note=pl.when(other).then(pl.lit(f"also called “{name}”")))


def _letters(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\P{L}", "")


def _corrections(name: str) -> list[str]:
    """The best-known names that differ by one letter, or by two that are swapped."""
    if len(name) not in _CORRECTED_LETTERS:
        return []
    cuts = [(name[:at], name[at:]) for at in range(len(name) + 1)]
    spellings = {
        head + new + tail[gone:] for head, tail in cuts for new in ("", *string.ascii_lowercase) for gone in (0, 1)
    }
    spellings |= {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    tried = pl.DataFrame({"spelling": sorted(spellings - {name})})
    tried = tried.with_columns(word=number_names(tried["spelling"]))
    known = Gazetteer().look_up(tried["word"].unique().to_numpy()).group_by("word").agg(pl.col("fame").max())
    best = known.filter(pl.col("fame") > 0).join(tried.unique("word", keep="first"), on="word")
    return best.sort("fame", "spelling", descending=True)["spelling"].head(_MOST_CORRECTIONS).to_list()


def _is_near(found: pl.DataFrame, photos: pl.DataFrame) -> pl.Series:
    cells = photos.select(pl.col("lat", "lon").round(1)).drop_nulls().unique()
    return pl.Series((metres_between(points_of(found)[:, None], points_of(cells)) < _NEAR_M).any(axis=1))
