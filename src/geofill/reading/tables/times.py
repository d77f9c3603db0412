"""Dates and times as people and programs write them, turned into the ISO 8601 text that items hold."""

import re

import polars as pl

from geofill.reading.tables import names
from geofill.reading.tables.raw import RawTable, refuse, with_fallback

_DAY_OF_ANY_YEAR = r"(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_LEAP_YEAR = r"[0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
# The calendar costs a pattern nothing, where parsing the dates would be a second pass.
_ISO = (
    rf"^([0-9]{{4}}-({_DAY_OF_ANY_YEAR})|({_LEAP_YEAR})-02-29)"
    r"(T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])?)?$"
)
_SPELLED = (
    r"^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
    r"(?<a>[0-9]{4}|[0-9]{1,2}|[A-Z]{3,9})(?:ST|ND|RD|TH)?(?<mark>[- :/.]) ?"
    r"(?<b>[0-9]{1,2}|[A-Z]{3,9})(?:ST|ND|RD|TH)?[- :/.,] ?(?<c>[0-9]{4}|[0-9]{1,2})\.?"
    r"(?:(?:T|,? | AT |_)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>[AP]M)?"
    r" ?(?<utc>Z|UTC|GMT)?(?:(?<east>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?)?$"
)
_COMPACT = r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})"
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}
_SERIAL_DAYS_TO_1970 = 25_569
_NO_TIME = r"^0+(\.0+)?$|^0000[-:/]00[-:/]00"


def time_column(table: RawTable) -> pl.Series | None:
    """The column that says when, joined from a date's, a time of day's and an offset's if they stand apart."""
    when, clock = table.find([*names.TAKEN, *names.DATE]), table.find(names.TIME)
    if when is None:
        when = clock
    elif (
        clock is not None
        and _mostly(clock, r"^[0-9]{1,2}:[0-9]{2}|^[0-9]{6}(\.[0-9]+)?$")
        and not _mostly(when, " .*:|T")
    ):
        day = when.cast(pl.String).str.replace("^([0-9]{6})$", "20$1")  # loggers write 090204 for 2009-02-04
        when = (day + " " + clock.cast(pl.String)).fill_null(day).alias(when.name)
    elif clock is not None and table.find(names.TAKEN) is None and _mostly(clock, r"[0-9]{4}.*:|^[0-9]{9}"):
        when = clock
    if when is None or when.dtype != pl.String:
        return when
    if (offset := table.find(names.OFFSET)) is not None and offset.dtype == pl.String:
        lacking = when.str.contains(r":[0-9]{2}:[0-9.]+$") & offset.str.contains("^[+-][0-9]{2}:[0-9]{2}$")
        when = (when + offset).zip_with(lacking.fill_null(False), when)
    return when


def read_times(values: pl.Series) -> pl.Series:
    """Null for a cell that is no date. Raises `CellError` if the order of day and month cannot be told."""
    iso = _as_iso(values)
    headed_utc = re.search("(utc|gmt)(?! ?[+-])", values.name.lower())
    return iso.str.replace("(T[0-9:.]+)$", "${1}Z") if headed_utc else iso


def _as_iso(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Datetime):
        zone = {None: "", "UTC": "Z"}.get(values.dtype.time_zone, "%:z")
        return values.dt.cast_time_unit("us").dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}")
    if values.dtype.is_nested():
        refuse(values, values.is_not_null(), "holds several values where one date belongs")
    text = values.cast(pl.String)
    quick = _valid(_with_t(text) if _mostly(text, "^[-0-9]{10} ") else text)
    if quick.null_count() == text.null_count():
        return quick
    text = without_zero_dates(text)
    quick = with_fallback(text, quick, lambda rest: _valid(_with_t(rest)))
    quick = with_fallback(text, quick, _from_numbers)
    if quick.null_count() == text.null_count():
        return quick
    return quick.fill_null(_from_spelled(text.set(quick.is_not_null(), None)))


def without_zero_dates(values: pl.Series) -> pl.Series:
    """Cameras and databases write a date of zeros where they have none."""
    if values.dtype.is_temporal() or values.dtype.is_nested():
        return values
    text = values.cast(pl.String)
    return text.set(text.str.contains(_NO_TIME).fill_null(False), None)


def to_instants(iso: pl.Series) -> pl.DataFrame:
    """`time`, in UTC where the text has a zone, and `local` where it has none. A date alone gives null."""
    text = pl.col("iso")
    zone = text.str.tail(6)
    offset = text.str.len_bytes().gt(19) & zone.str.contains("^[+-]")
    minutes = zone.str.slice(1, 2).cast(pl.Int64, strict=False) * 60 + zone.str.tail(2).cast(pl.Int64, strict=False)
    east = pl.when(~offset).then(0).when(zone.str.starts_with("-")).then(-minutes).otherwise(minutes)
    clock = pl.when(offset).then(text.str.head(-6)).otherwise(text.str.strip_suffix("Z"))
    time = clock.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False) - pl.duration(minutes=east)
    return iso.to_frame("iso").select(time=time, local=~offset & ~text.str.ends_with("Z"))


def _mostly(values: pl.Series, pattern: str) -> bool:
    matches = values.drop_nulls().head(100).cast(pl.String).str.contains(pattern)
    return 2 * matches.sum() > len(matches)


def _with_t(text: pl.Series) -> pl.Series:
    """From the form that databases and pandas write: `2024-01-31 14:05:00.0`."""
    return text.str.replace(" ", "T", literal=True).str.strip_suffix(".0")


def _valid(text: pl.Series) -> pl.Series:
    return text.set(~text.str.contains(_ISO).fill_null(True), None)


def _from_numbers(text: pl.Series) -> pl.Series:
    """Seconds to nanoseconds since 1970, which are UTC, or a spreadsheet's days, which are the wall clock."""
    compact_date = text.str.contains(_COMPACT + r"([0-9]{6})?(\.0)?$")
    number = pl.lit(text.cast(pl.Float64, strict=False).set(compact_date, None))
    micros = pl.coalesce(
        pl.when(number.is_between(1e8 * unit, 5e9 * unit)).then(number * 1e6 / unit) for unit in (1, 1e3, 1e6, 1e9)
    )
    epoch = micros.round().cast(pl.Int64).cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    days = pl.when(number.is_between(10_000, 80_000)).then(number - _SERIAL_DAYS_TO_1970)
    serial = ((days * 86_400).round().cast(pl.Int64) * 1000).cast(pl.Datetime("ms"))
    whole_days = (days == days.floor()).all()
    serial = pl.when(whole_days).then(serial.dt.to_string("%F")).otherwise(serial.dt.to_string("%FT%T"))
    return pl.select(pl.coalesce(epoch, serial)).to_series()


def _from_spelled(values: pl.Series) -> pl.Series:
    text = values.str.normalize("NFKC").str.to_uppercase().str.strip_chars().str.replace_all(" +", " ")
    text = text.str.replace(_COMPACT + "[T_ -]?([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-$3 $4:$5:$6")
    parts = text.str.replace(_COMPACT + r"(?:\.0)?( |$)", "$1-$2-$3$4").str.extract_groups(_SPELLED).struct.unnest()
    year, month, day = _year_month_day(values, parts)
    hour = pl.col("hour").cast(pl.Int32)
    hour = (
        pl.when(pl.col("half").is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "PM"))
    )
    fraction = ("." + pl.col("fraction").str.head(6)).str.replace(r"^\.0+$", "").fill_null("")
    offset = pl.format("{}{}:{}", "east", _two_digits(pl.col("hours")), pl.col("minutes").fill_null("00"))
    zone = pl.coalesce(offset, pl.when(pl.col("utc").is_not_null()).then(pl.lit("Z")), pl.lit(""))
    clock = pl.format("T{}:{}:{}{}{}", _two_digits(hour), "minute", pl.col("second").fill_null("00"), fraction, zone)
    iso = pl.format("{}-{}-{}{}", year, _two_digits(month), _two_digits(day), clock.fill_null(""))
    return _valid(parts.select(iso).to_series())


def _year_month_day(values: pl.Series, parts: pl.DataFrame) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    a, b, c = (pl.col(part).cast(pl.Int32, strict=False) for part in "abc")
    named_a, named_b = (pl.col(part).str.head(3).replace_strict(_MONTHS, default=None) for part in "ab")
    year_first, short_year = a >= 1000, pl.col("c").str.len_bytes() < 4
    numeric = ~year_first & b.is_not_null()

    def rows(condition: pl.Expr) -> pl.Series:
        return parts.select(condition.fill_null(False)).to_series()

    day_first, month_first = rows(numeric & (a > 12) & (b <= 12)), rows(numeric & (b > 12) & (a <= 12))
    fix = "; write dates as 2024-01-31"
    if day_first.any():
        refuse(
            values, month_first, f"has its month first, where {values.filter(day_first)[0]!r} has its day first{fix}"
        )
    if not month_first.any():
        undotted = numeric & (pl.col("mark") != ".")  # with dots, the day comes first everywhere
        refuse(values, rows(undotted & short_year), f"is ambiguous: the year could be first or last{fix}")
        if not day_first.any():
            refuse(
                values, rows(undotted & (a != b) & (a <= 12)), f"is ambiguous: day and month could be either way{fix}"
            )

    swapped = named_a.is_not_null() | (numeric & month_first.any())
    year = (
        pl.when(year_first).then(a).when(short_year).then(c + pl.when(c < 70).then(2000).otherwise(1900)).otherwise(c)
    )
    month = pl.when(swapped).then(pl.coalesce(named_a, a)).otherwise(pl.coalesce(named_b, b))
    return year, month, pl.when(year_first).then(c).when(swapped).then(b).otherwise(a)


def _two_digits(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).str.zfill(2)
