"""Writes positions to Immich and takes them back. A request goes out only after the journal can undo it."""

import math
from collections.abc import Sequence
from datetime import datetime, timezone
from itertools import batched
from typing import NamedTuple

import msgspec

from geofill.libraries.immich.assets import Asset, get_asset
from geofill.libraries.immich.changes import Change, ReadBack, confirm, plan_change, send
from geofill.libraries.immich.client import Client, RefusedError, several_at_once
from geofill.libraries.immich.marks import Stored, is_at, is_on_grid, on_grid, read_mark, remove_mark
from geofill.runtime.progress import progress
from geofill.storing.server_journal import ServerJournal
from geofill.writing.requests import Obstacle, Outcome, Request, Result

TARGET = "Immich"
_BATCH = 200
_NOT_OURS = "it has a position that geofill did not write"
_REASONS = {
    ReadBack.HELD: None,
    ReadBack.UNCONFIRMED: "Immich's jobs have not run yet, so it is not confirmed; run the command again to check it",
    ReadBack.LOST: "Immich accepted the change and then dropped it, as it does in a read-only external library",
    ReadBack.TIME_SHIFTED: "the position is stored, but Immich now shows another time",
    ReadBack.GONE: "it is no longer on the server",
}


class Update(NamedTuple):
    """The position that an asset should have, or None to clear it."""

    asset: str
    path: str
    position: Stored | None
    taken: str | None
    library: str | None
    """The id of its external library."""


def stored_for(request: Request) -> Stored | None:
    if not (at := request.position):
        return None
    return Stored(*on_grid(at.lat, at.lon), at.source, at.radius_m and float(math.ceil(at.radius_m)), at.method)


def write(
    client: Client, journal: ServerJournal[Change], updates: Sequence[Update], options: str, *, finish: bool = True
) -> list[Result]:
    """A write that was interrupted, or not told to `finish`, goes on under its number and is confirmed now."""
    number, results, sent = journal.begin(options), [], dict[str, Change]()
    earlier = {change.asset: change for change in journal.entries(number)}
    with progress("Writing", len(updates)) as advance:
        for batch in batched(updates, _BATCH, strict=False):
            planned = list(several_at_once(lambda update: _plan_write(client, update), batch))
            changes = [one for one in planned if isinstance(one, Change)]
            journal.record(number, {one.asset: _continuing(one, earlier.get(one.asset)) for one in changes})
            results += [one for one in planned if isinstance(one, Result)] + _send_all(client, changes, sent)
            advance(len(batch))
    changes = list((earlier | sent).values())
    found = confirm(client, changes)
    # Where nothing was changed after all, there is nothing to undo.
    lost = {
        asset
        for asset, read_back in found.items()
        if read_back in (ReadBack.LOST, ReadBack.GONE) and not (asset in sent and asset in earlier)
    }
    journal.forget(
        number, [one.asset for one in journal.entries(number) if one.asset in lost or one.asset not in found]
    )
    if finish and ReadBack.UNCONFIRMED not in found.values():
        journal.finish(number)
    reported = [one for one in changes if one.asset in sent or found[one.asset] is ReadBack.TIME_SHIFTED]
    return results + [
        _result(one, found[one.asset], Outcome.WRITTEN if one.after else Outcome.WITHDRAWN) for one in reported
    ]


def take_back(client: Client, journal: ServerJournal[Change], number: int, entries: Sequence[Change]) -> list[Result]:
    """What was changed since, by the user or by a later write, is left."""
    superseded, results, sent = journal.changed_after(number), [], dict[str, Change]()
    results += [
        Result(one.path, Outcome.LEFT, reason="a later write changed it: undo that first")
        for one in entries
        if one.asset in superseded
    ]
    entries = [one for one in entries if one.asset not in superseded]
    with progress("Undoing", len(entries)) as advance:
        for batch in batched(entries, _BATCH, strict=False):
            planned = list(several_at_once(lambda entry: _plan_undo(client, entry), batch))
            results += [one for one in planned if isinstance(one, Result)]
            results += _send_all(client, [one for one in planned if isinstance(one, Change)], sent)
            advance(len(batch))
    found = confirm(client, list(sent.values()))
    results += [_result(one, found[one.asset], Outcome.RESTORED) for one in sent.values()]
    failed = {result.path for result in results if result.outcome is Outcome.FAILED}
    done = (one.asset for one in entries if one.path not in failed and found.get(one.asset) is not ReadBack.UNCONFIRMED)
    journal.forget(number, done)
    return results


def _plan_write(client: Client, update: Update) -> Change | Result:
    """The last guard of a real fix. It goes by what has just been read, and not by the list."""
    try:
        asset = get_asset(client, update.asset)
        mark = read_mark(client, asset.id) if is_on_grid(asset.position) else None
    except RefusedError as error:
        return Result(update.path, Outcome.FAILED, reason=str(error))
    held = mark.at(asset.position) if mark else None
    if asset.owner_id != client.user:
        return Result(update.path, Outcome.LEFT, reason="it is your partner's")
    if asset.position and not held:
        return Result(update.path, Outcome.LEFT, reason=_NOT_OURS)
    if held == update.position:
        return Result(update.path, Outcome.UNCHANGED)
    return plan_change(asset, update.path, held, update.position, update.taken)


def _plan_undo(client: Client, entry: Change) -> Change | Result:
    try:
        asset = get_asset(client, entry.asset)
    except RefusedError:
        return Result(entry.path, Outcome.LEFT, reason=_REASONS[ReadBack.GONE])
    if is_at(entry.after, asset.position):
        return plan_change(
            asset,
            entry.path,
            entry.after,
            entry.before,
            entry.taken if asset.shown == entry.shown else _as_shown(asset),
        )
    is_back = is_at(entry.before, asset.position)
    if not (is_back and entry.before):
        remove_mark(client, entry.asset)
    return (
        Result(entry.path, Outcome.UNCHANGED)
        if is_back
        else Result(entry.path, Outcome.LEFT, reason="its position was changed since")
    )


def _as_shown(asset: Asset) -> str:
    """The time that the user has set since, with its offset."""
    shown, moment = datetime.fromisoformat(asset.local_date_time), datetime.fromisoformat(asset.file_created_at)
    return shown.replace(tzinfo=timezone(shown - moment)).isoformat()


def _continuing(change: Change, earlier: Change | None) -> Change:
    """One write keeps the first state of an asset, and its last."""
    return msgspec.structs.replace(change, before=earlier.before) if earlier else change


def _send_all(client: Client, changes: Sequence[Change], sent: dict[str, Change]) -> list[Result]:
    """Adds to `sent`, and returns the results of those that the server refuses."""

    def attempt(change: Change) -> Result | None:
        try:
            send(client, change)
        except RefusedError as error:
            return Result(change.path, Outcome.FAILED, reason=str(error))
        sent[change.asset] = change
        return None

    return list(filter(None, several_at_once(attempt, changes)))


def _result(change: Change, read_back: ReadBack, success: Outcome) -> Result:
    outcome = success if read_back in (ReadBack.HELD, ReadBack.UNCONFIRMED) else Outcome.FAILED
    return Result(
        change.path, outcome, TARGET, _REASONS[read_back], Obstacle.DROPPED if read_back is ReadBack.LOST else None
    )
