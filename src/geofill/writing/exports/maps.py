"""Results as map files. A file that holds estimates says so, and geofill never reads it as a track."""

from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from geofill.core.items import NOT_KNOWN_BEYOND_M
from geofill.reading.tracks.source import ESTIMATE_MARK
from geofill.runtime.progress import notices

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_KML_COLOURS = {"located": "ffb27200", "estimate": "ff739e00", "unsure": "ff009fe6"}  # alpha, blue, green, red
_DESCRIBED = ("status", "place", "reason", "why", "title")


def write_geojson(frame: pl.DataFrame, file: BinaryIO) -> None:
    points = _on_the_map(frame)
    properties = pl.struct(pl.exclude("lat", "lon")).struct.json_encode()
    feature = pl.concat_str(
        pl.lit('{"type":"Feature","geometry":{"type":"Point","coordinates":['),
        pl.format("{},{}", "lon", "lat"),
        pl.lit(']},"properties":'),
        properties,
        pl.lit("}"),
    )
    _write(file, '{"type":"FeatureCollection","features":[\n', points, feature, ",\n", "\n]}\n")


def write_gpx(frame: pl.DataFrame, file: BinaryIO) -> None:
    points = _on_the_map(frame)
    # GPX has no wall-clock times, and no longitude of +180.
    time = pl.when(pl.col("taken").str.contains("T.*[Z+-]")).then("taken")
    lon = pl.when(pl.col("lon") == 180).then(-180.0).otherwise("lon")
    waypoint = pl.format(
        '<wpt lat="{}" lon="{}">{}{}{}{}{}</wpt>',
        _decimal(pl.col("lat")),
        _decimal(lon),
        _element("time", time),
        _element("name", _name(points)),
        _element("desc", _description(points)),
        _element("src", pl.col("note")),
        _element("type", _kind(points)),
    )
    start = f'{_XML}<gpx version="1.1" creator="geofill" xmlns="http://www.topografix.com/GPX/1/1">\n'
    _write(file, start, points, waypoint, "\n", "\n</gpx>\n")


def write_kml(frame: pl.DataFrame, file: BinaryIO) -> None:
    points = _on_the_map(frame)
    placemark = pl.format(
        "<Placemark>{}{}{}<styleUrl>#{}</styleUrl><Point><coordinates>{},{}</coordinates></Point></Placemark>",
        _element("name", _name(points)),
        _element("description", _escaped(_description(points))),  # viewers show it as HTML, so it is escaped twice
        pl.format("<TimeStamp><when>{}</when></TimeStamp>", "taken").fill_null(""),
        _kind(points),
        _decimal(pl.col("lon")),
        _decimal(pl.col("lat")),
    )
    start = f'{_XML}<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
    for kind, colour in _KML_COLOURS.items():
        start += f'<Style id="{kind}"><IconStyle><color>{colour}</color></IconStyle></Style>\n'
    _write(file, start, points, placemark, "\n", "\n</Document></kml>\n")


def _on_the_map(frame: pl.DataFrame) -> pl.DataFrame:
    points = frame.drop_nulls(["lat", "lon"]).select(~cs.nested())
    if "radius_m" in points.columns:
        vague = (points["radius_m"] > NOT_KNOWN_BEYOND_M).fill_null(False)
        points = points.filter(~vague)
        if vague.any():
            notices.info("Guesses with a radius over 100 km stay off the map: %s left out", f"{vague.sum():,}")
    if "taken" not in points.columns:
        points = points.with_columns(taken=pl.lit(None, pl.String))
    estimated = pl.col("source") == "estimate" if "source" in points.columns else pl.lit(True)
    return points.with_columns(note=pl.when(estimated).then(pl.lit(ESTIMATE_MARK)))


def _kind(points: pl.DataFrame) -> pl.Expr:
    is_unsure = pl.col("status").eq_missing("unsure") if "status" in points.columns else pl.lit(False)
    estimate = pl.when(is_unsure).then(pl.lit("unsure")).otherwise(pl.lit("estimate"))
    return pl.when(pl.col("note").is_null()).then(pl.lit("located")).otherwise(estimate)


def _name(points: pl.DataFrame) -> pl.Expr:
    return pl.coalesce(pl.col("path").str.extract(r"([^/\\]+)$"), "id") if "path" in points.columns else pl.col("id")


def _description(points: pl.DataFrame) -> pl.Expr:
    parts = [pl.col(name) for name in _DESCRIBED if name in points.columns]
    if "radius_m" in points.columns:
        parts.insert(1, pl.format("within {} m", pl.col("radius_m").ceil().cast(pl.Int64)))
    return pl.concat_str(*parts, "note", separator="; ", ignore_nulls=True)


def _decimal(degrees: pl.Expr) -> pl.Expr:
    """Never `1e-7`, which XML's decimals do not allow."""
    return degrees.cast(pl.Decimal(10, 7))


def _escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_NOT_IN_XML, "\ufffd").str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])


def _element(tag: str, text: pl.Expr) -> pl.Expr:
    return pl.when(text != "").then(f"<{tag}>" + _escaped(text) + f"</{tag}>").otherwise(pl.lit(""))


def _write(file: BinaryIO, start: str, points: pl.DataFrame, entry: pl.Expr, between: str, end: str) -> None:
    file.write(start.encode())
    for number, part in enumerate(points.iter_slices(50_000)):
        file.write(((between if number else "") + part.select(entry.str.join(between)).item()).encode())
    file.write(end.encode())
