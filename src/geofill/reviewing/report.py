"""`report.html`: the review page, read-only, with its data and its map inside."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import polars as pl

from geofill.core.paths import PictureFiles
from geofill.describing.decode import UndecodableError
from geofill.placing.placement import Placement
from geofill.placing.settings import Settings
from geofill.reviewing.details import details_of
from geofill.reviewing.overview import overview_json, tracks_json, with_json
from geofill.reviewing.table import ItemTable
from geofill.reviewing.template import BASE_MAP, PAGE, base64_of, whole_page
from geofill.reviewing.thumbnails import THUMBNAIL_PX, render
from geofill.reviewing.towns import towns_around
from geofill.runtime.progress import progress
from geofill.runtime.workers import map_guarded
from geofill.storing.decisions import Decisions
from geofill.writing.exports.export import replacing
from geofill.writing.exports.sharing import json_with_relative_paths

MOST_ITEMS = 10_000
MOST_THUMBNAILS = 1_000
_MOST_TRACK_POINTS = 50_000
_LARGE_THUMBNAILS_UP_TO = 300
_BATCH = 100


def write_report(
    path: Path,
    items: pl.DataFrame,
    tracks: pl.DataFrame,
    placement: Placement,
    verdicts: pl.DataFrame,
    files: PictureFiles,
    folders: Sequence[str],
) -> None:
    shown = _sample(items, placement)
    applied = verdicts.join(placement.estimates.filter(method="review"), on="id", how="semi")
    table = ItemTable.of(shown, placement, Decisions(applied), Settings.session_gap_s)
    details = details_of(table, table.layout["item"])
    thumbnails = _thumbnails(table, files)
    pictured = table.layout["item"].is_in(list(thumbnails))
    remark = f"an even sample of {len(items):,}; a CSV export has them all" if len(shown) < len(items) else ""
    facts = {"title": path.stem, "remark": remark, "numbering": "", "tracked": len(tracks) > 0}
    data = with_json(
        {"thumbnails": thumbnails, "baseMap": base64_of((PAGE / BASE_MAP).read_bytes())},
        overview=overview_json(table, pictured, **facts),
        details=details.write_json(),
        tracks=tracks_json(tracks, _MOST_TRACK_POINTS),
        towns=towns_around(table.positions).write_json(),
    )
    with replacing(path) as file:
        file.write(whole_page(json_with_relative_paths(data, folders)).encode())


def _evenly(rows: pl.Series, most: int) -> pl.Series:
    return rows if len(rows) <= most else rows.gather(np.linspace(0, len(rows) - 1, most).astype(int))


def _sample_favouring(wanted: pl.Series, most: int) -> pl.Series:
    """Up to `most` rows, evenly spread. The `wanted` ones get three quarters of the room, or all that is left."""
    first, others = wanted.arg_true(), (~wanted).arg_true()
    first = _evenly(first, max(most * 3 // 4, most - len(others)))
    return pl.concat([first, _evenly(others, most - len(first))]).sort()


def _sample(items: pl.DataFrame, placement: Placement) -> pl.DataFrame:
    return items[_sample_favouring(items["id"].is_in(placement.estimates["id"].implode()), MOST_ITEMS)]


def _thumbnails(table: ItemTable, files_of: PictureFiles) -> dict[int, str]:
    rows = table.positions.with_columns(table.items["path"]).drop_nulls("path")
    rows = rows[_sample_favouring(rows["state"] != "fix", MOST_THUMBNAILS)]
    files = list(zip(rows["item"], files_of(rows["path"].to_list()), strict=True))
    side = THUMBNAIL_PX if len(files) <= _LARGE_THUMBNAILS_UP_TO else THUMBNAIL_PX // 2
    made: dict[int, str] = {}
    with progress("Making thumbnails", len(files)) as advance:
        for batch, rendered in map_guarded(partial(_render_all, side), batched(files, _BATCH, strict=False)):
            made |= rendered or {}
            advance(len(batch))
    return made


def _render_all(side: int, files: Sequence[tuple[int, str]]) -> dict[int, str]:
    made = {}
    for item, path in files:
        try:
            made[item] = base64_of(render(path, side, "webp", quality=60))
        except UndecodableError:
            continue
    return made
