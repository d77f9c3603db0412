"""How placing asks for picture vectors, so that only pictures that can change an answer are decoded."""

from typing import Literal, NamedTuple, Protocol

from geofill.core.arrays import Mask, Matrix, Rows

Feature = Literal["cedd", "hmp", "embedding", "scenery"]
LENGTHS: dict[Feature, int] = {"cedd": 144, "hmp": 6075, "embedding": 384, "scenery": 768}
FEATURES: tuple[Feature, ...] = ("cedd", "hmp", "embedding")
"""Those by which pictures are compared with each other. `scenery` is compared with the names of places."""

DESCRIPTORS: dict[Feature, str] = {
    "cedd": "CEDD 1",
    "hmp": "HMP 1",
    "embedding": "facebook/dinov2-small@ed25f3a 1",
    "scenery": "google/siglip2-base-patch16-224@75de2d5 1",
}
"""What computes each feature. The last number goes up with any change in its vectors, which empties their cache."""

GRID = 16
"""The learned descriptor sees a picture as this many patches across, and as many down."""


class Frames(NamedTuple):
    """What the learned descriptor saw: one entry for a photo, and one for each key frame of a video."""

    rows: Rows
    vectors: Matrix
    patches: Matrix
    """(frames, patches, features), in reading order."""


class VectorSource(Protocol):
    """Vectors for the rows of one table of items: supplied in its columns, cached, or computed on demand."""

    def possible(self, feature: Feature) -> Mask:
        """The rows that have a vector or a file to compute one from. Cheap: it loads no model."""

    def supplied(self, feature: Feature) -> Mask:
        """The rows whose vector came in the table."""

    def ready(self, feature: Feature, rows: Rows) -> Mask:
        """Which of `rows` should cost no decoding, because their vector is supplied or cached."""

    def get(self, feature: Feature, rows: Rows) -> Matrix:
        """One vector for each of `rows`; all NaN where there is none. Asking again costs no second decoding."""

    def frames(self, rows: Rows) -> Frames:
        """For those of `rows` whose embedding `get` computed, blank pictures aside. Large: ask for dozens at a time."""

    def problems(self) -> dict[int, str]:
        """Why each row that was asked for could not be described."""
