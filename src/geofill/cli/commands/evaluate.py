"""`geofill evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from geofill.cli import placing_options as placing
from geofill.evaluating.choices import Hide
from geofill.placing.settings import Aggregate, Distance

_HIDE = "A random share (the default), one burst at a time, an outage in each session, a whole device, or whole users."
_OUT = "Scores as .json, .csv, .tsv or .parquet; a plot as .png, .svg or .pdf; a MediaEval .run. Can be repeated."


def evaluate(
    inputs: Annotated[
        list[str], Argument(metavar="INPUT...", help="Folders, media files, tables or an Immich server.")
    ],
    hide: Annotated[Hide | None, Option(help=_HIDE)] = None,
    share: Annotated[float, Option(metavar="0.2", help="How much to hide: of items, of a session, or of users.")] = 0.2,
    seed: Annotated[int, Option(metavar="N", help="The same seed hides the same items.")] = 0,
    device: Annotated[str | None, Option(metavar="NAME", help="The device to hide, as scan names it.")] = None,
    method: Annotated[list[str] | None, Option(metavar="NAME", help="A method to score. Can be repeated.")] = None,
    feature: Annotated[
        list[str] | None,
        Option(metavar="NAME[+NAME]", help="Score the nearest vector: cedd, hmp, embedding or a column."),
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[+KIND]", help="Also score auto without time, places, pictures, words, scenery or sequence."
        ),
    ] = None,
    out: Annotated[list[Path] | None, Option(metavar="FILE", help=_OUT)] = None,
    json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Score the inputs, which are MediaEval runs, against this file.")
    ] = None,
    haversine: Annotated[bool, Option("--haversine", help="Measure on a sphere, as MediaEval 2011 did.")] = False,
    track: placing.Track = None,
    clock: placing.Clock = None,
    together: placing.Together = None,
    apart: placing.Apart = None,
    reference: placing.Reference = None,
    no_pictures: placing.NoPictures = False,
    max_radius: placing.MaxRadius = None,
    session_gap: placing.SessionGap = None,
    gazetteer: placing.Gazetteer = None,
    album: placing.Album = None,
    model: placing.Model = None,
    neighbours: Annotated[int, Option(metavar="N", min=1, help="As for locate.")] = 25,
    reach: Annotated[str | None, Option(metavar="DISTANCE", help="As for locate.")] = None,
    distance: Annotated[Distance, Option(help="As for locate.")] = "intersection",
    aggregate: Annotated[Aggregate, Option(help="As for locate.")] = "rrf",
) -> None:
    """Hide known positions, and score how well the methods find them."""
    options: dict[str, Any] = dict(locals())

    from geofill.api.evaluate import run_evaluate
    from geofill.cli.scores import print_scores
    from geofill.evaluating.files import as_json

    del options["inputs"], options["json"]
    options["pictures"] = not options.pop("no_pictures")
    evaluation = run_evaluate(inputs, **options)
    if json:
        print(as_json(evaluation))
    else:
        print_scores(evaluation)
