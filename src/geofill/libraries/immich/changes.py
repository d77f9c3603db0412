"""Changes an asset's position without changing its shown time, and finds out whether the server kept it."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from enum import Enum, auto
from zoneinfo import ZoneInfo

import msgspec

from geofill.libraries.immich.assets import Asset, get_asset
from geofill.libraries.immich.client import Client, RefusedError, several_at_once
from geofill.libraries.immich.marks import VERSION, Mark, Stored, is_at, put_mark, remove_mark
from geofill.runtime.progress import progress

PATIENCE_S = 30
"""For the server's jobs, while none of them ends."""
_PAUSE_S = 0.3
_WATCHED = 32


class Change(msgspec.Struct, frozen=True):
    """The journal stores these."""

    asset: str
    path: str
    before: Stored | None
    after: Stored | None
    taken: str | None
    shown: str
    sent: str
    """`shown`, with the offset that should keep it."""
    updated_at: str
    """Of the asset before the change. Only the job that rereads its files moves this on."""


class ReadBack(Enum):
    """What became of a change."""

    HELD = auto()
    UNCONFIRMED = auto()
    """The server's jobs have not run yet."""
    LOST = auto()
    TIME_SHIFTED = auto()
    GONE = auto()


def plan_change(asset: Asset, path: str, before: Stored | None, after: Stored | None, taken: str | None) -> Change:
    """Immich shows a located asset in the zone of its position, and any other in the offset that it is given."""
    if after:
        from tzfpy import get_tz

        zone: tzinfo = ZoneInfo(get_tz(after.lon, after.lat) or "UTC")
    else:
        zone = (datetime.fromisoformat(taken).tzinfo if taken else None) or UTC
    return Change(asset.id, path, before, after, taken, asset.shown, _in_zone(asset.shown, zone), asset.updated_at)


def send(client: Client, change: Change) -> None:
    """The mark goes first, so that an estimate is never on the server without it."""
    positions = tuple(filter(None, (change.after, change.before)))
    put_mark(client, change.asset, Mark(VERSION, positions, change.taken, change.shown))
    lat, lon = (change.after.lat, change.after.lon) if change.after else (0, 0)
    client.send(
        "PATCH", f"/assets/{change.asset}", json={"latitude": lat, "longitude": lon, "dateTimeOriginal": change.sent}
    )


def confirm(client: Client, changes: Sequence[Change]) -> dict[str, ReadBack]:
    """Reads each asset back once the server's jobs have run, and removes the marks of those left with no position."""
    found, corrected = _read_back(client, changes)
    if corrected:
        list(several_at_once(lambda change: send(client, change), corrected))
        found |= _read_back(client, corrected)[0]
    cleared = [one.asset for one in changes if not one.after and found[one.asset] is ReadBack.HELD]
    never_set = [one.asset for one in changes if not one.before and found[one.asset] is ReadBack.LOST]
    list(several_at_once(lambda asset: remove_mark(client, asset), cleared + never_set))
    return found


def _read_back(client: Client, changes: Sequence[Change]) -> tuple[dict[str, ReadBack], list[Change]]:
    """Also returns the changes to send again, with the server's offset, where its map of zones differs from ours."""
    found, corrected = {}, []
    for change, asset in zip(changes, _after_the_jobs(client, changes), strict=True):
        if asset is None:
            found[change.asset] = ReadBack.GONE
        elif not is_at(change.after, asset.position):
            found[change.asset] = ReadBack.LOST
        elif asset.updated_at == change.updated_at:
            found[change.asset] = ReadBack.UNCONFIRMED
        elif offset := _offset_that_shifted(change, asset):
            found[change.asset] = ReadBack.TIME_SHIFTED
            corrected.append(
                msgspec.structs.replace(change, sent=_in_zone(change.shown, offset), updated_at=asset.updated_at)
            )
        else:
            found[change.asset] = ReadBack.HELD
    return found, corrected


def _after_the_jobs(client: Client, changes: Sequence[Change]) -> Iterator[Asset | None]:
    def read(change: Change) -> Asset | None:
        try:
            return get_asset(client, change.asset)
        except RefusedError:
            return None

    waiting, deadline = list(changes), time.monotonic() + PATIENCE_S
    with progress("Waiting for Immich's jobs", len(changes)) as advance:
        while waiting and time.monotonic() < deadline:
            watched = waiting[:_WATCHED]  # the jobs run in order
            pairs = zip(watched, several_at_once(read, watched), strict=True)
            waiting[:_WATCHED] = left = [one for one, asset in pairs if asset and asset.updated_at == one.updated_at]
            advance(len(watched) - len(left))
            if len(left) < len(watched):
                deadline = time.monotonic() + PATIENCE_S
            if left or not waiting:  # at the end too: a job stamps the asset just before it stores what it read
                time.sleep(_PAUSE_S)
    return several_at_once(read, changes)


def _offset_that_shifted(change: Change, asset: Asset) -> tzinfo | None:
    """The server's offset, if it shows our moment as another time. Any other change of time is the user's."""
    moment, shown = datetime.fromisoformat(asset.file_created_at), datetime.fromisoformat(asset.local_date_time)
    second = timedelta(seconds=1)
    if asset.shown[:19] == change.shown[:19] or abs(moment - datetime.fromisoformat(change.sent)) >= second:
        return None
    return timezone(shown - moment)


def _in_zone(shown: str, zone: tzinfo) -> str:
    """An ISO time takes whole minutes of offset, which local mean times of the 1800s are not."""
    wall = datetime.fromisoformat(shown)
    minutes = round((zone.utcoffset(wall) or timedelta()) / timedelta(minutes=1))
    return wall.replace(tzinfo=timezone(timedelta(minutes=minutes))).isoformat(timespec="milliseconds")
