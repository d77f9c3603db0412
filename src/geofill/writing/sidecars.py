"""Chooses among a file's sidecars: its own, `IMG.jpg.xmp`, and the shared one, `IMG.xmp`."""

import os

from geofill.metadata.errors import Refusal
from geofill.metadata.fields import COORDINATES, DATES
from geofill.writing.documents import Sidecar
from geofill.writing.requests import Request


class Sidecars:
    def __init__(self, photo: str, paths: list[str], *, may_share: bool, lightroom: bool) -> None:
        """`paths` are those that exist."""
        self._photo, self._may_share, self._lightroom = photo, may_share, lightroom
        self._shared_name = f"{os.path.splitext(photo)[0]}.xmp"
        self._own: Sidecar | None = None
        self._shared: Sidecar | None = None
        self._trouble: str | None = None
        for path in paths:
            try:
                sidecar = Sidecar.read(path)
            except Refusal as refusal:
                if path == paths[0] or lightroom:
                    self._trouble = f"{os.path.basename(path)} cannot be read: {refusal}"
                continue
            if path[:-4] == photo:
                self._own = sidecar
            else:
                self._shared = sidecar

    @property
    def serving(self) -> list[Sidecar]:
        """Those that speak for this file."""
        shared = self._shared if self._may_share or self._own is None else None
        return [sidecar for sidecar in (self._own, shared) if sidecar]

    @property
    def note(self) -> str | None:
        if self._may_share or self._own or not (self._shared or self._lightroom):
            return None
        return f"{os.path.basename(self._shared_name)} also serves another file, so it has a sidecar of its own"

    def to_write(self, request: Request, *, embedded: bool) -> list[Sidecar]:
        """Where the values are `embedded`, only those that would contradict them."""
        if embedded and not (self._own or self._shared):
            return []
        if not (request.position or request.time or request.overruled):
            return self.serving if request.withdraw else []
        if self._trouble and not embedded:
            raise Refusal(self._trouble)
        own, shared = self._own, self._shared if self._may_share else None
        if self._lightroom and self._may_share and not embedded:
            shared = shared or Sidecar.new(self._shared_name, self._photo)
        elif own and shared and not _says_otherwise(shared, request):
            shared = None
        if not (own or shared):
            # It hides any shared one from Immich, so it starts as a copy.
            own = Sidecar.new(f"{self._photo}.xmp", self._photo, self._shared)
        if own and request.name_is_shared and not embedded:
            raise Refusal("its sidecar would also serve another file")
        return [each for each in (own, shared) if each and (not embedded or _says_otherwise(each, request))]


def _says_otherwise(sidecar: Sidecar, request: Request) -> bool:
    """Whether the sidecar has a position or a time of its own, which programs would prefer to the new one."""
    moves = request.position or request.withdraw or request.overruled
    about = (*(COORDINATES if moves else ()), *(DATES if request.time else ()))
    return not sidecar.fields.keys().isdisjoint(about)
