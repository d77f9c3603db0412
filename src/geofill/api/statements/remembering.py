"""Which statements count in a run: those remembered for its files, less what it forgets, and those that it is given."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from geofill.api.loading.inputs import Loaded
from geofill.api.statements.dates import scope_of, split_dates
from geofill.api.statements.rules import DEVICE, read_rules, witnesses_among
from geofill.core.items import RECORDED
from geofill.core.paths import text_to_path
from geofill.placing.rules import Scope
from geofill.storing.statements import Option, Statement, with_witnesses

_RELATIONS = (Option.TOGETHER, Option.APART)


def recall(stored: Sequence[Statement], loaded: Loaded) -> dict[Statement, Statement]:
    """Maps each statement about the loaded folders to itself with the folders that its pictures have moved to."""
    found = {statement: _after_a_move(statement, loaded) for statement in stored}
    return {old: new for old, new in found.items() if any(_overlap(a, b) for a in new.folders for b in loaded.prefixes)}


def not_typed_anew(statements: Sequence[Statement], typed: Sequence[Statement]) -> list[Statement]:
    """Leaves out the tracks that are given again, perhaps at a new path."""
    return [old for old in statements if not any(_is_same_track(new, old) for new in typed)]


def applying(statements: Sequence[Statement], items: pl.DataFrame) -> tuple[Statement, ...]:
    """Those whose folders and dates hold any of the items."""

    def applies(statement: Statement) -> bool:
        holds = scope_of(statement).holds_for(pl.col("id"))
        if statement.devices and statement.option is not Option.SAME_MOMENT:
            holds &= _recorded_between(*_span(statement))
        return bool(items.select(holds.any()).item())

    return tuple(filter(applies, statements))


def forget(statements: Sequence[Statement], prefixes: Sequence[str], album: str | None) -> tuple[Statement, ...]:
    """What is left of the statements: each goes on holding outside these folders."""
    if album is not None:
        return tuple(one for one in statements if (one.album or "").casefold() != album.casefold())
    left = []
    for statement in statements:
        folders = tuple(folder for folder in statement.folders if not folder.startswith(tuple(prefixes)))
        if folders:
            left.append(replace(statement, folders=folders, excepted=tuple(sorted({*statement.excepted, *prefixes}))))
    return tuple(left)


def remember(
    earlier: Sequence[Statement], typed: Sequence[Statement], loaded: Loaded, prefixes: tuple[str, ...]
) -> tuple[Statement, ...]:
    """Adds what was typed, limited to these folders and to the dates of its pictures there. Raises for a wrong name."""
    if not (typed and prefixes):
        return tuple(earlier)
    own = loaded.items.filter(Scope(folders=prefixes).holds_for(pl.col("id")))
    statements, now = list(earlier), time.time_ns()
    for number, statement in enumerate(typed):
        new = _completed(replace(statement, folders=prefixes, made=now + number), own, loaded)
        if new is None:
            continue
        if new.option is Option.TRACK:  # its new path also serves the other folders that it was given for
            statements = [replace(old, text=new.text) if _is_same_track(new, old) else old for old in statements]
        statements = [*(old for old in statements if not _supersedes(new, old, own)), new]
    return tuple(statements)


def _span(statement: Statement) -> tuple[str, str]:
    """The first and the last second of one that has been remembered."""
    first, _, last = split_dates(statement.text)[1].partition("..")
    return first, last


def _recorded_between(first: str, last: str) -> pl.Expr:
    return RECORDED.str.head(19).is_between(pl.lit(first), pl.lit(last))


def _is_same_track(new: Statement, old: Statement) -> bool:
    moved = os.path.basename(old.text) == os.path.basename(new.text) and not os.path.exists(text_to_path(old.text))
    return new.option is old.option is Option.TRACK and (moved or old.text == new.text)


def _overlap(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _after_a_move(statement: Statement, loaded: Loaded) -> Statement:
    """If its pictures are gone from where they were, adds the loaded folders in which they are found."""
    was_at = statement.example or statement.folders[0]
    if not (statement.witnesses and os.path.isabs(was_at)) or os.path.lexists(text_to_path(was_at)):
        return statement
    known = Scope(folders=statement.folders + statement.excepted).holds_for(pl.col("id"))
    seen = witnesses_among(loaded.items, statement).filter(~known)["id"]
    new = [prefix for prefix in loaded.prefixes if seen.str.starts_with(prefix).any()]
    if not new:
        return statement
    # A renamed trip must not take its track to the rest of the library.
    folders = (os.path.commonpath(seen.filter(seen.str.starts_with(one)).map_elements(os.path.dirname)) for one in new)
    return replace(statement, folders=(*statement.folders, *(os.path.join(folder, "") for folder in folders)))


def _completed(statement: Statement, own: pl.DataFrame, loaded: Loaded) -> Statement | None:
    """With its devices' full names, its dates and its witnesses. `None` if it is about none of the `own` items."""
    if statement.option is Option.TRACK:
        return with_witnesses(statement, own)
    rules = read_rules([replace(statement, folders=())], loaded.items if loaded.has_tables else own, loaded.tracks)
    if rules.same_moments:
        ids = [rules.same_moments[0].first, rules.same_moments[0].second]
        pair = own.filter(pl.col("id").is_in(ids)).select("path", device=DEVICE, recorded=RECORDED)
        paths, devices, times = (tuple(column) for column in pair.iter_columns())
        text = "=".join(map(os.path.basename, paths))
        return (
            replace(statement, text=text, devices=devices, witnesses=times, example=paths[0])
            if len(pair) == 2
            else None
        )
    said, dates = split_dates(statement.text)
    if rules.clocks:
        devices, said = (rules.clocks[0].device,), f"{rules.clocks[0].device}={said.rpartition('=')[2].strip()}"
    else:
        devices = tuple(sorted(rules.companions[0].devices, key=lambda name: _share_located(own, name)))
        said = "+".join(devices)
    scope = scope_of(statement)
    pictures = own.filter(DEVICE.is_in(devices), RECORDED.is_not_null())
    if pictures.is_empty():
        return None
    days = pictures.select(RECORDED.str.head(10).sort()).to_series()
    span = (_moment(scope.start), _moment(scope.end - 1)) if dates else (f"{days[0]}T00:00:00", f"{days[-1]}T23:59:59")
    within = pictures.filter(_recorded_between(*span))
    return with_witnesses(replace(statement, text=f"{said}@{'..'.join(span)}", devices=devices), within)


def _share_located(items: pl.DataFrame, device: str) -> float:
    """A track has no items, and counts as located throughout."""
    return float(items.filter(device == DEVICE).select(pl.col("source").eq_missing("fix").mean().fill_null(1)).item())


def _moment(seconds: float) -> str:
    epoch = datetime(1970, 1, 1)
    low, high = ((end - epoch).total_seconds() for end in (datetime.min, datetime(9999, 12, 31)))
    return (epoch + timedelta(seconds=min(max(seconds, low), high))).isoformat(timespec="seconds")


def _supersedes(new: Statement, old: Statement, own: pl.DataFrame) -> bool:
    """Whether `new` covers all that `old` is about."""
    if not all(folder.startswith(new.folders) for folder in old.folders):
        return False
    if new.option is Option.TRACK:
        return _is_same_track(new, old)
    if new.option is Option.SAME_MOMENT:
        return any(_contradicted_by_pair(new, old, own))
    alike = new.option is old.option or (new.option in _RELATIONS and old.option in _RELATIONS)
    outer, inner = scope_of(new), scope_of(old)
    return alike and set(new.devices) == set(old.devices) and outer.start <= inner.start and inner.end <= outer.end


def _contradicted_by_pair(pair: Statement, old: Statement, own: pl.DataFrame) -> Iterator[bool]:
    """A stated clock goes before a pair, so an earlier one for the pair's camera has to go. So does an earlier try."""
    shares = [_share_located(own, device) for device in pair.devices]
    for device, taken, share in zip(pair.devices, pair.witnesses, shares, strict=True):
        if old.option is Option.SAME_MOMENT and share == min(shares):
            yield (device, taken) in zip(old.devices, old.witnesses, strict=True)
        elif old.option is Option.CLOCK and old.devices == (device,) and share < max(shares):
            first, last = _span(old)
            yield first <= taken[:19] <= last
