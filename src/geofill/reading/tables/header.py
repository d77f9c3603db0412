"""Finds a text table's header, which may stand below a title, and its separator."""

import csv
import re
from typing import NamedTuple

from geofill.reading.tables.names import KNOWN, LAT, LON
from geofill.reading.tables.raw import key_of
from geofill.reading.tables.text import tidy

SEPARATORS = ",\t;| "
_HEADER_WITHIN_LINES = 100
_SURELY_A_HEADER = 4  # known names


class Header(NamedTuple):
    line: int
    """From 0."""
    separator: str
    names: list[str]
    known: int = 0
    """How many of the names mean something to us."""


def find_header(head: bytes, separators: str = SEPARATORS) -> Header | None:
    """The line and the separator that give the most column names that we know."""
    best, most = None, 0
    for number, line in enumerate(tidy(head)[:].split(b"\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]):
        for separator in separators:
            row = next(
                csv.reader([line.decode(errors="replace")[:100_000]], delimiter=separator, skipinitialspace=True)
            )
            keys = set(map(key_of, row))
            # Any title has spaces, so only a header with a position is taken to be separated by them.
            is_plausible = separator != " " or not (
                keys.isdisjoint(LAT) or keys.isdisjoint(LON) or re.search(rb"[,\t;|]", line)
            )
            if is_plausible and (known := len(KNOWN & keys)) > most:
                best, most = Header(number, separator, [name.strip() for name in row], known), known
        if most >= _SURELY_A_HEADER:
            break
    return best
