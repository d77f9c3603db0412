"""What Exif says about a picture, in whichever kind of file it is found."""

import re
from functools import lru_cache

from geofill.core.flags import Flag
from geofill.metadata.errors import Unreadable
from geofill.metadata.tiff import Directory, Tiff, Values, bytes_at, number_at
from geofill.reading.media.fix_quality import accuracy_of
from geofill.reading.media.maker_notes import read_maker_note
from geofill.reading.media.tags import Tags, caption_of, text_of
from geofill.reading.media.values import degrees, has_hour, has_zone, is_zone, iso_time, numbers_in, with_zone

_DESCRIPTION, _MAKE, _MODEL, _SOFTWARE, _EXIF, _GPS = 0x010E, 0x010F, 0x0110, 0x0131, 0x8769, 0x8825
_TAKEN, _DIGITIZED, _OFFSET_TAKEN, _OFFSET_DIGITIZED, _SUBSECONDS = 0x9003, 0x9004, 0x9011, 0x9012, 0x9291
_MAKER_NOTE, _COMMENT, _FILE_SOURCE, _SERIAL, _DNG_SERIAL = 0x927C, 0x9286, 0xA300, 0xA431, 0xC62F
_SAVED, _OFFSET_SAVED, _WINDOWS_TITLE, _WINDOWS_KEYWORDS = 0x0132, 0x9010, 0x9C9B, 0x9C9E
_ZONE_HOURS, _DNG_MAKER_NOTE = 0x882A, 0xC634
_RATING, _WINDOWS_AUTHOR = 0x4746, 0x9C9D
_CREDITS = {0x013B: "XMP-dc:Creator", 0x8298: "XMP-dc:Rights"}
MAIN_TAGS = frozenset(
    {_DESCRIPTION, _MAKE, _MODEL, _SOFTWARE, _EXIF, _GPS, _TAKEN, _DIGITIZED, _OFFSET_TAKEN, _OFFSET_DIGITIZED}
    | {_SUBSECONDS, _COMMENT, _FILE_SOURCE, _SERIAL, _DNG_SERIAL, _WINDOWS_TITLE, _WINDOWS_KEYWORDS}
    | {_SAVED, _OFFSET_SAVED, _ZONE_HOURS, _RATING, _WINDOWS_AUTHOR, *_CREDITS}
)
_LAT_SIDE, _LAT, _LON_SIDE, _LON, _GPS_TIME, _STATUS, _METHOD, _GPS_DATE, _ERROR = 1, 2, 3, 4, 7, 9, 27, 29, 31
_ALTITUDE, _DOP = 6, 11
GPS_TAGS = frozenset(
    {_LAT_SIDE, _LAT, _LON_SIDE, _LON, _GPS_TIME, _STATUS, _METHOD, _GPS_DATE, _ERROR, _ALTITUDE, _DOP}
)

_SCANNING_PROGRAM = re.compile(r"vuescan|silverfast|epson scan|scangear|photoscan|scansnap|camscanner", re.IGNORECASE)


def read_exif(block: bytes) -> Tags:
    """A damaged block gives a `problem`, so that the file's other layers are still read."""
    try:
        tiff = Tiff(block.removeprefix(b"Exif\0\0"))
    except Unreadable as cause:
        return Tags(problem=str(cause))
    return tags_of_tiff(tiff, tiff.directory(tiff.first))


def tags_of_tiff(tiff: Tiff, first: Directory) -> Tags:
    """Reads the maker note only if the standard tags lack the time zone or the serial number."""
    main = tiff.values(first, MAIN_TAGS)
    second = tiff.directory(number_at(main, _EXIF))
    exif = tiff.values(second, MAIN_TAGS)
    tags = tags_of_directories(main | exif, tiff.values(at, GPS_TAGS) if (at := number_at(main, _GPS)) else {})
    lacks_zone = has_hour(tags.taken) and not has_zone(tags.taken)
    if lacks_zone or not tags.serial:
        zone = None
        if notes := second.pointers(_MAKER_NOTE) or first.pointers(_DNG_MAKER_NOTE):
            zone, serial, tags.live_id = read_maker_note(tiff, notes[0], tags.make or "", tags.model or "", tags.taken)
            tags.serial = tags.serial or serial
        if zone is None and _ZONE_HOURS in exif and abs(number_at(exif, _ZONE_HOURS)) <= 14:
            zone = round(60 * number_at(exif, _ZONE_HOURS))
        if tags.taken and lacks_zone and zone is not None and is_zone(zone):
            tags.taken = with_zone(tags.taken, zone)
    return tags


def tags_of_directories(main: Values, gps: Values) -> Tags:
    """`main` has the `MAIN_TAGS` of both the first directory and the Exif directory."""
    text = {tag: text_of(value) for tag, value in main.items() if isinstance(value, bytes)}.get
    tags = Tags(make=text(_MAKE), model=text(_MODEL), serial=text(_SERIAL) or text(_DNG_SERIAL))
    # Once a program has saved the picture again, the offset of the saving time is that of its computer.
    offset = text(_OFFSET_TAKEN) or (text(_OFFSET_SAVED) if text(_SAVED) == text(_TAKEN) else None)
    tags.taken = _time(text(_TAKEN), text(_SUBSECONDS), offset)
    tags.states_offset = bool(text(_OFFSET_TAKEN) and tags.taken and has_zone(tags.taken))
    if not tags.taken:
        tags.created = _time(text(_DIGITIZED), None, text(_OFFSET_DIGITIZED))
        # Only a last resort, and never the source of an offset: a fix can be hours older than the picture.
        if not tags.created and has_hour(satellite_time := _satellite_time(gps)):
            tags.created = satellite_time
    tags.description = caption_of(text(_DESCRIPTION))
    if _WINDOWS_TITLE in main or _WINDOWS_KEYWORDS in main:
        tags.title = _windows_text(main, _WINDOWS_TITLE) or None
        tags.keywords = list(filter(None, _windows_text(main, _WINDOWS_KEYWORDS).split(";")))
    tags.extras = extras = {name: credit for tag, name in _CREDITS.items() if (credit := text(tag))}
    if _WINDOWS_AUTHOR in main and (author := _windows_text(main, _WINDOWS_AUTHOR)):
        extras.setdefault("XMP-dc:Creator", author)
    if 1 <= (stars := number_at(main, _RATING)) <= 5:
        extras["XMP-xmp:Rating"] = str(int(stars))
    if bytes_at(main, _COMMENT)[8:18] == b"Screenshot" or tags.description == "Screenshot":
        tags.origin = "screenshot"
    elif number_at(main, _FILE_SOURCE) in (1, 2) or "scan" in (text(_SOFTWARE) or "").lower():
        tags.origin = "scan" if not tags.model or _SCANNING_PROGRAM.search(text(_SOFTWARE) or "") else None
    if gps:
        _read_position(gps, tags)
    return tags


def _time(time: str | None, subseconds: str | None, offset: str | None) -> str | None:
    if time and len(time) == 19:
        time += f".{subseconds}{offset or ''}" if subseconds and subseconds.isdigit() else offset or ""
    return iso_time(time)


def _satellite_time(gps: Values) -> str | None:
    """In the form of `Tags.fix_time`."""
    clock = _numbers(gps, _GPS_TIME)
    if len(clock) != 3 or not (0 <= clock[0] < 24 and 0 <= clock[1] < 60 and 0 <= clock[2] < 60):
        return None
    of_day = f"{int(clock[0]):02}:{int(clock[1]):02}:{int(clock[2]):02}Z"
    if date := _date(bytes_at(gps, _GPS_DATE)):
        return f"{date[:10]}T{of_day}" if date >= "1990" else None
    return of_day if any(clock) else None


@lru_cache(maxsize=64)  # a day's pictures share it
def _date(raw: bytes) -> str | None:
    return iso_time(text_of(raw))


def _read_position(gps: Values, tags: Tags) -> None:
    lat_side, lon_side = bytes_at(gps, _LAT_SIDE).decode("latin-1"), bytes_at(gps, _LON_SIDE).decode("latin-1")
    tags.place(degrees(_numbers(gps, _LAT), lat_side), degrees(_numbers(gps, _LON), lon_side))
    if not tags.position:
        return
    if lat_side[:1].upper() not in ("N", "S") or lon_side[:1].upper() not in ("E", "W"):
        tags.position, tags.problem = None, "its position does not say which hemisphere it is in"
        return
    method = bytes_at(gps, _METHOD).replace(b"\0", b"").decode("latin-1")
    has_altitude = bool(number_at(gps, _ALTITUDE))
    tags.accuracy_m = accuracy_of(number_at(gps, _ERROR), number_at(gps, _DOP), method, has_altitude=has_altitude)
    tags.fix_time, tags.by_hand = _satellite_time(gps), "MANUAL" in method
    if bytes_at(gps, _STATUS).startswith(b"V"):
        tags.problem = "the GPS receiver had lost its fix, so the position may be an earlier one"
        tags.flags = Flag.LOST_FIX


def _numbers(directory: Values, tag: int) -> tuple[float, ...]:
    value = directory.get(tag, ())
    return numbers_in(value.decode("latin-1")) if isinstance(value, bytes) else value


def _windows_text(main: Values, tag: int) -> str:
    return bytes_at(main, tag).decode("utf-16-le", "replace").strip("\0 ")
