"""The options that shape placing: as they are typed, as a run holds them, and as they are stored and shown."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self, TypedDict

from geofill.api.loading.inputs import Inputs, several
from geofill.core.paths import path_to_text, text_to_path
from geofill.libraries.opening import is_address
from geofill.placing.settings import Aggregate, Distance, Evidence, Method, Settings
from geofill.storing.statements import Option, Statement
from geofill.text.units import read_metres, read_seconds

FilePath = str | os.PathLike[str]

_STATEMENTS_SHOWN = 8


class PlacingOptions(TypedDict, total=False):
    """What `locate` and `write` both take. One that can be repeated takes one value or a list."""

    track: FilePath | Iterable[FilePath] | None
    clock: str | Iterable[str] | None
    same_moment: str | Iterable[str] | None
    together: str | Iterable[str] | None
    apart: str | Iterable[str] | None
    forget: bool
    reference: Inputs
    pictures: bool
    without: Evidence | Iterable[Evidence] | None
    max_radius: str | float | None
    session_gap: str | float | None
    gazetteer: FilePath | None
    model: FilePath | None
    cluster: str | None
    album: str | None


class LocateOptions(PlacingOptions, total=False):
    method: Method
    candidates: int | None
    neighbours: int
    reach: str | float | None
    distance: Distance
    aggregate: Aggregate
    out: FilePath | None
    all: bool


@dataclass(frozen=True)
class RunOptions:
    settings: Settings = field(default_factory=Settings)
    references: tuple[Any, ...] = ()
    """Absolute paths, addresses or data frames."""
    gazetteer: str | None = None
    """A fuller GeoNames file."""
    model: str | None = None
    """A folder that holds the descriptor's weights."""
    statements: tuple[Statement, ...] = ()
    """As just typed. With those that are remembered, they become `settings.rules` once the devices are known."""
    forget: bool = False
    album: str | None = None

    @property
    def tracks(self) -> tuple[str, ...]:
        return tuple(text_to_path(one.text) for one in self.statements if one.option is Option.TRACK)

    def to_stored(self) -> dict[str, Any]:
        """What the next `write` or `review` repeats. Statements are remembered by their files instead."""
        settings = {name: value for name, value in asdict(self.settings).items() if name != "rules"}
        return {"settings": settings, "references": self.references, "gazetteer": self.gazetteer, "model": self.model}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        known = {name: value for name, value in stored["settings"].items() if name in Settings.__annotations__}
        settings = replace(Settings(**known), without=tuple(known["without"]))
        return cls(settings, tuple(stored["references"]), stored["gazetteer"], stored["model"])


def run_options(typed: LocateOptions, earlier: RunOptions | None = None) -> RunOptions:
    """Whatever is not typed is as in the `earlier` options, or else the default."""
    if unknown := typed.keys() - LocateOptions.__optional_keys__:
        raise TypeError(f"there is no option {', '.join(sorted(unknown))}")
    given: dict[str, Any] = {name: value for name, value in typed.items() if value is not None}
    base = earlier or RunOptions()
    changes: dict[str, Any] = {
        name: given[name] for name in ("method", "candidates", "neighbours", "distance", "aggregate") if name in given
    }
    for name, setting, read in (
        ("session_gap", "session_gap_s", read_seconds),
        ("max_radius", "max_radius_m", read_metres),
        ("reach", "reach_m", read_metres),
    ):
        if name in given:
            changes[setting] = read(given[name])
    without = several(given.get("without", base.settings.without)) + (
        () if given.get("pictures", True) else ("pictures",)
    )
    return RunOptions(
        replace(base.settings, **changes, without=tuple(dict.fromkeys(without))),
        tuple(map(_absolute, several(given.get("reference", base.references)))),
        _absolute(given.get("gazetteer", base.gazetteer)),
        _absolute(given.get("model", base.model)),
        tuple(
            Statement(option, path_to_text(os.path.abspath(value) if option is Option.TRACK else value))
            for option in Option
            for value in several(given.get(option.name.lower()))
        ),
        given.get("forget", False),
        given.get("album"),
    )


def describe_options(options: RunOptions, statements: Sequence[Statement]) -> str:
    """The options of an `auto` run as they would be typed. Empty for the defaults."""
    settings, default = options.settings, Settings()
    typed: list[tuple[str, ...]] = [
        *(("--reference", str(reference)) for reference in options.references),
        *(("--no-pictures",) if kind == "pictures" else ("--without", kind) for kind in settings.without),
        *((name, path) for name, path in (("--gazetteer", options.gazetteer), ("--model", options.model)) if path),
    ]
    if settings.max_radius_m != default.max_radius_m:
        typed.append(("--max-radius", f"{settings.max_radius_m / 1000:g}km"))
    if settings.session_gap_s != default.session_gap_s:
        typed.append(("--session-gap", f"{settings.session_gap_s / 3600:g}h"))
    return " ".join([*map(shlex.join, typed), *describe_statements(statements)])


def describe_statements(statements: Sequence[Statement]) -> list[str]:
    """The newest few as they would be typed, and a count of the rest."""
    shown = [
        shlex.join([one.option, one.text.replace("T00:00:00..", "..").removesuffix("T23:59:59")])
        for one in statements[-_STATEMENTS_SHOWN:]
    ]
    return shown + ([f"and {len(statements) - len(shown):,} earlier ones"] if len(statements) > len(shown) else [])


def _absolute(value: Any) -> Any:
    return os.path.abspath(value) if isinstance(value, str | os.PathLike) and not is_address(value) else value
