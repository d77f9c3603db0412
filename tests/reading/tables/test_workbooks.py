import zipfile
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook

from geofill import InputError
from geofill.reading.tables.read import read_table
from tests.reading.tracks.support import read_track


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_as_people_keep_it(tmp_path):
    photos = [
        ["Survey of 2024"],
        [],
        [None, "ID", "Date taken", "Latitude", "Longitude", "Title"],
        [None, None, "UTC", "degrees", "degrees"],
        [None, 7, datetime(2024, 5, 3, 10, 0, 5), 46.1234567, -14.5, 'A "quoted",\nbroken title'],
        [],
        [None, 8, "2024-05-03 11:00"],
    ]
    items = read_table(workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Photos=photos))
    assert items.select("id", "taken", "lat", "lon", "title").rows() == [
        ("7", "2024-05-03T10:00:05Z", 46.1234567, -14.5, 'A "quoted",\nbroken title'),
        ("8", "2024-05-03T11:00:00Z", None, None, None),
    ]


def test_a_workbook_as_a_track(tmp_path):
    log = [
        ["Date", "Time", "Lat", "Lon", "Alt"],
        [None, None, "°", "°", "ft"],
        [date(2024, 5, 3), time(9, 5), 1, 2, 1000],
    ]
    points = read_track(workbook(tmp_path / "a.xlsx", Log=log))
    assert points.select("time", "local", "altitude_m").rows() == [(datetime(2024, 5, 3, 9, 5), True, 304.8)]


def test_faults_name_the_file_and_the_cause(tmp_path):
    with pytest.raises(InputError, match=r"a\.xlsx: row 1 \(line 2\), column 'lat': '213'"):
        read_table(workbook(tmp_path / "a.xlsx", Photos=[["lat", "lon"], [213, 1]]))
    (tmp_path / "b.xlsx").write_text("not a workbook")
    with pytest.raises(InputError, match=r"b\.xlsx: not a readable workbook"):
        read_table(tmp_path / "b.xlsx")
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/></worksheet>')
    with pytest.raises(InputError, match="more than the limit of 100,000,000 cells"):
        read_table(tmp_path / "c.xlsx")
