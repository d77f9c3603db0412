"""Logs with one fix on a line: gliders' IGC, Winplus Beacon, and Bramor drones'. All give UTC."""

import re

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile

_IGC_DATE = re.compile(r"^H[FOP]DTE(?:DATE)?:? ?(\d{6})", re.MULTILINE)
_IGC_FIX = (
    r"^B(?<clock>\d{6})(?<lat>\d{7})(?<north>[NS])(?<lon>\d{8})(?<east>[EW])(?<valid>[AV])[-\d]{5}(?<height>[-\d]{5})"
)
_WINPLUS = r"^TP,D,\s*(?<lat>[^,]+),\s*(?<lon>[^,]+),\s*(?<day>[\d/]+),\s*(?<clock>[\d:.]+)"
_BRAMOR = (
    r"^\s*\d+\s+\S+\s+(?<lat>\S+)\s+(?<lon>\S+)\s+(?<altitude_m>\S+)\s+\S+\s+(?<day>[\d/]+)\s+(?<clock>[\d:.]+).*ypr"
)


def read_igc(file: InputFile) -> pl.DataFrame:
    text = _text(file)
    if not (date := _IGC_DATE.search(text)):
        raise InputError(f"{file}: no times: its fixes have a time of day, but no HFDTE record gives the date")
    fixes = _fields(text, _IGC_FIX)
    # Some loggers mark every fix `V`, which also stands for one without a height.
    fixes = fixes.filter(valid="A") if (fixes["valid"] == "A").any() else fixes

    def degrees(name: str, side: str, negative: str) -> pl.Expr:
        digits = pl.col(name).cast(pl.Int64)
        return (digits // 100_000 + digits % 100_000 / 60_000) * pl.when(pl.col(side) == negative).then(-1).otherwise(1)

    time = (date[1] + pl.col("clock")).str.to_datetime("%d%m%y%H%M%S", time_unit="us", strict=False)
    midnights = (time.diff().dt.total_hours() <= -12).fill_null(False).cum_sum()
    return to_points(
        fixes.select(
            time=time + pl.duration(days=midnights),
            lat=degrees("lat", "north", "S"),
            lon=degrees("lon", "east", "W"),
            altitude_m=pl.col("height").replace("00000", None),
        )
    )


def read_winplus(file: InputFile) -> pl.DataFrame:
    return _dated_points(_fields(_text(file), _WINPLUS), "%m/%d/%Y")


def read_bramor(file: InputFile) -> pl.DataFrame:
    return _dated_points(_fields(_text(file), _BRAMOR), "%d/%m/%Y")


def _text(file: InputFile) -> str:
    return b"".join(track_blocks(file)).replace(b"\0", b"").replace(b"\r", b"\n").decode("latin-1")


def _fields(text: str, pattern: str) -> pl.DataFrame:
    return pl.Series(text.split("\n")).str.extract_groups(pattern).struct.unnest().drop_nulls("lat")


def _dated_points(fields: pl.DataFrame, date_form: str) -> pl.DataFrame:
    time = pl.format("{} {}", "day", "clock").str.to_datetime(f"{date_form} %H:%M:%S%.f", time_unit="us", strict=False)
    return to_points(fields.with_columns(time=time).drop("day", "clock"))
