"""Which country a position is in. Time zones follow national borders, so their outlines serve for both."""

from functools import cache
from importlib.resources import files

import polars as pl

from geofill.core.arrays import Floats

# The only zones that reach into a second country.
_ALSO_IN = {"Asia/Bangkok": "VN", "Europe/Belgrade": "XK"}


def countries_at(lat: Floats, lon: Floats) -> pl.Series:
    """For each position, a list of the codes of the countries that it may be in: as a rule one, and none at sea."""
    from tzfpy import get_tz_batch

    zones = pl.Series(get_tz_batch(lon.tolist(), lat.tolist()), dtype=pl.String)
    return zones.replace_strict(_countries_by_zone(), default=[], return_dtype=pl.List(pl.String))


@cache
def _countries_by_zone() -> dict[str, list[str]]:
    lines = files("tzdata").joinpath("zoneinfo", "zone.tab").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {zone: [code, *filter(None, [_ALSO_IN.get(zone)])] for code, _, zone, *_ in rows}
