"""What `hmp`, `pictures` and `ranks` find in videos: 14 real traffic clips, and simulated pans over Sydney pictures.

Run as `python -m benchmarks.clips`. It needs ../shared/data.
"""

import io
import tarfile
import tempfile
from pathlib import Path

import av
import numpy as np
import polars as pl
from PIL import Image

import geofill
from benchmarks.harness import SHARED_DATA
from geofill.core.geo import metres_between, points_of

METHODS = {
    "hmp": {"method": "hmp"},
    "hmp, L1": {"method": "hmp", "distance": "l1"},
    "hmp, L2": {"method": "hmp", "distance": "l2"},
    "pictures": {"method": "pictures"},
    "ranks": {"method": "ranks"},
}
ASKED, KNOWN, FRAMES, SIZE = 150, 600, 37, (256, 192)


def errors_m(clips: pl.DataFrame, hidden: np.ndarray, options: dict) -> np.ndarray:
    found = geofill.locate(clips.with_columns(pl.when(pl.Series(~hidden)).then(pl.col("lat", "lon"))), **options)
    return np.nan_to_num(metres_between(points_of(found), points_of(clips.filter(hidden))), nan=np.inf)


def real_clips() -> None:
    """Leaves each clip out in turn. Two cameras were filmed twice, so four clips have a right answer."""
    clips = pl.read_csv(SHARED_DATA / "formats/video-scenes/locations.csv").drop_nulls("lat")
    twice = clips["lat"].is_duplicated().to_numpy()
    clips = clips.select("lat", "lon", path=f"{SHARED_DATA}/formats/" + pl.col("file"))
    for name, options in METHODS.items():
        errors = np.concatenate([errors_m(clips, hidden, options) for hidden in np.eye(len(clips), dtype=bool)])
        print(
            f"real clips, {name}: {np.sum(errors[twice] < 1)} of {twice.sum()} find the same camera's other clip; "
            f"the other {np.sum(~twice)} land a median {np.median(errors[~twice]) / 1000:.1f} km off"
        )


def simulated_clips(scratch: Path) -> None:
    """Every third walk is hidden. Only pictures within 50 m of another walk's are used, so a right answer exists."""
    table, rng = pl.read_parquet(SHARED_DATA / "walks/sydney.parquet"), np.random.default_rng(0)
    points, hidden = points_of(table), (table["user"].rank("dense") % 3 == 0).to_numpy()
    asked, known = np.flatnonzero(hidden), np.flatnonzero(~hidden)
    apart = metres_between(points[asked, None], points[known])
    chosen = rng.choice(np.flatnonzero(apart.min(axis=1) < 50), ASKED, replace=False)
    near = np.unique(known[apart[chosen].argmin(axis=1)])
    others = rng.choice(np.setdiff1d(known, near), KNOWN - len(near), replace=False)
    rows = np.sort(np.concatenate([asked[chosen], near, others]))

    paths = [str(scratch / f"{row}.mp4") for row in rows]
    with tarfile.open(SHARED_DATA / "walks/sydney.tar") as pictures:
        for name, path in zip(table["path"][rows], paths, strict=True):
            write_pan(Image.open(io.BytesIO(pictures.extractfile(name).read())), path, rng)
    clips = table[rows].select("user", "lat", "lon", path=pl.Series(paths))
    by_chance = metres_between(points[asked[chosen], None], points[np.concatenate([near, others])]).ravel()
    results = {name: errors_m(clips, hidden[rows], options) for name, options in METHODS.items()}
    for name, errors in (results | {"a random clip": by_chance}).items():
        print(
            f"simulated clips, {ASKED} against {KNOWN}, {name}: within 100 m {np.mean(errors < 100):.1%}, "
            f"1 km {np.mean(errors < 1000):.1%}, median {np.median(errors) / 1000:.1f} km"
        )


def write_pan(picture: Image.Image, path: str, rng: np.random.Generator) -> None:
    """A window of three quarters of the picture glides between two random places."""
    picture = picture.convert("RGB").resize((SIZE[0] * 4 // 3, SIZE[1] * 4 // 3))
    start, end = rng.random((2, 2)) * np.subtract(picture.size, SIZE)
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 25, {"preset": "ultrafast"}, width=SIZE[0], height=SIZE[1], gop_size=12)
        for left, top in np.linspace(start, end, FRAMES).astype(int).tolist():
            video.mux(stream.encode(av.VideoFrame.from_image(picture.crop((left, top, left + SIZE[0], top + SIZE[1])))))
        video.mux(stream.encode())


if __name__ == "__main__":
    real_clips()
    with tempfile.TemporaryDirectory() as folder:
        simulated_clips(Path(folder))
