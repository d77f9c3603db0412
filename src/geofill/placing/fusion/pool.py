"""Keeps every candidate that was proposed, so that a component of a mixture can be traced back to its reason."""

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Mask, Rows
from geofill.placing.candidates import CANDIDATES, Kind
from geofill.placing.fusion.mixture import Mixture


class Pool:
    """Numbers the candidates as they arrive, and lays them out as mixtures."""

    def __init__(self, asked: Rows) -> None:
        self.asked = asked
        self.tables: list[pl.DataFrame] = []

    def candidates(self) -> pl.DataFrame:
        return pl.concat(self.tables)

    def of_kinds(self, mixture: Mixture, *kinds: Kind) -> Mask:
        """Which of the mixture's components came from these kinds of evidence."""
        # The extra entry serves the unused components of a pool that is still empty.
        return np.append(self.candidates()["evidence"].is_in(list(kinds)).to_numpy(), False)[mixture.candidate]

    def add(self, candidates: pl.DataFrame, background: Floats | float = 0.0, *, evidence_of: str = "row") -> Mixture:
        """`evidence_of` is the column of the item whose evidence a candidate is."""
        slots = np.searchsorted(self.asked, candidates["row"].to_numpy())
        numbered = self._numbered(candidates.with_columns(row=evidence_of)).with_columns(
            slot=slots, background=background
        )
        return Mixture.of(numbered.drop("evidence", "anchor", "why").sort("slot", maintain_order=True), len(self.asked))

    def add_for_all(self, candidates: pl.DataFrame) -> Mixture:
        numbered = self._numbered(candidates).with_columns(slot=0, background=0.0)
        return Mixture.of(numbered, 1)[np.zeros(len(self.asked), np.int64)]

    def _numbered(self, candidates: pl.DataFrame) -> pl.DataFrame:
        first = sum(map(len, self.tables))
        self.tables.append(candidates.select(*CANDIDATES).cast(CANDIDATES))
        return candidates.with_columns(candidate=first + pl.int_range(pl.len()))
