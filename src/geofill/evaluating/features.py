"""JKU's trial of features: copy the position of the nearest vector, for any vectors, alone or combined."""

import numpy as np
import polars as pl

from geofill.core.arrays import Matrix, Rows
from geofill.core.errors import InputError
from geofill.core.vectors import FEATURES
from geofill.placing.baselines.ranking import among, ranked_anchors
from geofill.placing.collection import Collection
from geofill.placing.search import nearest


def vector_columns(items: pl.DataFrame) -> list[str]:
    return [name for name, kind in items.schema.items() if isinstance(kind, pl.Array)]


def feature_names(typed: str, items: pl.DataFrame) -> list[str]:
    """`cedd+gist` names two."""
    known = list(dict.fromkeys([*FEATURES, *vector_columns(items)]))
    names = [typed] if typed in known else [name.strip() for name in typed.split("+")]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no feature {unknown[0]!r}; these items can have {', '.join(known)}")
    return names


def rank_by_features(collection: Collection, names: list[str], depth: int) -> pl.DataFrame:
    """The `depth` nearest located items for each asked one, by Euclidean distance."""
    asked, known = collection.asked, np.flatnonzero(collection.located)
    pairs = [(_vectors(collection, name, asked), _vectors(collection, name, known)) for name in names]
    queries, reference = pairs[0] if len(pairs) == 1 else _combined(pairs)
    return ranked_anchors(collection, asked, among(known, nearest(queries, reference, depth, "l2")), "like")


def _combined(pairs: list[tuple[Matrix, Matrix]]) -> tuple[Matrix, Matrix]:
    """Several features' queries and references as one, each scaled to the same spread so that it weighs the same."""
    scaled = [(queries / (spread := _spread(reference)), reference / spread) for queries, reference in pairs]
    queries, reference = (np.hstack(side) for side in zip(*scaled, strict=True))
    return queries, reference


def _vectors(collection: Collection, name: str, rows: Rows) -> Matrix:
    if name in FEATURES:
        return collection.vectors.get(name, rows)
    column = collection.items[name].gather(rows)
    return np.where(column.is_null().to_numpy()[:, None], np.float32(np.nan), column.to_numpy())


def _spread(vectors: Matrix) -> np.float32:
    present = vectors[~np.isnan(vectors[:, 0])]
    return np.float32((np.sqrt(present.var(axis=0).sum()) if len(present) else 0) or 1)
