"""Finding clocks from real JPEG files: five Sydney walks, 40% of them from a camera without GPS."""

import io
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.harness import GEOFILL, SHARED_DATA, measure, target
from geofill.core.geo import metres_between, points_of
from geofill.simulating.files import write_jpeg

DAY_S = 86_400


def placed(walks: pl.DataFrame, camera: np.ndarray, shown: np.ndarray, folder: Path, *options: str) -> pl.DataFrame:
    """The camera's estimates and their `error`, from a library whose clocks show these seconds."""
    folder.mkdir()
    with tarfile.open(SHARED_DATA / "walks" / "sydney.tar") as archive:
        for row, hidden, seconds in zip(walks.iter_rows(named=True), camera, shown, strict=True):
            picture = Image.open(io.BytesIO(archive.extractfile(row["path"]).read()))
            taken = datetime(1970, 1, 1) + timedelta(seconds=int(seconds))
            model, position = ("Camera", None) if hidden else ("Phone", (row["lat"], row["lon"]))
            write_jpeg(folder / f"{row['id']}.jpg", picture, model, taken, position)
    out = folder.with_suffix(".parquet")
    measure([*GEOFILL, "locate", folder, "--out", out, *options])
    truth = walks.filter(camera)
    found = pl.read_parquet(out).with_columns(id=pl.col("path").str.extract(r"(\w+)\.jpg$"))
    found = truth.select("id").join(found, on="id", how="left", maintain_order="left")
    return found.with_columns(error=metres_between(points_of(found), points_of(truth)))


def typical(found: pl.DataFrame) -> float:
    return float(np.exp(np.log(found["error"].to_numpy() + 10).mean()))


def run(scratch: Path) -> None:
    walks = pl.read_parquet(SHARED_DATA / "walks" / "sydney.parquet").sort("taken")
    walks = walks.filter(pl.col("user").is_in([f"walk{number}" for number in range(20, 25)]))
    true = walks["taken"].str.to_datetime().dt.epoch("s").to_numpy()
    camera = np.random.default_rng(0).random(len(walks)) < 0.4
    rules = ("interpolate", "nearest")
    told = min(typical(placed(walks, camera, true, scratch / rule, "--method", rule)) for rule in rules)
    faults = {
        "right": 0,
        "7 min fast": 427,
        "9 h slow": -9 * 3600 - 131,
        "reset to 2000": 946_684_800 - true[0],
        "changed midway": np.where(true < np.median(true), 7400, -3600),
    }
    ratios = []
    for fault, ahead in faults.items():
        ratios.append(typical(placed(walks, camera, true + camera * ahead, scratch / fault)) / told)
        print(f"clock {fault}: {ratios[-1]:.2f} times the error of the best rule that is told the offset")
    target("typical error / that of the best rule told the offset", np.exp(np.log(ratios).mean()), at_most=1.1)

    late = np.arange(len(walks)) >= len(walks) // 2
    moved = true - late * ((true[late][0] - true[0]) // DAY_S * DAY_S)
    found = placed(walks, late, moved, scratch / "stranger")
    fooled = ((found["status"] == "confident") & (found["error"] > 5000)).mean()
    target("share of a stranger's photos confidently misplaced", fooled, at_most=0.01)
