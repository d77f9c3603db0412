"""`geofill describe`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_PROBLEMS_SHOWN = 20


def describe(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Folders, media files or tables.")],
    feature: Annotated[
        Literal["cedd", "hmp", "embedding"], Option(help="Colours and edges, a video's motion, or the learned one.")
    ] = "embedding",
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the vectors: .parquet, .csv or .tsv.")] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with the model's weights, in place of a download.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to share the work.")] = None,
) -> None:
    """Compute a vector for every picture, and keep it for later runs."""
    from geofill.api.describe import describe
    from geofill.cli.terminal import say
    from geofill.text.wording import counted

    described = describe(inputs, feature, out=out, model=model, cluster=cluster)
    failed = described.drop_nulls("problem")
    say(f"Described {len(described) - len(failed):,} of {counted(len(described), 'item')} by {feature}.")
    for problem, ids in failed.group_by("problem", maintain_order=True).agg("id").head(_PROBLEMS_SHOWN).iter_rows():
        say(f"  {ids[0]}{f' and {len(ids) - 1:,} more' if len(ids) > 1 else ''}: {problem}")
    if failed["problem"].n_unique() > _PROBLEMS_SHOWN:
        say("  There are more problems: --out lists them all.")
