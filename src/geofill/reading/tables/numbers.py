"""Degrees and metres as people write them. Each function gives null for a cell that it cannot read."""

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables import names
from geofill.reading.tables.raw import RawTable, refuse, refuse_unread, with_fallback

_DECIMAL = r"[0-9]{1,3}(?:\.[0-9]+)?"
_DECIMAL_POINT = r"\.([0-9]{0,2}([^0-9]|$)|[0-9]{4})|([0-9]{4}|(^|[^0-9])0?)\."  # one that cannot part thousands
_METRES_PER_UNIT = {"": 1.0, "m": 1.0, "km": 1000.0, "ft": 0.3048}


def read_degrees(values: pl.Series, hemispheres: str) -> pl.Series:
    """`-48.86`, `48,86`, `48.86° S` or `48 deg 51' 36" S`. `hemispheres` is `NS` or `EW`."""

    def careful(text: pl.Series) -> pl.Series:
        side = f"[{hemispheres}]"
        parts = (
            _plain(text)
            .str.replace_all(",", ".", literal=True)
            .str.extract_groups(
                rf"(?i)^(?<before>[+-]|{side})? *(?<d>{_DECIMAL})(?: *(?:°|o|deg|:| ) *"
                rf"""(?:(?<m>{_DECIMAL})(?: *['′’: ] *(?:(?<s>{_DECIMAL}) *(?:["”]|''|′′)?)?)?)?)?"""
                rf" *(?<after>{side})?$"
            )
        )
        degrees, minutes, seconds = (pl.col(part).cast(pl.Float64) for part in "dms")
        minutes, seconds = minutes.fill_null(0), seconds.fill_null(0)
        negative = pl.any_horizontal(
            pl.col("before", "after").str.to_uppercase().is_in(["-", hemispheres[1]]).fill_null(False)
        )
        size = pl.when(minutes < 60, seconds <= 60).then(degrees + minutes / 60 + seconds / 3600)
        return parts.struct.unnest().select(pl.when(negative).then(-size).otherwise(size)).to_series()

    return with_fallback(values, _quick(values), careful)


def read_metres(values: pl.Series, *, decimal_comma: bool = False) -> pl.Series:
    """`12.5`, `12,5 m` or `1,200.5`. The positions' own style, `decimal_comma`, settles `1,200` and `1.200`."""
    if decimal_comma and values.dtype == pl.String and not values.str.contains(_DECIMAL_POINT).any():
        values = values.str.replace_all(".", "", literal=True)

    def careful(text: pl.Series) -> pl.Series:
        parts = _plain(text).str.replace_all(" ", "").str.extract_groups(r"^±?(?<n>[-+0-9.,]+)(?<unit>k?m|ft|)$")
        number = pl.col("n")
        grouped = number.str.contains(r"^[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?$") & (not decimal_comma)
        number = (
            pl.when(grouped | ~number.str.contains(","))
            .then(number.str.replace_all(",", ""))
            .otherwise(number.str.replace_all(".", "", literal=True).str.replace(",", "."))
        )
        metres = number.cast(pl.Float64, strict=False) * pl.col("unit").replace_strict(_METRES_PER_UNIT, default=None)
        return parts.struct.unnest().select(metres).to_series()

    return with_fallback(values, _quick(values), careful)


def position_columns(table: RawTable) -> tuple[pl.Series, pl.Series] | None:
    lat, lon = table.find(names.LAT), table.find(names.LON)
    if lat is None and lon is None:
        lat, lon = table.find(["y"]), table.find(["x"])  # as GIS programs export them
        return None if lat is None or lon is None else (lat, lon)
    if lat is None or lon is None:
        has, lacks = ("longitude", "lat") if lat is None else ("latitude", "lon")
        raise InputError(f"{table.name}: there is a column of {has}s, but no column {lacks!r}")
    return lat, lon


def read_positions(table: RawTable, columns: tuple[pl.Series, pl.Series]) -> pl.DataFrame:
    """`lat`, `lon` and `accuracy_m`, unchecked."""
    found = {}
    for name, values, sides, side_names in (
        ("lat", columns[0], "NS", names.NORTH_SOUTH),
        ("lon", columns[1], "EW", names.EAST_WEST),
    ):
        found[name] = read_degrees(values, sides)
        if (side := table.find(side_names)) is not None:
            negative = side.cast(pl.String).str.to_uppercase().str.starts_with(sides[1]).fill_null(False)
            found[name] = (-found[name].abs()).zip_with(negative, found[name])
    if (accuracy := table.find(names.ACCURACY)) is not None:
        found["accuracy_m"] = read_metres(accuracy, decimal_comma=has_decimal_comma(columns[0]))
    return pl.DataFrame(found)


def check_positions(columns: tuple[pl.Series, pl.Series], positions: pl.DataFrame) -> None:
    for values, read, other, noun, bound in (
        (columns[0], positions["lat"], positions["lon"], "latitude", 90),
        (columns[1], positions["lon"], positions["lat"], "longitude", 180),
    ):
        refuse_unread(values, read, f"is not a {noun} in degrees")
        refuse(values, read.abs() > bound, f"is not a {noun}, which lies between -{bound} and {bound}")
        refuse(values, read.is_null() & (other.abs() <= 180) & (other != 0), f"leaves the position without its {noun}")


def has_decimal_comma(degrees: pl.Series) -> bool:
    return degrees.dtype == pl.String and bool(degrees.str.contains(",", literal=True).any())


def _quick(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested():
        refuse(values, values.is_not_null(), "holds several values where one number belongs")
    return (
        (values if values.dtype.is_numeric() else values.cast(pl.String)).cast(pl.Float64, strict=False).fill_nan(None)
    )


def _plain(text: pl.Series) -> pl.Series:
    return text.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.replace("[−–]", "-")
