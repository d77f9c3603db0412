"""Checks what the page asks to be done, and answers in JSON."""

import json
from contextlib import AbstractContextManager
from typing import Any

import polars as pl

from geofill.core.errors import InputError
from geofill.placing.timeline.stamps import read_stamps
from geofill.reviewing.desk import Desk, Outcome, StalePage, WritePlan
from geofill.reviewing.overview import columns_json, for_page, with_json
from geofill.reviewing.rules import cleared, statement_for
from geofill.reviewing.tiles import allow_tiles, set_tile_server
from geofill.storing.statements import Option
from geofill.text.times import offset_text

WRITE_OPTIONS = {
    "embed": "Write inside the files, where that is safe, and not to sidecars",
    "lightroom": "Name new sidecars as Lightroom does",
    "times": "Also write corrected capture times",
    "places": "Also write city, region and country",
    "altitude": "Also write the track's altitude",
}


class Body:
    """A request's fields, each of which is checked when it is asked for."""

    def __init__(self, fields: object) -> None:
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}

    def one(self, name: str, *kinds: type) -> Any:
        return self._checked(name, type(self.fields.get(name)) in kinds)

    def choice(self, name: str, *choices: str | None) -> Any:
        return self._checked(name, self.fields.get(name, "") in choices)

    def many(self, name: str, allowed: range | list[str], length: int | None = None) -> Any:
        values = self.one(name, list)
        return self._checked(name, length in (None, len(values)) and all(_is_in(value, allowed) for value in values))

    def position(self) -> tuple[float, float]:
        values = self.one("position", list)
        self._checked("position", len(values) == 2 and all(type(value) in (int, float) for value in values))
        lat, lon = self._checked("position", abs(values[0]) <= 90 and abs(values[1]) <= 180)
        if lat == lon == 0:
            raise InputError("0, 0 stands for no position in photo files: choose a point beside it.")
        return float(lat), float(lon)

    def _checked(self, name: str, valid: bool) -> Any:
        if not valid:
            raise InputError(f"the request's `{name}` is missing or wrong")
        return self.fields.get(name)


def _is_in(value: object, allowed: range | list[str]) -> bool:
    return type(value) is (int if isinstance(allowed, range) else str) and value in allowed


class Requests:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._previewed: dict[int, WritePlan] = {}  # the last plan, by the revision that it was made for

    def verdicts(self, body: Body) -> str:
        with self._turn(body):
            verdict = body.choice("verdict", "accepted", "rejected", "moved", None)
            numbers = body.many("items", range(len(self._desk.sheet.items)))
            outcome = self._desk.decide(verdict, numbers, body.position() if verdict == "moved" else None)
            return self._answer(outcome, decided=len(outcome.items))

    def undo(self, body: Body) -> str:
        with self._turn(body):
            outcome = self._desk.undo()
            return self._answer(outcome, undone=outcome is not None, items=outcome and outcome.items)

    def clocks(self, body: Body) -> str:
        with self._turn(body):
            sheet, prefix, said = self._desk.sheet, self._desk.library.prefix, self._desk.library.decisions.statements
            number = body.one("clock", int)
            if number not in sheet.layout["clock"].drop_nulls().unique().to_list():
                raise InputError("None of this folder's photos has that clock.")
            clock = sheet.placement.clocks.row(number, named=True)
            if "company" in body.fields:
                kind = body.choice("company", "together", "apart", None)
                kept = cleared(clock, said, Option.TOGETHER, Option.APART)
                new = [statement_for(clock, sheet.items, prefix, Option[kind.upper()])] if kind else []
            else:
                ahead = self._ahead_by_pair(body) if "same" in body.fields else body.one("ahead", str, type(None))
                kept = cleared(clock, said, Option.CLOCK)
                new = [statement_for(clock, sheet.items, prefix, Option.CLOCK, ahead.strip())] if ahead else []
            self._desk.set_statements(kept + new)
            return self._answer()

    def plan(self, body: Body) -> str:
        with self._turn(body):
            plan = self._desk.plan_write(body.many("options", list(WRITE_OPTIONS)))
            self._previewed = {self._desk.revision: plan}
            return self._answer(lines=plan.lines, files=plan.files)

    def write(self, body: Body) -> str:
        """Writes only the plan that this page previewed, and only if nothing was decided since."""
        with self._turn(body):
            if not (plan := self._previewed.get(self._desk.revision)):
                raise StalePage("Something changed since this preview, so nothing was written. Open Write again.")
            return self._answer(lines=self._desk.write(plan))

    def tiles(self, body: Body) -> str:
        if "url" in body.fields:
            tiles = set_tile_server(body.one("url", str), body.one("credit", str))
        else:
            tiles = allow_tiles(body.one("host", str), body.one("on", bool))
        return json.dumps(tiles.for_page())

    def _turn(self, body: Body) -> AbstractContextManager[None]:
        return self._desk.turn(body.one("revision", int), body.one("edition", str))

    def _ahead_by_pair(self, body: Body) -> str:
        sheet = self._desk.sheet
        own, other = body.many("same", range(len(sheet.items)), length=2)
        ahead = read_stamps(sheet.items["taken"][[own]]).select(pl.col("wall") - sheet.layout["time"][[other]]).item()
        if ahead is None:
            raise InputError("Both photos need a time.")
        return offset_text(ahead)

    def _answer(self, outcome: Outcome | None = None, **values: object) -> str:
        changes = outcome.changes if outcome else None
        ready = {} if changes is None else {"changes": columns_json(for_page(changes))}
        return with_json(values | {"standing": self._desk.standing}, **ready)
