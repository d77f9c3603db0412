"""Every choice that a user can make about placing."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from geofill.core.errors import InputError
from geofill.placing.rules import Rules

Method = Literal["auto", "interpolate", "nearest", "cedd", "reachable", "hmp", "words", "pictures", "ranks"]
Distance = Literal["intersection", "l1", "l2"]
Aggregate = Literal["rrf", "borda", "combsum", "combmnz"]
Evidence = Literal["time", "places", "pictures", "words", "scenery", "sequence", "trials"]


@dataclass(frozen=True)
class Settings:
    method: Method = "auto"
    session_gap_s: float = 4 * 3600
    max_radius_m: float = 1000
    candidates: int = 5
    """How many ranked candidates to keep for each item. With 0, `auto` spares the work of listing them."""

    rules: Rules = field(default_factory=Rules)
    without: tuple[Evidence, ...] = ()
    """What `auto` leaves out. `trials` are its check of the radius on the located items."""

    neighbours: int = 25
    reach_m: float | None = None
    """A fixed radius for `reachable`, in place of speed times time."""
    distance: Distance = "intersection"
    aggregate: Aggregate = "rrf"

    def __post_init__(self) -> None:
        choices: list[tuple[str, str, object]] = [
            ("method", self.method, Method),
            ("distance", self.distance, Distance),
        ]
        choices += [("aggregate", self.aggregate, Aggregate), *(("without", kind, Evidence) for kind in self.without)]
        for name, value, allowed in choices:
            if value not in get_args(allowed):
                raise InputError(f"{name} must be one of {', '.join(get_args(allowed))}, not {value!r}")
        sizes = {"session gap": self.session_gap_s, "max radius": self.max_radius_m, "reach": self.reach_m}
        sizes["neighbours"] = self.neighbours
        if self.candidates or self.method != "auto":
            sizes["candidates"] = self.candidates
        for name, size in sizes.items():
            if size is not None and not 0 < size < float("inf"):
                raise InputError(f"{name} must be a number above 0, not {size}")
