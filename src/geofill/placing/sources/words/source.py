"""Captions, tags and folder names: where others used the same words, and the places that they name."""

from dataclasses import replace

import polars as pl

from geofill.placing.candidates import CANDIDATES
from geofill.placing.collection import Collection
from geofill.placing.sources.base import SHARPEST_M, Query
from geofill.placing.sources.words.captions import has_text
from geofill.placing.sources.words.mixture_network import Mixtures
from geofill.placing.sources.words.model import place_by_words
from geofill.placing.sources.words.redundancy import discounted


def propose(query: Query) -> pl.DataFrame:
    # Here a folder's name counts only by what located items teach about it. `folders` looks it up as a place.
    items, can_learn = query.collection.items, query.collection.located.any() or query.collection.stored_counts
    if not has_text(items if can_learn else items.drop("folder", strict=False)).any():
        return CANDIDATES.to_frame()
    found = candidates_for(replace(query.collection, only=query.wider_than(SHARPEST_M)))
    return discounted(found, query.collection, query.context.timed, query.context.sketches)


def candidates_for(collection: Collection) -> pl.DataFrame:
    """`CANDIDATES`, by row and then heaviest first."""
    found = (
        part.select(*CANDIDATES).cast(CANDIDATES).sort("row", "weight", descending=[False, True])
        for part in place_by_words(collection, Mixtures.candidates, folder_names=False)
    )
    return pl.concat([CANDIDATES.to_frame(), *found])
