"""`geofill.undo`: takes a write back."""

import os

import polars as pl

from geofill.core.errors import InputError
from geofill.libraries.base import PastWrite, WritableLibrary
from geofill.libraries.opening import open_writable
from geofill.writing.results import results_frame


def undo(folder: str | os.PathLike[str], *, write: int | None = None, album: str | None = None) -> pl.DataFrame:
    """Takes back the library's last write, or the one with that number, without asking. Returns a row for each file."""
    library = open_writable(folder, album)
    return results_frame(library.take_back(plan_undo(library, write)))


def plan_undo(library: WritableLibrary, write: int | None = None) -> PastWrite | None:
    """Touches nothing. `None` if there is nothing to undo."""
    found = library.past_writes(write, first=True)
    if write is not None and not found:
        raise InputError(f"{library.name} has no write {write} to undo: `geofill undo --list` shows its writes")
    return found[0] if found else None
