"""An index's table of contents. A part belongs to the index once this file names it, and the file is replaced whole."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from geofill.core.arrays import Rows
from geofill.core.errors import InputError
from geofill.core.vectors import DESCRIPTORS, Feature, VectorSource

FORMAT = 1
FILE = "geofill-index.json"
SUPPLIED = "supplied vectors"


@dataclass(frozen=True)
class Descriptor:
    name: str
    length: int

    @classmethod
    def of(cls, vectors: VectorSource, feature: Feature, rows: Rows) -> Descriptor:
        name = SUPPLIED if vectors.supplied(feature)[rows].all() else DESCRIPTORS[feature]
        return cls(name, vectors.get(feature, rows[:0]).shape[1])

    def __str__(self) -> str:
        return f"{self.name} ({self.length} values)"

    def fits(self, other: Descriptor) -> bool:
        """A table does not say what made its vectors, so only their length can be checked."""
        return self.length == other.length and (self.name == other.name or SUPPLIED in (self.name, other.name))


@dataclass(frozen=True)
class Contents:
    """What one part holds."""

    items: int
    captions: int
    size: int
    """In bytes, when loaded."""
    vectors: dict[Feature, int]


@dataclass
class Manifest:
    computed: list[Feature] = field(default_factory=list)
    """What is computed from files as they are added."""
    descriptors: dict[Feature, Descriptor] = field(default_factory=dict)
    parts: dict[str, Contents] = field(default_factory=dict)
    finished: bool = False

    def total(self) -> Contents:
        parts = self.parts.values()
        vectors = {feature: sum(part.vectors.get(feature, 0) for part in parts) for feature in self.descriptors}
        items, captions, size = (sum(getattr(part, name) for part in parts) for name in ("items", "captions", "size"))
        return Contents(items, captions, size, vectors)

    def check(self, folder: Path, feature: Feature, descriptor: Descriptor) -> None:
        if not (made_with := self.descriptors.get(feature, descriptor)).fits(descriptor):
            raise InputError(
                f"the index {folder} has its `{feature}` from {made_with}, but these items have theirs from "
                f"{descriptor}: the two cannot be compared, so make a new index"
            )

    def admit(self, folder: Path, feature: Feature, descriptor: Descriptor) -> None:
        self.check(folder, feature, descriptor)
        if feature not in self.descriptors or descriptor.name != SUPPLIED:
            self.descriptors[feature] = descriptor


def is_index(reference: Any) -> bool:
    return isinstance(reference, str | os.PathLike) and os.path.isfile(os.path.join(reference, FILE))


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads((folder / FILE).read_bytes())
        if stored["format"] != FORMAT:
            raise InputError(
                f"the index {folder} is in format {stored['format']}, and this geofill reads format {FORMAT}: "
                "upgrade geofill"
            )
        descriptors = {feature: Descriptor(**fields) for feature, fields in stored["descriptors"].items()}
        parts = {f"{int(name):06}": Contents(**fields) for name, fields in stored["parts"].items()}
        return Manifest(stored["computed"], descriptors, parts, stored["finished"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / FILE} is damaged ({error}): restore it, or make a new index") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{FILE}.new"
    draft.write_text(json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1, sort_keys=True), encoding="utf-8")
    flush(draft)
    os.replace(draft, folder / FILE)


def flush(path: Path) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())
