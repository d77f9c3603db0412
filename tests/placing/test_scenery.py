"""The pictures here are simulated vectors, so no model is needed."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geofill.core.geo import metres_between, points_of, to_points
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.collection import Collection
from geofill.placing.place import place
from geofill.placing.settings import Settings
from geofill.placing.sources.scenery.places import shipped_places
from geofill.placing.sources.scenery.travel import Travel

ALHAMBRA = to_points(37.177, -3.589)


@pytest.fixture(scope="module")
def picture():
    """The vector of a picture that shows nothing in particular, or a named place."""
    places = shipped_places()
    weights = places.column("vector") * places.column("scale")[:, None]
    logits = np.log(places.prior) - places.column("bias")
    nothing = np.linalg.solve(weights.T @ weights + 300 * np.eye(768), weights.T @ (logits - logits.mean()))

    def picture(name=None):
        if name is None:
            return nothing.tolist()
        towards = weights[places.table["name"].index_of(name)]
        return (nothing + 22 * towards / (towards @ towards)).tolist()

    return picture


class Counted(Vectors):
    looked_at = 0

    def get(self, feature, rows):
        self.looked_at += len(rows) * (feature == "scenery")
        return super().get(feature, rows)


def located(rows, **choices):
    items = conform(pl.DataFrame(rows).with_columns(id=pl.int_range(pl.len())), ITEMS)
    vectors = Counted(items)
    found = place(Collection(items, len(items), TRACK_POINTS.to_frame(), vectors), Settings(**choices))
    return found.estimates, vectors.looked_at


def day(date, vectors, **more):
    return [
        {"taken": f"{date}T{10 + n // 60}:{n % 60:02}:00", "scenery": vector, **more}
        for n, vector in enumerate(vectors)
    ]


def test_one_sight_places_its_day_and_not_another_year(picture):
    rows = day("2004-06-07", [picture(), picture("Alhambra"), picture()]) + day("2006-01-01", [picture()])
    found, _ = located(rows, max_radius_m=50_000)
    assert metres_between(points_of(found[:3]), ALHAMBRA).max() < 2000
    assert found["status"].to_list() == ["confident", "confident", "confident", "unsure"]
    assert found["reason"][0] == "1 of 3 photos looks like Alhambra"
    assert found["radius_m"][3] > 2e6
    assert "confident" not in located(rows)[0]["status"]


def test_many_pictures_of_nothing_stay_anywhere(picture):
    found, _ = located(day("2004-06-07", [picture()] * 50))
    assert found["radius_m"].min() > 2e6
    assert found["place"].null_count() == 50


def test_scenery_narrows_a_country_that_a_folder_names(picture):
    found, _ = located(day("2004-06-07", [picture("Alhambra"), picture()], folder="Pictures/Spain"))
    assert metres_between(points_of(found), ALHAMBRA).max() < 2000
    assert found["radius_m"].max() < 50_000


def test_only_a_sample_is_looked_at_and_only_where_nothing_better_is_known(picture):
    long_day = day("2004-06-07", [picture()] * 200, folder="Pictures/Old")
    named = day("2005-06-07", [picture()] * 20, folder="Pictures/Yosemite")
    assert located(long_day + named)[1] == 10
    assert located(named)[1] == 0
    assert [located(long_day, without=(kind,))[1] for kind in ("scenery", "pictures")] == [0, 0]
    with_gps = [row | {"lat": 47.0, "lon": 11.0} if n % 5 == 0 else row for n, row in enumerate(long_day)]
    assert located(with_gps)[1] == 0


@pytest.fixture(scope="module")
def travel():
    return Travel(shipped_places())


@settings(max_examples=10)
@given(st.integers(0, 5000))
def test_every_move_keeps_the_probability_and_the_prior(travel, start):
    belief = np.zeros_like(travel.prior)
    belief[start] = 1
    assert travel.ratios(belief) @ travel.prior == pytest.approx(1, abs=0.02)
    assert travel.ratios(travel.prior)[:, start] == pytest.approx(1, abs=0.02)
