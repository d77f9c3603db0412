import bz2
import csv
import gzip
import io
import lzma
import re
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill import InputError
from geofill.reading.formats import role_of
from geofill.reading.tables.delimited import split_rows
from geofill.reading.tables.header import Header
from geofill.reading.tables.read import read_table

CLEAN = (
    "id,user,taken,lat,lon,title\n"
    'a,ann,2024-05-13T10:00:00,48.8566,-2.3522,"Café, east"\n'
    "b,ann,2024-05-14T10:20:00,,,Pont Neuf\n"
)
EXPECTED = [
    ("a", "ann", "2024-05-13T10:00:00", 48.8566, -2.3522, "fix", "Café, east"),
    ("b", "ann", "2024-05-14T10:20:00", None, None, None, "Pont Neuf"),
]
COLUMNS = ("id", "user", "taken", "lat", "lon", "source", "title")


@pytest.fixture
def read(tmp_path):
    def read(text, name="photos.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Holiday photos\n\n" + CLEAN + ",,,,,\n  \n",
        "sep=;\n" + CLEAN.replace(",", ";").replace("Café;", "Café,").replace(".", ","),
        CLEAN.replace(",", "\t").replace("Café\t", "Café,"),
        CLEAN.replace(",", ", ").replace("Café, ", "Café,"),
        CLEAN.replace("id,user,taken,lat,lon,title", "Photo ID,Owner,Date Taken,Latitude (deg),LNG,TITLE"),
        CLEAN.replace("-2.3522", "2.3522° W").replace(",,,", ",NaN,n/a,"),
        CLEAN.replace("-2.3522", "−2.3522").replace(",,,", ",0,0.0,"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN + "Total,,,48.8566,-2.3522,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text).select(COLUMNS).rows() == EXPECTED


@pytest.mark.parametrize(("suffix", "packer"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_tables(read, tmp_path, suffix, packer):
    assert read(packer.compress(CLEAN.encode()), f"photos.csv{suffix}").select(COLUMNS).rows() == EXPECTED
    assert role_of(tmp_path / f"photos.csv{suffix}") == "table"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("48.8566", "213"), r"photos.csv: row 1 \(line 2\), column 'lat': '213' is not a latitude"),
        (CLEAN.replace("-2.3522", "west"), r"row 1 .*column 'lon': 'west' is not a longitude"),
        (CLEAN.replace("-2.3522", ""), r"row 1 .*column 'lon'.*without its longitude"),
        (CLEAN.replace("\nb,", "\na,"), r"row 2 \(line 3\), column 'id': 'a' is repeated from row 1"),
        (CLEAN.replace("2024-05-14", "2024-02-30"), r"row 2 .*column 'taken'.* is not a date"),
        ("id,when,date\na,x,01/02/2024\n", r"row 1 .*column 'date': '01/02/2024' is ambiguous"),
        ("date\n13/02/2024\n02/13/2024\n", r"row 2 .*has its month first"),
        ("date\n24/05/03\n", "the year could be first or last"),
        ("id,lat,lon,source\na,1,2,flickr\n", "'flickr' is not fix, user or estimate"),
        (CLEAN.replace('"', ""), "line 2 has more cells than the header's 6"),
        (CLEAN.replace('east"', "east"), "quote .* is not closed"),
        ("id,lat,lat,lon\na,1,2,3\n", "more than one column is named 'lat'"),
        ("id,lat\na,1\n", "no column 'lon'"),
        ("a,b\n1,2\n", "no header that names a known column"),
        ("", "the file is empty"),
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8"),
        ('id,cedd\na,"[1,2,3]"\n', r"row 1 .*column 'cedd'.*3 values, where cedd has 144"),
        ('id,embedding\na,"[1,2]"\nb,"[1,2,3]"\nc,1 2\n', r"row 2 .*3 values, where the others have 2"),
        ('id,embedding\na,"[1,x]"\n', "not a finite number"),
        ('id,embedding\na,"[1,nan]"\n', "not a finite number"),
    ],
)
def test_a_fault_is_named_with_its_row_and_column(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_inch_mark_does_not_swallow_the_rows_after_it(read):
    assert read('id,title\na,5" disk\nb,"say ""hi"""\nc,3" nail\n')["title"].to_list() == [
        '5" disk',
        'say "hi"',
        '3" nail',
    ]
    assert read('id\ttitle\na\t"Big" Ben\nb\t"open\n')["title"].to_list() == ['"Big" Ben', '"open']


def test_ids_keep_their_zeros_and_default_to_the_row_number(read):
    assert read("id,title\n007,NA\n1e3,None\n").select("id", "title").rows() == [("007", "NA"), ("1e3", "None")]
    assert read("title\nx\n\ny\n")["id"].to_list() == ["1", "2"]


def test_paths_are_relative_to_the_table(read, tmp_path):
    paths = read(f"path\na.jpg\n./sub/../b.jpg\n{tmp_path.parent / 'c.jpg'}\n")["path"].to_list()
    assert paths == [str(tmp_path / "a.jpg"), str(tmp_path / "b.jpg"), str(tmp_path.parent / "c.jpg")]


def test_exiftool_s_csv(read):
    items = read(
        "SourceFile,DateTimeOriginal,OffsetTimeOriginal,GPSLatitude,GPSLongitude,GPSLongitudeRef\n"
        'a.jpg,2024:05:03 10:00:00,+02:00,"33 deg 30\' 36.00"" S","70 deg 15\' 0.00""",West\n'
        "b.jpg,0000:00:00 00:00:00,,,,\n"
    )
    assert items.select("taken", "lat", "lon").rows() == [
        ("2024-05-03T10:00:00+02:00", pytest.approx(-33.51), -70.25),
        (None, None, None),
    ]


@pytest.mark.parametrize(
    ("row", "metres"), [("1.5;2;1,200", 1200), ("1,5;2;1,200", 1.2), ("1,5;2;1.200,5", 1200.5), ("1;2;0.5 km", 500)]
)
def test_accuracy_follows_the_style_of_the_positions(read, row, metres):
    assert read(f"lat;lon;accuracy\n{row}\n")["accuracy_m"].item() == metres


def test_a_table_that_unpacks_without_end_is_refused(read):
    with pytest.raises(InputError, match="200 times its size"):
        read(gzip.compress(b"id\n" + b"\n" * 60_000_000, 6), "bomb.csv.gz")


def yfcc_row(number, taken="2012-02-16 09:56:37.0", lon="-9.1", lat="38.7"):
    text = ["Canon+EOS", "Caf%C3%A9+%3D+100%25%0Aok", "", "lisboa,s%C3%A3o+jorge", "geo%3Alat%3D1"]
    return [str(number), "12@N00", "nick", taken, "1329", *text, lon, lat, "12", *["x"] * 9, "1"]


@pytest.mark.parametrize("long_form", [False, True])
def test_yfcc100m_in_both_layouts(read, tmp_path, long_form):
    rows = [yfcc_row(7), yfcc_row(8, taken="null", lon="", lat="")]
    if long_form:
        rows = [["0", row[0], f"hash{row[0]}", *row[1:]] for row in rows]
    items = read(bz2.compress("".join("\t".join(row) + "\n" for row in rows).encode()), "yfcc100m_dataset-0.bz2")
    assert role_of(tmp_path / "yfcc100m_dataset-0.bz2") == "table"
    assert items.select("id", "user", "taken", "lat", "lon", "accuracy_m").rows() == [
        ("7", "12@N00", "2012-02-16T09:56:37", 38.7, -9.1, 800),
        ("8", "12@N00", None, None, None, None),
    ]
    words = items.select("device", "title", "description", "tags", "media").row(0)
    assert words == ("Canon EOS", "Café = 100%\nok", None, "lisboa,são jorge", "video")
    assert ("hash" in items.columns) == long_form


def test_a_short_row_of_yfcc100m_is_named(read):
    with pytest.raises(InputError, match="line 2 has 3 columns"):
        read("\t".join(yfcc_row(1)) + "\n1\t2\t3\n", "yfcc.tsv")


def test_a_row_of_units_is_no_item(tmp_path):
    for row, ids in ((",(deg),(deg)", ["b"]), (",-,-", ["b"]), (",,,m", ["b"]), ("a,-,-", ["a", "b"])):
        (tmp_path / "units.csv").write_text(f"id,lat,lon,accuracy\n{row}\nb,1,2\n")
        assert read_table(tmp_path / "units.csv")["id"].to_list() == ids


cells = st.text("ab1 \t\xa0\u3000é'=", max_size=4)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=3), st.sampled_from(["\n", ""]))
def test_padding_and_apostrophes_come_off_wherever_they_stand(rows, end):
    text = "id,title,tags\n" + "\n".join(f"{number},{one},{other}" for number, (one, other) in enumerate(rows)) + end
    table = split_rows("a.csv", text.encode(), Header(0, ",", ["id", "title", "tags"]))

    def tidied(cell):
        return re.sub(r"^'('*[\s=])", r"\1", cell.strip()) or None

    assert table.cells.drop("id").rows() == [(tidied(one), tidied(other)) for one, other in rows]


@given(st.text('a,"\n', max_size=12))
def test_cells_are_split_as_pythons_csv_splits_them(body):
    try:
        rows = list(csv.reader(io.StringIO(body), strict=True))
    except csv.Error:
        rows = None
    names = [f"c{number}" for number in range(13)]
    try:
        table = split_rows("a.csv", f'a 5" title\n{",".join(names)}\n{body}'.encode(), Header(1, ",", names))
    except InputError:
        assert rows is None
    else:
        padded = ([cell.strip() or None for cell in row] + [None] * (13 - len(row)) for row in rows)
        assert table.cells.rows() == [tuple(row) for row in padded if any(row)]


def test_quoted_cells_may_span_the_blocks_that_are_checked():
    long = "x," * 50_000
    text = "id,title\n" + f'1,"{long}"\n' * 5
    for more, titles in (("", []), ('2,5" tall\n3,6" wide\n', ['5" tall', '6" wide'])):
        table = split_rows("a.csv", (text + more).encode(), Header(0, ",", ["id", "title"]))
        assert table.cells["title"].to_list() == [long] * 5 + titles


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_tables_name_may_be_any_bytes(tmp_path):
    (path := tmp_path / "caf\udce9 [1]*.csv").write_text("id,lat,lon\na,1,2\n")
    assert read_table(path).select("id", "lat").rows() == [("a", 1)]


def test_users_that_look_alike_are_mentioned_but_one_name_stored_in_two_ways_is_not(caplog):
    assert read_table(pl.DataFrame({"user": ["Zo\u00eb", "Zoe\u0308", None]}))["user"].drop_nulls().n_unique() == 1
    assert not caplog.text
    read_table(pl.DataFrame({"user": ["ben", "Anna", "anna.", "ben"]}))
    assert "'Anna' and 'anna.' count as different users" in caplog.text
