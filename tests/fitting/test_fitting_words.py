import numpy as np
import polars as pl

from fitting import gazetteer_data, places_data, words
from fitting.words_trials import trials


def test_the_word_model_learns_from_simulated_captions(tmp_path):
    random = np.random.default_rng(0)
    spot, user = random.integers(6, size=600), random.integers(60, size=600)
    (tmp_path / "text").mkdir()
    pl.DataFrame(
        {
            "user": user.astype(str),
            "lat": 47 + spot / 10 + random.normal(0, 1e-3, 600),
            "lon": 11.0,
            "tags": [f"zirbel{'abcdef'[n]} holiday" for n in spot],
        }
    ).write_parquet(tmp_path / "text" / "simulated.parquet")
    cases = words.cases_of([trial for trial in trials(tmp_path) if trial.situation == "strangers"][::4])
    scores = words.score(cases, words.fit_networks(cases, steps=60))
    assert scores["typical m"].item() < 200
    assert scores["said <1 km"].item() > 0.9


def test_written_places_that_are_wrong_are_dropped(tmp_path):
    (tmp_path / "list.txt").write_text(
        """[FR]
Mount Right|m2|45.83|6.86|10|Chamonix-Mont-Blanc
Wrong Country|s3|41.89|12.49|1|
Wrong Town|s3|48.86|2.29|1|Marseille
Wrong Position|l3|47.0|2.0|5|
"""
    )
    surveyed = [places_data.Place("Wrong Position", "lake", 4, 46.0, 6.0, 5000, ["Wrong Position"])]
    kept = places_data.verified(places_data.read_lists(tmp_path)[0], surveyed, places_data.Towns())
    assert [(place.name, place.lat) for place in kept] == [("Mount Right", 45.83), ("Wrong Position", 46.0)]
    assert "Mt Right" in places_data.with_other_forms(kept[0]).names


def test_an_area_lies_at_its_most_central_town():
    towns = pl.DataFrame({"lat": [40.0, 41.0, 42.0], "lon": 10.0, "population": 1000})
    assert gazetteer_data.extent(towns) == {"lat": 41.0, "lon": 10.0, "spread_m": 111_000}
