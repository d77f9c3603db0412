"""What is to be stored for one file, and what came of it."""

from typing import Literal, NamedTuple


class Position(NamedTuple):
    lat: float
    lon: float
    source: str
    """`estimate`, or `user` for a position chosen in review."""
    radius_m: float | None
    method: str
    altitude_m: float | None = None
    place: tuple[str | None, str | None, str | None] | None = None
    """City, region and country."""


class Correction(NamedTuple):
    corrected: str
    recorded: str
    clock: str
    """`found` or `given`."""


class Request(NamedTuple):
    path: str
    stamp: str
    position: Position | None = None
    time: Correction | None = None
    withdraw: bool = False
    """Take out an earlier estimate, which has been rejected."""
    overruled: bool = False
    """Take an earlier estimate out of the sidecar, as the file now has a position of its own."""
    marked: bool = False
    """By the scan, geofill has or may have written for this file before."""
    name_is_shared: bool = False
    """Its own sidecar would also serve another file, as `a.jpg.xmp` serves `a.jpg.png`."""


class Job(NamedTuple):
    """The files that one `IMG.xmp` would serve. They are written together or not at all."""

    requests: tuple[Request, ...]
    may_share: bool
    """Every such file is here, is the same shot, has no fix and gets the same values."""


class Style(NamedTuple):
    embed: bool = False
    lightroom: bool = False


Outcome = Literal["written", "withdrawn", "restored", "removed", "cleaned", "unchanged", "left", "failed"]


class Result(NamedTuple):
    path: str
    outcome: Outcome
    target: str | None = None
    """The file that changed: `path` itself, or a sidecar."""
    reason: str | None = None
