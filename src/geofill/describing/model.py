"""Finds a model's weights, and keeps the graph that is built from them in the cache folder."""

import hashlib
import io
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from geofill.core.errors import GeofillError, InputError
from geofill.core.vectors import DESCRIPTORS, Feature
from geofill.describing.download import download
from geofill.runtime import inference
from geofill.runtime.files import written_whole
from geofill.runtime.folders import cache_folder

WEIGHTS = "model.safetensors"


class Model(NamedTuple):
    repository: str
    revision: str
    part: range | None
    """The bytes of `WEIGHTS` that are needed, if not all."""
    sha256: str
    """Of those bytes."""
    subfolder: str
    """Where in the folder of `--model` its `WEIGHTS` are."""


MODELS: dict[Feature, Model] = {
    "embedding": Model(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        None,
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        subfolder="",
    ),
    "scenery": Model(
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        range(1_129_264_008, 1_500_800_904),  # the vision tower
        "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
        subfolder="siglip2-base-patch16-224",
    ),
}


class NoModelError(GeofillError):
    """The model cannot be fetched, or cannot run here."""


def weights_in(folder: str, feature: Feature = "embedding") -> Path:
    model = MODELS[feature]
    if not (weights := Path(folder, model.subfolder, WEIGHTS)).is_file():
        name = weights.relative_to(folder).as_posix()
        # Someone who gave a folder for look-alikes may well do without scenery.
        raise (NoModelError if model.subfolder else InputError)(
            f"--model {folder}: there is no {name} in it; take it from {model.repository} on Hugging Face"
        )
    return weights


@cache
def session(feature: Feature, folder: str | None) -> Any:
    """The model, loaded once in each process."""
    return inference.open_session(graph_file(feature, folder).read_bytes())


def graph_file(feature: Feature, folder: str | None) -> Path:
    """Built on first use, from the weights in `folder` or else from a download."""
    if not inference.available():
        raise NoModelError("the picture models need ONNX Runtime, which is not installed; Intel Macs have none")
    from geofill.describing import dinov2, siglip

    architecture = siglip if feature == "scenery" else dinov2
    # Machines can share a cache folder, so the name says which processors the graph is for.
    precision = architecture.fastest_precision()
    name = DESCRIPTORS[feature].split("/")[1].replace(" ", "-")
    path = cache_folder() / f"{name}-{precision.name.lower()}.onnx"
    with FileLock(cache_folder() / "model.lock"):
        if not path.exists():
            graph = architecture.build_graph(architecture.tensors(_weights(feature, folder)), precision)
            with written_whole(path) as file:
                file.write(graph)
    return path


def _weights(feature: Feature, folder: str | None) -> bytes:
    model = MODELS[feature]
    if folder:
        with weights_in(folder, feature).open("rb") as file:
            file.seek(model.part.start if model.part else 0)
            content = file.read()
        if hashlib.sha256(content).hexdigest() != model.sha256:
            raise InputError(f"{file.name} is damaged, or is not {model.repository} at revision {model.revision}")
        return content
    try:
        buffer = io.BytesIO()
        buffer.writelines(download(model.repository, model.revision, WEIGHTS, model.part))
        if hashlib.sha256(content := buffer.getvalue()).hexdigest() != model.sha256:
            raise OSError("the download is damaged")
    except OSError as error:
        raise NoModelError(
            f"the model {model.repository} cannot be downloaded; connect to the internet once, "
            f"or give --model a folder that holds its {Path(model.subfolder, WEIGHTS).as_posix()}"
        ) from error
    return content
