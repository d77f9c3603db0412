"""`geofill write`."""

from typing import Any, cast

import click
from click import option

from geofill.cli import options as shared

_SHOWN_BEFORE_ASKING = 10


@click.command()
@shared.library()
@option("--embed", is_flag=True, help="Write inside the files, where that is safe.")
@option("--lightroom", is_flag=True, help="Name sidecars IMG.xmp, as Lightroom does.")
@option("--altitude", is_flag=True, help="Also write the altitude from a track.")
@option("--places", is_flag=True, help="Also write the city, region and country.")
@option("--times", is_flag=True, help="Also correct the capture times of a wrong clock.")
@option("--dry-run", is_flag=True, help="List what would be written, and touch nothing.")
@shared.yes
@shared.placing
def write(
    folder: str,
    embed: bool,
    lightroom: bool,
    altitude: bool,
    places: bool,
    times: bool,
    dry_run: bool,
    yes: bool,
    **options: Any,
) -> None:
    """Store confident and accepted estimates, in or beside the files."""
    from geofill.libraries.scanning import expect_scan

    expect_scan([folder], writing=True)

    from geofill.api.running.library import open_library
    from geofill.api.write import carry_out, plan_write
    from geofill.api.write_text import plan_summary, preview_summary, result_summary
    from geofill.cli.asking import confirm
    from geofill.cli.write_summary import print_summary

    library = open_library(folder, cast(Any, options), trial=dry_run)
    plan = plan_write(library, embed=embed, lightroom=lightroom, altitude=altitude, places=places, times=times)
    if dry_run or (plan.jobs and not yes):
        print_summary(preview_summary(plan, carry_out(plan, dry_run=True), None if dry_run else _SHOWN_BEFORE_ASKING))
        if dry_run:
            return
        confirm("Go ahead?")
    else:
        print_summary(plan_summary(plan))
    results = carry_out(plan)
    print_summary(result_summary(plan, results))
    if "failed" in results["outcome"]:
        raise SystemExit(1)
