"""A table's cells before they mean anything, and messages that say which cell is wrong."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from geofill.core.errors import InputError

# Before a name, the path that it had in Google's JSON: `locations/0/`, `placeVisit.location.`.
_FLATTENED = (
    r"^(locations|timelineobjects|placevisit|semanticsegments|rawsignals|visit|position)([./]|__)(.*([./]|__))?"
)
_NO_VALUE = ["", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n"]


class CellError(Exception):
    """Raised by code that knows a column but not its file."""

    def __init__(self, values: pl.Series, index: int, cause: str) -> None:
        value = values[index]
        shown = f"{str(value)[:60]!r} " if isinstance(value, str | int | float) else ""
        super().__init__(f"column {values.name!r}: {shown}{cause}")
        self.index = index


@dataclass(frozen=True)
class RawTable:
    name: str
    cells: pl.DataFrame
    lines: pl.Series | None = None
    """Each row's place in a text file."""

    def find(self, names: Sequence[str]) -> pl.Series | None:
        """The column that goes by the earliest of `names`."""
        keys = [key_of(column) for column in self.cells.columns]
        for name in names:
            if keys.count(name) > 1:
                raise InputError(f"{self.name}: more than one column is named {name!r}; remove or rename the others")
            if name in keys:
                return self.cells.to_series(keys.index(name))
        return None

    def describe(self, error: CellError) -> str:
        line = "" if self.lines is None else f" (line {self.lines[error.index]})"
        return f"{self.name}: row {error.index + 1}{line}, {error}"

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise InputError(self.describe(error)) from None
        except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError, pl.exceptions.SchemaError) as error:
            raise InputError(f"{self.name}: a column has an unusable type: {str(error).splitlines()[0]}") from error


def key_of(header: str) -> str:
    """`Date Taken`, `date_taken` and `EXIF:DateTaken (UTC)` are all `datetaken`."""
    name = unicodedata.normalize("NFKC", header).lower()
    return re.sub(r"[\W_]", "", re.sub(_FLATTENED + r"|[(\[].*|^(exif|xmp|composite|gps):", "", name))


def refuse(values: pl.Series, bad: pl.Series, cause: str) -> None:
    if count := int(bad.sum()):
        raise CellError(values, bad.arg_true()[0], cause + (f" ({count:,} rows in all)" if count > 1 else ""))


def is_blank(values: pl.Series) -> pl.Series:
    """Empty, or one of the ways in which programs write "no value"."""
    return values.cast(pl.String).str.strip_chars().str.to_lowercase().is_in(_NO_VALUE).fill_null(True)


def refuse_unread(values: pl.Series, read: pl.Series, cause: str) -> pl.Series:
    """`read`, provided that it is null only where `values` is blank."""
    if read.null_count() > values.null_count():
        refuse(values, read.is_null() & ~is_blank(values), cause)
    return read


def with_fallback(values: pl.Series, quick: pl.Series, careful: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Fills what a quick reading of `values` missed, so that only odd cells pay for the careful one."""
    missed = (quick.is_null() & values.is_not_null()).arg_true()
    return quick.clone().scatter(missed, careful(values.gather(missed))) if len(missed) else quick
