import csv
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from geofill import InputError
from geofill.core.items import ESTIMATES, conform
from geofill.reading.tables.read import read_table
from geofill.writing.exports.export import check_export, export, replacing
from tests.reading.tracks.support import is_track, read_track

NAME = 'a<b>&"{}\x1b.jpg'
FOUND = conform(
    pl.DataFrame(
        {
            "id": [NAME, "vague", "lost"],
            "lat": [1e-7, 3.0, None],
            "lon": [-70.5, 4.0, None],
            "radius_m": [30.0, 100_001.0, None],
            "status": ["confident", "unsure", "unplaced"],
            "reason": ["<script>", None, None],
        }
    ),
    ESTIMATES,
)
ITEMS = FOUND.select("id", taken=pl.lit("2024-05-03T10:00:00+02:00"), hash=pl.Series(["h1", "h2", "h3"]))


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".parquet"])
def test_exported_estimates_read_back_as_estimates_and_never_as_a_track(tmp_path, suffix):
    path = tmp_path / f"found{suffix}"
    for frame in (FOUND, FOUND.drop("status"), FOUND.drop("radius_m")):
        export(frame.join(ITEMS, on="id", maintain_order="left"), path)
        assert read_table(path).select("id", "source").rows() == [
            (NAME, "estimate"),
            ("vague", "estimate"),
            ("lost", None),
        ]
        with pytest.raises(InputError, match="own estimates"):
            read_track(path, named=True)


@pytest.mark.parametrize("suffix", [".gpx", ".kml", ".geojson"])
def test_a_map_of_estimates_is_never_a_track(tmp_path, suffix):
    export(FOUND, tmp_path / f"found{suffix}", items=ITEMS)
    assert not is_track(tmp_path / f"found{suffix}")
    with pytest.raises(InputError, match="own estimates"):
        read_track(tmp_path / f"found{suffix}", named=True)


@pytest.mark.parametrize("suffix", [".gpx", ".kml", ".geojson"])
def test_a_map_of_fixes_is_a_track(tmp_path, suffix):
    export(read_table(ITEMS.head(1).with_columns(lat=1.5, lon=-2.5)), tmp_path / f"fixes{suffix}")
    time, lat, lon = read_track(tmp_path / f"fixes{suffix}", named=True).select("time", "lat", "lon").row(0)
    assert (time.hour, lat, lon) == (8, 1.5, -2.5)


def test_maps_keep_text_as_text_and_leave_out_vague_guesses(tmp_path):
    for suffix in ("gpx", "kml", "geojson"):
        export(FOUND, tmp_path / f"a.{suffix}", items=ITEMS)
    (waypoint,) = etree.parse(tmp_path / "a.gpx").getroot()
    assert dict(waypoint.attrib) == {"lat": "0.0000001", "lon": "-70.5000000"}
    assert waypoint.findtext("{*}name") == NAME.replace("\x1b", "\ufffd")
    (placemark,) = etree.parse(tmp_path / "a.kml").iter("{*}Placemark")
    assert placemark.findtext("{*}description").startswith("confident; within 30 m; &lt;script&gt;")
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert (feature["geometry"]["coordinates"], feature["properties"]["id"]) == ([-70.5, 1e-7], NAME)


def test_empty_maps_are_valid(tmp_path):
    for suffix in ("gpx", "geojson"):
        export(FOUND.clear(), tmp_path / f"a.{suffix}")
    assert len(etree.parse(tmp_path / "a.gpx").getroot()) == 0
    assert json.loads((tmp_path / "a.geojson").read_text())["features"] == []


def test_a_run_names_items_by_their_hash(tmp_path):
    export(FOUND, tmp_path / "a.run", items=ITEMS)
    assert (tmp_path / "a.run").read_text() == "h1;0.0000001;-70.5\nh2;3;4\n"


@given(st.text("=+-@' \t\n\",;1a", min_size=1, max_size=6).filter(lambda text: text == text.rstrip()), st.booleans())
def test_text_is_no_formula_and_comes_back_unchanged(tmp_path_factory, title, tabs):
    path = tmp_path_factory.getbasetemp() / ("cells.tsv" if tabs else "cells.csv")
    export(pl.DataFrame({"id": ["a"], "title": [title]}), path)
    with path.open(newline="") as file:
        cell = list(csv.reader(file, delimiter="\t" if tabs else ","))[1][1]
    assert cell[0] not in "=+-@ \t\n" or cell[1:].isdigit()
    assert read_table(path)["title"].item() == title


def test_vectors_survive_csv(tmp_path):
    vectors = pl.Series([[0.1, -3e-9], None], dtype=pl.Array(pl.Float32, 2))
    export(pl.DataFrame({"id": ["a", "b"], "embedding": vectors, "gist": vectors}), tmp_path / "a.csv")
    items = read_table(tmp_path / "a.csv")
    assert items["embedding"].equals(vectors) and items["gist"].equals(vectors)


def test_what_cannot_be_written_is_refused_beforehand(tmp_path):
    (tmp_path / "in.csv").write_text("id\n")
    for out, cause in (("a.xlsx", "extension"), ("no/a.csv", "does not exist"), ("in.csv", "one of the inputs")):
        with pytest.raises(InputError, match=cause):
            check_export(tmp_path / out, [FOUND, str(tmp_path / "in.csv")])


def test_an_interrupted_export_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.csv") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
