"""`geofill.undo`: takes a write back."""

import os
from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.core.paths import path_to_text
from geofill.writing.exclusive import exclusive
from geofill.writing.restore import UndoPlan, restore, undoable
from geofill.writing.results import results_frame


def undo(folder: str | os.PathLike[str], *, write: int | None = None) -> pl.DataFrame:
    """Takes back the folder's last write, or the one with that number, without asking. Returns a row for each file."""
    return carry_out_undo(folder, plan_undo(folder, write))


def list_writes(folder: str | os.PathLike[str]) -> list[UndoPlan]:
    """The writes that can be taken back here, the next to go first."""
    return undoable(_existing(folder))


def plan_undo(folder: str | os.PathLike[str], write: int | None = None) -> UndoPlan | None:
    """Touches nothing. `None` if there is nothing to undo."""
    plans = undoable(_existing(folder), write, first=True)
    if write is not None and not plans:
        raise InputError(f"{path_to_text(folder)} has no write {write} to undo: `geofill undo --list` shows its writes")
    return plans[0] if plans else None


def carry_out_undo(folder: str | os.PathLike[str], plan: UndoPlan | None) -> pl.DataFrame:
    # With nothing to undo there may still be temporary files to clear away.
    with exclusive(_existing(folder)):
        return results_frame(restore(plan) if plan else [])


def _existing(folder: str | os.PathLike[str]) -> Path:
    if not os.path.isdir(folder):
        raise InputError(f"{path_to_text(folder)}: {'not a folder' if os.path.exists(folder) else 'no such folder'}")
    return Path(folder).resolve()
