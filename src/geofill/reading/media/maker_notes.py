"""What only a maker note holds: the camera's time zone, an older body's serial number, and a Live Photo's id."""

import struct
from datetime import datetime
from typing import NamedTuple

from geofill.metadata.errors import Unreadable
from geofill.metadata.tiff import Tiff, Values, bytes_at, number_at
from geofill.reading.media.tags import text_of
from geofill.reading.media.values import iso_time, zone_between

_LONGEST_NOTE = 1 << 20
_CANON_NO_CITY = (0, 32766)
# Minutes east of UTC, in winter, of the cities in a Pentax's menu, by the camera's number for each.
_PENTAX_CITIES = (
    *(-660, -600, -540, -480, -480, -480, -420, -420, -360, -360, -300, -300, -300, -240, -240, -240, -180, -180, -180),
    *(60, 0, 60, 60, 60, 60, 120, 120, 120, 120, 180, 180, 210, 240, 300, 270, 300, 330, 330, 345, 360, 390, 420, 480),
    *(420, 480, 420, 420, 420, 480, 480, 480, 480, 480, 480, 540, 570, 540, 600, 600, 660, 720, 720, -300, 0, 60, 120),
    *(120, 180, 60, 60, 0, 60, 60, 60, 60),
)
# Sony stores each byte of some records as its cube, modulo 249.
_SONY_CIPHER = bytes.maketrans(bytes(byte**3 % 249 for byte in range(249)), bytes(range(249)))
_SONY_WITH_UTC = ("ILCE-7", "ILCE-7R", "ILCE-7S", "ILCE-7M2", "ILCE-5000", "ILCE-5100", "ILCE-6000", "ILCE-QX1")


class MakerNote(NamedTuple):
    zone_minutes: int | None = None
    """East of UTC, daylight saving included."""
    serial: str | None = None
    live_id: str | None = None


def read_maker_note(tiff: Tiff, at: int, make: str, model: str, taken: str | None) -> MakerNote:
    """The note that starts `at` an offset in `tiff`. Makers who keep a UTC time get their zone from `taken`.

    Editors often spoil a note's offsets, which must not cost the file its other tags.
    """
    try:
        return _by_maker(tiff, at, make, model, taken)
    except Unreadable, ValueError, OverflowError:
        return MakerNote()


def _by_maker(tiff: Tiff, at: int, make: str, model: str, taken: str | None) -> MakerNote:
    head = tiff.data[at : at + 14]
    if head == b"Apple iOS\0\0\1MM":
        return MakerNote(live_id=text_of(bytes_at(_rebased(tiff, at, b"MM").values(14, (0x11,)), 0x11)))
    if head.startswith(b"Nikon\0\2") and head[10:] in (b"II*\0", b"MM\0*"):
        return _nikon(Tiff(tiff.data[at + 10 : at + 0xFFFF].ljust(8)))
    if make == "Canon":
        return _canon(tiff.values(at, (0x0C, 0x35)))
    if pentax := _pentax_directory(tiff, at, head):
        return MakerNote(_pentax_zone(pentax))
    if head.startswith(b"Panasonic\0"):
        utc = text_of(bytes_at(tiff.values(at + 12, (0xAF,)), 0xAF))
    elif head.startswith((b"OLYMPUS\0", b"OM SYSTEM\0")):
        utc = _olympus_utc(tiff, at, 8 if head.startswith(b"OLYMPUS") else 12)
    elif model in _SONY_WITH_UTC:
        utc = _sony_utc(tiff.values(at + (12 if head.startswith(b"SONY") else 0), (0x9050,)))
    else:
        return MakerNote()
    if not (taken and (utc := iso_time(utc))):
        return MakerNote()
    # A camera whose zone was never set repeats its wall clock as UTC.
    return MakerNote(zone_between(datetime.fromisoformat(taken[:19]), datetime.fromisoformat(utc[:19])) or None)


def _rebased(tiff: Tiff, at: int, order: bytes) -> Tiff:
    """For a note whose offsets count from its own start."""
    return Tiff((b"MM\0*" if order == b"MM" else b"II*\0") + tiff.data[at + 4 : at + _LONGEST_NOTE].ljust(4))


def _nikon(note: Tiff) -> MakerNote:
    found = note.values(note.first, (0x1D, 0x24))
    zone = None
    if len(world_time := bytes_at(found, 0x24)) == 4:
        # Nikon's own programs swap the note's byte order and leave this record as it was.
        readings = (struct.unpack(f"{order}hBx", world_time) for order in (note.order, "<", ">"))
        zone = next(
            (east + 60 * (summer == 1) for east, summer in readings if east % 15 == 0 and abs(east) < 900), None
        )
    return MakerNote(zone, text_of(bytes_at(found, 0x1D)))


def _canon(found: Values) -> MakerNote:
    zone, serial = None, number_at(found, 0x0C)
    if len(time_info := found.get(0x35, ())) >= 3 and (time_info[1] or time_info[2] not in _CANON_NO_CITY):
        zone = (int(time_info[1]) + 2**31) % 2**32 - 2**31  # signed, in a record that is typed as unsigned
    return MakerNote(zone, str(serial) if serial else None)


def _pentax_directory(tiff: Tiff, at: int, head: bytes) -> Values:
    wanted = (0x22, 0x23, 0x24, 0x25, 0x26, 0x6B)
    if head.startswith(b"AOC\0"):
        return tiff.values(at + 6, wanted)
    for name in (b"PENTAX \0", b"RICOH\0"):
        if head.startswith((name + b"II", name + b"MM")):
            return _rebased(tiff, at, head[len(name) :][:2]).values(len(name) + 2, wanted)
    return {}


def _pentax_zone(found: Values) -> int | None:
    """The camera has a home city and a destination, each with its own daylight saving, and shows one of them."""
    if len(packed := bytes_at(found, 0x6B)) >= 4:
        away = packed[0] & 1
        city, summer = packed[2 + away], packed[0] >> (1 + away) & 1
    elif 0x23 + (away := int(number_at(found, 0x22) == 1)) in found:
        city, summer = int(number_at(found, 0x23 + away)), number_at(found, 0x25 + away) == 1
    else:
        return None
    return _PENTAX_CITIES[city] + 60 * summer if 0 <= city < len(_PENTAX_CITIES) else None


def _olympus_utc(tiff: Tiff, at: int, name_length: int) -> str | None:
    note = _rebased(tiff, at, tiff.data[at + name_length : at + name_length + 2])
    settings = number_at(note.values(name_length + 4, (0x2020,)), 0x2020)
    return text_of(bytes_at(note.values(settings, (0x0908,)), 0x0908))


def _sony_utc(found: Values) -> str | None:
    parts = bytes_at(found, 0x9050)[0x51:0x57].translate(_SONY_CIPHER)
    return "20{:02}-{}-{} {}:{}:{}".format(*parts) if len(parts) == 6 else None
