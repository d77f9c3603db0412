"""One run of placing: loads the inputs, applies what the user decided in review, places, and remembers the result."""

import os
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
import xxhash

from geofill.api.collect import collect
from geofill.api.inputs import Loaded, load_inputs
from geofill.api.options import STORED_AS, RunOptions
from geofill.api.recorded import as_recorded
from geofill.api.statements import Statement, read_rules
from geofill.placing.collection import Collection
from geofill.placing.place import place
from geofill.placing.placement import Placement
from geofill.placing.settings import Settings
from geofill.placing.timeline.timeline import Timeline
from geofill.storing.decisions import Decisions, read_decisions
from geofill.storing.runs import StoredRun, save_run


@dataclass(frozen=True)
class Run:
    options: RunOptions
    items: pl.DataFrame
    """As scanned."""
    tracks: pl.DataFrame
    decisions: Decisions
    placement: Placement


def run_placing(inputs: list[Any], options: RunOptions, earlier: StoredRun | None = None) -> Run:
    """`earlier` is used as it is if nothing that it depends on has changed."""
    loaded = load_inputs(inputs, tracks=options.tracks)
    decisions = _decisions(loaded)
    paths_only = all(isinstance(one, str | os.PathLike) for one in (*inputs, *options.references))
    remembered = bool(loaded.folders) and paths_only and options.settings.method == "auto"
    fingerprint = _fingerprint(loaded, options, decisions) if remembered else ""
    if earlier and earlier.fingerprint == fingerprint:
        return Run(options, loaded.items, loaded.tracks, decisions, _placement_of(earlier.results))
    placement = place(*decided(loaded.items, loaded.tracks, options, decisions))
    if remembered:
        names = tuple(os.path.realpath(one) for one in inputs)
        save_run(loaded.folders, StoredRun(names, options.to_json(), fingerprint, _frames_of(placement)))
    return Run(options, loaded.items, loaded.tracks, decisions, placement)


def decided(
    items: pl.DataFrame, tracks: pl.DataFrame, options: RunOptions, decisions: Decisions
) -> tuple[Collection, Settings]:
    """What to place, and how. A photo that the user moved is an anchor."""
    settings, moved = decided_settings(items, tracks, options, decisions), decisions.verdicts.filter(verdict="moved")
    if len(moved):
        moved = moved.select("id", "lat", "lon", source=pl.lit("user"), accuracy_m=pl.lit(None, pl.Float64))
        items = items.update(moved, on="id", include_nulls=True)
    return collect(as_recorded(items, settings), tracks, options), settings


def decided_settings(items: pl.DataFrame, tracks: pl.DataFrame, options: RunOptions, decisions: Decisions) -> Settings:
    """Options that were typed come after, and so override, the rules from review."""
    reviewed = [Statement(STORED_AS[rule.kind], rule.text, remembered=True) for rule in decisions.rules]
    return replace(options.settings, rules=read_rules([*reviewed, *options.statements], items, tracks))


def _decisions(loaded: Loaded) -> Decisions:
    each = [read_decisions(folder, loaded.items) for folder in loaded.folders]
    rules = tuple(dict.fromkeys(rule for decisions in each for rule in decisions.rules))
    return replace(each[0], rules=rules) if each else Decisions()


def _fingerprint(loaded: Loaded, options: RunOptions, decisions: Decisions) -> str:
    tables = [table.hash_rows().sum() for table in (loaded.items.select(pl.col(pl.String, pl.Float64)), loaded.tracks)]
    named = [os.stat(one) for one in (*options.references, options.gazetteer) if one and os.path.exists(one)]
    parts = (tables, [(stat.st_size, stat.st_mtime_ns) for stat in named], decisions.digest, _code_version())
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


@cache
def _code_version() -> int:
    """Results from another release are made again, so their layout is free to change."""
    return max(path.stat().st_mtime_ns for path in Path(str(files("geofill.placing"))).rglob("*.py"))


def _frames_of(placement: Placement) -> dict[str, pl.DataFrame]:
    parts = vars(placement) | vars(placement.timeline)
    return {name: frame for name, frame in parts.items() if isinstance(frame, pl.DataFrame)}


def _placement_of(frames: dict[str, pl.DataFrame]) -> Placement:
    timeline = Timeline(*(frames[field.name] for field in fields(Timeline)))
    tables = {field.name: frames[field.name] for field in fields(Placement) if field.name in frames}
    return Placement(**tables, timeline=timeline)
