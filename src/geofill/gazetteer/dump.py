"""Reads a file in the layout of GeoNames' dumps, such as `US.zip` or `allCountries.txt`."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import polars as pl

from geofill.core.errors import InputError
from geofill.gazetteer.names import PLACES, RENOWN, TOWN_SPREAD_M
from geofill.gazetteer.towns import towns, with_area_names
from geofill.runtime.progress import progress

_COLUMNS = {
    "geonameid": 0,
    "name": 1,
    "names": 3,
    "lat": 4,
    "lon": 5,
    "group": 6,
    "feature": 7,
    "country_code": 8,
    "admin1": 10,
    "population": 14,
}
_LAYOUT = "A GeoNames dump has 19 columns separated by tabs: id, name, ASCII name, other names, latitude, longitude, …"
_BATCH_CHARACTERS = 8_000_000

# The usual size of each of GeoNames' feature classes, and of a few features that differ from their class.
_SPREADS_M = {"A": 15_000, "H": 2_000, "L": 3_000, "R": 1_000, "S": 150, "T": 1_500, "U": 20_000, "V": 5_000}
_FEATURE_SPREADS_M = {"ISL": 5_000, "FLLS": 200, "GYSR": 200, "SQR": 100, "GDN": 200, "BCH": 500, "RGN": 50_000}
_LANDMARK_FAME = 60_000  # with one word for a name it has a tenth: in a full dump nearly every word names something
_KIND_OF_PARK = r"^(.{5,}) National (?:Park|Monument|Forest)(?: and Preserve)?$"


def read_dump(file: Path) -> Iterator[pl.DataFrame]:
    """`PLACES` with `fame` and a list of other `names`, in batches, without the towns that are built in."""
    records = 0
    try:
        with ExitStack() as opened, progress(f"Reading {file.name}") as advance:
            text, first_line = io.TextIOWrapper(_open(file, opened), "utf-8-sig"), 1
            while lines := text.readlines(_BATCH_CHARACTERS):
                batch = _records(file, lines, first_line)
                records, first_line = records + len(batch), first_line + len(lines)
                yield _places(batch.filter(~pl.col("geonameid").is_in(towns()["geonameid"].implode()).fill_null(False)))
                advance(len(batch))
            if not records:
                raise InputError(f"{file}: it holds no places. {_LAYOUT}")
    except UnicodeDecodeError:
        raise InputError(f"{file}: it is not UTF-8 text, as a GeoNames dump is. Save it as UTF-8.") from None
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{file}: cannot read this gazetteer: {error}") from error


def _open(file: Path, opened: ExitStack) -> IO[bytes]:
    if file.suffix.lower() != ".zip":
        return opened.enter_context(file.open("rb"))
    archive = opened.enter_context(zipfile.ZipFile(file))
    inside = [name for name in archive.namelist() if name.lower().endswith(".txt")]
    inside = [name for name in inside if not Path(name).name.lower().startswith(("readme", "."))]
    if len(inside) != 1:
        raise InputError(f"{file}: expected one .txt file of places in the archive, and found {len(inside)}.")
    return opened.enter_context(archive.open(inside[0]))


def _records(file: Path, lines: list[str], first_line: int) -> pl.DataFrame:
    cells = pl.col("text").str.normalize("NFKC").str.split("\t")
    found = (
        pl.DataFrame({"text": lines})
        .with_row_index("line", first_line)
        .filter(~pl.col("text").str.contains(r"^(#|\s*$)"))
        .select("line", cells=cells, numbered=pl.col("text").str.contains(r"^\W*\d+\W*\t"))
        .select(
            "line",
            "numbered",
            **{
                column: pl.col("cells").list.get(index, null_on_oob=True).str.strip_chars(' "\n\0')
                for column, index in _COLUMNS.items()
            },
        )
        .with_columns(
            pl.col("lat", "lon").str.replace_many({",": ".", "−": "-"}).cast(pl.Float64, strict=False),
            pl.col("geonameid", "population").str.replace_all(r"\.0$|\D", "").cast(pl.Int64, strict=False),
            pl.col("group", "feature", "country_code", "admin1").str.to_uppercase().str.strip_chars("."),
        )
    )
    valid = (pl.col("lat").abs() <= 90) & (pl.col("lon").abs() <= 180) & (pl.col("name") != "")
    found = found.with_columns(valid=valid.fill_null(False))
    if first_line == 1:  # skips a title or a header, which unlike a record does not start with an id
        found = found.filter((pl.col("valid") | pl.col("numbered")).cum_max())
    if len(broken := found.filter(~pl.col("valid"))):
        raise InputError(f"{file}, line {broken['line'][0]}: no name with a valid latitude and longitude. {_LAYOUT}")
    return found


def _places(records: pl.DataFrame) -> pl.DataFrame:
    town, name, people = pl.col("group") == "P", pl.col("name"), pl.col("population")
    park = name.str.extract(_KIND_OF_PARK)
    found = records.with_columns(
        people.fill_null(0).clip(0),
        names=pl.concat_list(pl.col("names").str.split(","), park).list.drop_nulls(),
        region_code=pl.format("{}.{}", "country_code", pl.col("admin1").str.zfill(2)),
    ).with_columns(
        kind=pl.when(town).then(pl.lit("town")).otherwise(pl.lit("landmark")),
        spread_m=pl.coalesce(
            pl.when(town).then(TOWN_SPREAD_M).when(park.is_not_null()).then(10_000),
            pl.col("feature").replace_strict(_FEATURE_SPREADS_M, default=None),
            pl.col("group").replace_strict(_SPREADS_M, default=1_000),
        ),
        fame=RENOWN
        * pl.when(town)
        .then(people + 1000)
        .when(name.str.contains(" "))
        .then(_LANDMARK_FAME)
        .otherwise(_LANDMARK_FAME / 10),
        seat_lat=None,
        seat_lon=None,
    )
    # The built-in countries and regions know their extent, which a dump does not give.
    found = found.filter(~pl.col("feature").str.contains("^(PCL|ADM1|CONT)").fill_null(False))
    return (
        with_area_names(found)
        .with_columns(radius_m=3 * pl.col("spread_m"))
        .select(*PLACES, "fame", "names")
        .cast(PLACES)
    )
