import numpy as np
import polars as pl
import pytest

import geofill
from tests.placing.timeline.outings import Walks, place, seconds_of, spelled

ELSEWHERE = [(40.7, -74.0), (35.7, 139.8), (48.86, 2.35), (-33.9, 151.2)]


def trail(minutes, places):
    taken = spelled(seconds_of("2024-05-03T10:00") + 60 * np.array(minutes))
    return pl.DataFrame(places, {"lat": pl.Float64, "lon": pl.Float64}, orient="row").with_columns(taken=taken)


@pytest.mark.parametrize("outlier", ELSEWHERE)
@pytest.mark.parametrize("at", [0, 3, 7])
def test_one_fix_in_another_country_is_ignored_and_listed(outlier, at):
    places = [outlier if step == at else (48.2 + step / 1000, 16.37) for step in range(8)]
    found = geofill.explain(trail([*range(0, 40, 5), 5 * at + 1], [*places, (None, None)]))
    assert found.ignored.select("lat", "lon").rows() == [outlier]
    assert found.estimates["lat"].item() == pytest.approx(48.2 + at / 1000, abs=0.002)


def test_zero_zero_is_no_anchor():
    found = geofill.locate(trail([0, 5, 6, 10], [(48.2, 16.37), (0, 0), (None, None), (48.2, 16.37)]))
    assert found["lat"].to_list() == pytest.approx([48.2, 48.2])


@pytest.mark.parametrize(
    ("minutes", "places"),
    [
        ([0, 170, 180, 190], [(52.36, 13.5), *[(40.64, -73.78)] * 3]),  # west: little time passes on the wall
        ([0, 10, 20, 900], [*[(40.64, -73.78)] * 3, (52.36, 13.5)]),
        ([0, 10, 240, 700, 710], [(48.1, 16.6), (48.1, 16.6), (49.0, 2.55), (48.1, 16.6), (48.1, 16.6)]),  # a day trip
        ([0, 10, 60, 70, 130], [(48.1, 16.6), (48.1, 16.6), (48.5, 10.0), (48.6, 8.2), (49.0, 2.55)]),  # from the plane
        ([300, 360, 420, 330, 390], [*[(35.55, 139.78)] * 3, *[(33.94, -118.4)] * 2]),  # over the date line
    ],
)
def test_real_flights_are_no_outliers(minutes, places):
    assert geofill.explain(trail([*minutes, 1], [*places, (None, None)])).ignored.is_empty()


def test_a_picture_during_a_flight_is_not_confident_at_sea():
    places = [(52.36, 13.5), (52.36, 13.5), (None, None), (40.64, -73.78), (40.64, -73.78)]
    (found,) = geofill.locate(trail([0, 10, 90, 170, 180], places)).to_dicts()
    assert found["status"] == "unsure"


def test_a_stray_track_point_is_ignored_and_listed(tmp_path):
    walks = Walks(days=1, halts=False)
    camera, track = walks.pictures("camera"), walks.gpx(tmp_path / "walk.gpx")
    stray = spelled(camera["true_local"][3] - walks.east)
    track.write_text(
        track.read_text().replace("</trkseg>", f'<trkpt lat="48.5" lon="16"><time>{stray}Z</time></trkpt></trkseg>')
    )
    estimates, found = place(camera, track=track)
    assert found.ignored.select("id", "lat").rows() == [("walk.gpx", 48.5)]
    assert estimates["error"].max() < 15
