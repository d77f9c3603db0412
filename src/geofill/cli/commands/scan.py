"""`geofill scan`."""

from pathlib import Path

import click

from geofill.cli import options as shared


@click.command()
@shared.inputs("Folders, photos, videos, tables, tracks or an Immich server.")
@click.option(
    "--out", type=shared.PATH, metavar="FILE", help="Export every row: .csv, .tsv, .parquet, .geojson, .gpx or .kml."
)
@shared.album
def scan(inputs: list[str], out: Path | None, album: str | None) -> None:
    """Show what each device has, and which files cannot be read."""
    from geofill.libraries.scanning import expect_scan

    expect_scan(inputs)

    from geofill.api.scan import run_scan
    from geofill.cli.scan_summary import print_scan

    loaded = run_scan(inputs, out, album)
    print_scan(loaded.items, loaded.whole_tracks()[0])
