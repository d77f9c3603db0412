"""Does what the page asks, and answers in JSON."""

import json
from functools import partial

from geofill.core.errors import InputError
from geofill.reviewing.body import Body
from geofill.reviewing.clock_statements import cleared, statement_for
from geofill.reviewing.overview import columns_json, for_page, with_json
from geofill.reviewing.revisions import Window
from geofill.reviewing.session import ReviewSession
from geofill.reviewing.tiles import allow_tiles, set_tile_server
from geofill.reviewing.verdicts import Action
from geofill.reviewing.wording import WRITE_OPTIONS, summary_for_page
from geofill.storing.statements import Option
from geofill.text.times import offset_text


class Requests:
    def __init__(self, session: ReviewSession) -> None:
        self._session = session

    def verdicts(self, body: Body) -> str:
        with self._session.locked(window := body.window()):
            action = Action(body.choice("verdict", *Action))
            numbers = body.many("items", range(len(self._session.table.items)))
            target = body.target(action) if action in (Action.MOVED, Action.PINNED) else None
            return self._answer(window, decided=len(self._session.decide(window, action, numbers, target)))

    def undo(self, body: Body) -> str:
        with self._session.locked(window := body.window()):
            undone, items = self._session.undo(window)
            return self._answer(window, undone=undone, items=items)

    def settle(self, body: Body) -> str:
        self._session.settle()
        return "{}"

    def news(self, body: Body) -> str:
        """What has changed since the window last heard."""
        with self._session.locked():
            return self._answer(body.window())

    def clocks(self, body: Body) -> str:
        with self._session.locked(window := body.window()):
            table, library = self._session.table, self._session.library
            if not (clock := self._session.clock(window, body.one("clock", int))):
                raise InputError("None of this folder's photos has that clock.")
            said, about = library.decisions.statements, partial(statement_for, clock, table.items, library.prefix)
            if "relation" in body.fields:
                kind = body.choice("relation", "together", "apart", None)
                kept = cleared(clock, said, Option.TOGETHER, Option.APART)
                new, subject = [about(Option[kind.upper()])] if kind else [], "companion"
            else:
                ahead = self._ahead_by_pair(body) if "same" in body.fields else body.ahead()
                kept = cleared(clock, said, Option.CLOCK)
                new, subject = [about(Option.CLOCK, ahead)] if ahead else [], "clock"
            self._session.set_statements(window, kept + new, f"the decision on the {subject} of {clock['device']}")
            return self._answer(window)

    def track(self, body: Body) -> str:
        with self._session.locked(window := body.window()):
            library, name = self._session.library, body.one("name", str)
            new = library.keep_track(name, body.content())
            kept = [one for one in library.decisions.statements if one.text != new.text]
            self._session.set_statements(window, [*kept, new], f"adding the track {name}")
            return self._answer(window)

    def plan(self, body: Body) -> str:
        window, options = body.window(), body.many("options", list(WRITE_OPTIONS))
        with self._session.locked():
            plan = self._session.plan_write(window, options)
            return self._answer(window, summary=summary_for_page(plan.preview), files=plan.files)

    def write(self, body: Body) -> str:
        with self._session.locked(window := body.window()):
            return self._answer(window, summary=summary_for_page(self._session.write(window)))

    def tiles(self, body: Body) -> str:
        if "url" in body.fields:
            tiles = set_tile_server(body.one("url", str), body.one("credit", str))
        else:
            tiles = allow_tiles(body.one("host", str), body.one("on", bool))
        return json.dumps(tiles.for_page())

    def _ahead_by_pair(self, body: Body) -> str:
        layout = self._session.table.layout
        own, other = body.many("same", range(len(layout)), length=2)
        if layout["time"][own] is None or layout["time"][other] is None:
            raise InputError("Both photos need a time.")
        return offset_text(layout["time"][own] + layout["ahead"][own] - layout["time"][other])

    def _answer(self, window: Window, **values: object) -> str:
        changes = self._session.revisions.changes_for(window)
        ready = {} if changes is None else {"changes": columns_json(for_page(changes))}
        return with_json(values | {"status": self._session.status(window.name)}, **ready)
