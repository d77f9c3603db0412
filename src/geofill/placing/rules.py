"""What the user has said about clocks and companions, as typed values. `api/statements/` parses them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Scope:
    """The pictures that a rule holds for. By default, all."""

    start: float = float("-inf")
    end: float = float("inf")
    """Seconds since 1970, of whichever time they are compared with. The end is excluded."""
    folders: tuple[str, ...] = ()
    """If any, an item's id must start with one of these."""
    excepted: tuple[str, ...] = ()
    """Folders inside those, for which it does not hold."""

    def holds_at(self, seconds: pl.Expr) -> pl.Expr:
        return seconds.is_between(self.start, self.end, closed="left")

    def holds_for(self, ids: pl.Expr) -> pl.Expr:
        import polars as pl  # `geofill --help` loads this module, and must not wait for it

        def inside(folder: str) -> pl.Expr:
            outside = (~ids.str.starts_with(other) for other in self.excepted if other.startswith(folder))
            return pl.all_horizontal(ids.str.starts_with(folder), *outside)

        return pl.any_horizontal(map(inside, self.folders)) if self.folders else pl.lit(True)


@dataclass(frozen=True)
class ClockRule:
    """A device's clock is `ahead_s` of local time, or else is right for `zone`."""

    device: str
    ahead_s: float | None = None
    zone: str | None = None
    scope: Scope = Scope()


@dataclass(frozen=True)
class SameMoment:
    """Two pictures, by id, that two devices took together."""

    first: str
    second: str


@dataclass(frozen=True)
class CompanionRule:
    """Devices or tracks, by name, that travelled together or did not."""

    devices: tuple[str, ...]
    together: bool
    scope: Scope = Scope()


@dataclass(frozen=True)
class TrackRule:
    """Limits a named track to some pictures. For the others it counts as a track that was merely found."""

    track: str
    scope: Scope


@dataclass(frozen=True)
class Rules:
    """Of two rules about one picture, the later wins."""

    clocks: tuple[ClockRule, ...] = ()
    same_moments: tuple[SameMoment, ...] = ()
    companions: tuple[CompanionRule, ...] = ()
    tracks: tuple[TrackRule, ...] = ()
