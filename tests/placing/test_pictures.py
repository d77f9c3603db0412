"""Simulated vectors: a picture is its place's look plus noise."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geofill
from geofill.core.arrays import unit
from geofill.core.geo import metres_between, points_of, to_points
from geofill.core.items import ITEMS, TRACK_POINTS, conform
from geofill.describing.source import Vectors
from geofill.placing.candidates import CANDIDATES
from geofill.placing.collection import Collection
from geofill.placing.sources.pictures.patches import compare, encode
from geofill.placing.sources.pictures.scope import Photos, Scope
from geofill.placing.sources.pictures.source import candidates_for


def town(places, length=128, noise=0.8, visitors=5):
    random = np.random.default_rng(0)
    user, place = np.divmod(np.arange(places * visitors), places)
    where = random.uniform(0, 0.5, (places, 2))[place] + random.normal(0, 0.0001, (len(place), 2))
    vectors = random.normal(size=(places, length))[place] + random.normal(0, noise, (len(place), length))
    columns = {"id": np.arange(len(user)), "user": user, "lat": where[:, 0], "lon": where[:, 1], "embedding": vectors}
    return conform(pl.DataFrame(columns), ITEMS)


def proposed(truth, reach_m=None):
    """About the first user's pictures."""
    items = truth.with_columns(pl.when(pl.col("user") != "0").then(pl.col("lat", "lon")))
    collection = Collection(items, len(items), TRACK_POINTS.to_frame(), Vectors(items))
    reach = truth[collection.asked].select("lat", "lon", row=collection.asked, reach_m=pl.lit(reach_m, pl.Float64))
    found = candidates_for(collection, reach)
    assert found.schema == CANDIDATES
    return found.with_columns(error=metres_between(points_of(found), points_of(truth[found["row"]])))


def chance(candidates, count):
    return candidates["weight"].sum() / count


@pytest.mark.parametrize("length", [24, 128, 1024])
def test_telling_vectors_of_any_length_place_a_picture(length):
    found = proposed(town(100, length, noise=0.4))
    assert chance(found.filter(pl.col("error") < 100, pl.col("spread_m") < 100), 100) > 0.85
    assert found.group_by("row").agg(pl.col("weight").sum())["weight"].max() <= 1


@pytest.mark.parametrize(("places", "length"), [(2, 384), (8, 384), (40, 384), (200, 384), (200, 8)])
def test_random_vectors_count_for_nothing(places, length):
    assert chance(proposed(town(places, length, noise=1000)), places) < 0.05


@pytest.mark.parametrize("reach_m", [None, 8000])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_same_dog_in_many_places_counts_for_little(reach_m, noise):
    items, random = town(150), np.random.default_rng(1)
    vectors, dogs = items["embedding"].to_numpy().copy(), random.random(len(items)) < 0.1
    vectors[dogs] = random.normal(size=128) + random.normal(0, noise, (dogs.sum(), 128))
    found = proposed(items.with_columns(embedding=vectors), reach_m)
    of_dog = pl.Series(dogs[found["row"]])
    assert chance(found.filter(of_dog, pl.col("spread_m") < 1000), dogs[:150].sum()) < 0.1
    assert found.filter(of_dog, pl.col("weight") > 0.3).is_empty()
    assert chance(found.filter(~of_dog, pl.col("error") < 100), (~dogs[:150]).sum()) > 0.8


def test_nothing_is_proposed_beyond_the_reach():
    assert 0 < proposed(town(100), reach_m=3000)["error"].max() <= 3000


def test_the_same_outing_is_left_to_time():
    items = town(30, visitors=2).with_columns(taken=pl.lit("2024-05-01T12:00:00"))
    hidden = items.with_columns(pl.when(pl.col("user") != "0").then(pl.col("lat", "lon")), user=pl.lit("one"))
    collection = Collection(hidden, 60, TRACK_POINTS.to_frame(), Vectors(hidden))
    reach = items[:30].select("lat", "lon", row=collection.asked, reach_m=1000.0)
    assert candidates_for(collection, reach).is_empty()
    assert candidates_for(collection, reach.with_columns(reach_m=None))["row"].n_unique() == 30


def test_patches_in_order_count_for_more_than_the_same_patches_shuffled():
    random = np.random.default_rng(0)
    picture, other, everyday = encode(unit(random.normal(size=(3, 256, 96)).astype(np.float32)))
    panned = np.roll(picture.reshape(16, 16, -1), 3, axis=1).reshape(256, -1)
    others = np.stack([panned, random.permutation(picture), other])
    mutual, in_order, unusual = compare(picture, others, everyday[None]).T
    assert mutual[0] == pytest.approx(mutual[1])
    assert mutual[2] < 0.3
    assert in_order[0] > 0.8 > 0.25 > in_order[1]
    assert unusual[0] > 0.8
    seen_before = encode(unit(picture + random.normal(0, 6, picture.shape).astype(np.float32)))
    assert compare(picture, seen_before[None], seen_before[None])[0, 2] < 0.05


@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(1, 2e7))
def test_blocks_hold_every_allowed_pair(lat, lon, reach_m):
    random = np.random.default_rng(0)
    points = to_points(*(np.array([[lat], [lon]]) + random.normal(0, reach_m / 1e5, (2, 320))))
    shots = Photos(np.arange(320), points, *np.zeros((2, 320), int), np.zeros(320))
    scope = Scope(shots[:300], reach_m * random.uniform(0.1, 1, 300), np.zeros(300))
    missed = scope.allows(shots)
    for block, about in scope.blocks(shots):
        missed[np.ix_(block, about)] = False
    assert not missed.any()


@pytest.mark.parametrize(("visits", "status"), [(1, "unsure"), (3, "confident")])
def test_one_look_alike_alone_may_be_the_same_sign_elsewhere(visits, status):
    items = town(150, noise=0.3).with_columns(place=pl.int_range(pl.len()) % 150, number=pl.col("user").cast(pl.Int64))
    items = items.filter(pl.when(pl.col("place") == 0).then(pl.col("number") <= visits).otherwise(pl.col("number") > 0))
    items = items.select("id", "user", "embedding", pl.when(pl.col("number") > 0).then(pl.col("lat", "lon")))
    assert geofill.locate(items)["status"].item() == status
