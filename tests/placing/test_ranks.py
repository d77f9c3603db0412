import numpy as np
import polars as pl
import pytest

import geofill
from geofill.core.items import conform
from geofill.placing.baselines.ranks import merge
from geofill.placing.candidates import RANKING


def ranking(why, scores):
    table = pl.DataFrame({"anchor": list(scores), "score": list(scores.values())}, strict=False)
    table = table.with_columns(row=0, rank=pl.int_range(1, pl.len() + 1), lat=1, lon="anchor", why=pl.lit(why))
    return conform(table, RANKING)


LIKENESSES = ranking("words", {1: 0.9, 2: 0.3, 3: 0.1})
DISTANCES = ranking("colours", {4: 1.0, 2: 4.0, 5: 7.0})


@pytest.mark.parametrize(
    ("aggregate", "order", "best"),
    [
        ("rrf", [2, 1, 4, 3, 5], 2 / 62),
        ("borda", [2, 1, 4, 3, 5], 4),
        ("combsum", [1, 4, 2, 3, 5], 1),
        ("combmnz", [2, 1, 4, 3, 5], 1.5),
    ],
)
def test_lists_merge_by_their_rule_and_ties_go_to_the_earlier_list(aggregate, order, best):
    merged = merge([LIKENESSES, DISTANCES], aggregate, depth=3)
    assert merged.select("rank", "anchor").rows() == list(enumerate(order, 1))
    assert merged["score"][0] == pytest.approx(best)
    assert merged.filter(anchor=2)["why"].item() == "words; colours"


def test_places_with_no_item_behind_them_stay_apart():
    named = LIKENESSES.with_columns(anchor=pl.lit(None, pl.Int64))
    assert merge([named], "rrf", depth=3)["lon"].to_list() == [1, 2, 3]


def test_each_item_is_placed_by_the_modules_that_have_something_to_say():
    looks = np.random.default_rng(0).normal(size=(30, 16))
    known = pl.DataFrame({"lat": np.arange(1.0, 31), "lon": 5.0, "embedding": looks})
    asked = [pl.DataFrame({"embedding": looks[[6]]}), pl.DataFrame({"title": ["Sunset in Lisboa", None]})]
    items = pl.concat([known, *asked], how="diagonal")
    assert geofill.locate(items, method="ranks")["lat"].round().to_list() == [7, 39, None]
    assert geofill.locate(items, method="ranks", pictures=False)["lat"].round().to_list() == [None, 39, None]
