"""JKU's run 2: copy the position of the nearest CEDD vector. The score is the Euclidean distance."""

import polars as pl

from geofill.placing.baselines.ranking import among, described, ranked_anchors
from geofill.placing.collection import Collection
from geofill.placing.search import nearest
from geofill.placing.settings import Settings

RELATION = "colours and edges like"


def rank(collection: Collection, settings: Settings) -> pl.DataFrame:
    asked, known = described(collection, "cedd")
    queries, reference = (collection.vectors.get("cedd", rows) for rows in (asked, known))
    matches = nearest(queries, reference, settings.candidates, "l2")
    return ranked_anchors(collection, asked, among(known, matches), RELATION)
