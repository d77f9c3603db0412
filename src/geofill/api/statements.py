"""Parses `--clock`, `--same-moment`, `--together` and `--apart` into rules, against a run's devices and pictures."""

import calendar
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from enum import StrEnum
from pathlib import PurePath
from zoneinfo import available_timezones

import polars as pl

from geofill.core.errors import InputError
from geofill.core.items import DATE_ONLY, NAMELESS
from geofill.placing.rules import ClockRule, CompanionRule, Rules, SameMoment, Scope
from geofill.text.times import DAY_S, read_offset

_DATE = re.compile(r"(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?)?")
_DEVICES_LISTED = 20


class Option(StrEnum):
    CLOCK = "--clock"
    SAME_MOMENT = "--same-moment"
    TOGETHER = "--together"
    APART = "--apart"


@dataclass(frozen=True)
class Statement:
    """One option's value, as it was typed."""

    option: Option
    text: str
    folders: tuple[str, ...] = ()
    """As in `Scope`."""
    remembered: bool = False
    """It was given in an earlier run, so what it names need not be part of this one."""

    def __str__(self) -> str:
        return f"{self.option} {self.text}"


class UnknownNameError(InputError):
    """A statement names a device, track or picture that the run does not have."""


def read_rules(statements: Iterable[Statement], items: pl.DataFrame, tracks: pl.DataFrame) -> Rules:
    """Names are looked up among the items in each statement's folders. `--apart` overrides `--together`."""
    rules: list[ClockRule | SameMoment | CompanionRule] = []
    for statement in sorted(statements, key=lambda one: one.option is Option.APART):
        own = items.filter(Scope(folders=statement.folders).holds_for(pl.col("id")))
        devices = own["device"].unique().fill_null(NAMELESS).rename("name")
        try:
            match statement.option:
                case Option.CLOCK:
                    rules.append(read_clock(statement, devices))
                case Option.SAME_MOMENT:
                    rules.append(read_same_moment(statement, own))
                case _:
                    rules.append(read_companions(statement, pl.concat([devices, tracks["track"].unique()])))
        except UnknownNameError:
            if not statement.remembered:
                raise
    return Rules(
        tuple(rule for rule in rules if isinstance(rule, ClockRule)),
        tuple(rule for rule in rules if isinstance(rule, SameMoment)),
        tuple(rule for rule in rules if isinstance(rule, CompanionRule)),
    )


def read_clock(statement: Statement, devices: pl.Series) -> ClockRule:
    text, scope = _split_dates(statement)
    name, equals, value = text.rpartition("=")
    ahead_s = read_offset(value)
    zone = None if ahead_s is not None else _read_zone(value)
    if ahead_s is None and zone is None:
        raise InputError(
            f"{statement}: expected DEVICE=+2:07:00 (how far its clock is ahead; also -9h or +365d 1:00) "
            "or DEVICE=Europe/Berlin (the zone that it is set to)"
        )
    if not equals and len(devices) != 1:
        raise UnknownNameError(f"{statement}: say which device, as in DEVICE={value}. {_listed(devices)}")
    return ClockRule(find_device(name, devices, statement) if equals else devices[0], ahead_s, zone, scope)


def read_companions(statement: Statement, devices: pl.Series) -> CompanionRule:
    text, scope = _split_dates(statement)
    names = tuple(find_device(name, devices, statement) for name in _split_names(text, devices))
    if len(set(names)) < 2:
        raise InputError(f"{statement}: expected two different devices, as in CAMERA+PHONE. {_listed(devices)}")
    return CompanionRule(names, statement.option is Option.TOGETHER, scope)


def read_same_moment(statement: Statement, items: pl.DataFrame) -> SameMoment:
    first, _, second = statement.text.partition("=")
    if not first or not second:
        raise InputError(f"{statement}: name two pictures, as in IMG_2041.HEIC=DSC_0012.JPG")
    both = items[[find_item(first, items), find_item(second, items)]]
    if both.select((pl.col("taken").is_null() | DATE_ONLY).any()).item():
        raise InputError(f"{statement}: both pictures need a time of day")
    if both["device"].n_unique() == 1 or both["user"].n_unique() > 1:
        raise InputError(f"{statement}: expected pictures from two devices of one user")
    return SameMoment(*both["id"])


def find_device(name: str, devices: pl.Series, statement: Statement) -> str:
    """The device's full name. Case and spacing are ignored, and a unique part is enough."""
    known, wanted = pl.col("name"), _folded(pl.lit(name))
    partly = _folded(known).str.contains(wanted, literal=True) & (wanted != "")
    for matches in (known == name.strip(), _folded(known) == wanted, partly):
        found = devices.unique().to_frame("name").filter(matches)["name"]
        if len(found) == 1:
            return str(found[0])
        if len(found):
            raise InputError(f'{statement}: "{name.strip()}" fits more than one device. {_listed(found)}')
    raise UnknownNameError(f'{statement}: no device is called "{name.strip()}". {_listed(devices)}')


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
    raise UnknownNameError(f'--same-moment: no picture is called "{name}"')


def _folded(name: pl.Expr) -> pl.Expr:
    return name.str.to_lowercase().str.replace_all(r"[^\w+]|_", "")


def _listed(devices: pl.Series) -> str:
    names = devices.unique().sort()
    more = f" and {len(names) - _DEVICES_LISTED:,} more" if len(names) > _DEVICES_LISTED else ""
    return "The devices are: " + ", ".join(f'"{name}"' for name in names[:_DEVICES_LISTED]) + more


def _split_names(text: str, devices: pl.Series) -> list[str]:
    """Splits at `+`, except inside a name such as "Galaxy S9+"."""
    with_plus = devices.filter(devices.str.contains("+", literal=True)).unique()
    whole: Sequence[str] = sorted(with_plus, key=len, reverse=True)
    pattern = "".join(rf"\s*{re.escape(name)}\s*(?=\+|$)|" for name in whole) + r"[^+]+"
    return re.findall(pattern, text, re.IGNORECASE)


def _read_zone(text: str) -> str | None:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}
    return zones.get(text.strip().lower().replace(" ", "_"))


def _split_dates(statement: Statement) -> tuple[str, Scope]:
    text, at, dates = statement.text.rpartition("@")
    always = Scope(folders=statement.folders)
    if not at or not re.fullmatch(r"[\dT\s.:/-]*", dates):
        return statement.text, always
    first, dots, last = (part.strip() for part in dates.partition(".."))
    try:
        start = _period(first).start if first or not dots else always.start
        end = _period(last or first).end if last or not dots else always.end
    except ValueError:
        raise InputError(f"{statement}: expected dates as in @2024-05-03..2024-05-17") from None
    if start >= end:
        raise InputError(f"{statement}: the range of dates ends before it starts")
    return text, replace(always, start=start, end=end)


def _period(text: str) -> Scope:
    """A year, a month, a day, a minute or a second."""
    parts = _DATE.fullmatch(text)
    if not parts:
        raise ValueError(text)
    if parts[4]:
        day, hour = date(*map(int, parts.groups()[:3])), time(int(parts[4]), int(parts[5]), int(parts[6] or 0))
        moment = calendar.timegm(datetime.combine(day, hour).timetuple())
        return Scope(moment, moment + (1 if parts[6] else 60))
    year, month = int(parts[1]), int(parts[2] or 12)
    first = date(year, int(parts[2] or 1), int(parts[3] or 1))
    last = date(year, month, int(parts[3] or calendar.monthrange(year, month)[1]))
    return Scope(calendar.timegm(first.timetuple()), calendar.timegm(last.timetuple()) + DAY_S)
