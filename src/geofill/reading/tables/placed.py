"""MediaEval's runs (`hash;lat;lon`) and ground truths (`hash,lat,lon`), or any table in their place."""

from pathlib import Path

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tables import names
from geofill.reading.tables.delimited import split_rows
from geofill.reading.tables.header import Header, find_header
from geofill.reading.tables.numbers import check_positions, read_positions
from geofill.reading.tables.raw import key_of
from geofill.reading.tables.read import read_ids, read_table
from geofill.reading.tables.text import read_text
from geofill.reading.tables.workbooks import WORKBOOK_SUFFIXES
from geofill.reading.tables.yfcc import yfcc_width
from geofill.reading.unpacking import InputFile, read_head


def read_placed(path: Path) -> pl.DataFrame:
    """`id`, `lat`, `lon` and `user`."""
    file = InputFile(path)
    head = read_head(file)
    header = find_header(head)
    is_binary = head.startswith(b"PAR1") or path.suffix.lower() in WORKBOOK_SUFFIXES
    if is_binary or yfcc_width(head) or (header and set(map(key_of, header.names)) & set(names.LAT)):
        items = read_table(path)
        key = pl.coalesce(names.RUN_KEY, "id") if names.RUN_KEY in items.columns else pl.col("id")
        return items.select(key.alias("id"), "lat", "lon", "user")

    data = read_text(file)
    separator = next((mark for mark in ";\t," if head.count(mark.encode()) >= max(2, head.count(b"\n"))), None)
    if separator is None:
        raise InputError(f"{path}: each line should be hash;lat;lon or hash,lat,lon")
    table = split_rows(str(path), data, Header(-1, separator, ["hash", "lat", "lon"]))
    columns = table.cells["lat"], table.cells["lon"]
    with table.naming_rows():
        positions = read_positions(table, columns)
        check_positions(columns, positions)
        # 0,0 stays: in a run it is an answer, and is scored as one.
        return positions.select(
            read_ids(table, table.cells["hash"]).alias("id"), "lat", "lon", user=pl.lit(None, pl.String)
        ).drop_nulls("lat")
