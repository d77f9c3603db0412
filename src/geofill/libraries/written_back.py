"""Recognises estimates that a photo program has written back.

darktable keeps a position in its database, and puts it into the sidecar again, without our mark, after an undo or
a newer estimate. Only the journal still knows that it is ours.
"""

import polars as pl

from geofill.core.flags import Flag
from geofill.core.items import has
from geofill.core.mark import SAME_DEGREES
from geofill.storing.journal import open_journal


def with_written_back(items: pl.DataFrame) -> pl.DataFrame:
    """The scanned items, with such positions as estimates."""
    unmarked = items.filter(has(Flag.UNMARKED_SIDECAR)).select("id", "lat", "lon")
    if unmarked.is_empty():
        return items
    with open_journal() as journal:
        schema = {"path": pl.String, "lat": pl.Float64, "lon": pl.Float64, "accuracy_m": pl.Float64}
        written = pl.DataFrame(journal.estimates(), schema, orient="row")

    def stem(name: str) -> pl.Expr:
        return pl.col(name).str.extract(r"([^/\\.]*)[^/\\]*$").str.to_lowercase().alias("stem")

    pairs = unmarked.with_columns(stem("id")).join(written.with_columns(stem("path")), on="stem")
    same = pl.all_horizontal((pl.col(name) - pl.col(f"{name}_right")).abs() <= SAME_DEGREES for name in ("lat", "lon"))
    ours = pairs.filter(same).group_by("id").agg(pl.max("accuracy_m")).with_columns(source=pl.lit("estimate"))
    return items.update(ours, on="id", maintain_order="left")
