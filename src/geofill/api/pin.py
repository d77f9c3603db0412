"""`geofill.pin`: says where files, folders or albums are."""

import os
from typing import NamedTuple

import polars as pl

from geofill.api.loading.inputs import Inputs, Loaded, load_inputs
from geofill.core.errors import InputError
from geofill.core.geo import metres_between, points_of, to_points
from geofill.core.items import conform
from geofill.core.mark import SAME_M
from geofill.core.paths import path_to_text
from geofill.reading.tables.coordinates import read_coordinates
from geofill.storing.decisions import PINS, VERDICTS, read_decisions, save_decisions
from geofill.text.units import read_metres, spell_metres

Place = str | tuple[float, float]

_POINT_RADIUS_M = 25.0
_CLEAR_CHANCE = 0.8


class Pin(NamedTuple):
    place: str
    lat: float
    lon: float
    radius_m: float


class Pinned(NamedTuple):
    pins: pl.DataFrame
    """`id`, `path` and the fields of `Pin`: those that were made or taken back, or else all that there are."""
    passed_over: int
    """Items that have a position of their own, or one from review."""


def pin(
    paths: Inputs,
    at: Place | None = None,
    *,
    radius: str | float | None = None,
    undo: bool = False,
    album: str | None = None,
    gazetteer: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Says that these files, folders or assets are `at` a named place or a latitude and longitude. Changes no input.

    Returns a row for each item that was pinned, or with `undo` unpinned. With neither, it lists the pins.
    """
    return run_pin(paths, at, radius=radius, undo=undo, album=album, gazetteer=gazetteer).pins


def run_pin(
    paths: Inputs,
    at: Place | None,
    *,
    radius: str | float | None,
    undo: bool,
    album: str | None,
    gazetteer: str | os.PathLike[str] | None,
) -> Pinned:
    if undo and at is not None:
        raise InputError("give either --at or --undo")
    if radius is not None and at is None:
        raise InputError("--radius needs --at")
    new = None if at is None else find_place(at, radius, gazetteer)
    loaded = load_inputs(paths, album=album)
    if loaded.has_tables or not loaded.prefixes:
        raise InputError(
            "only photos, videos, folders and Immich's assets can be pinned; in a table, fill in lat and lon"
        )
    items = loaded.items.drop_nulls("stamp")  # without one, such as a broken link, it could not be found again
    decisions = read_decisions(loaded.items)
    if new is None and not undo:
        return Pinned(_listed(decisions.pins, items), 0)

    outdated = stored_from(decisions.pins, items)
    if new is None:
        save_decisions(items, conform(decisions.pins.select("id"), PINS), outdated)
        return Pinned(_listed(decisions.pins, items), 0)

    # A picture that was placed by itself in review is known better than its folder is.
    replaced = decisions.verdicts.filter((pl.col("verdict") == "rejected") | pl.col("id").is_in(_named_singly(loaded)))
    open_items = items.filter(pl.col("source").fill_null("estimate") == "estimate")
    open_items = open_items.join(decisions.verdicts.join(replaced, on="id", how="anti"), on="id", how="anti")
    pins = open_items.select("id", **{f"pin_{name}": pl.lit(value) for name, value in new._asdict().items()})
    save_decisions(items, pins, outdated, conform(replaced.select("id"), VERDICTS))
    return Pinned(_listed(pins, items), len(items) - len(pins))


def stored_from(pins: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """`OUTDATED`: the positions that these pins have put in files, which must not outlive them."""
    stored = items.filter(source="estimate").join(pins, on="id")
    from_pin = metres_between(points_of(stored), to_points(stored["pin_lat"], stored["pin_lon"]))
    return stored.filter(from_pin < SAME_M).select("id", outdated_lat="lat", outdated_lon="lon")


def find_place(at: Place, radius: str | float | None, gazetteer: str | os.PathLike[str] | None) -> Pin:
    """Raises an `InputError` that lists the choices, unless one of them is far the likeliest."""
    text = at.strip() if isinstance(at, str) else ", ".join(f"{degrees:.7f}" for degrees in at)
    found = _at_coordinates(text) or _at_name(text, gazetteer)
    if radius is not None and not 0 < (metres := read_metres(radius)) <= 20_000_000:
        raise InputError(f"--radius {radius}: expected a distance above 0 that fits on the Earth")
    return found if radius is None else found._replace(radius_m=metres)


def _at_coordinates(text: str) -> Pin | None:
    if not (found := read_coordinates(text)):
        return None
    lat, lon = found
    if abs(lat) > 90 or abs(lon) > 180 or lat == lon == 0:
        raise InputError(f"--at {text}: expected a latitude up to 90 and then a longitude up to 180, not both 0")
    return Pin(f"{lat:.5f}, {lon:.5f}", lat, lon, _POINT_RADIUS_M)


def _at_name(text: str, gazetteer: str | os.PathLike[str] | None) -> Pin:
    from geofill.gazetteer.load import Gazetteer
    from geofill.gazetteer.search import search_places

    found = search_places(text, gazetteer=Gazetteer(None if gazetteer is None else os.fspath(gazetteer)))
    if found.is_empty():
        raise InputError(
            f'--at: no place is called "{text}". Try a town nearby with --radius, or LAT,LON as in 48.858,2.294.'
        )
    choices = [Pin(*row) for row in found.select("label", "lat", "lon", "radius_m").iter_rows()]
    if exact := [one for one in choices if "," in text and one.place.casefold() == text.casefold()]:
        return exact[0]
    if found["chance"][0] >= _CLEAR_CHANCE:
        return choices[0]
    lines = (f'\n  "{one.place}"  {one.lat:.4f},{one.lon:.4f} ±{spell_metres(one.radius_m)}' for one in choices)
    raise InputError(f'--at: "{text}" is not one place for sure. Give one of these, or its position:{"".join(lines)}')


def _named_singly(loaded: Loaded) -> list[str]:
    """The inputs as ids, which only those of single files and assets are."""
    assets = (server.prefix + os.path.basename(server.name) for server in loaded.servers)
    return [*map(path_to_text, loaded.sources or ()), *assets]


def _listed(pins: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    return (
        items.select("id", "path")
        .join(pins, on="id", maintain_order="left")
        .rename(lambda name: name.removeprefix("pin_"))
    )
