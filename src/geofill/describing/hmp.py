"""The Histogram of Motion Patterns (Almeida, Leite and Torres, 2011): how a video's blocks rank in space and time."""

from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geofill.core.arrays import Matrix
from geofill.describing.decode import UndecodableError, as_undecodable
from geofill.describing.hmp_frames import Plane, dc_images

_TEMPORAL_FORMS = 3**4
BINS = 75 * _TEMPORAL_FORMS


def hmp(path: str | Path) -> Matrix:
    """6,075 shares that add up to 1. At most three frames are held at a time."""
    with as_undecodable():
        counts = count_patterns(dc_images(path))
    if not counts.any():
        raise UndecodableError("the video is blank")
    return np.asarray(counts / counts.sum(), np.float32)


def count_patterns(images: Iterable[Plane]) -> NDArray[np.int64]:
    """The raw counts over a sequence of DC images, whose sides are even."""
    counts = np.zeros(BINS, np.int64)
    frames = map(_by_macroblock, images)
    previous = current = next(frames, None)
    while previous is not None and current is not None:
        following = next(frames, None)
        # At either end, and where the picture changes size, a frame stands in for its missing neighbour.
        before, after = (f if f is not None and f.shape == current.shape else current for f in (previous, following))
        counts += np.bincount(_bins(before, current, after), minlength=BINS)
        previous, current = current, following
    return counts


def _by_macroblock(image: Plane) -> Plane:
    """Four rows: the top-left, top-right, bottom-left and bottom-right block of every macroblock."""
    return np.stack([image[down::2, across::2].ravel() for down in (0, 1) for across in (0, 1)])


def _bins(previous: Plane, current: Plane, following: Plane) -> NDArray[np.int64]:
    in_time = (previous < current).astype(np.int64) + ((following < current) & (following != previous))
    bins = _TEMPORAL_FORMS * _SPATIAL_PATTERN[_comparisons(current)] + 3 ** np.arange(4) @ in_time
    flat = ((previous == current[0]) & (current == current[0]) & (following == current[0])).all(axis=0)
    return np.asarray(bins[~flat])


def _comparisons(blocks: Plane) -> NDArray[np.int64]:
    """The outcomes of the six comparisons between four blocks, as the digits of a number in base 3."""
    code = np.zeros(blocks.shape[1], np.int64)
    for a, b in combinations(blocks, 2):
        code = 3 * code + (a > b) + (a >= b)
    return code


def _spatial_patterns() -> NDArray[np.int64]:
    """For each outcome of the comparisons, its place among the 75 ways to rank four values with ties."""
    rankings = [ranks[::-1] for ranks in product(range(4), repeat=4) if len(set(ranks)) == max(ranks) + 1]
    places = np.zeros(3**6, np.int64)
    places[_comparisons(np.array(rankings, np.uint8).T)] = np.arange(len(rankings))
    return places


_SPATIAL_PATTERN = _spatial_patterns()
