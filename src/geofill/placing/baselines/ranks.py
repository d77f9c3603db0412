"""RECOD's fusion module: each module ranks the known items, and the lists are merged into one."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from geofill.placing.baselines import cedd, hmp, pictures, words
from geofill.placing.candidates import RANKING
from geofill.placing.collection import Collection
from geofill.placing.settings import Aggregate, Settings

DEPTH = 50
"""How much of each module's list is merged."""
_RRF_DAMPING = 60  # as in Cormack, Clarke and Büttcher, 2009


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    depth = max(DEPTH, settings.candidates)
    lists = list(_module_lists(collection, replace(settings, candidates=depth)))
    return merge(lists, settings.aggregate, depth).filter(pl.col("rank") <= settings.candidates)


def _module_lists(collection: Collection, settings: Settings) -> Iterator[pl.DataFrame]:
    """The strongest first, because ties go to the earlier list."""
    if "words" not in settings.without:
        yield words.rank(collection, settings)
    if "pictures" not in settings.without:
        yield pictures.rank(collection, settings)
        yield hmp.rank(collection, settings)
        # CEDD adds little to the learned descriptor, so it is not computed just for this.
        if "cedd" in collection.items.columns:
            yield cedd.rank(collection, settings)


def merge(lists: list[pl.DataFrame], aggregate: Aggregate, depth: int) -> pl.DataFrame:
    """Entries for the same item are one candidate; so are entries with no item behind them and the same position."""
    candidate = ["row", "anchor", "own_lat", "own_lon"]
    entries = pl.concat(
        ranking.sort("row", "rank").with_columns(module=module, points=_points(aggregate, depth))
        for module, ranking in enumerate([RANKING.to_frame(), *lists])
    )
    entries = entries.with_columns(pl.when(pl.col("anchor").is_null()).then(pl.col("lat", "lon")).name.prefix("own_"))
    entries = entries.unique([*candidate, "module"], keep="first", maintain_order=True)
    merged = entries.group_by(candidate).agg(
        pl.col("lat", "lon", "module", "rank").first(),
        score=pl.col("points").sum() * (pl.len() if aggregate == "combmnz" else 1),
        why=pl.col("why").str.join("; "),
    )
    merged = merged.sort("row", -pl.col("score").round(12), "module", "rank")
    return merged.with_columns(rank=pl.int_range(1, pl.len() + 1).over("row")).select(*RANKING).cast(RANKING)


def _points(aggregate: Aggregate, depth: int) -> pl.Expr:
    if aggregate == "rrf":
        return 1 / (_RRF_DAMPING + pl.col("rank"))
    if aggregate == "borda":
        return depth + 1.0 - pl.col("rank")
    # From 1 for a list's first to 0 for its last, whether its scores are similarities or distances.
    first, last = pl.col("score").first().over("row"), pl.col("score").last().over("row")
    return pl.when(first != last).then((pl.col("score") - last) / (first - last)).otherwise(1.0).clip(0, 1)
