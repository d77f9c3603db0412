"""Sources of evidence join the belief by their roles, and the architecture page's example works as printed."""

import re
from pathlib import Path

import polars as pl

import geofill
from geofill.placing.candidates import CANDIDATES
from geofill.placing.fusion import belief
from geofill.placing.sources.base import Role, Source
from tests.placing.test_pictures import town


def test_the_source_in_the_manual_places_a_photo(monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    code, line = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    exec(code, module := {})
    source = eval(line.strip().rstrip(",").replace("home.", ""), module | {"Source": Source, "Role": Role})
    monkeypatch.setattr(belief, "SOURCES", (source, *belief.SOURCES))
    items = pl.DataFrame({"id": ["a", "b"], "device": ["Garden camera", "Other"]})
    placed, other = geofill.locate(items).to_dicts()
    assert (placed["status"], placed["lat"], placed["reason"]) == ("confident", 48.2, "that camera is in the garden")
    assert other["status"] == "unplaced"


def test_a_refinement_gives_way_to_look_alikes_but_places_the_rest(monkeypatch):
    def far_away(query):
        columns = {"lat": 40.0, "lon": 40.0, "spread_m": 5000, "weight": 0.98, "anchor": None}
        found = query.known.select("row", **columns, evidence=pl.lit("scenery"), why=pl.lit("a guess"))
        return found.cast(CANDIDATES)

    monkeypatch.setattr(belief, "SOURCES", (*belief.SOURCES, Source("scenery", Role.REFINEMENT, far_away)))
    asked = town(150, noise=0.3).select(
        "id", "user", "embedding", pl.when(pl.col("user") != "0").then(pl.col("lat", "lon"))
    )
    *matched, blank = geofill.locate(pl.concat([asked, pl.DataFrame({"id": ["blank"]})], how="diagonal"))["lat"]
    assert max(matched) < 1
    assert round(blank, 6) == 40
