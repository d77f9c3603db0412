from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geofill.core.geo import metres_between, to_points
from geofill.core.items import FILE_COLUMNS, ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.baselines import cedd, hmp, interpolate, nearest, reachable
from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings

NOON = datetime(2024, 5, 3, 12)
KM = 1 / 111.195  # in degrees, near the equator


def item(name, minute=None, lon=None, lat=1.0, **more):
    taken = None if minute is None else f"{NOON + timedelta(minutes=minute):%Y-%m-%dT%H:%M:%S}Z"
    return {"id": name, "taken": taken, "lat": None if lon is None else float(lat), "lon": lon, **more}


def look(value):
    return [float(value)] + [1.0] * 143


def point(minute, lon, until=None, named=True):
    time, until = (None if m is None else NOON + timedelta(minutes=m) for m in (minute, until))
    return {"track": "a.gpx", "time": time, "until": until, "local": False, "lat": 1, "lon": lon, "named": named}


def ranked(method, *rows, track=(), **options):
    items = conform(conform(pl.DataFrame(rows, schema_overrides={"lon": pl.Float64}), FILE_COLUMNS), ITEMS)
    collection = Collection(items, len(items), pl.DataFrame(track, TRACK_POINTS), Vectors(items))
    ranking = method.rank(collection, Settings(**options))
    assert ranking.schema == RANKING
    return ranking.sort("row", "rank").with_columns(
        id=pl.lit(items["id"]).gather(pl.col("row")), source=pl.lit(items["id"]).gather(pl.col("anchor"))
    )


def longitudes(ranking):
    return dict(ranking.filter(rank=1).select("id", pl.col("lon").round(4)).rows())


def test_interpolate_divides_by_time_and_copies_at_the_ends():
    rows = item("early", -9), item("a", 0, 10), item("mid", 3), item("b", 10, 10.01), item("late", 20)
    found = ranked(interpolate, *rows)
    assert longitudes(found) == {"early": 10, "mid": 10.003, "late": 10.01}
    assert found["why"].to_list() == ["taken before a", "taken between a and b", "taken after b"]
    assert found["score"].to_list() == [540, 180, 600]


def test_interpolate_crosses_the_date_line_and_the_pole():
    assert longitudes(ranked(interpolate, item("a", 0, 179.9), item("x", 3), item("b", 4, -179.9))) == {"x": -179.95}
    over = ranked(interpolate, item("a", 0, 10, lat=89), item("x", 1), item("b", 2, -170, lat=89))
    assert over["lat"].item() == pytest.approx(90)


@pytest.mark.parametrize("method", [interpolate, nearest, reachable])
def test_sessions_end_at_a_long_gap_and_at_another_user(method):
    rows = item("a", 0, 10, user="u"), item("later", 241, user="u"), item("other", 1, user="v"), item("undated")
    assert longitudes(ranked(method, *rows)) == {}
    assert longitudes(ranked(method, *rows, session_gap_s=5 * 3600)) == {"later": 10}


@pytest.mark.parametrize("method", [interpolate, nearest, reachable, cedd, hmp])
@pytest.mark.parametrize("rows", [[item("x", 0)], [item("x")], [item("a", 0, 10)]])
def test_nothing_to_go_on_gives_an_empty_list(method, rows):
    assert ranked(method, *rows).is_empty()


def test_points_of_a_named_track_are_neighbours_and_a_visit_holds_throughout():
    rows = item("a", 0, 10), item("x", 5), item("y", 15), item("asleep", 500), item("home", 3000)
    track = [point(10, 10.02), point(14, 50, named=False), point(20, 10.04), point(30, 11, until=900), point(901, 12)]
    assert longitudes(ranked(interpolate, *rows, track=track)) == {"x": 10.01, "y": 10.03, "asleep": 11}
    assert longitudes(ranked(nearest, *rows, track=track)) == {"x": 10, "y": 10.02, "asleep": 11}


@given(st.lists(st.tuples(st.integers(0, 200), st.booleans()), min_size=1, max_size=12, unique_by=lambda r: r[0]))
def test_nearest_lists_the_anchors_by_time_and_the_earlier_first(moments):
    rows = [item(str(minute), minute, 10 if known else None) for minute, known in moments]
    found = ranked(nearest, *rows, candidates=3)
    anchors = [minute for minute, known in moments if known]
    for minute in (minute for minute, known in moments if not known):
        expected = sorted(anchors, key=lambda anchor: (abs(anchor - minute), anchor))[:3]
        assert found.filter(id=str(minute))["source"].to_list() == list(map(str, expected))


def test_cedd_ranks_every_users_pictures_by_euclidean_distance():
    rows = item("x", cedd=look(3)), item("far", lon=10, cedd=look(7)), item("near", lon=20, cedd=look(2), user="v")
    found = ranked(cedd, *rows, item("bare", lon=30), item("unseen"))
    assert found.select("id", "source", "lon", "score").rows() == [("x", "near", 20, 1), ("x", "far", 10, 4)]


@pytest.mark.parametrize(
    ("distance", "best", "score"), [("intersection", "a", 0.7), ("l1", "a", 0.6), ("l2", "b", 0.4)]
)
def test_hmp_compares_shares_by_the_chosen_distance(distance, best, score):
    def counts(*bins):
        return [float(n) for n in bins] + [0.0] * (6075 - len(bins))

    known = item("a", lon=10, hmp=counts(2, 5, 3)), item("b", lon=20, hmp=counts(30, 30, 20, 20))
    rows = item("x", hmp=counts(1, 1)), item("blank", hmp=counts()), item("dark", lon=30, hmp=counts())
    found = ranked(hmp, *known, *rows, distance=distance)
    assert found["id"].to_list() == ["x", "x"]
    assert found.select("source", "score").row(0) == (best, pytest.approx(score))


# 2 km in 20 minutes, so that 500 m can be reached in the 5 minutes from `a` to `x`.
WALK = item("a", 0, 10), item("x", 5, cedd=look(0)), item("b", 20, 10 + 2 * KM)


def sight(name, km, value, **more):
    return item(name, lon=10 + km * KM, cedd=look(value), user="other", **more)


def test_reachable_takes_the_most_similar_within_reach():
    rows = *WALK, sight("too far", -0.55, 0), sight("less alike", 0.1, 2), sight("best", -0.45, 1)
    assert ranked(reachable, *rows)["source"].to_list() == ["best", "less alike"]
    assert ranked(reachable, *rows, reach_m=600, candidates=1)["source"].to_list() == ["too far"]
    fallen_back = ranked(reachable, *rows, neighbours=1)
    assert metres_between(to_points(1, fallen_back["lon"].item()), to_points(1, 10)) == pytest.approx(500, abs=1)


@pytest.mark.parametrize(("km", "source"), [(24.9, "a"), (25.1, "close")])
def test_without_a_node_the_neighbours_come_from_within_25_km(km, source):
    rows = *WALK, sight("twin", km, 0), sight("close", 0.2, 1)
    assert ranked(reachable, *rows, neighbours=1)["source"].to_list() == [source]


def test_a_node_keeps_other_areas_out():
    rows = WALK[0], WALK[1] | {"node": "N"}, WALK[2], sight("twin", 0.1, 0, node="M"), sight("same", 0.2, 5, node="N")
    assert ranked(reachable, *rows)["source"].to_list() == ["same"]


def test_many_items_at_one_moment_keep_their_input_order():
    rows = item("x", 0), item("a", 0, 10), item("y", 0), item("b", 0, 20), item("z", 0)
    assert longitudes(ranked(interpolate, *rows)) == {"x": 10, "y": 10, "z": 20}
    assert np.isfinite(ranked(reachable, *rows)["lat"].to_numpy()).all()
