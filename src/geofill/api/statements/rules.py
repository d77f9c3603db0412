"""Parses `--clock`, `--same-moment`, `--together` and `--apart` into rules, against a run's devices and pictures."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import polars as pl

from geofill.api.statements.dates import scope_of, split_dates
from geofill.api.statements.names import find_device, find_item, list_devices, split_names
from geofill.core.errors import InputError
from geofill.core.items import DATE_ONLY, NAMELESS, RECORDED, SERIAL
from geofill.placing.rules import ClockRule, CompanionRule, Rules, SameMoment
from geofill.storing.statements import Option, Statement
from geofill.text.times import read_offset, read_zone

DEVICE = pl.col("device").fill_null(NAMELESS)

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
    """The items that have one of the statement's `witnesses` as their time, and a camera model that it names."""
    found = items.filter(RECORDED.is_in(statement.witnesses) | pl.col("taken").is_in(statement.witnesses))
    models = [re.sub(SERIAL, "", name) for name in statement.devices]
    return found.filter(DEVICE.str.replace(SERIAL, "").is_in(models)) if models else found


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
    """The rules of a remembered statement, for whatever its devices and pictures are called in this run."""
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
    model = re.sub(SERIAL, "", name)
    return DEVICE.str.replace(SERIAL, "") == model if name == model else DEVICE.is_in([name, model])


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
        raise InputError(f"{statement}: say which device, as in DEVICE={value}. {list_devices(devices)}")
    return ClockRule(find_device(name, devices, statement) if equals else devices[0], ahead_s, zone, scope)


def read_companions(statement: Statement, devices: pl.Series) -> CompanionRule:
    text, scope = split_dates(statement.text)[0], scope_of(statement)
    names = tuple(find_device(name, devices, statement) for name in split_names(text, devices))
    if len(set(names)) < 2:
        raise InputError(f"{statement}: expected two different devices, as in CAMERA+PHONE. {list_devices(devices)}")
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
