"""CSV and TSV as people and spreadsheets save them: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables.header import Header, find_header
from geofill.reading.tables.names import ACCURACY, DATE, LAT, LON, TAKEN, TIME
from geofill.reading.tables.raw import RawTable, key_of
from geofill.reading.tables.text import (
    HEAD_BYTES,
    MAX_GB,
    Text,
    check_encoding,
    has_plain_quotes,
    may_be_untidy,
    read_text,
)
from geofill.reading.unpacking import InputFile, MappedFile
from geofill.runtime.progress import notices
from geofill.text.spreadsheets import from_inert_text

_UNIT = re.compile(
    r"[(\[]?(-|°.{0,5}|deg\D*|dec(imal|\.)\D*|dd?(\.d+)?|wgs.?84.*|utc|gmt|local\D*|iso.?8601|m|s|ms|sec\D*"
    r"|date\D*|time\D*|[ymdhs]{1,4}([-/.: t][ymdhs]{1,4})+\D*)[)\]]?",
    re.IGNORECASE,
)
_MEASURED = (*LAT, *LON, *ACCURACY, *TAKEN, *DATE, *TIME)


def read_delimited(file: InputFile, limit_gb: float = MAX_GB) -> RawTable:
    data = read_text(file, limit_gb)
    header = find_header(data[:HEAD_BYTES])
    if header is None:
        raise InputError(f"{file}: no header that names a known column, such as id, path, taken, lat, lon or title")
    return split_rows(str(file), data, header)


def split_rows(name: str, data: Text, header: Header) -> RawTable:
    """The rows below the header, as text without padding. An empty cell is null."""
    width = len(header.names)
    try:
        with ThreadPoolExecutor(1) as beside:
            worth_a_look = beside.submit(may_be_untidy, data, header.separator)
            cells = _read_cells(name, data, header)
    except pl.exceptions.ComputeError, UnicodeDecodeError:
        check_encoding(name, data)
        raise
    untidy = _untidy_columns(cells) if worth_a_look.result() else []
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


def _read_cells(name: str, data: Text, header: Header) -> pl.DataFrame:
    """With one column more than the header, for rows that overflow it."""
    start = 0
    for _ in range(header.line + 1):
        start = data.find(b"\n", start) + 1 or len(data)
    quote: str | None = '"'
    skipped = header.line + 1
    if header.separator == " ":
        data, start, skipped = re.sub(rb"(?m)^ +| +$| +(?= )", b"", data[start:]), 0, 0
    if not has_plain_quotes(data, start, header.separator):
        if header.separator == "\t":
            quote = None
        else:
            data, skipped = _with_plain_quotes(name, data[start:], header), 0
    if not skipped or data[:2] == b"x^":  # so that what looks like a compressed file's signature stays text
        data, skipped = b"\n" + data[:], skipped + 1
    with data.path.open("rb") if isinstance(data, MappedFile) else nullcontext(data) as source:
        return pl.read_csv(
            source,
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
