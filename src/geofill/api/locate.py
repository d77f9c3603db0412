"""`geofill.locate` and `geofill.explain`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import polars as pl

from geofill.api.loading.inputs import Inputs, several
from geofill.api.running.options import FilePath, LocateOptions, describe_statements, run_options
from geofill.api.running.run import Run, run_placing
from geofill.core.items import ESTIMATES, conform
from geofill.placing.placement import DETAILED_ESTIMATES, Placement
from geofill.runtime.cluster import on_cluster
from geofill.runtime.progress import notices
from geofill.writing.exports.export import SUFFIXES, check_export, export
from geofill.writing.exports.sharing import with_located


def locate(inputs: Inputs, **options: Unpack[LocateOptions]) -> pl.DataFrame:
    """Estimates every missing position, and changes no input.

    Returns one row for each item that had no position, or only an estimate. With `candidates=N`, a `candidates` column
    holds each item's ranked list. With `all=True` the located items have rows too, told apart by `source`.
    """
    run = run_locate(inputs, **options)
    placement, estimates = run.placement, _rows(run, everything=options.get("all", False))
    if not options.get("candidates"):
        return estimates
    lists = placement.candidates.group_by("id").agg(candidates=pl.struct(pl.exclude("id")))
    return estimates.join(lists, on="id", how="left", maintain_order="left")


def explain(inputs: Inputs, **options: Unpack[LocateOptions]) -> Placement:
    """As `locate`, with what lies behind the estimates: candidates, clocks, corrected times and ignored anchors."""
    return run_locate(inputs, ranks=True, **options).placement


def run_locate(inputs: Inputs, *, ranks: bool = False, **options: Unpack[LocateOptions]) -> Run:
    given, chosen, out = list(several(inputs)), run_options(options), options.get("out")
    candidates = bool(options.get("candidates"))
    if out is not None:
        _check_exports(out, [*given, *chosen.tracks, *chosen.references], candidates=candidates)
    with on_cluster(options.get("cluster"), [*given, *chosen.references]):
        run = run_placing(given, chosen, ranks=ranks or candidates or (out is not None and _is_report(out)))
    _report_statements(run)
    run = replace(run, placement=replace(run.placement, estimates=_with_verdicts(run)))
    if out is not None:
        # Only now are the remembered tracks known.
        _check_exports(out, [track.root for track in run.loaded.given_tracks], candidates=candidates)
        _export(run, Path(out), everything=options.get("all", False))
        if candidates:
            export(run.placement.candidates, candidates_file(out))
    return run


def candidates_file(out: FilePath) -> Path:
    """`found.candidates.csv` beside `found.csv`. The lists are a table, so beside a map format they are CSV."""
    out = Path(out)
    return out.with_suffix(".candidates" + (out.suffix if out.suffix.lower() in (".parquet", ".tsv") else ".csv"))


def _report_statements(run: Run) -> None:
    used = "\n  ".join(describe_statements(run.decisions.statements))
    if run.options.settings.method != "auto":  # only `auto` changes what is remembered
        if used:
            notices.info("Used in this run:\n  %s", used)
    elif used:
        notices.info("Remembered for these files, until --forget:\n  %s", used)
    elif run.options.forget:
        notices.info("No track, clock or companion is remembered for these files now.")


def _is_report(out: FilePath) -> bool:
    return Path(out).suffix.lower() == ".html"


def _check_exports(out: FilePath, inputs: list[object], *, candidates: bool) -> None:
    check_export(out, inputs, suffixes=(*SUFFIXES, ".html"))
    if candidates:
        check_export(candidates_file(out), inputs)


def _export(run: Run, out: Path, *, everything: bool) -> None:
    loaded, verdicts = run.loaded, run.decisions.verdicts
    if _is_report(out):
        from geofill.reviewing.report import write_report

        write_report(out, run.items, run.tracks, run.placement, verdicts, loaded.picture_files, loaded.names)
    else:
        export(_rows(run, everything=everything), out, items=run.items, folders=loaded.names)


def _rows(run: Run, *, everything: bool) -> pl.DataFrame:
    if not everything:
        return run.placement.estimates.select(*ESTIMATES)
    return with_located(
        run.placement.estimates, run.items, rejected=run.decisions.verdicts.filter(verdict="rejected")["id"]
    )


def _with_verdicts(run: Run) -> pl.DataFrame:
    """What the user decided in review stands above what was estimated."""
    estimates, verdicts = run.placement.estimates, run.decisions.verdicts
    if verdicts.is_empty() or run.options.settings.method != "auto":
        return estimates
    from geofill.gazetteer.nearest import name_places

    rejected = pl.col("verdict") == "rejected"
    decided = verdicts.join(run.items.select("id", "path"), on="id", maintain_order="left").with_columns(
        status=pl.when(rejected).then(pl.lit("unplaced")).otherwise(pl.lit("confident")),
        place=name_places(*(verdicts[name].to_numpy() for name in ("lat", "lon", "radius_m")))["label"],
        method=pl.lit("review"),
        reason=pl.col("verdict") + " in review",
        cause=pl.when(rejected).then(pl.lit("rejected in review")),
    )
    decided = conform(decided, DETAILED_ESTIMATES).drop("verdict")
    return run.items.select("id").join(
        pl.concat([estimates.join(decided, on="id", how="anti"), decided]), on="id", maintain_order="left"
    )
