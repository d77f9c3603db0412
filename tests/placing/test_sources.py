"""The architecture page's example of a new source works as it is printed."""

import re
from pathlib import Path

import polars as pl

import geofill
from geofill.placing.fusion import belief
from geofill.placing.sources.base import Role, Source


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
