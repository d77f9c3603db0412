"""`geofill pin`."""

from pathlib import Path

import click
from click import option

from geofill.cli import options as shared
from geofill.core.errors import InputError


@click.command()
@shared.inputs("Files or folders, or an Immich server or asset.", name="paths", metavar="PATH...")
@option("--at", metavar="PLACE", help="A place's name, or LAT,LON.")
@option("--radius", metavar="DISTANCE", help="How far from it they may be. Default: its extent.")
@option("--undo", is_flag=True, help="Take their pins back.")
@option("--list", "list_", is_flag=True, help="List their pins, as is done without --at or --undo.")
@shared.album
@shared.gazetteer
def pin(
    paths: list[str],
    at: str | None,
    radius: str | None,
    undo: bool,
    list_: bool,
    album: str | None,
    gazetteer: Path | None,
) -> None:
    """Say where files or folders are. Changes no input."""
    from geofill.api.pin import run_pin
    from geofill.cli.terminal import print_table, say
    from geofill.text.units import spell_metres
    from geofill.text.wording import counted

    if list_ and (undo or at is not None):
        raise InputError("--list goes with neither --at nor --undo")
    pins, passed_over = run_pin(paths, at, radius=radius, undo=undo, album=album, gazetteer=gazetteer)
    verb = "Unpinned" if undo else "Pinned"
    say(
        f"{verb} {counted(len(pins), 'item')}."
        if undo or at is not None
        else f"{counted(len(pins), 'item')} with a pin."
    )
    if len(pins):
        groups = pins.group_by("place", "lat", "lon", "radius_m", maintain_order=True).agg("path")
        rows = (
            (place, f"{lat:.5f}, {lon:.5f} ±{spell_metres(radius_m)}", len(files), files[0])
            for place, lat, lon, radius_m, files in groups.iter_rows()
        )
        print_table(("Place", "Position", "Items", "First"), rows)
    if passed_over:
        say(f"Passed over: {counted(passed_over, 'item')} with a fix, or with a position from you.")
    if len(pins) and (undo or at is not None):
        say(f"No file has changed yet: `geofill write` {'takes out what it stored' if undo else 'stores this'}.")
