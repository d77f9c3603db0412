"""`geofill.locate` and `geofill.explain`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

import polars as pl

from geofill.api.inputs import Inputs, several
from geofill.api.options import RunOptions
from geofill.api.run import Run, run_placing
from geofill.api.statements import Option, Statement
from geofill.core.items import ESTIMATES, conform
from geofill.placing.placement import DETAILED_ESTIMATES, Placement
from geofill.placing.settings import Aggregate, Distance, Evidence, Method, Settings
from geofill.runtime.cluster import on_cluster
from geofill.text.units import read_metres, read_seconds
from geofill.writing.exports.export import check_export, export

FilePath = str | os.PathLike[str]


class LocateOptions(TypedDict, total=False):
    """The command line's options. One that can be repeated takes one value or a list."""

    track: FilePath | Iterable[FilePath]
    reference: Inputs
    method: Method
    clock: str | Iterable[str]
    same_moment: str | Iterable[str]
    together: str | Iterable[str]
    apart: str | Iterable[str]
    pictures: bool
    without: Evidence | Iterable[Evidence]
    max_radius: str | float
    session_gap: str | float
    candidates: int | None
    neighbours: int
    reach: str | float | None
    distance: Distance
    aggregate: Aggregate
    gazetteer: FilePath | None
    model: FilePath | None
    cluster: str | None
    out: FilePath | None


def locate(inputs: Inputs, **options: Unpack[LocateOptions]) -> pl.DataFrame:
    """Estimates every missing position, and changes no input.

    Returns one row for each item that had no position, or only an estimate. With `candidates=N`, a `candidates` column
    holds each item's ranked list.
    """
    placement = explain(inputs, **options)
    estimates = placement.estimates.select(*ESTIMATES)
    if not options.get("candidates"):
        return estimates
    lists = placement.candidates.group_by("id").agg(candidates=pl.struct(pl.exclude("id")))
    return estimates.join(lists, on="id", how="left", maintain_order="left")


def explain(inputs: Inputs, **options: Unpack[LocateOptions]) -> Placement:
    """As `locate`, with what lies behind the estimates: candidates, clocks, corrected times and ignored anchors."""
    return run_locate(inputs, **options).placement


def run_locate(inputs: Inputs, **options: Unpack[LocateOptions]) -> Run:
    given, chosen, out = list(several(inputs)), run_options(options), options.get("out")
    report = out is not None and Path(out).suffix.lower() == ".html"
    if out is not None:
        read = [*given, *chosen.tracks, *chosen.references]
        check_export(out, read, suffixes=[".html"]) if report else check_export(out, read)
    with on_cluster(options.get("cluster"), [*given, *chosen.references]):
        run = run_placing(given, chosen)
    run = replace(run, placement=replace(run.placement, estimates=_with_verdicts(run)))
    if out is not None and report:
        from geofill.reviewing.report import write_report

        write_report(Path(out), run.items, run.tracks, run.placement)
    elif out is not None:
        export(run.placement.estimates.select(*ESTIMATES), out, items=run.items)
        if options.get("candidates"):
            export(run.placement.candidates, candidates_file(out))
    return run


def candidates_file(out: FilePath) -> Path:
    """`found.candidates.csv` beside `found.csv`. The lists are a table, so beside a map format they are CSV."""
    out = Path(out)
    return out.with_suffix(".candidates" + (out.suffix if out.suffix.lower() in (".parquet", ".tsv") else ".csv"))


def run_options(options: LocateOptions) -> RunOptions:
    if unknown := options.keys() - LocateOptions.__optional_keys__:
        raise TypeError(f"locate() has no option {', '.join(sorted(unknown))}")
    default, reach = Settings(), options.get("reach")
    without = several(options.get("without")) + (() if options.get("pictures", True) else ("pictures",))
    candidates = options.get("candidates")
    settings = Settings(
        method=options.get("method", default.method),
        session_gap_s=read_seconds(options.get("session_gap", f"{default.session_gap_s}s")),
        max_radius_m=read_metres(options.get("max_radius", default.max_radius_m)),
        candidates=default.candidates if candidates is None else candidates,
        without=without,
        neighbours=options.get("neighbours", default.neighbours),
        reach_m=None if reach is None else read_metres(reach),
        distance=options.get("distance", default.distance),
        aggregate=options.get("aggregate", default.aggregate),
    )
    tracks, references = (tuple(map(_absolute, several(options.get(name)))) for name in ("track", "reference"))
    statements = tuple(
        Statement(option, text) for option in Option for text in several(options.get(option.name.lower()))
    )
    files = (_absolute(options.get("gazetteer")), _absolute(options.get("model")))
    return RunOptions(settings, tracks, references, *files, statements)


def _absolute(value: Any) -> Any:
    return os.path.abspath(value) if isinstance(value, str | os.PathLike) else value


def _with_verdicts(run: Run) -> pl.DataFrame:
    """What the user decided in review stands above what was estimated."""
    estimates, verdicts = run.placement.estimates, run.decisions.verdicts
    if verdicts.is_empty() or run.options.settings.method != "auto":
        return estimates
    from geofill.gazetteer.nearest import name_places

    rejected = pl.col("verdict") == "rejected"
    decided = verdicts.with_columns(
        path="id",
        status=pl.when(rejected).then(pl.lit("unplaced")).otherwise(pl.lit("confident")),
        place=name_places(verdicts["lat"].to_numpy(), verdicts["lon"].to_numpy())["label"],
        method=pl.lit("review"),
        reason=pl.col("verdict") + " in review",
        cause=pl.when(rejected).then(pl.lit("rejected in review")),
    )
    decided = conform(decided, DETAILED_ESTIMATES).drop("verdict")
    return run.items.select("id").join(
        pl.concat([estimates.join(decided, on="id", how="anti"), decided]), on="id", maintain_order="left"
    )
