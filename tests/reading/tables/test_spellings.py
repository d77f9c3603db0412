import calendar
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.reading.tables.numbers import read_degrees, read_metres
from geofill.reading.tables.raw import CellError
from geofill.reading.tables.read import read_table
from geofill.reading.tables.times import read_times, to_instants

MOMENTS = st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1))


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2024-05-13 14:05:09.0", "2024-05-13T14:05:09"),
        ("2024:05:13 14:05:09.25+02:00", "2024-05-13T14:05:09.25+02:00"),
        ("2024-05-13T14:05:09.123456789Z", "2024-05-13T14:05:09.123456Z"),
        ("2024-05-13 14:05:09 UTC", "2024-05-13T14:05:09Z"),
        ("2024-05-13 14:05:09 -0730", "2024-05-13T14:05:09-07:30"),
        ("2024-05-13 14:05:09+02", "2024-05-13T14:05:09+02:00"),
        ("2024/5/13 4:05", "2024-05-13T04:05:00"),
        ("20240513_140509", "2024-05-13T14:05:09"),
        ("20240513140509", "2024-05-13T14:05:09"),
        ("20240513", "2024-05-13"),
        ("13/05/2024 14:05", "2024-05-13T14:05:00"),
        ("5/13/24 12:05 AM", "2024-05-13T00:05:00"),
        ("05/05/2024", "2024-05-05"),
        ("03.05.2024, 14:05:09", "2024-05-03T14:05:09"),
        ("3 May 2024", "2024-05-03"),
        ("03-May-24", "2024-05-03"),
        ("Fri, 03 May 2024 14:05:09 GMT", "2024-05-03T14:05:09Z"),
        ("September 3rd, 2024 at 2:05:09\u202fpm", "2024-09-03T14:05:09"),
        ("1715609109", "2024-05-13T14:05:09Z"),
        (1715609109250, "2024-05-13T14:05:09.250Z"),
        (1715609109.5, "2024-05-13T14:05:09.500Z"),
        (1715609109000000000, "2024-05-13T14:05:09Z"),
        (45425.5, "2024-05-13T12:00:00"),
        ("2024-05-13T25:00:00", None),
        ("2024-05-13 14:05 CEST", None),
        ("2024", None),
    ],
)
def test_spellings_of_a_time(written, iso):
    assert read_times(pl.Series([written])).to_list() == [iso]


def test_one_plain_date_settles_the_order_for_the_whole_column():
    assert read_times(pl.Series(["01/02/2024", "13/02/2024"])).to_list() == ["2024-02-01", "2024-02-13"]
    assert read_times(pl.Series(["01/02/2024", "02/13/2024"])).to_list() == ["2024-01-02", "2024-02-13"]


def test_a_header_that_says_utc():
    assert (
        read_table(pl.DataFrame({"Date Taken (UTC)": ["2024-05-13 14:05"]}))["taken"].item() == "2024-05-13T14:05:00Z"
    )


def test_date_and_time_in_columns_of_their_own():
    table = pl.DataFrame({"Date": ["13.05.2024", "14.05.2024"], "Time": ["14:05", None]})
    assert read_table(table)["taken"].to_list() == ["2024-05-13T14:05:00", "2024-05-14"]


@given(MOMENTS, st.sampled_from(["%Y:%m:%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%Y%m%dT%H%M%S"]))
def test_any_moment_survives_a_spelling(moment, spelling):
    assert read_times(pl.Series([moment.strftime(spelling)])).item() == moment.isoformat(timespec="seconds")


@given(MOMENTS, st.integers(-48, 56))
def test_an_offset_is_honoured(moment, quarters):
    zoned = moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    instant = to_instants(read_times(pl.Series([zoned.isoformat()])))
    assert instant.row(0) == (zoned.astimezone(UTC).replace(tzinfo=None), False)


@given(st.lists(st.text("0123456789-:/. TZ+APMe٣", max_size=26), min_size=1, max_size=4))
def test_any_text_is_a_real_time_or_nothing(cells):
    try:
        read = read_times(pl.Series(cells))
    except CellError:
        return
    assert len(read) == len(cells)
    assert all(datetime.fromisoformat(iso) for iso in read.drop_nulls() if not iso.startswith("0000"))


@given(st.integers(0, 89), st.integers(0, 59), st.integers(0, 5999), st.sampled_from("NS"))
def test_degrees_minutes_and_seconds(degrees, minutes, centiseconds, side):
    seconds = centiseconds / 100
    expected = (degrees + minutes / 60 + seconds / 3600) * (1 if side == "N" else -1)
    written = [f"{degrees}°{minutes}′{seconds}″{side}", f"{side} {degrees} {minutes} {seconds}"]
    assert read_degrees(pl.Series(written), "NS").to_list() == pytest.approx([expected] * 2)


def test_only_days_of_the_calendar_are_dates():
    years = [*range(1896, 2030), 2100, 2400]
    days = [(year, month, day) for year in years for month in range(14) for day in (0, 1, 10, 19, 28, 29, 30, 31, 32)]
    read = read_times(pl.Series("taken", ["{}-{:02}-{:02}T10:00:00".format(*day) for day in days]))
    real = [1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1] for year, month, day in days]
    assert read.is_not_null().to_list() == real


@pytest.mark.parametrize(
    ("written", "metres"),
    [
        (["1.000", "12,5", "2.345,5 m", "-1.200"], [1000, 12.5, 2345.5, -1200]),
        (["1.000", "12.5"], [1, 12.5]),
        (["0.125"], [0.125]),
        (["1234.500"], [1234.5]),
    ],
)
def test_beside_decimal_commas_a_point_parts_thousands_unless_the_column_says_otherwise(written, metres):
    assert read_metres(pl.Series(written), decimal_comma=True).to_list() == metres
