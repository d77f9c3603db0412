"""The `VectorSource` for one table of items."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Matrix, Rows
from geofill.core.paths import PictureFiles, own_files
from geofill.core.vectors import DESCRIPTORS, LENGTHS, Feature, Frames
from geofill.describing.supplied import Supplied
from geofill.runtime.progress import notices
from geofill.storing.vector_cache import open_vector_cache


class Vectors:
    """A supplied vector is used in place of the pixels. Without the model, a run goes on unless it `needs_model`."""

    def __init__(
        self,
        items: pl.DataFrame,
        *,
        model: str | None = None,
        needs_model: bool = False,
        files: PictureFiles = own_files,
    ) -> None:
        self._files_of = files
        self._paths = items.get_column("path", default=pl.repeat(None, len(items), dtype=pl.String, eager=True))
        self._supplied = {feature: Supplied(items, feature) for feature in LENGTHS}
        self._keys: dict[Feature, dict[int, bytes]] = {feature: {} for feature in LENGTHS}
        self._failures: dict[Feature, dict[int, str]] = {feature: {} for feature in LENGTHS}
        self._model, self._needs_model = model, needs_model
        self._lacks_model: set[Feature] = set()
        if model:
            from geofill.describing.model import weights_in

            weights_in(model)  # refuses a wrong folder before any long work

    def possible(self, feature: Feature) -> Mask:
        return self.supplied(feature) | self._computable(feature)

    def supplied(self, feature: Feature) -> Mask:
        return self._supplied[feature].present

    def ready(self, feature: Feature, rows: Rows) -> Mask:
        ready = self.supplied(feature)[rows]
        if len(places := np.flatnonzero(self._computable(feature)[rows])):
            from geofill.describing.compute import file_state

            with open_vector_cache(DESCRIPTORS[feature]) as cache:
                for place, path in zip(places, self._files(rows[places], fetch=False), strict=True):
                    with suppress(OSError, ValueError):
                        ready[place] = cache.probably_has(file_state(path))
        return np.asarray(ready)

    def get(self, feature: Feature, rows: Rows) -> Matrix:
        vectors, keys = self._supplied[feature].take(rows), self._keys[feature]
        if len(places := np.flatnonzero(self._computable(feature)[rows])):
            wanted = rows[places].tolist()
            self._describe(feature, [row for row in wanted if row not in keys and row not in self._failures[feature]])
            with open_vector_cache(DESCRIPTORS[feature]) as cache:
                for place, row in zip(places, wanted, strict=True):
                    if row in keys and len(vector := cache.vector(keys[row])):
                        vectors[place] = vector
        return vectors

    def frames(self, rows: Rows) -> Frames:
        from geofill.describing.embedding import FRAME, unpack

        keys = self._keys["embedding"]
        with open_vector_cache(DESCRIPTORS["embedding"]) as cache:
            stored = [cache.frames(keys[row]) if row in keys else b"" for row in rows.tolist()]
        counts = np.array([len(frames) // FRAME.itemsize for frames in stored], np.int64)
        return Frames(np.repeat(rows, counts), *unpack(b"".join(stored)))

    def problems(self) -> dict[int, str]:
        return {row: why for failures in self._failures.values() for row, why in failures.items()}

    def _computable(self, feature: Feature) -> Mask:
        supplied = self._supplied[feature]
        if supplied.length != LENGTHS[feature]:  # ours could not be compared with these
            return np.zeros(len(self._paths), bool)
        return (self._videos if feature == "hmp" else self._paths.is_not_null().to_numpy()) & ~supplied.present

    @cached_property
    def _videos(self) -> Mask:
        from geofill.describing.decode import VIDEO_SUFFIXES

        suffixes = self._paths.str.extract(r"(\.\w+)$").str.to_lowercase()
        return suffixes.is_in(VIDEO_SUFFIXES).fill_null(False).to_numpy()

    def _files(self, rows: Rows | list[int], *, fetch: bool = True) -> list[str]:
        return self._files_of(self._paths.gather(rows).to_list(), fetch=fetch)

    def _describe(self, feature: Feature, rows: list[int]) -> None:
        if not rows:
            return
        from geofill.describing.compute import describe_files
        from geofill.describing.model import NoModelError

        def found(place: int, outcome: bytes | str) -> None:
            if isinstance(outcome, bytes):
                self._keys[feature][rows[place]] = outcome
            else:
                self._failures[feature][rows[place]] = outcome

        try:
            cached_only = feature in self._lacks_model
            describe_files(feature, self._files(rows), self._model, found, cached_only=cached_only)
        except NoModelError as error:
            if (self._needs_model and feature != "scenery") or cached_only:
                raise
            notices.warning("%s not being used: %s", "Scenery is" if feature == "scenery" else "Pictures are", error)
            self._lacks_model.add(feature)
            self._describe(feature, rows)
