"""CSV and TSV as people and spreadsheets save them: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables.names import ACCURACY, DATE, KNOWN, LAT, LON, TAKEN, TIME
from geofill.reading.tables.raw import RawTable, key_of
from geofill.reading.unpacking import InputFile, read_whole
from geofill.runtime.progress import notices
from geofill.text.spreadsheets import from_inert_text

MAX_GB = 4
SEPARATORS = ",\t;| "
_HEADER_WITHIN_LINES, _HEAD_BYTES = 100, 1 << 18
_CACHED_BYTES = 1 << 17  # fit in the processor's cache
_SURELY_A_HEADER = 4  # known names
_UNIT = re.compile(
    r"[(\[]?(-|°.{0,5}|deg\D*|dec(imal|\.)\D*|dd?(\.d+)?|wgs.?84.*|utc|gmt|local\D*|iso.?8601|m|s|ms|sec\D*"
    r"|date\D*|time\D*|[ymdhs]{1,4}([-/.: t][ymdhs]{1,4})+\D*)[)\]]?",
    re.IGNORECASE,
)
_MEASURED = (*LAT, *LON, *ACCURACY, *TAKEN, *DATE, *TIME)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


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
    for number, line in enumerate(_tidy(head).split(b"\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]):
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


def read_text(file: InputFile, limit_gb: float = MAX_GB) -> bytes:
    data = read_whole(file, limit_gb)
    _check_encoding(str(file), data[: data.rfind(b"\n", 0, _HEAD_BYTES) + 1] or data)  # Polars checks the rest
    if not data or data.isspace():
        raise InputError(f"{file}: the file is empty")
    return _tidy(data)


def read_delimited(file: InputFile, limit_gb: float = MAX_GB) -> RawTable:
    data = read_text(file, limit_gb)
    header = find_header(data[:_HEAD_BYTES])
    if header is None:
        raise InputError(f"{file}: no header that names a known column, such as id, path, taken, lat, lon or title")
    return split_rows(str(file), data, header)


def split_rows(name: str, data: bytes, header: Header) -> RawTable:
    """The rows below the header, as text without padding. An empty cell is null."""
    width = len(header.names)
    try:
        with ThreadPoolExecutor(1) as beside:
            may_be_untidy = beside.submit(_may_be_untidy, data, header.separator)
            cells = _read_cells(name, data, header)
    except pl.exceptions.ComputeError, UnicodeDecodeError:
        _check_encoding(name, data)
        raise
    untidy = _untidy_columns(cells) if may_be_untidy.result() else []
    stripped = pl.col(untidy).str.strip_chars()
    cells = (
        cells.with_columns(pl.when(stripped != "").then(from_inert_text(stripped)).name.keep())
        .with_row_index("line", header.line + 2)
        .filter(pl.any_horizontal(pl.exclude("line").is_not_null()), ~pl.col("0").eq_missing("```"))
    )
    if len(overflowing := cells.filter(pl.col(str(width)).is_not_null())):
        raise InputError(
            f"{name}: line {overflowing['line'][0]} has more cells than the header's {width}; "
            f"put quotes around any value that contains {header.separator!r}"
        )
    if len(cells) > 1 and re.fullmatch(r"(grand )?totals?:?|sum:?", cells["0"][-1] or "", re.IGNORECASE):
        notices.info("%s: left out line %d, a row of totals", name, cells["line"][-1])
        cells = cells[:-1]
    # A repeated name is told apart by a suffix that `key_of` drops, so that asking for it is refused.
    names = [f"{n} ({i + 1})" if n in header.names[:i] else n for i, n in enumerate(header.names)]
    return _with_units_in_names(
        RawTable(name, pl.DataFrame({n: cells[str(i)] for i, n in enumerate(names)}), cells["line"])
    )


def _untidy_columns(cells: pl.DataFrame) -> list[str]:
    text, length = pl.all(), pl.all().str.len_bytes().sum()
    # The smallest text shows whether any is empty, or starts with the apostrophe that keeps it from being a formula.
    is_untidy = (text.str.strip_chars().str.len_bytes().sum() != length) | (text.min() < "(")
    return [column.name for column in cells.select(is_untidy) if column.any()]


def _may_be_untidy(data: bytes, separator: str) -> bool:
    """False if every cell starts and ends with plain ASCII, which the bytes show much sooner than the cells."""
    codes = np.frombuffer(data, np.int8)  # signed, so that whatever is not ASCII counts as below `(`
    for start in range(0, len(codes), _CACHED_BYTES):
        block = codes[start : start + _CACHED_BYTES + 1]
        edge = (block == ord(separator)) | (block == ord("\n"))
        odd = (block < ord("(")) > edge
        if (edge[1:] & odd[:-1]).any() or (edge[:-1] & odd[1:]).any():
            return True
    return not (data[:1].isalnum() and data.endswith(b"\n"))  # the file's own two edges


def _with_units_in_names(table: RawTable) -> RawTable:
    """A row of units under the header is no item. They join the names, where `UTC` and `ft` are looked for."""
    first = table.cells.row(0, named=True) if len(table.cells) else {}
    measured = [cell for name, cell in first.items() if cell and key_of(name) in _MEASURED]
    if not measured or not all(_UNIT.fullmatch(cell) for cell in measured):
        return table
    if set(measured) == {"-"} and not all(_UNIT.fullmatch(cell) for cell in first.values() if cell):
        return table  # an item that lacks those values
    cells = table.cells[1:].rename({name: f"{name} ({unit})" for name, unit in first.items() if unit})
    return RawTable(table.name, cells, None if table.lines is None else table.lines[1:])


def _read_cells(name: str, data: bytes, header: Header) -> pl.DataFrame:
    """With one column more than the header, for rows that overflow it."""
    start = 0
    for _ in range(header.line + 1):
        start = data.find(b"\n", start) + 1 or len(data)
    quote: str | None = '"'
    skipped = header.line + 1
    if header.separator == " ":
        data, start, skipped = re.sub(rb"(?m)^ +| +$| +(?= )", b"", data[start:]), 0, 0
    if not _has_plain_quotes(data, start, header.separator):
        if header.separator == "\t":
            quote = None
        else:
            data, skipped = _with_plain_quotes(name, data[start:], header), 0
    if not skipped or data.startswith(b"x^"):  # so that what looks like a compressed file's signature stays text
        data, skipped = b"\n" + data, skipped + 1
    return pl.read_csv(
        data,
        skip_lines=skipped,
        has_header=False,
        separator=header.separator,
        quote_char=quote,
        schema={str(number): pl.String for number in range(len(header.names) + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )


def _check_encoding(name: str, data: bytes) -> None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f'{name}: line {line} is not UTF-8 text; save the file as "CSV UTF-8"') from None


def _tidy(data: bytes) -> bytes:
    """One kind of line end, and none of the NULs that loggers pad their columns with."""
    data = (data.replace(b"\0", b"") if b"\0" in data else data).removeprefix(_BYTE_ORDER_MARK)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _has_plain_quotes(data: bytes, start: int, separator: str) -> bool:
    """Whether, from `start` on, every quote opens a cell, closes one or doubles another, as Polars needs."""
    if data.find(b'"', start) < 0:
        return True
    codes, seen = np.frombuffer(data, np.uint8), 0
    is_edge = np.isin(np.arange(256), list(f'{separator}\n"'.encode()))
    for first in range(start, len(codes), _CACHED_BYTES):
        quotes = first + np.flatnonzero(codes[first : first + _CACHED_BYTES] == ord('"'))
        opening, closing = quotes[seen % 2 :: 2], quotes[1 - seen % 2 :: 2]
        if not is_edge[codes.take(np.r_[opening - 1, closing + 1], mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _with_plain_quotes(name: str, body: bytes, header: Header) -> bytes:
    """Typed files also have inch marks, and spaces before quotes."""
    rows = csv.reader(io.StringIO(body.decode()), delimiter=header.separator, skipinitialspace=True, strict=True)
    plain = io.StringIO()
    try:
        csv.writer(plain, delimiter=header.separator, lineterminator="\n").writerows(rows)
    except csv.Error as error:
        line = header.line + 1 + rows.line_num
        raise InputError(f"{name}: a quote at or before line {line} is not closed where its cell ends") from error
    return plain.getvalue().encode()
