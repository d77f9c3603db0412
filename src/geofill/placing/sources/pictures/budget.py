"""Chooses the pictures to describe, so that a large library's first result does not wait for all of them."""

import numpy as np

from geofill.core.arrays import Mask, Rows
from geofill.placing.collection import Collection
from geofill.placing.sources.pictures.scope import Photos, Scope
from geofill.placing.sources.pictures.whitening import sample_keys
from geofill.runtime.progress import notices

BUDGET = 6000
"""Pictures decoded in one run. Cached and supplied vectors are free."""

_BLOCK = 4096


def to_describe(collection: Collection, scope: Scope, known: Photos) -> tuple[Rows, Rows]:
    """The asked rows and the located rows to compare."""
    source = collection.vectors
    supplied = source.supplied("embedding")
    if supplied[scope.photos.rows].all() and supplied[known.rows].all():
        return scope.photos.rows, known.rows
    has_match, in_reach = _pairs(scope, known)
    asked = scope.photos.rows[has_match][np.argsort(-scope.reach_m[has_match], kind="stable")]
    located = known.rows[in_reach]
    located = located[np.argsort(sample_keys(collection.items.select("id")[located]), kind="stable")]
    timed = collection.items["taken"].is_not_null().to_numpy() & collection.located
    if not timed[: collection.own].any() and collection.tracks.is_empty():
        return asked, located  # nothing else could give a first result

    costly_asked, costly_located = (rows[~source.ready("embedding", rows)] for rows in (asked, located))
    first_run, budget = to_describe not in collection.memo, collection.memo.get(to_describe, BUDGET)
    for_asked = min(len(costly_asked), max(budget // 2, budget - len(costly_located)))
    left_out = np.r_[costly_asked[for_asked:], costly_located[budget - for_asked :]]
    collection.memo[to_describe] = max(budget - len(costly_asked) - len(costly_located), 0)
    if len(left_out) and first_run:
        notices.info(
            "To answer sooner, %s pictures are left out. Each run adds more; `geofill describe` does them all.",
            f"{len(left_out):,}",
        )
    return np.setdiff1d(asked, left_out), np.setdiff1d(located, left_out)


def _pairs(scope: Scope, known: Photos) -> tuple[Mask, Mask]:
    """Which queries may match something, and which located pictures may be matched."""
    has_match, in_reach = ~np.isfinite(scope.reach_m), np.zeros(len(known.rows), bool)
    for block, about in scope.blocks(known):
        if has_match[block[0]]:
            in_reach[:] = True
            continue
        for start in range(0, len(about), _BLOCK):
            part = about[start : start + _BLOCK]
            if not (has_match[block].all() and in_reach[part].all()):
                allowed = scope[block].allows(known[part])
                has_match[block] |= allowed.any(axis=1)
                in_reach[part] |= allowed.any(axis=0)
    return has_match, in_reach
