"""`geofill review`."""

from typing import Annotated

from typer import Argument, Option

from geofill.cli import placing_options as placing


def review(
    folder: Annotated[str, Argument(metavar="FOLDER", help="The library: a folder, or an Immich server.")],
    port: Annotated[
        int, Option(metavar="N", show_default=False, help="The port on 127.0.0.1. Default: any free one.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    tile_url: Annotated[
        str | None, Option(metavar="URL", help="A street-tile server, with {z}, {x} and {y}. It is remembered.")
    ] = None,
    album: placing.Album = None,
) -> None:
    """Accept, move or reject estimates on a map."""
    from geofill.api.review import review

    review(folder, port=port, browser=not no_browser, tile_url=tile_url, album=album)
