"""Excel and OpenDocument workbooks. A sheet is turned into CSV, so that both are read by the same rules."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from datetime import timedelta

from geofill.core.errors import InputError
from geofill.reading.tables.delimited import split_rows
from geofill.reading.tables.header import find_header
from geofill.reading.tables.raw import RawTable
from geofill.reading.unpacking import DAMAGE, InputFile, check_size, read_blocks, unreadable

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_GB = 2
MAX_CELLS = 100_000_000
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def read_workbook(file: InputFile) -> RawTable:
    """The sheet whose header has the most column names that we know; of equals, the first."""
    from python_calamine import CalamineError, CalamineWorkbook

    data = b"".join(read_blocks(file, MAX_GB))
    _check_limits(file, data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        texts = {
            name: _as_csv(book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{file}: not a readable workbook: {error}") from error
    headers = {name: header for name, text in texts.items() if (header := find_header(text[: 1 << 18], ","))}
    if not headers:
        raise InputError(f"{file}: no header that names a known column, such as id, path, taken, lat, lon or title")
    best = max(headers, key=lambda name: headers[name].known)
    if len(headers) > 1:
        file.warn(f"read the sheet {best!r}, and left out {', '.join(repr(name) for name in headers if name != best)}")
    return split_rows(str(file), texts[best], headers[best])


def _check_limits(file: InputFile, data: bytes) -> None:
    """By what the workbook states: its reader takes memory for every cell up to the last, empty or not."""
    if not data.startswith(b"PK"):
        return
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(file, len(data), sum(part.file_size for part in archive.infolist()), MAX_GB)
            for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
                with archive.open(name) as part:
                    last = _LAST_CELL.search(part.read(4096))
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[1][::-1])) if last else 0
                if last and columns * int(last[2]) > MAX_CELLS:
                    raise InputError(f"{file}: a sheet spans more than the limit of {MAX_CELLS:,} cells")
    except DAMAGE as error:
        raise unreadable(file, error) from error


def _as_csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_plain(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _plain(cell: object) -> object:
    """A workbook has no whole numbers, and may hold a time of day as a duration."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return str(cell).zfill(8) if isinstance(cell, timedelta) else cell
