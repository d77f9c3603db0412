"""Picks the kind of library by what was typed."""

import os
import re
from typing import Any, TypeIs

from geofill.core.errors import InputError
from geofill.libraries.base import WritableLibrary
from geofill.libraries.folder import Folder

ALBUM_NEEDS_SERVER = "--album is for an Immich server; in a folder, name the album's own folder"


def is_address(typed: Any) -> TypeIs[str]:
    return isinstance(typed, str) and bool(re.match(r"\s*https?://", typed, re.IGNORECASE))


def open_writable(typed: str | os.PathLike[str] | WritableLibrary, album: str | None = None) -> WritableLibrary:
    """A folder or a server. Nothing is read yet."""
    if not isinstance(typed, str | os.PathLike):
        return typed
    if is_address(typed):
        from geofill.libraries.immich.library import Immich

        return Immich(typed, album)
    if album is not None:
        raise InputError(ALBUM_NEEDS_SERVER)
    return Folder(typed)
