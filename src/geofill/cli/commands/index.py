"""`geofill index`."""

from pathlib import Path
from typing import Any

import click

from geofill.cli import options as shared


@click.command()
@shared.inputs("Folders, media files or tables.")
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="The index to make, or to add to.")
@shared.repeated("--feature", "NAME", "What to compute from files: embedding (the default), cedd or hmp. Repeatable.")
@shared.no_pictures("Decode no files.")
@shared.model
@shared.cluster
def index(inputs: list[str], out: Path, **options: Any) -> None:
    """Prepare a large reference once, for `locate --reference`."""
    from geofill.api.index import index
    from geofill.cli.terminal import print_table, say
    from geofill.text.wording import counted

    made = index(inputs, out=out, **options)
    counts = made.row(0, named=True)
    read, added, removed = (counts.pop(name) for name in ("read", "added", "removed"))
    say(f"Added {added:,} of {counted(read, 'item')} to {out}.")
    if added < read:
        say("The others have no position of their own, or were there already.")
    if removed:
        say(f"Removed {counted(removed, 'older version')} of files that have changed.")
    say()
    print_table(["the index holds", ""], [(name, count) for name, count in counts.items() if count])
