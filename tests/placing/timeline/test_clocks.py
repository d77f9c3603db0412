import re

import numpy as np
import polars as pl
import pytest

from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.placing.collection import Collection
from geofill.placing.settings import Settings
from geofill.placing.timeline.build import build_timeline
from tests.placing.timeline.outings import DAY, HOUR, Walks, place, seconds_of

RESETS = [seconds_of(day) - seconds_of("2024-05-03") for day in ("1980-01-01", "2000-01-01")]


def with_phone(walks, ahead, **options):
    return place(walks.pictures("phone", located=True), walks.pictures("camera", ahead=ahead), **options)


def corrected_errors(estimates, found):
    both = estimates.join(found.times, on="id")
    return (both["corrected"].str.head(19).str.to_datetime().dt.epoch("s") - both["true_local"]).abs()


@pytest.mark.parametrize("ahead", [427, -9 * HOUR - 131, 366 * DAY, *RESETS])
def test_a_wrong_clock_is_found_from_look_alikes(ahead):
    estimates, found = with_phone(Walks(), ahead)
    (clock,) = found.clocks.to_dicts()
    assert clock["ahead_s"] == pytest.approx(ahead, abs=45)
    assert (clock["basis"], clock["companion"], clock["together"]) == ("found", "phone", True)
    assert all(a.split("-")[-1] == b.split("-")[-1] for a, b in clock["pairs"])
    assert estimates["error"].median() < 60
    assert estimates["confident"].mean() > 0.7
    assert corrected_errors(estimates, found).fill_null(np.inf).max() < 45


def test_the_finding_is_said_plainly():
    estimates, found = with_phone(Walks(), 2 * HOUR + 420)
    said = r"camera: 2 h 7 min fast \(±\d+ (s|min)\) from 3 to 5 May 2024, on \d\d matching pairs"
    assert re.fullmatch(said, found.clocks["summary"].item())
    assert estimates["reason"].str.contains("camera clock 2 h 7 min fast").all()
    assert found.times["corrected"].drop_nulls().str.ends_with("+02:00").all()


@pytest.mark.parametrize("seed", range(3))
def test_a_right_clock_is_left_alone(seed):
    estimates, found = with_phone(Walks(seed=seed), 0)
    assert found.clocks["ahead_s"].to_list() == [0]
    assert found.times["corrected"].null_count() == len(found.times)
    assert estimates["confident"].mean() > 0.7


def test_rhythm_alone_finds_an_offset():
    estimates, found = with_phone(Walks(days=6), 5 * HOUR + 1000, pictures=False)
    assert found.clocks["ahead_s"].item() == pytest.approx(5 * HOUR + 1000, abs=45)
    assert "matching pairs" not in found.clocks["summary"].item()
    assert estimates["confident"].mean() > 0.6


@pytest.mark.parametrize("spoil", [lambda v: 1000 * v + 5000, lambda v: np.abs(v) / 1e4, lambda v: v[:, :12]])
def test_supplied_vectors_may_be_of_any_kind(spoil):
    walks = Walks()
    tables = [walks.pictures("phone", located=True), walks.pictures("camera", ahead=10_000)]
    _, found = place(*(table.with_columns(embedding=spoil(table["embedding"].to_numpy())) for table in tables))
    assert found.clocks["ahead_s"].item() == pytest.approx(10_000, abs=45)


def test_slow_drift_is_followed():
    estimates, found = with_phone(Walks(days=30, sights=5), lambda days: 600 + 20 * days)
    assert corrected_errors(estimates, found).fill_null(np.inf).max() < 100
    assert re.search("drifting from 1[0-2] min fast to (18|19|20) min fast", found.clocks["summary"].item())


@pytest.mark.parametrize(("before", "after"), [(0, HOUR), (7400, -HOUR), (300, RESETS[1]), (-6 * HOUR, 0)])
def test_a_change_partway_makes_two_stretches(before, after):
    estimates, found = with_phone(Walks(days=8), lambda days: np.where(days < 4, before, after))
    assert sorted(found.clocks["ahead_s"]) == pytest.approx(sorted([before, after]), abs=45)
    assert estimates["error"].quantile(0.7) < 100


def test_each_year_is_judged_on_its_own_evidence():
    errors = {"2019": 300, "2021": 0, "2022": -HOUR, "2024": 4 * HOUR}
    tables = []
    for year, ahead in errors.items():
        walks = Walks(days=4, start=f"{year}-06-10", seed=int(year))
        tables += [walks.pictures("phone", located=True), walks.pictures("camera", ahead=ahead)]
    lent_out = Walks(start="2023-06-10", seed=1).pictures("camera")
    estimates, found = place(*tables, lent_out, Walks(start="2023-06-10", seed=2).pictures("phone", located=True))
    by_year = dict(found.clocks.select(pl.col("first").str.head(4), "ahead_s").iter_rows())
    assert by_year.pop("2023") is None
    assert by_year == pytest.approx(errors, abs=45)
    assert not estimates.filter(pl.col("taken").str.starts_with("2023"))["confident"].any()


def test_stops_along_a_track_give_the_minutes(tmp_path):
    walks = Walks(days=2)
    estimates, found = place(walks.pictures("camera", ahead=-430), track=walks.gpx(tmp_path / "walk.gpx"))
    assert found.clocks["ahead_s"].item() == pytest.approx(-430, abs=30)
    assert estimates["confident"].all()
    assert estimates["error"].max() < 50


def test_a_few_fixes_of_its_own_give_the_offset(tmp_path):
    walks = Walks(days=1, sights=20, halts=False)
    camera = walks.pictures("camera", ahead=3 * HOUR + 500, located=pl.int_range(pl.len()) % 3 == 0)
    estimates, found = place(camera, track=walks.gpx(tmp_path / "walk.gpx"))
    assert found.clocks["ahead_s"].item() == pytest.approx(3 * HOUR + 500, abs=30)
    assert estimates["error"].max() < 50


def test_a_given_clock_overrides_what_would_be_found():
    _, found = with_phone(Walks(), HOUR, clock="camera=+1:10")
    assert found.clocks.select("ahead_s", "basis").rows() == [(HOUR + 600, "given")]


def test_two_pictures_of_one_moment_settle_a_clock():
    walks = Walks(days=1, sights=6)
    phone, camera = walks.pictures("phone", located=True, share=1), walks.pictures("camera", ahead=RESETS[0], share=1)
    estimates, found = place(phone, camera, pictures=False, same_moment=f"{phone['id'][2]}={camera['id'][2].upper()}")
    assert found.clocks["ahead_s"].item() == pytest.approx(RESETS[0], abs=200)
    assert estimates["error"].max() < 300
    assert estimates["confident"].all()


class Counted:
    """Vectors that stand for files, and remember which were asked for."""

    def __init__(self, vectors):
        self.vectors, self.asked = vectors, set()

    def possible(self, feature):
        return np.full(len(self.vectors), feature == "embedding")

    def supplied(self, feature):
        return np.zeros(len(self.vectors), bool)

    def get(self, feature, rows):
        self.asked.update(rows)
        return self.vectors[rows]


def described(table, tracks=None, **settings):
    items, vectors = (
        conform(table.drop("embedding").with_columns(path="id"), ITEMS),
        Counted(table["embedding"].to_numpy()),
    )
    tracks = TRACK_POINTS.to_frame() if tracks is None else tracks
    timeline = build_timeline(Collection(items, len(items), tracks, vectors), Settings(**settings))
    return len(vectors.asked), timeline


def test_only_a_sample_of_a_large_library_is_described():
    walks = Walks(days=150)
    table = pl.concat([walks.pictures("phone", located=True), walks.pictures("camera", ahead=4000)])
    count, timeline = described(table)
    assert 0 < count < len(table) / 5
    assert timeline.clocks["ahead_s"].item() == pytest.approx(4000, abs=20)
    assert described(table, without=("pictures",))[0] == 0


def test_a_camera_and_a_track_need_no_pictures(tmp_path):
    from tests.reading.tracks.support import read_track

    walks = Walks()
    assert described(walks.pictures("camera"), read_track(walks.gpx(tmp_path / "walk.gpx"), named=True))[0] == 0


def test_a_clock_set_during_an_outing_is_solved_again_only_nearby(monkeypatch):
    walks = Walks(days=12)
    noon = np.mean(walks.spans[5]) / DAY
    tables = walks.pictures("phone", located=True), walks.pictures("camera", ahead=lambda days: 1500 * (days > noon))
    whole, _ = place(*tables)
    monkeypatch.setattr("geofill.placing.timeline.clocks.solve._AGAIN", 3)
    nearby, found = place(*tables)
    assert found.clocks["ahead_s"].to_list() == pytest.approx([0, 1500], abs=45)
    assert found.clocks["items"].sum() == len(tables[1])
    assert nearby["error"].to_list() == pytest.approx(whole["error"].to_list(), abs=30)
