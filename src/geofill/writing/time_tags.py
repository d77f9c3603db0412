"""Which tags say a time in each kind of container."""

from datetime import UTC, datetime, timedelta

from geofill.core.mark import MIDDAY
from geofill.metadata import fields as names
from geofill.metadata.fields import Fields
from geofill.reading.media.values import iso_time
from geofill.writing.requests import Correction, Kind

Tags = dict[str, str | None]

_ALWAYS_DATED = {
    Kind.SIDECAR: (names.SIDECAR_TIME, "XMP-photoshop:DateCreated"),
    Kind.STILL: ("ExifIFD:DateTimeOriginal",),
    Kind.VIDEO: ("Keys:CreationDate", "QuickTime:CreateDate"),
}
_SAVED_WITHIN = timedelta(minutes=5)  # of a long exposure, by the camera's own clock
_RECORDED_WITHIN = timedelta(days=1)  # of a video's start, whatever its zone and length


def time_tags(time: Correction, present: Fields, kind: Kind) -> Tags:
    """The corrected time, in every tag that gives the capture time or that repeats the wrong one."""
    moment = datetime.fromisoformat(time.corrected if "T" in time.corrected else time.corrected + MIDDAY)
    offset = moment.isoformat(timespec="seconds")[19:]
    wall_clock, utc = (f"{each:%Y:%m:%d %H:%M:%S}" for each in (moment, moment.astimezone(UTC) if offset else moment))
    wrong = [time.recorded, *map(present.get, (names.MARK_TIME[0], "ExifIFD:DateTimeOriginal"))]
    tags: Tags = {**dict(zip(names.MARK_TIME, time[:3], strict=True)), names.MARK_COPIED_TIME: None}
    for name in names.DATES:
        if name in names.HEADER_DATES:
            is_wrong = _is_near(present.get(name), [present.get(names.HEADER_DATES[0])], _RECORDED_WITHIN)
        else:
            is_wrong = name in present if name in names.CAPTURE_DATES else _is_near(present.get(name), wrong)
        if not is_wrong and name not in _ALWAYS_DATED[kind]:
            continue
        if name.startswith("XMP"):
            tags[name] = time.corrected
        elif name.startswith(("ExifIFD", "IFD0")):
            tags[name] = wall_clock
            tags |= {names.OFFSETS[name]: offset or None} if name in names.OFFSETS else {}
        else:
            tags[name] = utc if name in names.HEADER_DATES else wall_clock + offset
    return tags | _iptc_tags(wall_clock, offset, present, wrong)


def copied_time_tags(taken: str | None, present: Fields) -> Tags:
    """Repeats the file's time in a sidecar that has none. Beside a position alone, Immich shifts the time it shows."""
    if names.SIDECAR_TIME in present and not holds_a_copy(present):
        return {}
    return {names.SIDECAR_TIME: taken, names.MARK_COPIED_TIME: taken}


def holds_a_copy(present: Fields) -> bool:
    """Whether a sidecar's time is still the one that we repeated. Programs that save it again drop the zone."""
    copy = present.get(names.MARK_COPIED_TIME)
    return copy is not None and names.wall_clock(copy) == names.wall_clock(present.get(names.SIDECAR_TIME, copy))


def _iptc_tags(wall_clock: str, offset: str, present: Fields, wrong: list[str | None]) -> Tags:
    """Only tags that are there change, and keep their length."""
    tags: Tags = {}
    for date, time in zip(names.IPTC_DATES[::2], names.IPTC_DATES[1::2], strict=True):
        written = f"{present.get(date)} {present.get(time, '')}"
        within = _SAVED_WITHIN if time in present else _RECORDED_WITHIN
        if date in present and (date == names.IPTC_DATES[0] or _is_near(written, wrong, within)):
            zone = present.get(time, "")[8:]
            tags |= {date: wall_clock[:10], time: wall_clock[11:] + (zone and (offset or zone))}
    return {name: value for name, value in tags.items() if len(present.get(name, "")) == len(value or "")}


def _is_near(date: str | None, others: list[str | None], within: timedelta = _SAVED_WITHIN) -> bool:
    own, *rest = (time and datetime.fromisoformat(time[:19]) for time in map(iso_time, (date, *others)))
    return isinstance(own, datetime) and any(isinstance(each, datetime) and abs(own - each) <= within for each in rest)
