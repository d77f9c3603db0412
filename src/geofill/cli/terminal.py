"""Prints results. Names and captions come from files, so nothing in them may act on the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from geofill.text.wording import plain, table_lines


def say(line: str = "") -> None:
    """One line of results."""
    encoding = sys.stdout.encoding or "utf-8"
    print(plain(line).encode(encoding, "backslashreplace").decode(encoding))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a terminal, a last column that is too long goes on, indented, below."""
    lines, width = list(table_lines(header, rows)), shutil.get_terminal_size().columns
    indent = " " * min(len(lines[0]) - len(header[-1]), width // 3)
    for line in lines:
        for part in textwrap.wrap(line, width, subsequent_indent=indent) if sys.stdout.isatty() else [line]:
            say(part)
