"""One run of placing: loads the inputs, applies what the user has said and decided, places, and remembers."""

from dataclasses import dataclass, fields, replace
from typing import Any

import polars as pl

from geofill.api.loading.inputs import Loaded, load_inputs
from geofill.api.running.collect import Reference, collect, load_reference
from geofill.api.running.fingerprint import fingerprint_of
from geofill.api.running.options import RunOptions
from geofill.api.running.pinning import with_pins
from geofill.api.running.recorded import as_recorded
from geofill.api.statements.remembering import applying
from geofill.api.statements.resolving import resolve
from geofill.placing.collection import Collection
from geofill.placing.place import place
from geofill.placing.placement import Placement
from geofill.placing.timeline.timeline import Timeline
from geofill.storing.decisions import Decisions, read_decisions, save_statements
from geofill.storing.runs import StoredRun, save_run
from geofill.storing.statements import Statement


@dataclass(frozen=True)
class Run:
    options: RunOptions
    """Its settings hold the rules."""
    loaded: Loaded
    decisions: Decisions
    """With only the statements about these items."""
    placement: Placement
    lost_tracks: tuple[Statement, ...]

    @property
    def items(self) -> pl.DataFrame:
        """As scanned."""
        return self.loaded.items

    @property
    def tracks(self) -> pl.DataFrame:
        return self.loaded.tracks


@dataclass(frozen=True)
class Subject:
    """The part of a run's inputs that its typed options are about."""

    names: tuple[str, ...]
    """Of the libraries whose last run this becomes."""
    prefixes: tuple[str, ...]
    album: str | None


def run_placing(
    inputs: list[Any],
    options: RunOptions,
    *,
    subject: Subject | None = None,
    earlier: StoredRun | None = None,
    trial: bool = False,
    ranks: bool = True,
) -> Run:
    """Places the inputs, or reuses the `earlier` results if nothing that they depend on has changed.

    A `trial` stores none of the typed options. Without `ranks`, candidates are listed only if the run is kept.
    """
    loaded = load_inputs(inputs, tracks=options.tracks, album=options.album)
    subject = subject or Subject(loaded.names, loaded.prefixes, next((one.album for one in loaded.servers), None))
    decisions = read_decisions(loaded.items) if loaded.prefixes else Decisions()
    said = resolve(
        decisions.statements, options.statements, loaded, subject.prefixes, subject.album, forget=options.forget
    )
    loaded, options = said.loaded, replace(options, settings=replace(options.settings, rules=said.rules))
    decisions = replace(
        decisions,
        statements=applying(said.statements, loaded.items),
        outdated=pl.concat([decisions.outdated.join(said.outdated, on="id", how="anti"), said.outdated]),
    )

    reference = load_reference(options)
    is_auto = options.settings.method == "auto"
    repeatable = loaded.sources is not None and all(isinstance(one, str) for one in options.references)
    kept = is_auto and repeatable and bool(subject.names)
    fingerprint = fingerprint_of([loaded.items, loaded.tracks, reference.items], options, decisions) if kept else ""
    reused = earlier if earlier and earlier.fingerprint == fingerprint else None
    unlisted = is_auto and not (ranks or kept)
    placing = replace(options, settings=replace(options.settings, candidates=0)) if unlisted else options
    placement = _placement_of(reused.results) if reused else _placed(loaded, placing, decisions, reference)

    if is_auto and not trial and said.statements != said.stored:
        save_statements(said.stored, said.statements, loaded.items, said.outdated)
    same_options = earlier and RunOptions.from_stored(earlier.options).to_stored() == options.to_stored()
    if kept and not reused and (same_options or not trial):
        libraries = earlier.libraries if earlier and same_options else subject.names
        save_run(StoredRun(libraries, loaded.sources or (), options.to_stored(), fingerprint, _frames_of(placement)))
    return Run(options, loaded, decisions, placement, said.lost_tracks)


def collect_decided(
    items: pl.DataFrame,
    loaded: Loaded,
    options: RunOptions,
    decisions: Decisions,
    reference: Reference | None = None,
) -> Collection:
    """`collect` for some of the `loaded` items, where a photo that the user moved is an anchor."""
    if len(moved := decisions.verdicts.filter(verdict="moved")):
        moved = moved.select("id", "lat", "lon", source=pl.lit("user"), accuracy_m=pl.lit(None, pl.Float64))
        items = items.update(moved, on="id", include_nulls=True)
    return collect(
        as_recorded(items, options.settings), loaded.tracks, options, reference=reference, servers=loaded.servers
    )


def _placed(loaded: Loaded, options: RunOptions, decisions: Decisions, reference: Reference) -> Placement:
    def place_all(items: pl.DataFrame, timeline: Timeline | None) -> Placement:
        return place(collect_decided(items, loaded, options, decisions, reference), options.settings, timeline)

    placement = place_all(loaded.items, None)
    if decisions.pins.is_empty() or options.settings.method != "auto":
        return placement
    return with_pins(placement, loaded.items, decisions.pins, place_all)


def _frames_of(placement: Placement) -> dict[str, pl.DataFrame]:
    parts = vars(placement) | vars(placement.timeline)
    return {name: frame for name, frame in parts.items() if isinstance(frame, pl.DataFrame)}


def _placement_of(frames: dict[str, pl.DataFrame]) -> Placement:
    timeline = Timeline(*(frames[field.name] for field in fields(Timeline)))
    tables = {field.name: frames[field.name] for field in fields(Placement) if field.name in frames}
    return Placement(**tables, timeline=timeline)
