"""`geofill index`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def index(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Folders, media files or tables.")],
    out: Annotated[Path, Option(metavar="DIR", help="The index to make, or to add to.")],
    feature: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="What to compute from files: embedding (the default), cedd or hmp. Repeatable."),
    ] = None,
    no_pictures: Annotated[bool, Option("--no-pictures", help="Decode no files.")] = False,
    model: Annotated[Path | None, Option(metavar="DIR", help="A folder that holds the descriptor's weights.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
) -> None:
    """Prepare the words and vectors of a large reference once, for `locate --reference`."""
    from geofill.api.index import index
    from geofill.cli.terminal import print_table, say
    from geofill.text.wording import counted

    features: Any = feature or None
    made = index(inputs, out=out, feature=features, pictures=not no_pictures, model=model, cluster=cluster)
    counts = made.row(0, named=True)
    read, added, removed = (counts.pop(name) for name in ("read", "added", "removed"))
    say(f"Added {added:,} of {counted(read, 'item')} to {out}.")
    if added < read:
        say("The others have no position of their own, or were there already.")
    if removed:
        say(f"Removed {counted(removed, 'older version')} of files that have changed.")
    say()
    print_table(["the index holds", ""], [(name, count) for name, count in counts.items() if count])
