"""`geofill locate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from geofill.cli import placing_options as placing
from geofill.placing.settings import Aggregate, Distance, Method


def locate(
    inputs: Annotated[
        list[str], Argument(metavar="INPUT...", help="Folders, media files, tables or an Immich server.")
    ],
    track: placing.Track = None,
    clock: placing.Clock = None,
    same_moment: placing.SameMoment = None,
    together: placing.Together = None,
    apart: placing.Apart = None,
    forget: placing.Forget = False,
    reference: placing.Reference = None,
    no_pictures: placing.NoPictures = False,
    without: placing.Without = None,
    max_radius: placing.MaxRadius = None,
    session_gap: placing.SessionGap = None,
    gazetteer: placing.Gazetteer = None,
    album: placing.Album = None,
    model: placing.Model = None,
    cluster: placing.Cluster = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Export: .csv, .tsv, .parquet, .geojson, .gpx, .kml, .run or .html.")
    ] = None,
    all: Annotated[bool, Option("--all", help="Also export the items that have a position already.")] = False,
    method: Annotated[Method, Option(metavar="NAME", help="auto, or one of the papers' methods.")] = "auto",
    candidates: Annotated[
        int | None, Option(metavar="N", min=1, help="Also export each item's ranked list, beside --out.")
    ] = None,
    neighbours: Annotated[int, Option(metavar="N", min=1, help="reachable: how many look-alikes to try.")] = 25,
    reach: Annotated[str | None, Option(metavar="DISTANCE", help="reachable: a fixed radius.")] = None,
    distance: Annotated[Distance, Option(help="hmp: how histograms are compared.")] = "intersection",
    aggregate: Annotated[Aggregate, Option(help="ranks: how lists are merged.")] = "rrf",
) -> None:
    """Estimate every missing position. Changes no input."""
    options: dict[str, Any] = dict(locals())

    from geofill.api.locate import run_locate
    from geofill.cli.summary import print_summary
    from geofill.core.errors import InputError

    if candidates and not out:
        raise InputError("--candidates needs --out, beside which the lists are written")
    if all and not out:
        raise InputError("--all needs --out, the file to export to")
    del options["inputs"]
    options["pictures"] = not options.pop("no_pictures")
    print_summary(run_locate(inputs, **options), inputs, out, with_candidates=bool(candidates))
