"""What is compared: methods, `auto` with evidence left out, and features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from geofill.core.items import conform
from geofill.evaluating.features import feature_names, rank_by_features, vector_columns
from geofill.placing.collection import Collection
from geofill.placing.place import place
from geofill.placing.settings import Method, Settings

ANSWERS = pl.Schema(
    {
        "row": pl.Int64(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "radius_m": pl.Float64(),
        "status": pl.String(),
        "anchor": pl.Int64(),
    }
)

_METHOD_OF_COLUMN: dict[str, Method] = {"cedd": "cedd", "hmp": "hmp", "embedding": "pictures"}


@dataclass(frozen=True)
class Estimator:
    name: str
    answer: Callable[[Collection, int], pl.DataFrame]
    """`ANSWERS` for the asked rows: up to so many each, best first."""
    method: Method | None = None
    """None for a feature."""

    @property
    def by_vectors_alone(self) -> bool:
        """It ranks the located items by likeness, and a position plays no part until the best one's is copied."""
        return self.method in (None, "cedd", "hmp", "pictures")

    @property
    def uses_time(self) -> bool:
        return self.method in ("auto", "interpolate", "nearest", "reachable")


def choose_estimators(
    items: pl.DataFrame, settings: Settings, methods: Sequence[Any], features: Sequence[str], without: Sequence[str]
) -> list[Estimator]:
    """With none named: `auto`, and whatever else the items allow without decoding a picture."""
    if not (methods or features or without):
        methods = ["auto", *(["interpolate", "nearest"] if items["taken"].count() else [])]
        methods += ["words"] if any(items[name].count() for name in ("title", "description", "tags")) else []
        methods += [_METHOD_OF_COLUMN[name] for name in vector_columns(items) if name in _METHOD_OF_COLUMN]
        features = [name for name in vector_columns(items) if name not in _METHOD_OF_COLUMN]
    elif without and "auto" not in methods:
        methods = ["auto", *methods]
    found = [_of_method(method, replace(settings, method=method)) for method in methods]
    for typed in without:
        kinds: tuple[Any, ...] = (*settings.without, *typed.split("+"))
        found.append(_of_method(f"auto without {typed}", replace(settings, method="auto", without=kinds)))
    for typed in features:
        found.append(Estimator(f"feature {typed}", partial(_by_features, feature_names(typed, items))))
    return list({estimator.name: estimator for estimator in found}.values())


def _of_method(name: str, settings: Settings) -> Estimator:
    return Estimator(name, partial(_by_method, settings), settings.method)


def _by_features(names: list[str], collection: Collection, depth: int) -> pl.DataFrame:
    return conform(rank_by_features(collection, names, depth), ANSWERS).select(*ANSWERS)


def _by_method(settings: Settings, collection: Collection, depth: int) -> pl.DataFrame:
    placement = place(collection, replace(settings, candidates=depth))
    answers = placement.candidates.sort("rank", maintain_order=True)
    if settings.method == "auto":
        answers = placement.estimates.drop_nulls("lat").join(answers.select("id", "anchor"), on="id", how="left")
    rows = collection.items.select("id", row=pl.int_range(pl.len()))
    answers = answers.join(rows, on="id", maintain_order="left").join(
        rows.rename({"id": "anchor", "row": "anchor_row"}), on="anchor", how="left", maintain_order="left"
    )
    return conform(answers.with_columns(anchor="anchor_row"), ANSWERS).select(*ANSWERS)
