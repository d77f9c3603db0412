"""NMEA sentences, wherever in a text they stand."""

import re

import numpy as np
import polars as pl

from geofill.core.errors import InputError
from geofill.reading.media.fix_quality import METRES_PER_DOP
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile, whole_lines

SENTENCE = r"\$(?:[A-Z]{2}(?:RMC|GGA|GLL|ZDA)|PMGNTRK),[ -#%-)+-~]*(?:\*[0-9A-Fa-f]{2})?"
_OTHER_SEPARATOR = re.compile(r"\$[A-Z]{5,7}([;\t|])")
_DAY_S = 86_400


def read_nmea(file: InputFile) -> pl.DataFrame:
    # Sentences are ASCII, so without its NULs a UTF-16 file reads like any other.
    parts = [_fields(block.replace(b"\0", b"").decode("latin-1")) for block in whole_lines(track_blocks(file))]
    sentences = pl.concat(parts)
    # Wrong checksums are damage if they are few. If they are most, the file was edited or converted.
    if 2 * sentences["intact"].sum() > len(sentences):
        sentences = sentences.filter("intact")
    sentences = sentences.drop_nulls("second")
    if sentences["lat"].is_not_null().any() and sentences["date"].is_null().all():
        raise InputError(
            f"{file}: no times: its positions have a time of day, but no RMC or ZDA sentence gives the date"
        )
    return to_points(sentences.select("lat", "lon", "altitude_m", "accuracy_m", time=_time()))


def _with_commas(text: str) -> str:
    """A log that went through a spreadsheet has that program's separator, quotes and decimal commas."""
    text = text.replace('"', "")
    separator = _OTHER_SEPARATOR.search(text[:10_000])
    return text.replace(",", ".").replace(separator[1], ",") if separator else text


def _fields(text: str) -> pl.DataFrame:
    sentences = pl.Series("text", [_with_commas(text)]).str.extract_all(SENTENCE).explode().drop_nulls()
    cells = pl.col("text").str.replace(r"\*..$", "").str.split(",")
    table = sentences.to_frame().select(
        *(cells.list.get(n, null_on_oob=True).alias(str(n)) for n in range(1, 11)),
        kind=pl.col("text").str.extract("(...),"),
        intact=_checksums_agree(sentences),
    )

    def field(**places: int) -> pl.Expr:
        return pl.coalesce(pl.when(pl.col("kind") == kind).then(str(place)) for kind, place in places.items())

    def number(**places: int) -> pl.Expr:
        return field(**places).cast(pl.Float64, strict=False)

    def degrees(value: pl.Expr, side: pl.Expr, signs: dict[str, int]) -> pl.Expr:
        return pl.when(fixed).then((value // 100 + value % 100 / 60) * side.replace_strict(signs, default=None))

    fixed = field(RMC=2, GLL=6, GGA=6, TRK=8).is_in(["A", "1", "2", "3", "4", "5", "9"])
    clock = number(RMC=1, GGA=1, ZDA=1, GLL=5, TRK=7)
    short_date = pl.when(fixed).then(field(RMC=9, TRK=10)).str.zfill(6).str.to_date("%d%m%y", strict=False)
    long_date = pl.format("{}-{}-{}", field(ZDA=4), "3", "2").str.to_date("%Y-%m-%d", strict=False)
    return table.select(
        "intact",
        second=pl.when(clock.is_between(0, 240_000)).then(
            clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
        ),
        date=pl.coalesce(short_date, long_date),
        lat=degrees(number(RMC=3, GGA=2, GLL=1, TRK=1), field(RMC=4, GGA=3, GLL=2, TRK=2), {"N": 1, "S": -1}),
        lon=degrees(number(RMC=5, GGA=4, GLL=3, TRK=3), field(RMC=6, GGA=5, GLL=4, TRK=4), {"E": 1, "W": -1}),
        altitude_m=number(GGA=9),
        accuracy_m=number(GGA=8) * METRES_PER_DOP,
    )


def _checksums_agree(sentences: pl.Series) -> pl.Series:
    """The XOR of the bytes between `$` and `*`. A sentence may leave it out."""
    if sentences.is_empty():
        return pl.Series(dtype=pl.Boolean)
    bodies = sentences.str.replace(r"\*..$", "")
    lengths = bodies.str.len_bytes().to_numpy().astype(np.int64)
    sums = np.bitwise_xor.reduceat(
        np.frombuffer(bodies.str.join().item().encode(), np.uint8), lengths.cumsum() - lengths
    )
    stated = sentences.str.extract(r"\*(..)$").str.to_integer(base=16)
    return (stated == pl.Series(sums ^ ord("$"))).fill_null(True)


def _time() -> pl.Expr:
    """A sentence without a date takes it from the dated one before or after, whichever is nearer by the clock."""
    dated = pl.col("date").cast(pl.Int64) * _DAY_S + pl.col("second")
    before, after = dated.forward_fill(), dated.backward_fill()
    since, until = (pl.col("second") - before) % _DAY_S, (after - pl.col("second")) % _DAY_S
    seconds = pl.when(before.is_null() | (until < since)).then(after - until).otherwise(before + since)
    return ((seconds * 1000).round().cast(pl.Int64) * 1000).cast(pl.Datetime("us"))
