"""The options that several commands share, each declared once."""

from pathlib import Path
from typing import Annotated

from typer import Option

_DATES = "Add @2024-05-03..2024-05-17 to limit it to those dates."

Track = Annotated[list[Path] | None, Option(metavar="FILE", help="A track of where you were.")]
Clock = Annotated[
    list[str] | None,
    Option(metavar="DEVICE=+2:07:00", help=f"How far a clock is ahead of local time, or its zone. {_DATES}"),
]
SameMoment = Annotated[
    list[str] | None, Option(metavar="A.JPG=B.JPG", help="Two pictures that two devices took together.")
]
Together = Annotated[list[str] | None, Option(metavar="DEVICE+DEVICE", help=f"These travelled together. {_DATES}")]
Apart = Annotated[list[str] | None, Option(metavar="DEVICE+DEVICE", help="These did not.")]
Forget = Annotated[bool, Option("--forget", help="Drop the tracks, clocks and companions remembered for these files.")]
Reference = Annotated[
    list[Path] | None, Option(metavar="INPUT", help="More located items to match against, or an index.")
]
NoPictures = Annotated[bool, Option("--no-pictures", help="Do not look at the pictures.")]
Without = Annotated[
    list[str] | None,
    Option(metavar="KIND", help="Leave out time, places, pictures, words, scenery, sequence or trials."),
]
MaxRadius = Annotated[str | None, Option(metavar="DISTANCE", help="The widest radius that is confident. Default: 1km.")]
SessionGap = Annotated[str | None, Option(metavar="DURATION", help="A longer pause starts a new session. Default: 4h.")]
Gazetteer = Annotated[Path | None, Option(metavar="FILE", help="A fuller GeoNames file.")]
Model = Annotated[Path | None, Option(metavar="DIR", help="A folder with the descriptor's weights.")]
Album = Annotated[str | None, Option(metavar="NAME", help="Only this album of an Immich server.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
