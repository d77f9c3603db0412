"""The ways of choosing which positions to hide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geofill.core.arrays import Mask, Rows
from geofill.core.errors import InputError
from geofill.evaluating.bursts import burst_groups, twin_groups
from geofill.evaluating.choices import Hiding
from geofill.placing.collection import Collection

ROUNDS = 20
"""Where everything is hidden in turn, this many rounds share the work."""


@dataclass(frozen=True)
class Plan:
    round_of: Rows
    """For each row of the collection, the round in which it is hidden, or -1."""
    groups: Rows
    """Rows with the same number are always hidden together."""
    scored: Rows
    """The user's own located rows among the hidden."""

    def rounds(self) -> Iterator[tuple[Mask, Rows]]:
        """What is hidden, and what is scored."""
        for number in np.unique(self.round_of[self.scored]):
            yield self.round_of == number, self.scored[self.round_of[self.scored] == number]


def plan_hiding(collection: Collection, sessions: pl.DataFrame, hiding: Hiding) -> Plan:
    """Chooses the rows that each round hides. A burst is always hidden whole."""
    known = np.flatnonzero(collection.located[: collection.own])
    if not len(known):
        raise InputError("no item has a known position, so there is nothing to hide and score")
    # Two devices that shoot at the same moment are evidence for each other, not a burst.
    groups = twin_groups(collection) if hiding.hide == "device" else burst_groups(collection, sessions)
    timed = sessions.with_columns(group=groups[sessions["row"].to_numpy()]).filter(
        collection.located[sessions["row"].to_numpy()]
    )
    random = np.random.default_rng(hiding.seed)
    round_of = np.full(len(groups), -1)
    if hiding.hide == "random":
        round_of[known[_drawn(groups[known], hiding.share, random)]] = 0
    elif hiding.hide == "one":
        # Assigned in order of time, so that a burst's neighbours are never hidden with it.
        in_turn = pl.Series(np.r_[timed["group"].to_numpy(), groups[known]]).unique(maintain_order=True).to_numpy()
        turn = np.zeros(len(groups), np.int64)
        turn[in_turn] = np.arange(len(in_turn)) % ROUNDS
        round_of[known] = turn[groups[known]]
    elif hiding.hide == "outage":
        round_of[_outages(timed, hiding.share, random)] = 0
    elif hiding.hide == "device":
        round_of[_of_one_device(collection, known, hiding.device)] = 0
    else:
        round_of = _users(collection, known, hiding.share, random)

    round_of_group = np.full(len(groups), -1)
    np.maximum.at(round_of_group, groups, round_of)
    round_of = round_of_group[groups]
    plan = Plan(round_of, groups, known[round_of[known] >= 0])
    if not len(collection.tracks) and np.all(round_of[collection.located] == round_of[plan.scored[0]]):
        raise InputError("hiding whole bursts this way leaves no known position; more located items are needed")
    return plan


def _drawn(units: Rows, share: float, random: np.random.Generator) -> Mask:
    """Whole units, until they hold about `share` of the rows: at least one unit, and not all."""
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    order = random.permutation(len(sizes))
    count = np.abs(np.cumsum(sizes[order]) - share * len(units)).argmin() + 1
    return np.isin(unit, order[: max(1, min(count, len(sizes) - 1))])


def _outages(timed: pl.DataFrame, share: float, random: np.random.Generator) -> Rows:
    """One unbroken run of bursts in each session that has three or more."""
    bursts = timed.unique("group", keep="first", maintain_order=True)
    _, first, session, sizes = np.unique(bursts["session"], return_index=True, return_inverse=True, return_counts=True)
    if not np.any(sizes >= 3):
        raise InputError("an outage needs a session with at least three located items that have times")
    lengths = np.where(sizes >= 3, np.round(share * sizes).clip(1, sizes - 1), 0).astype(np.int64)
    place = np.arange(len(bursts)) - (first + random.integers(sizes - lengths + 1))[session]
    return bursts["row"].to_numpy()[(place >= 0) & (place < lengths[session])]


def _of_one_device(collection: Collection, known: Rows, name: str | None) -> Rows:
    """Unless one is named, each user's device with the second most positions: the first is needed to place it."""
    items = collection.items.select("user", "device")[known].with_columns(row=known)
    if name is not None:
        named = items.filter(pl.col("device").str.to_lowercase() == name.lower())
        if named.is_empty():
            others = ", ".join(map(repr, items["device"].drop_nulls().unique().sort()[:20])) or "none"
            raise InputError(f"no located item comes from the device {name!r}; those with positions are: {others}")
        return named["row"].to_numpy()
    devices = items.group_by("user", "device").agg("row", count=pl.len()).sort("count", "device", descending=True)
    second = devices.filter(pl.int_range(pl.len()).over("user") == 1)
    if second.is_empty():
        raise InputError("hiding a device needs a user with two devices that have positions, or a name given as device")
    return second["row"].explode().to_numpy()


def _users(collection: Collection, known: Rows, share: float, random: np.random.Generator) -> Rows:
    users = np.unique(collection.users[known])
    if len(np.unique(collection.users[collection.located])) < 2:
        raise InputError("hiding whole users needs located items from at least two users, in a column named user")
    round_of_user = np.full(collection.users.max() + 1, -1)
    if share == 1:
        round_of_user[random.permutation(users)] = np.arange(len(users)) % ROUNDS
    else:
        round_of_user[users[_drawn(users, share, random)]] = 0
    return round_of_user[collection.users]
