"""`geofill demo`."""

import shlex
from pathlib import Path

import click

from geofill.cli import options as shared


@click.command()
@click.argument(
    "folder", type=shared.PATH, default="geofill-demo", help="Where to put the library. Default: geofill-demo."
)
@shared.no_pictures("Do not download or use the picture model.")
def demo(folder: Path, pictures: bool) -> None:
    """Place a small simulated library, and compare with the truth."""
    from geofill.api.demo import run_demo
    from geofill.cli.locate_summary import print_devices, print_errors, print_findings
    from geofill.cli.terminal import say

    run, estimates = run_demo(folder, pictures=pictures)
    say(f"{folder} holds a simulated weekend in Vienna: {len(run.items)} files, {len(estimates)} without GPS.")
    say("The camera's clock is 2 h 7 min fast. geofill was not told.")
    print_devices(run)
    print_findings(run)
    print_errors(estimates)
    say()
    say("Next:")
    name = shlex.quote(str(folder))
    for verb, purpose in (("review", "check them on a map"), ("write", "store them"), ("undo", "take that back")):
        say(f"  geofill {verb:6} {name}   # {purpose}")
    say("  geofill locate YOUR-PHOTOS".ljust(len(name) + 20) + "# changes no file")
