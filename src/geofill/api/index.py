"""`geofill.index`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from geofill.api.loading.inputs import Inputs, load_inputs, several
from geofill.api.running.collect import IS_ANCHOR
from geofill.core.errors import InputError
from geofill.core.vectors import FEATURES, Feature
from geofill.describing.source import Vectors
from geofill.indexing.build import building
from geofill.indexing.manifest import is_index
from geofill.reading.formats import role_of
from geofill.runtime.cluster import on_cluster
from geofill.runtime.progress import notices
from geofill.text.wording import counted, plain


def index(
    inputs: Inputs,
    *,
    out: str | os.PathLike[str],
    feature: Feature | Iterable[Feature] | None = None,
    pictures: bool = True,
    model: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
) -> pl.DataFrame:
    """Makes the index `out` from the located items, or adds them to it. `locate` takes it as a `reference`.

    `feature` is what to compute from files: `embedding` unless it is given. The index remembers it for later additions.
    Returns one row: how many items were read, added and removed, and what the index now holds.
    """
    given, computed = list(several(inputs)), list(several(feature))
    if unknown := [name for name in computed if name not in FEATURES]:
        raise InputError(f"feature must be one of {', '.join(FEATURES)}, not {unknown[0]!r}")
    if indexes := [one for one in given if is_index(one)]:
        raise InputError(f"{indexes[0]} is an index itself: give what it was made from")
    folder, read = Path(os.path.abspath(out)), 0
    with building(folder, computed, decode=pictures) as builder, on_cluster(cluster, [*given, folder]):
        for group in _groups(given):
            items = (loaded := load_inputs(group)).items
            weights = None if model is None else os.path.abspath(model)
            vectors = Vectors(items, model=weights, needs_model=True, files=loaded.picture_files)
            builder.add(items, items.select(IS_ANCHOR).to_series().to_numpy(), vectors)
            read += len(items)
            if problems := vectors.problems():
                row, why = min(problems.items())
                first = plain(f"{items['id'][row]}: {why}")
                notices.warning("%s could not be described, such as %s", counted(len(problems), "file"), first)
        total = builder.manifest.total()
        if not (total.items or builder.removed):
            raise InputError("no item has a position, so there is nothing to index")
    held = {"items": total.items, "captions": total.captions} | {name: total.vectors.get(name, 0) for name in FEATURES}
    return pl.DataFrame({"read": read, "added": builder.added, "removed": builder.removed, **held})


def _groups(given: list[Any]) -> Iterator[list[Any]]:
    """Tables go one at a time, so that an archive in many files never has to fit in memory."""
    is_table = [
        not isinstance(one, str | os.PathLike) or (os.path.isfile(one) and role_of(one) == "table") for one in given
    ]
    if not given or not all(is_table):
        yield [one for one, table in zip(given, is_table, strict=True) if not table]
    yield from ([one] for one, table in zip(given, is_table, strict=True) if table)
