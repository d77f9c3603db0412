"""`geofill.scan`."""

import os

import polars as pl

from geofill.api.loading.inputs import Inputs, Loaded, load_inputs, several
from geofill.core.items import ITEMS
from geofill.writing.exports.export import check_export, export


def scan(inputs: Inputs, *, out: str | os.PathLike[str] | None = None, album: str | None = None) -> pl.DataFrame:
    """One row for each item: its time, device and position, or the `problem` that kept it from being read."""
    return run_scan(inputs, out, album).items.select(*ITEMS)


def run_scan(inputs: Inputs, out: str | os.PathLike[str] | None, album: str | None) -> Loaded:
    given = several(inputs)
    if out is not None:
        check_export(out, given)
    loaded = load_inputs(given, album=album)
    if out is not None:
        export(loaded.items.select(*ITEMS), out, folders=loaded.names)
    return loaded
