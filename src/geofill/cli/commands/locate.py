"""`geofill locate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from geofill.placing.settings import Aggregate, Distance, Method

_DATES = "Add @2024-05-03..2024-05-17 to limit it to those dates."


def locate(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Folders, media files or tables.")],
    track: Annotated[list[Path] | None, Option(metavar="FILE", help="A track of where you were.")] = None,
    reference: Annotated[
        list[Path] | None, Option(metavar="INPUT", help="More located items to match against, or an index.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Export: .csv, .tsv, .parquet, .geojson, .gpx, .kml, .run or .html.")
    ] = None,
    method: Annotated[Method, Option(metavar="NAME", help="auto, or one of the papers' methods.")] = "auto",
    clock: Annotated[
        list[str] | None,
        Option(metavar="DEVICE=+2:07:00", help=f"How far a clock is ahead of local time, or its zone. {_DATES}"),
    ] = None,
    same_moment: Annotated[
        list[str] | None, Option(metavar="A.JPG=B.JPG", help="Two pictures that two devices took together.")
    ] = None,
    together: Annotated[
        list[str] | None, Option(metavar="DEVICE+DEVICE", help=f"These travelled together. {_DATES}")
    ] = None,
    apart: Annotated[list[str] | None, Option(metavar="DEVICE+DEVICE", help="These did not.")] = None,
    no_pictures: Annotated[bool, Option("--no-pictures", help="Do not look at the pictures.")] = False,
    without: Annotated[
        list[str] | None, Option(metavar="KIND", help="Leave out time, places, pictures, words, sequence or trials.")
    ] = None,
    max_radius: Annotated[str, Option(metavar="DISTANCE", help="The widest radius that is confident.")] = "1km",
    session_gap: Annotated[str, Option(metavar="DURATION", help="A longer pause starts a new session.")] = "4h",
    candidates: Annotated[
        int | None, Option(metavar="N", min=1, help="Also export each item's ranked list, beside --out.")
    ] = None,
    neighbours: Annotated[int, Option(metavar="N", min=1, help="reachable: how many look-alikes to try.")] = 25,
    reach: Annotated[str | None, Option(metavar="DISTANCE", help="reachable: a fixed radius.")] = None,
    distance: Annotated[Distance, Option(help="hmp: how histograms are compared.")] = "intersection",
    aggregate: Annotated[Aggregate, Option(help="ranks: how lists are merged.")] = "rrf",
    gazetteer: Annotated[Path | None, Option(metavar="FILE", help="A fuller GeoNames file.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="A folder with the descriptor's weights.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
) -> None:
    """Estimate every missing position. Changes no input."""
    options: dict[str, Any] = dict(locals())

    from geofill.api.locate import run_locate
    from geofill.cli.summary import print_summary
    from geofill.core.errors import InputError

    if candidates and not out:
        raise InputError("--candidates needs --out, beside which the lists are written")
    del options["inputs"]
    options["pictures"] = not options.pop("no_pictures")
    print_summary(run_locate(inputs, **options), inputs, out, with_candidates=bool(candidates))
