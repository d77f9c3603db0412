"""Garmin's FIT, as watches and bike computers write it. Only positions and the kind of activity are decoded."""

import struct
from typing import NamedTuple

import polars as pl

from geofill.core.errors import InputError
from geofill.reading.tracks.invented import NoJourney
from geofill.reading.tracks.points import to_points
from geofill.reading.tracks.source import track_blocks
from geofill.reading.unpacking import InputFile

_RECORD = 20
_TIME_FIELD = 253
_RECORD_FIELDS = {
    0: ("lat", "i"),
    1: ("lon", "i"),
    2: ("altitude", "H"),
    78: ("fine_altitude", "I"),
    31: ("accuracy", "B"),
}
_SUMMARY_FIELDS = {
    0: {0: ("file_type", "B"), 1: ("maker", "H")},
    12: {1: ("sub_sport", "B")},
    18: {6: ("sub_sport", "B")},
}
"""Of the messages `file_id`, `sport` and `session`."""
_COURSE = 6
_TRAINER_MAKERS = (260, 281, 282, 284, 295, 315, 328, 331)  # Zwift, TrainerRoad, Rouvy, MyWhoosh and their kind
_INDOOR_SPORTS = {1, 5, 6, 14, 27, 45, 58}  # treadmill, spinning, cycling, rowing, walking, running, and virtual
_INVALID = {"i": 0x7FFFFFFF, "I": 0xFFFFFFFF, "H": 0xFFFF, "B": 0xFF}
_EPOCH_S = 631_065_600  # 31 December 1989
_FIRST_DATE = 0x10000000  # smaller times count from when the device was switched on
_COLUMNS = pl.Schema({name: pl.Int64() for name in ("time", *(name for name, _ in _RECORD_FIELDS.values()))})


class _Layout(NamedTuple):
    fields: struct.Struct
    names: list[str]


def read_fit(file: InputFile) -> pl.DataFrame:
    data = b"".join(track_blocks(file))
    rows: list[dict[str, int]] = []
    summaries: list[dict[str, int]] = []
    start = 0
    try:
        while data[start + 8 : start + 12] == b".FIT":  # files may be chained
            first = start + data[start]
            # A recording that was never closed has a length of 0.
            end = first + (int.from_bytes(data[start + 4 : start + 8], "little") or len(data) - first)
            _read_messages(data, first, end, rows, summaries)
            start = end + 2
    except (struct.error, LookupError) as error:
        if isinstance(error, KeyError):
            del rows[-1:]  # a lost byte shows only at the next message, and has already spoilt this one
        if not rows:
            raise InputError(f"{file}: no points: the FIT file is cut short or damaged") from error
        file.warn("cut short or damaged; using the points before that")
    _refuse_invented(file, summaries if rows else [])

    valid = [pl.when(pl.col(name) != _INVALID[code]).then(name).alias(name) for name, code in _RECORD_FIELDS.values()]
    time = pl.when(pl.col("time") >= _FIRST_DATE).then((pl.col("time") + _EPOCH_S) * 1_000_000)
    raw = pl.DataFrame(rows, _COLUMNS).with_columns(valid)
    return to_points(
        raw.select(
            pl.col("lat", "lon") * (180 / 2**31),
            time=time.cast(pl.Datetime("us")),
            altitude_m=pl.coalesce("fine_altitude", "altitude") / 5 - 500,
            accuracy_m="accuracy",
        )
    )


def _refuse_invented(file: InputFile, summaries: list[dict[str, int]]) -> None:
    if any(message.get("file_type") == _COURSE for message in summaries):
        raise NoJourney.planned(file)
    sports = {message["sub_sport"] for message in summaries if "sub_sport" in message}
    if (sports and sports <= _INDOOR_SPORTS) or any(message.get("maker") in _TRAINER_MAKERS for message in summaries):
        raise NoJourney.virtual(file)


def _read_messages(data: bytes, at: int, end: int, rows: list[dict[str, int]], summaries: list[dict[str, int]]) -> None:
    layouts: dict[int, _Layout] = {}
    time = 0
    while at < end:
        header = data[at]
        if header & 0xC0 == 0x40:
            layouts[header & 0x0F], at = _read_definition(data, at)
            continue
        if header & 0x80:  # the header itself holds the time's last five bits
            layout, time = layouts[header >> 5 & 3], time + ((header - time) & 0x1F)
        else:
            layout = layouts[header & 0x0F]
        row = dict(zip(layout.names, layout.fields.unpack_from(data, at + 1), strict=True))
        at += 1 + layout.fields.size
        if row.setdefault("time", time) != _INVALID["I"]:
            time = row["time"]
            if "lat" in row:
                rows.append(row)
        if "lat" not in row and ("sub_sport" in row or "maker" in row or "file_type" in row):
            summaries.append(row)


def _read_definition(data: bytes, at: int) -> tuple[_Layout, int]:
    order = ">" if data[at + 2] else "<"
    message, count = struct.unpack_from(f"{order}HB", data, at + 3)
    wanted = {_TIME_FIELD: ("time", "I")} | (_RECORD_FIELDS if message == _RECORD else _SUMMARY_FIELDS.get(message, {}))
    end = at + 6 + 3 * count
    codes, names = order, []
    for number, size, _ in struct.iter_unpack("3B", data[at + 6 : end]):
        if number in wanted and size == struct.calcsize(order + wanted[number][1]):
            names.append(wanted[number][0])
            codes += wanted[number][1]
        else:
            codes += f"{size}x"
    if data[at] & 0x20:  # fields that an app added
        extra = data[end + 1 : end + 1 + 3 * data[end]]
        codes, end = f"{codes}{sum(extra[1::3])}x", end + 1 + len(extra)
    return _Layout(struct.Struct(codes), names), end
