import pytest

from geofill import InputError
from tests.reading.tracks.support import is_track, read_track

REFUSED = {
    "sample-activity-indoor-trainer.fit": "no points",
    "geojson.geojson": "no times",
    "segmented_tracks~geojson.json": "no times",
    "Mojstrovka.gpx": "no times: .* dated 1901",
    "route.gpx": "no times",
    "adddate.nmea": "no times",
}


@pytest.fixture
def tracks(shared):
    return shared / "formats" / "tracks"


def test_every_track_loads_or_is_refused_with_its_cause(tracks):
    files = [path for path in tracks.rglob("*") if path.is_file()]
    assert len(files) > 70
    for path in files:
        assert is_track(path), path
        if path.name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.name]):
                read_track(path, named=True)
        elif path.name == "gtrnctr-readcp.tcx":  # a course
            assert read_track(path).is_empty()
        else:
            assert read_track(path, named=True)["time"].dt.year().is_between(1998, 2026).all(), path


@pytest.mark.parametrize(
    ("name", "count", "start"),
    [
        ("gpx/korita-zbevnica.gpx", 513, "2010-10-03 09:36:30"),
        ("gpx/arc_example.gpx", 6, "2024-12-18 01:44:09"),
        ("kml/opentracks.kml", 2, "2021-03-02 09:30:41.890000"),
        ("kml/Placemark-Track-1.kml", 7, "2010-05-28 02:02:09"),
        ("nmea/nmea_utf16", 154, "2004-08-07 03:29:08.379000"),
        ("nmea/backfilldate.nmea", 500, "2019-03-08 23:56:00"),
        ("csv/v900_basic_mode.csv", 14, "2009-04-04 06:35:10"),
        ("csv/mtk_logger.csv", 803, "2008-01-27 14:14:35"),
        ("csv/Geotag_DJI_2020-12-02_[07-50-31].csv", 92, "2020-12-02 07:50:31.300000"),
        ("google/dawarich/semantic_history.json", 4, "2013-12-01 07:05:14.222000"),
    ],
)
def test_traps(tracks, name, count, start):
    points = read_track(tracks / name, named=True)
    assert (len(points), str(points["time"][0])) == (count, start)


def test_fit_agrees_with_fitdecode(tracks):
    fitdecode = pytest.importorskip("fitdecode")
    for path in (tracks / "fit").glob("garmin-*.fit"):
        with fitdecode.FitReader(path) as messages:
            records = [one for one in messages if isinstance(one, fitdecode.FitDataMessage) and one.name == "record"]
        expected = [
            (one.get_value("timestamp").replace(tzinfo=None), one.get_value("position_long") * (180 / 2**31))
            for one in records
            if one.get_value("position_long", fallback=None)
        ]
        assert read_track(path, named=True).select("time", "lon").rows() == expected
