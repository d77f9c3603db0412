"""What `locate` tells a person: how each device fared, why, and what to type next."""

import os
import shlex
from pathlib import Path

import polars as pl

from geofill.api.locate import candidates_file
from geofill.api.running.run import Run
from geofill.cli.terminal import print_table, say
from geofill.core.items import NAMELESS, NOT_KNOWN_BEYOND_M
from geofill.placing.candidates import ITEM_NAME
from geofill.text.units import spell_metres
from geofill.text.wording import counted

_STATUSES = ("confident", "unsure", "unplaced")
_MOST_LINES = 12


def print_summary(run: Run, inputs: list[str], out: Path | None, *, with_candidates: bool) -> None:
    estimates = run.placement.estimates
    if run.items.is_empty():
        say("Found no photos, videos or rows." + (" A track goes after --track." if len(run.tracks) else ""))
    elif estimates.is_empty():
        say(f"Nothing to place: {counted(len(run.items), 'item')}, all with a position.")
    else:
        say(f"{counted(len(run.items), 'item')}, {len(estimates):,} to place.")
        if not out:
            _print_estimates(estimates)
        print_devices(run)
    print_findings(run)
    say()
    if out:
        say(f"Wrote {out}" + (f" and {candidates_file(out)}" if with_candidates else ""))
    folder = next((one for one in inputs if os.path.isdir(one)), None) or next(
        (one.name for one in run.loaded.servers), None
    )
    if folder and run.options.settings.method == "auto" and len(estimates):
        verb = "Check" if estimates["lat"].is_not_null().any() else "Place"
        say(f"{verb} them on a map:       geofill review {shlex.quote(str(folder))}")
        if "confident" in estimates["status"]:
            say(f"Store the confident ones:  geofill write {shlex.quote(str(folder))}")
    elif not out and len(estimates):
        say("Add --out FILE.csv to keep the estimates.")


def print_devices(run: Run) -> None:
    devices = run.items.select("id", device=pl.col("device").fill_null(NAMELESS))
    rows = run.placement.estimates.select("id", "status", "cause").join(devices, on="id")
    counts = rows.group_by("device").agg(pl.len(), *(pl.col("status").eq(one).sum().alias(one) for one in _STATUSES))
    causes = rows.drop_nulls("cause").group_by("device", "cause").len().sort("len", "cause", descending=[True, False])
    table = counts.join(causes.unique("device", keep="first").drop("len"), on="device", how="left")
    table = table.sort("len", "device", descending=[True, False]).drop("len")
    say()
    print_table(("Device", *map(str.title, _STATUSES), "Main doubt"), table.head(_MOST_LINES).iter_rows())
    _print_rest(len(table))


def print_findings(run: Run) -> None:
    """The clocks, largest stretch first, the anchors that were not believed, and the open questions."""
    # That a clock was merely assumed to be right matters only where positions rest on it.
    confident = run.items.join(run.placement.estimates.filter(status="confident"), on="id", how="semi")
    matters = pl.col("device").is_in(confident["device"].fill_null(NAMELESS).unique().implode())
    matters &= pl.col("companion").is_not_null()
    clocks = run.placement.clocks.filter(pl.col("basis") != "unknown", (pl.col("basis") != "assumed") | matters)
    clocks = clocks.sort("items", descending=True)
    lines = clocks["summary"].drop_nulls().unique(maintain_order=True)
    ignored = run.placement.ignored.select(pl.format("{}: {}", "id", "reason")).to_series()
    asked = run.placement.estimates["question"].drop_nulls().value_counts().sort("count", "question", descending=True)
    questions = pl.Series([f"{counted(count, 'item')}: {question}" for question, count in asked.iter_rows()])
    for title, found in (("Clocks", lines), ("Not believed", ignored), ("To settle", questions)):
        if len(found):
            say()
            say(f"{title}:")
            for line in found.head(_MOST_LINES):
                say(f"  {line}")
            _print_rest(len(found))


def print_errors(estimates: pl.DataFrame) -> None:
    """For estimates that carry `error_m` against a known truth."""
    error = pl.col("error_m")
    errors = (
        estimates.drop_nulls("error_m")
        .group_by("status")
        .agg(pl.len(), median=error.median(), worst=error.max(), inside=(error <= pl.col("radius_m")).sum())
    )
    say()
    print_table(
        ("Against the truth", "Files", "Median error", "Worst", "Inside their radius"),
        (
            (status, count, spell_metres(median), spell_metres(worst), inside)
            for status, count, median, worst, inside in errors.sort("status").iter_rows()
        ),
    )


def _print_estimates(estimates: pl.DataFrame) -> None:
    """Those that need attention first."""
    worst_first = estimates.sort(pl.col("status") != "unplaced", pl.col("status") != "unsure", maintain_order=True)
    shown = worst_first.head(_MOST_LINES).select(ITEM_NAME, "status", "lat", "lon", "radius_m", "place", "reason")
    say()
    print_table(
        ("Item", "Status", "Position", "Reason"),
        ((name, status, _position(*where), reason) for name, status, *where, reason in shown.iter_rows()),
    )
    _print_rest(len(estimates))


def _position(lat: float | None, lon: float | None, radius_m: float | None, place: str | None) -> str:
    if lat is None or (radius_m or 0) > NOT_KNOWN_BEYOND_M:
        return place or "not known"
    return f"{lat:.5f}, {lon:.5f}" + (f" ±{spell_metres(radius_m)}" if radius_m else "")


def _print_rest(count: int) -> None:
    if count > _MOST_LINES:
        say(f"  … and {count - _MOST_LINES:,} more")
