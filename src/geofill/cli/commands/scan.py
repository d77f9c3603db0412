"""`geofill scan`."""

from pathlib import Path
from typing import Annotated

import typer

from geofill.cli import placing_options as placing


def scan(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Folders, photos, videos, tables, tracks or an Immich server."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Export every row: .csv, .tsv, .parquet, .geojson, .gpx or .kml."),
    ] = None,
    album: placing.Album = None,
) -> None:
    """Show what each item has: time, device, position, or why it could not be read."""
    from geofill.api.scan import scan_with_tracks
    from geofill.cli.scan_summary import print_scan

    print_scan(*scan_with_tracks(inputs, out, album))
