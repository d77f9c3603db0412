"""What a kind of library has to do. A new kind of server is one class, and one line in `opening`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import polars as pl

from geofill.writing.requests import Job, Result, Style
from geofill.writing.summary import Advice


class Listing(NamedTuple):
    items: pl.DataFrame
    """`ITEMS`, and any of `FILE_COLUMNS`."""
    other_files: Mapping[str, list[str]] = {}
    """Under each folder. Some may be tracks."""


class PastWrite(NamedTuple):
    number: int
    started: float
    items: int
    options: str
    made_in: str
    plan: Any
    """Whatever its library needs to take it back."""


class Library(Protocol):
    @property
    def name(self) -> str:
        """A path or an address that opens it again."""

    def list_items(self) -> Listing: ...


@runtime_checkable
class WritableLibrary(Library, Protocol):
    @property
    def prefix(self) -> str:
        """What the id and the path of each of its items start with."""

    @property
    def album(self) -> str | None:
        """If it is only some of the items with that prefix: what they are called."""

    @property
    def within(self) -> Sequence[str]:
        """The names of the libraries that hold all of it. Their last run serves it too."""

    def picture_files(self, paths: Sequence[str], *, fetch: bool = True, large: bool = False) -> list[str]:
        """See `core.paths.PictureFiles`."""

    def check_options(self, options: Sequence[str]) -> None:
        """Refuses a write, with these options by name, that the library cannot take."""

    def warnings(self, style: Style) -> list[Advice]:
        """What to know before writing."""

    def store(self, jobs: Sequence[Job], style: Style, options: str, *, dry_run: bool) -> list[Result]:
        """Writes, after saving what an undo needs. A dry run gives the results to expect."""

    def destination(self, style: Style) -> str:
        """Where values go, as in "3 positions, in XMP sidecars"."""

    def advice(self, written: pl.DataFrame) -> Iterator[Advice]:
        """How to see what was written."""

    def past_writes(self, number: int | None = None, *, first: bool = False) -> list[PastWrite]:
        """The writes that can be undone, the newest first: all, only the `first`, or the one with that `number`."""

    def take_back(self, write: PastWrite | None) -> list[Result]:
        """Undoes a write. With `None`, only clears away what an interrupted one left."""
