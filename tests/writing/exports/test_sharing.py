import json

import pytest
from lxml import etree

import geofill
from tests.writing.support import photo, track, walk


@pytest.fixture
def library(tmp_path):
    """A fix, an estimate that was stored and whose track is forgotten, and a photo with nothing to go by."""
    folder = tmp_path / "private" / "library"
    geofill.write(folder, track=walk(folder, ["day/stored.jpg"]))
    photo(folder / "fix.jpg", "2020:01:01 10:00:00", fix=(48, 2), model="Other Y2")
    (folder / "empty.jpg").touch()
    return folder


def test_all_exports_what_was_known_beside_the_estimates(library, tmp_path, run):
    moved = library.rename(tmp_path / "private" / "elsewhere")
    (tmp_path / "private" / "walk.gpx").unlink()
    rows = geofill.locate(moved, all=True, pictures=False).select("status", "source", "lat").rows()
    assert rows == [("stored", "estimate", pytest.approx(43.7706)), ("unplaced", None, None), ("located", "fix", 48)]
    run("locate", moved, "--all", "--no-pictures", "--out", tmp_path / "map.kml")
    styles = [each.findtext("{*}styleUrl") for each in etree.parse(tmp_path / "map.kml").iter("{*}Placemark")]
    assert styles == ["#estimate", "#located"]


def test_maps_and_the_report_name_no_folder_of_the_user(library, tmp_path):
    for name in ("one", "two"):  # tracks of one name go by their paths
        (library / name).mkdir()
        track(library / name / "walk.gpx", 1)
    for suffix in ("geojson", "kml", "gpx", "html"):
        geofill.locate(library, all=True, forget=True, pictures=False, out=tmp_path / f"map.{suffix}")
        assert str(library.parent) not in (tmp_path / f"map.{suffix}").read_text(encoding="utf-8"), suffix
    features = json.loads((tmp_path / "map.geojson").read_text(encoding="utf-8"))["features"]
    assert [each["properties"]["path"] for each in features] == ["day/stored.jpg", "fix.jpg"]
