"""`geofill locate`."""

from pathlib import Path
from typing import Any

import click
from click import option

from geofill.cli import options as shared
from geofill.core.errors import InputError
from geofill.placing.settings import Method


@click.command()
@shared.inputs("Folders, media files, tables or an Immich server.")
@shared.placing
@option(
    "--out", type=shared.PATH, metavar="FILE", help="Export: .csv, .tsv, .parquet, .geojson, .gpx, .kml, .run or .html."
)
@option("--all", is_flag=True, help="Also export the items that have a position already.")
@option(
    "--method", type=shared.one_of(Method), default="auto", metavar="NAME", help="auto, or one of the papers' methods."
)
@option("--candidates", type=click.IntRange(1), metavar="N", help="Also export each item's ranked list, beside --out.")
@shared.baselines
def locate(inputs: list[str], out: Path | None, **options: Any) -> None:
    """Estimate every missing position. Changes no input."""
    if options["candidates"] and not out:
        raise InputError("--candidates needs --out, beside which the lists are written")
    if options["all"] and not out:
        raise InputError("--all needs --out, the file to export to")
    from geofill.libraries.scanning import expect_scan

    expect_scan([] if options["cluster"] else inputs)

    from geofill.api.locate import run_locate
    from geofill.cli.locate_summary import print_summary

    print_summary(run_locate(inputs, out=out, **options), inputs, out, with_candidates=bool(options["candidates"]))
