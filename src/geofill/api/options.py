"""The options of one `locate` run, which `write` and `review` show and repeat."""

import json
import shlex
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from geofill.api.statements import Option, Statement
from geofill.placing.settings import Settings

STORED_AS = {
    "clocks": Option.CLOCK,
    "same_moments": Option.SAME_MOMENT,
    "together": Option.TOGETHER,
    "apart": Option.APART,
}
"""The names under which runs and decisions store statements."""


@dataclass(frozen=True)
class RunOptions:
    settings: Settings = field(default_factory=Settings)
    tracks: tuple[str, ...] = ()
    references: tuple[Any, ...] = ()
    """Absolute paths, or data frames."""
    gazetteer: str | None = None
    """A fuller GeoNames file."""
    model: str | None = None
    """A folder that holds the descriptor's weights."""
    statements: tuple[Statement, ...] = ()
    """They become `settings.rules` once the devices are known."""

    def to_json(self) -> str:
        stored = asdict(self)
        del stored["statements"], stored["settings"]["rules"]
        for name, option in STORED_AS.items():
            stored["settings"][name] = [one.text for one in self.statements if one.option is option]
        return json.dumps(stored)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = {name: _frozen(value) for name, value in json.loads(text).items()}
        settings = {name: _frozen(value) for name, value in stored.pop("settings").items()}
        statements = tuple(
            Statement(option, one if isinstance(one, str) else "=".join(one))
            for name, option in STORED_AS.items()
            for one in settings.pop(name)
        )
        return cls(Settings(**settings), **stored, statements=statements)


def describe_options(options: RunOptions) -> str:
    """The options of an `auto` run as they would be typed, or `default options`."""
    settings, default = options.settings, Settings()
    typed = [
        *(("--track", track) for track in options.tracks),
        *(("--reference", reference) for reference in options.references),
        *((statement.option, statement.text) for statement in options.statements),
        *(("--no-pictures",) if kind == "pictures" else ("--without", kind) for kind in settings.without),
        *((name, path) for name, path in (("--gazetteer", options.gazetteer), ("--model", options.model)) if path),
    ]
    if settings.max_radius_m != default.max_radius_m:
        typed.append(("--max-radius", f"{settings.max_radius_m:g}m"))
    if settings.session_gap_s != default.session_gap_s:
        typed.append(("--session-gap", f"{settings.session_gap_s / 3600:g}h"))
    return " ".join(map(shlex.join, typed)) or "default options"


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
