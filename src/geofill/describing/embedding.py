"""The learned descriptor: DINOv2's class token, and a compact form of its patches' features."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geofill.core.arrays import Matrix
from geofill.core.vectors import GRID, LENGTHS
from geofill.describing.decode import UndecodableError, open_pictures
from geofill.describing.model import session

SIDE = 224
_CROPPED_FROM = 256
KEY_FRAMES = 5
_BLANK_LEVELS = 2.5  # the deviation among pixels that a lens cap or a white wall stays under
_WIDTH = LENGTHS["embedding"]

FRAME = np.dtype(
    [
        ("vector", "<f4", _WIDTH),
        ("mean", "<f2", _WIDTH),
        ("deviation", "<f2", _WIDTH),
        ("levels", "u1", (GRID * GRID, _WIDTH // 4)),
    ]
)
"""As cached. Each feature of a patch takes two bits, about the picture's own mean and deviation."""

_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
_LEVELS_IN_BYTE = (np.arange(256)[:, None] >> _SHIFTS & 3).astype(np.float32) - 1.5


def embed(path: str, model: str | None) -> tuple[Matrix, bytes]:
    """The unit vector, which for a video is its key frames' mean, and a `FRAME` for each frame that is not blank."""
    vectors, frames = [], []
    for picture in open_pictures(path, SIDE, KEY_FRAMES):
        pixels = centre_of(picture)
        tokens = session("embedding", model).run(None, {"pixels": pixels})[0][0]
        vectors.append(tokens[0] / np.linalg.norm(tokens[0]))
        if not is_blank(pixels):
            frames.append(pack(vectors[-1], tokens[1:]))
    mean = np.mean(vectors, axis=0)
    return mean / np.linalg.norm(mean), b"".join(frames)


def is_blank(pixels: NDArray[np.uint8]) -> bool:
    return bool(pixels[::4, ::4].std(axis=(0, 1)).max() <= _BLANK_LEVELS)


def centre_of(picture: Image.Image) -> NDArray[np.uint8]:
    """The model's own preparation: the shorter side scaled to 256 pixels, and the middle 224 by 224 of that."""
    if min(picture.size) < 2:
        raise UndecodableError("the picture is one pixel across")
    width, height = (side * _CROPPED_FROM // min(picture.size) for side in picture.size)
    left, top = (width - SIDE) // 2, (height - SIDE) // 2
    across, down = picture.width / width, picture.height / height
    box = (left * across, top * down, (left + SIDE) * across, (top + SIDE) * down)
    return np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box))


def pack(vector: Matrix, patches: Matrix) -> bytes:
    patches = patches / np.linalg.norm(patches, axis=1, keepdims=True)
    mean, deviation = patches.mean(axis=0), patches.std(axis=0) + 1e-6
    levels = np.clip((patches - mean) / deviation + 2, 0, 3).astype(np.uint8)
    packed = levels[:, 0::4] | levels[:, 1::4] << 2 | levels[:, 2::4] << 4 | levels[:, 3::4] << 6
    return np.array((vector, mean, deviation, packed), FRAME).tobytes()


def unpack(frames: bytes) -> tuple[Matrix, Matrix]:
    """The vectors and the patches' features."""
    stored = np.frombuffer(frames, FRAME)
    patches = _LEVELS_IN_BYTE.take(stored["levels"], axis=0).reshape(-1, GRID * GRID, _WIDTH)
    patches *= stored["deviation"][:, None].astype(np.float32)
    patches += stored["mean"][:, None].astype(np.float32)
    return stored["vector"].copy(), patches
