"""Parses `--clock`, `--same-moment`, `--together` and `--apart` into rules, against a run's devices and pictures."""

import calendar
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from itertools import product
from pathlib import PurePath

import polars as pl

from geofill.core.errors import InputError
from geofill.core.items import DATE_ONLY, NAMELESS, RECORDED
from geofill.placing.rules import ClockRule, CompanionRule, Rules, SameMoment, Scope
from geofill.storing.statements import Option, Statement
from geofill.text.times import DAY_S, read_offset, read_zone

_DATE = re.compile(r"(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?)?")
_DEVICES_LISTED = 20

DEVICE = pl.col("device").fill_null(NAMELESS)
_SERIAL = r" #\S+$"

_Rule = ClockRule | SameMoment | CompanionRule


def read_rules(statements: Iterable[Statement], items: pl.DataFrame, tracks: pl.DataFrame) -> Rules:
    """A wrong name is an error only in what was just typed: a remembered statement may be about other pictures."""
    rules: list[_Rule] = []
    for statement in (one for one in statements if one.option is not Option.TRACK):
        own = items.filter(scope_of(statement).holds_for(pl.col("id")))
        if statement.devices:
            rules += _recalled(statement, own, tracks)
        elif statement.folders:
            with suppress(InputError):
                rules.append(_typed(statement, own, tracks))
        else:
            rules.append(_typed(statement, own, tracks))
    return Rules(
        tuple(rule for rule in rules if isinstance(rule, ClockRule)),
        tuple(rule for rule in rules if isinstance(rule, SameMoment)),
        tuple(rule for rule in rules if isinstance(rule, CompanionRule)),
    )


def witnesses_among(items: pl.DataFrame, statement: Statement) -> pl.DataFrame:
    """The pictures by which the statement is known."""
    found = items.filter(RECORDED.is_in(statement.witnesses) | pl.col("taken").is_in(statement.witnesses))
    models = [re.sub(_SERIAL, "", name) for name in statement.devices]
    return found.filter(DEVICE.str.replace(_SERIAL, "").is_in(models)) if models else found


def _typed(statement: Statement, items: pl.DataFrame, tracks: pl.DataFrame) -> _Rule:
    devices = items["device"].unique().fill_null(NAMELESS).rename("name")
    match statement.option:
        case Option.CLOCK:
            return read_clock(statement, devices)
        case Option.SAME_MOMENT:
            return read_same_moment(statement, items)
        case _:
            return read_companions(statement, pl.concat([devices, tracks["track"].unique()]))


def _recalled(statement: Statement, items: pl.DataFrame, tracks: pl.DataFrame) -> Iterator[_Rule]:
    witnesses = witnesses_among(items, statement)
    if statement.option is Option.SAME_MOMENT:
        first, second = (
            witnesses.filter(taken == RECORDED, _is_same_model(device))["id"]
            for device, taken in zip(statement.devices, statement.witnesses, strict=True)
        )
        if len(first) and len(second):
            yield SameMoment(first[0], second[-1])
        return
    # A name depends on what else a run holds: twin cameras get their serial numbers, and twin tracks their paths.
    present, track_names = set(items.select(DEVICE.unique()).to_series()), tracks["track"].unique().to_list()
    names = [
        sorted(
            ({name} & present)
            | set(witnesses.select(DEVICE.filter(_is_same_model(name))).to_series())
            | {
                track
                for track in track_names
                if name in (track, os.path.basename(track)) or track == os.path.basename(name)
            }
        )
        for name in statement.devices
    ]
    if statement.option is Option.CLOCK:
        rule = read_clock(statement, pl.Series(statement.devices))
        yield from (replace(rule, device=name) for name in names[0])
    else:
        together, scope = statement.option is Option.TOGETHER, scope_of(statement)
        yield from (CompanionRule(each, together, scope) for each in product(*names) if len(set(each)) == len(each))


def _is_same_model(name: str) -> pl.Expr:
    """Two serial numbers that differ are two cameras."""
    model = re.sub(_SERIAL, "", name)
    return DEVICE.str.replace(_SERIAL, "") == model if name == model else DEVICE.is_in([name, model])


def read_clock(statement: Statement, devices: pl.Series) -> ClockRule:
    text, scope = split_dates(statement.text)[0], scope_of(statement)
    name, equals, value = text.rpartition("=")
    ahead_s = read_offset(value)
    zone = None if ahead_s is not None else read_zone(value)
    if ahead_s is None and zone is None:
        raise InputError(
            f"{statement}: expected DEVICE=+2:07:00 (how far its clock is ahead; also -9h or +365d 1:00) "
            "or DEVICE=Europe/Berlin (the zone that it is set to)"
        )
    if not equals and len(devices) != 1:
        raise InputError(f"{statement}: say which device, as in DEVICE={value}. {_listed(devices)}")
    return ClockRule(find_device(name, devices, statement) if equals else devices[0], ahead_s, zone, scope)


def read_companions(statement: Statement, devices: pl.Series) -> CompanionRule:
    text, scope = split_dates(statement.text)[0], scope_of(statement)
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
    raise InputError(f'{statement}: no device is called "{name.strip()}". {_listed(devices)}')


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


def split_dates(typed: str) -> tuple[str, str]:
    """What is said, and the dates after its `@`, if any."""
    text, at, dates = typed.rpartition("@")
    return (text, dates or " ") if at and re.fullmatch(r"[\dT\s.:/-]*", dates) else (typed, "")


def scope_of(statement: Statement) -> Scope:
    always, dates = Scope(folders=statement.folders, excepted=statement.excepted), split_dates(statement.text)[1]
    if not dates or statement.option in (Option.TRACK, Option.SAME_MOMENT):
        return always
    first, dots, last = (part.strip() for part in dates.partition(".."))
    try:
        start = _period(first).start if first or not dots else always.start
        end = _period(last or first).end if last or not dots else always.end
    except ValueError:
        raise InputError(f"{statement}: expected dates as in @2024-05-03..2024-05-17") from None
    if start >= end:
        raise InputError(f"{statement}: the range of dates ends before it starts")
    return replace(always, start=start, end=end)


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
