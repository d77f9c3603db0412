"""A latitude and a longitude in one text, as maps and people write them."""

import re

import polars as pl

from geofill.reading.tables.numbers import read_degrees

_LONGEST = 80


def read_coordinates(text: str) -> tuple[float, float] | None:
    """`(48.18, -16.31)`, `48,18 16,31`, `48.18N 16.31E` or `48°11'04"N 16°18'43"E`. The range is not checked.

    None unless there is just one way to read it.
    """
    text = text.strip().removeprefix("geo:").strip("()[]{}@ ")
    if len(text) > _LONGEST or not re.search(r"\d", text):
        return None
    # A semicolon parts the two more surely than a comma, and a comma with a space more surely than either alone.
    for separator in (r"\s*[;/]\s*", r"\s*,\s+", r"\s+", ",", r"(?<=[NSns])|(?=[EWew])"):
        halves = [(text[: cut.start()], text[cut.end() :]) for cut in re.finditer(separator, text)]
        first, second = (pl.Series([half[side] for half in halves], dtype=pl.String) for side in (0, 1))
        for lat, lon in ((first, second), (second, first)):  # longitude first, where the letters say so
            readings = pl.DataFrame({"lat": read_degrees(lat, "NS"), "lon": read_degrees(lon, "EW")}).drop_nulls()
            if len(readings := readings.unique()):
                return readings.row(0) if len(readings) == 1 else None
    return None
