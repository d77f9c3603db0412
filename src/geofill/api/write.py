"""`geofill.write`: stores confident and accepted estimates, in sidecars or inside the files."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from geofill.api.library import Library, open_library
from geofill.api.options import describe_options
from geofill.api.recorded import clock_is_given
from geofill.api.run import decided_settings
from geofill.core.paths import path_to_text, text_to_path
from geofill.runtime.progress import notices
from geofill.writing import advice
from geofill.writing.plan import choose_positions, jobs_of, with_place_names
from geofill.writing.requests import Job, Result, Style
from geofill.writing.results import written_frame
from geofill.writing.store import rehearse, store


@dataclass(frozen=True)
class Plan:
    folder: Path
    style: Style
    options: str
    """The write's own options, as they would be typed."""
    run_options: str
    """Those of the run whose estimates these are."""
    jobs: list[Job]
    settled: list[Result]
    """Files that need no write: they say it already, or are left alone."""
    unwritten: int
    """Files without a position that get none: unsure, unplaced or rejected."""
    warnings: list[str]

    @property
    def files(self) -> int:
        return sum(len(job.requests) for job in self.jobs)


def write(
    folder: str | os.PathLike[str],
    *,
    embed: bool = False,
    lightroom: bool = False,
    altitude: bool = False,
    places: bool = False,
    times: bool = False,
    dry_run: bool = False,
) -> pl.DataFrame:
    """Stores the folder's confident and accepted estimates, without asking. Returns a row for each file concerned.

    A file that cannot be written is a row with the outcome `failed`, and the others go on.
    """
    plan = plan_write(
        open_library(folder), embed=embed, lightroom=lightroom, altitude=altitude, places=places, times=times
    )
    for warning in plan.warnings:
        notices.warning("%s", warning)
    return carry_out(plan, dry_run=dry_run)


def plan_write(
    library: Library,
    *,
    embed: bool = False,
    lightroom: bool = False,
    altitude: bool = False,
    places: bool = False,
    times: bool = False,
) -> Plan:
    """Touches nothing."""
    typed = {"embed": embed, "lightroom": lightroom, "altitude": altitude, "places": places, "times": times}
    style = Style(embed, lightroom)
    items = library.items.filter(pl.col("path").str.starts_with(os.path.join(path_to_text(library.folder), "")))
    table = choose_positions(items, library.placement.estimates, library.decisions.verdicts)
    table = _with_corrections(table, library) if times else table.with_columns(corrected=pl.lit(None, pl.String))
    table = with_place_names(table) if places else table
    jobs = jobs_of(table if altitude else table.with_columns(altitude_m=None))

    # Only a look at the files tells what an earlier write has left to do.
    before = [job for job in jobs if any(request.marked for request in job.requests)]
    expected = {result.path: result for result in rehearse(before, style)}
    idle = {job for job in before if all(expected[each.path].outcome in ("unchanged", "left") for each in job.requests)}
    settled = [expected[request.path] for job in idle for request in job.requests]
    doubt = "its earlier estimate is no longer confident: it stays, unless you reject it in review"
    settled += [Result(text_to_path(path), "left", reason=doubt) for path in table.filter("doubted")["path"]]
    jobs = [job for job in jobs if job not in idle] if idle else jobs

    return Plan(
        library.folder,
        style,
        " ".join(f"--{name}" for name, is_on in typed.items() if is_on),
        describe_options(library.options),
        jobs,
        settled,
        table.filter(pl.col("lat").is_null(), pl.col("new_lat").is_null()).height,
        advice.warnings_for(library.folder, style) if jobs else [],
    )


def carry_out(plan: Plan, *, dry_run: bool = False) -> pl.DataFrame:
    """`writing.results.WRITTEN`, by path. A dry run gives the results to expect."""
    results = rehearse(plan.jobs, plan.style) if dry_run else store(plan.folder, plan.jobs, plan.style, plan.options)
    return written_frame([*results, *plan.settled], plan.jobs)


def _with_corrections(table: pl.DataFrame, library: Library) -> pl.DataFrame:
    given = clock_is_given(
        library.items, decided_settings(library.items, library.tracks, library.options, library.decisions)
    )
    clocks = library.items.select(
        "id", clock=pl.when(given).then(pl.lit("given")).otherwise(pl.coalesce("clock", pl.lit("found")))
    )
    corrections = clocks.join(library.placement.times.select("id", "corrected"), on="id")
    return table.drop("clock").join(corrections, on="id", how="left", maintain_order="left")
