"""The descriptor that is compared with the names of places: SigLIP 2's picture vector."""

import numpy as np
from PIL import Image

from geofill.core.arrays import Matrix
from geofill.describing.decode import open_pictures
from geofill.describing.embedding import SIDE, is_blank
from geofill.describing.model import session

_KEY_FRAMES = 3


def describe_scenery(path: str, model: str | None) -> Matrix:
    """The unit vector, which for a video is its key frames' mean. Empty for a blank picture."""
    # The model's own preparation: the whole picture, squeezed into a square.
    frames = (frame.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for frame in open_pictures(path, SIDE, _KEY_FRAMES))
    shown = [pixels for pixels in map(np.asarray, frames) if not is_blank(pixels)]
    if not shown:
        return np.empty(0, np.float32)
    vectors = np.vstack([session("scenery", model).run(None, {"pixels": pixels})[0] for pixels in shown])
    mean = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)
