"""Reads what the user says about clocks and companions."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import PurePath
from zoneinfo import available_timezones

import polars as pl

from geofill.core.errors import InputError
from geofill.placing.timeline.stamps import DAY_S, HOUR_S

_YEAR_S = 365 * DAY_S
_UNITS = {
    spelling: seconds
    for spellings, seconds in (
        ("y yr year years", _YEAR_S),
        ("d day days", DAY_S),
        ("h hr hrs hour hours", HOUR_S),
        ("m min mins minute minutes", 60),
        ("s sec secs second seconds", 1),
    )
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d{1,12}(?:\.\d+)?) ?([a-z]+)[ ,]*")
_DIAL = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_DATE = re.compile(r"(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?)?")
_LARGEST_S = 3000 * _YEAR_S
_DEVICES_LISTED = 20


@dataclass(frozen=True)
class Dates:
    """A range of days, in seconds since 1970 of whichever time it is compared with."""

    start: float = float("-inf")
    end: float = float("inf")

    def hold(self, seconds: pl.Expr) -> pl.Expr:
        return seconds.is_between(self.start, self.end, closed="left")


@dataclass(frozen=True)
class GivenClock:
    devices: list[int]
    dates: Dates
    ahead_s: float | None
    zone: str | None


@dataclass(frozen=True)
class GivenCompany:
    sides: list[list[int]]
    dates: Dates
    together: bool


class UnknownDeviceError(InputError):
    pass


def read_clock(text: str, devices: pl.DataFrame) -> GivenClock:
    option = f"--clock {text}"
    statement, dates = _split_dates(text, option)
    name, equals, value = statement.rpartition("=")
    ahead_s = read_offset(value)
    zone = None if ahead_s is not None else _read_zone(value)
    if ahead_s is None and zone is None:
        raise InputError(
            f"{option}: expected DEVICE=+2:07:00 (how far its clock is ahead; also -9h or +365d 1:00) "
            "or DEVICE=Europe/Berlin (the zone that it is set to)"
        )
    cameras = devices.filter(~pl.col("track"))
    if not equals and cameras["name"].n_unique() > 1:
        raise InputError(f"{option}: say which device, as in DEVICE={value}. {_listed(cameras)}")
    return GivenClock(
        find_devices(name, cameras, option) if equals else cameras["device"].to_list(), dates, ahead_s, zone
    )


def read_company(text: str, devices: pl.DataFrame, *, together: bool) -> GivenCompany:
    option = f"--{'together' if together else 'apart'} {text}"
    statement, dates = _split_dates(text, option)
    sides = [find_devices(name, devices, option) for name in _split_names(statement, devices)]
    if len({tuple(side) for side in sides}) < 2:
        raise InputError(f"{option}: expected two different devices, as in CAMERA+PHONE. {_listed(devices)}")
    return GivenCompany(sides, dates, together)


def read_offset(text: str) -> float | None:
    """Seconds from `+2:07:00`, `-9h`, `2 h 7 min fast` or `+1y 3d 2:07`; None if it is no offset."""
    rest = " ".join(text.lower().replace("−", "-").split())
    sign = -1 if rest.startswith("-") or rest.endswith(("slow", "behind")) else 1
    rest = re.sub(r"^[+-] ?| ?(fast|ahead|slow|behind)$", "", rest)
    if rest == "0":
        return 0.0
    parts = []
    while (amount := _AMOUNT.match(rest)) and amount[2] in _UNITS:
        parts.append(float(amount[1]) * _UNITS[amount[2]])
        rest = rest[amount.end() :]
    if dial := _DIAL.fullmatch(rest):
        parts.append(int(dial[1]) * HOUR_S + int(dial[2]) * 60 + float(dial[3] or 0))
    elif rest:
        return None
    return sign * sum(parts) if parts and sum(parts) < _LARGEST_S else None


def find_devices(name: str, devices: pl.DataFrame, option: str) -> list[int]:
    """The devices of that name, one for each user. Case and spacing are ignored, and a unique part is enough."""
    known, wanted = pl.col("name"), _folded(pl.lit(name))
    partly = _folded(known).str.contains(wanted, literal=True) & (wanted != "")
    for matches in (known == name.strip(), _folded(known) == wanted, partly):
        found = devices.filter(matches)
        if found["name"].n_unique() == 1:
            return found["device"].to_list()
        if len(found):
            raise InputError(f'{option}: "{name.strip()}" fits more than one device. {_listed(found)}')
    raise UnknownDeviceError(f'{option}: no device is called "{name.strip()}". {_listed(devices)}')


def find_item(name: str, items: pl.DataFrame) -> int:
    """The row of the picture with that id, or whose path ends so."""
    tail = "/" + "/".join(part for part in PurePath(name.strip()).parts if part.strip("./\\")).lower()
    path = ("/" + pl.coalesce("path", "id")).str.replace_all("\\", "/", literal=True).str.to_lowercase()
    for matches in (pl.col("id") == name.strip(), path.str.ends_with(tail)):
        rows = items.select(matches.arg_true()).to_series()
        if len(rows) == 1:
            return int(rows[0])
        if len(rows):
            raise InputError(f'--same-moment: {len(rows)} pictures are called "{name}"; give its folder too')
    raise InputError(f'--same-moment: no picture is called "{name}"')


def _folded(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.replace_all(r"[^\w+]|_", "")


def _listed(devices: pl.DataFrame) -> str:
    names = devices["name"].unique().sort()
    more = f" and {len(names) - _DEVICES_LISTED:,} more" if len(names) > _DEVICES_LISTED else ""
    return "The devices are: " + ", ".join(f'"{name}"' for name in names[:_DEVICES_LISTED]) + more


def _split_names(text: str, devices: pl.DataFrame) -> list[str]:
    """Splits at `+`, except inside a name such as "Galaxy S9+"."""
    with_plus = devices["name"].filter(devices["name"].str.contains("+", literal=True)).unique()
    whole: Sequence[str] = sorted(with_plus, key=len, reverse=True)
    pattern = "".join(rf"\s*{re.escape(name)}\s*(?=\+|$)|" for name in whole) + r"[^+]+"
    return re.findall(pattern, text, re.IGNORECASE)


def _read_zone(text: str) -> str | None:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
    return zones.get(text.strip().lower().replace(" ", "_"))


def _split_dates(text: str, option: str) -> tuple[str, Dates]:
    statement, at, dates = text.rpartition("@")
    if not at or not re.fullmatch(r"[\dT\s.:/-]*", dates):
        return text, Dates()
    first, dots, last = (part.strip() for part in dates.partition(".."))
    try:
        start = _period(first).start if first or not dots else Dates().start
        end = _period(last or first).end if last or not dots else Dates().end
    except ValueError:
        raise InputError(f"{option}: expected dates as in @2024-05-03..2024-05-17") from None
    if start >= end:
        raise InputError(f"{option}: the range of dates ends before it starts")
    return statement, Dates(start, end)


def _period(text: str) -> Dates:
    """A year, a month, a day, a minute or a second."""
    parts = _DATE.fullmatch(text)
    if not parts:
        raise ValueError(text)
    if parts[4]:
        day, hour = date(*map(int, parts.groups()[:3])), time(int(parts[4]), int(parts[5]), int(parts[6] or 0))
        moment = calendar.timegm(datetime.combine(day, hour).timetuple())
        return Dates(moment, moment + (1 if parts[6] else 60))
    year, month = int(parts[1]), int(parts[2] or 12)
    first = date(year, int(parts[2] or 1), int(parts[3] or 1))
    last = date(year, month, int(parts[3] or calendar.monthrange(year, month)[1]))
    return Dates(calendar.timegm(first.timetuple()), calendar.timegm(last.timetuple()) + DAY_S)
