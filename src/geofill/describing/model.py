"""Finds the descriptor's weights, and keeps the graph that is built from them in the cache folder."""

import hashlib
import os
import tempfile
from pathlib import Path

from filelock import FileLock

from geofill.core.errors import GeofillError, InputError
from geofill.core.vectors import DESCRIPTORS
from geofill.describing.download import download
from geofill.runtime.folders import cache_folder

REPOSITORY, REVISION, WEIGHTS = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "model.safetensors"
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"


class NoModelError(GeofillError):
    """The weights are not here, and cannot be fetched."""


def weights_in(folder: str) -> Path:
    if not (weights := Path(folder, WEIGHTS)).is_file():
        raise InputError(f"--model {folder}: there is no {WEIGHTS} in it; take it from {REPOSITORY} on Hugging Face")
    return weights


def graph_file(folder: str | None) -> Path:
    """Built on first use, from the weights in `folder` or else from a download."""
    from geofill.describing.graph import signed_is_exact

    # Machines can share a cache folder, so the name says which processors the graph is for.
    signed = signed_is_exact()
    name = DESCRIPTORS["embedding"].split("/")[1].replace(" ", "-")
    path = cache_folder() / f"{name}-{'signed' if signed else 'unsigned'}.onnx"
    with FileLock(cache_folder() / "model.lock"):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                draft = Path(scratch, path.name)
                draft.write_bytes(_converted(weights_in(folder) if folder else _download(scratch), signed))
                os.replace(draft, path)
    return path


def _converted(weights: Path, signed: bool) -> bytes:
    from safetensors.numpy import load

    from geofill.describing.graph import build_graph

    content = weights.read_bytes()
    if hashlib.sha256(content).hexdigest() != _SHA256:
        raise InputError(f"{weights} is damaged, or is not {REPOSITORY} at revision {REVISION}")
    return build_graph(load(content), signed=signed)


def _download(folder: str) -> Path:
    try:
        with (weights := Path(folder, WEIGHTS)).open("wb") as file:
            file.writelines(download(REPOSITORY, REVISION, WEIGHTS))
        return weights
    except OSError as error:
        raise NoModelError(
            f"the model {REPOSITORY} cannot be downloaded; connect to the internet once, "
            f"or give --model a folder that holds its {WEIGHTS}"
        ) from error
