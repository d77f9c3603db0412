"""Says what was seen."""

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix
from geofill.placing.sources.scenery.places import Places
from geofill.placing.sources.scenery.summary import NEAR_M
from geofill.text.times import DAY_S

# How much of a picture's own belief must lie near a place for it to look like it: anywhere, and in a known area.
_RESEMBLES, _RESEMBLES_THERE = 0.3, 0.1
_LIKELY_COUNTRY = 0.5
_NEARBY_S = 7 * DAY_S
_GUESS = "a guess from scenery that could be in many places"


def reasons(modes: pl.DataFrame, steps: pl.DataFrame, shown: Matrix, beliefs: Matrix, places: Places) -> pl.DataFrame:
    """For each `step` and `place` of `modes`: `why`, and whether a place was `recognised` or only its `country`.

    `shown` is what each step's picture shows by itself, and zero where there is no picture.
    """
    outing, seconds = steps["outing"].to_numpy(), steps["at"].to_numpy()
    seen, names, countries = shown.any(axis=1), places.table["name"], places.table["country"]
    country = countries.rank("dense").to_numpy()
    least, found = np.where(steps["told"].to_numpy(), _RESEMBLES_THERE, _RESEMBLES), []
    for step, place in modes.select("step", "place").iter_rows():
        near = np.flatnonzero(places.metres_from(places.points[[place]])[0] < NEAR_M)
        around = np.flatnonzero((np.abs(seconds - seconds[step]) < _NEARBY_S) | (outing == outing[step]))
        resemblance = shown[np.ix_(around, near)]
        alike, own = resemblance.sum(axis=1) > least[step], outing[around] == outing[step]
        matching = alike & own if (alike & own).any() else alike
        in_country = beliefs[step] @ (country == country[place]) > _LIKELY_COUNTRY
        why = f"the scenery looks like {countries[place]}" if in_country else _GUESS
        if count := int(matching.sum()):
            shares = resemblance[matching].sum(axis=0)
            name = names[int(near[shares.argmax()])]
            if shares.max() < shares.sum() / 2:
                name = f"places around {names[places.table['district'][place]]}"
            checked = int((seen[around] & own).sum()) if (alike & own).any() else 0
            why = f"{_counted(count, checked, steps['size'][step])} like {name}"
        found.append((why, count > 0, bool(in_country)))
    schema = {"why": pl.String, "recognised": pl.Boolean, "country": pl.Boolean}
    return modes.select("step", "place").hstack(pl.DataFrame(found, schema, orient="row"))


def _counted(count: int, checked: int, size: int) -> str:
    """`checked` of the outing's `size` were looked at; none, if the matches are from other outings."""
    verb = "looks" if count == 1 else "look"
    if not checked:
        return f"{count} photo{'s' * (count > 1)} of the same trip {verb}"
    if checked == 1:
        return "its scenery looks" if size == 1 else f"the one photo checked of {size} looks"
    return f"{count} of {checked} photos{' checked' * (checked < size)} {verb}"
