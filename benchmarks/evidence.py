"""What each kind of evidence adds to `auto`, as the rows of the table in docs/accuracy.md.

Run as `python -m benchmarks.evidence FOLDER`. It needs ../shared/data. Each region is scored with a movement network
that was fitted without it; FOLDER keeps those networks and the unpacked pictures between runs.
"""

import json
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.harness import SHARED_DATA
from fitting import movement
from geofill.api.evaluate import run_evaluate
from geofill.placing.fusion.mixture import NOISE_M
from geofill.placing.sources.movement import network

FOLDS = {"a": ("lake-constance", "long-hike"), "b": ("us-parks", "sydney"), "c": ("poznan", "city-trip")}
KINDS = ("time", "places", "words", "pictures", "sequence")


def held_out_networks(folder: Path) -> dict[str, network.Weights]:
    files = {fold: folder / f"weights-{fold}.json" for fold in FOLDS}
    if not all(file.exists() for file in files.values()):
        sources = movement.gather(SHARED_DATA)
        for fold, held in FOLDS.items():
            kept = [source for name, source in sources.items() if name not in held]
            movement.save(movement.fit(kept, np.random.default_rng(0)), files[fold])
    stored = {name: json.loads(files[fold].read_text()) for fold, held in FOLDS.items() for name in held}
    return {name: {part: np.array(values, np.float32) for part, values in one.items()} for name, one in stored.items()}


def items_of(file: Path, folder: Path) -> pl.DataFrame:
    items = pl.read_parquet(file)
    if "path" not in items.columns:
        return items
    if not (folder / file.stem).exists():
        with tarfile.open(file.with_suffix(".tar")) as pictures:
            pictures.extractall(folder, filter="data")
    return items.with_columns(path=f"{folder}/" + pl.col("path"))


def score(name: str, items: pl.DataFrame) -> None:
    """Over the items that time alone can place, so that the simple rules are not charged for the others."""
    has = {"words": {"title", "tags"}, "pictures": {"path", "embedding"}}
    kinds = [kind for kind in KINDS if kind not in has or has[kind] & set(items.columns)]
    answers = run_evaluate(items, hide="outage", share=0.3, method="interpolate,nearest,auto", without=kinds).answers
    answers = answers.join(answers.filter(method="nearest").drop_nulls("lat"), on="id", how="semi")
    typical = (pl.col("error_m").clip(upper_bound=2e7) + NOISE_M).log().mean().exp()
    found = dict(answers.group_by("method").agg(typical).iter_rows())
    auto = answers.filter(method="auto")
    methods = ("interpolate", "nearest", "auto", *(f"auto without {kind}" for kind in KINDS))
    cells = [f"{found[method]:,.0f}" if method in found else "" for method in methods]
    held = (auto["error_m"] <= auto["radius_m"]).mean()
    print(f"| {name} | {len(auto):,} | {' | '.join(cells)} | {held:.0%} |", flush=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    networks = held_out_networks(folder)
    for kind in ("trails", "trips", "walks"):
        for file in sorted(SHARED_DATA.glob(f"{kind}/*.parquet")):
            with patch.object(network, "shipped_weights", return_value=networks[file.stem]):
                score(file.stem, items_of(file, folder))
