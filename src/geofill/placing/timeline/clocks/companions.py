"""Chooses the few devices and tracks that each episode is compared with."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
import polars as pl

from geofill.core.arrays import Floats, Rows
from geofill.core.time_index import nearest
from geofill.placing.rules import Rules, Scope
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.zones import offsets_at
from geofill.text.times import DAY_S

_MOST_COMPANIONS, _MOST_CONSIDERED = 3, 8
_DAY = (pl.col("seconds") // DAY_S).cast(pl.Int64).alias("day")


class Role(IntEnum):
    """What the user has said of a companion. Lower values are chosen first."""

    TOGETHER = 0
    NAMED_TRACK = 1
    UNKNOWN = 2
    APART = 3
    EMPTY = 4


@dataclass(frozen=True)
class Companions:
    """Arrays of (episodes, slots)."""

    device: Rows
    """-1 in an empty slot."""
    role: Rows
    rezone_s: Floats
    """To add to the episode's times, because its bare local times are read in this companion's zone."""

    def __getitem__(self, index: slice | tuple[slice, slice]) -> Companions:
        return Companions(*(getattr(self, field.name)[index] for field in fields(self)))


@dataclass(frozen=True)
class Lenders:
    """Every device that can lend positions."""

    anchors: Anchors
    devices: pl.DataFrame
    """`Layout.devices`."""
    rules: Rules

    def choose(self, episodes: pl.DataFrame, offsets_s: Iterable[float] = ()) -> Companions:
        """Those with anchors within a day or so of each episode, as it stands or after one of `offsets_s`."""
        episodes = episodes.with_columns(index=pl.int_range(pl.len()))
        moments = episodes.select("index", "user", "device", "seconds")
        shifted = pl.concat([moments.with_columns(pl.col("seconds") + offset) for offset in (0.0, *offsets_s)])
        links = pl.concat(
            [self._near(shifted, self.anchors.bursts, ["user"]), self._near(shifted, self.anchors.marks, [])]
        )
        links = links.group_by("index", "companion").agg(pl.col("len").sum())
        links = links.join(episodes, on="index").filter(pl.col("companion") != pl.col("device"))
        # A device that is days away is a companion only for want of another.
        links = links.with_columns(role=self._role()).filter(
            (pl.col("len") > 0) | (pl.col("len").max().over("index") == 0)
        )
        # Among many people's devices, the one that is out on the same days comes before the busiest.
        links = links.with_columns(episodes_shared=(pl.col("len") > 0).sum().over("device", "companion"))
        links = links.sort("index", "role", -pl.col("episodes_shared").cast(pl.Int64), -pl.col("len"), "companion")
        links = links.with_columns(
            slot=pl.int_range(pl.len()) - pl.col("index").search_sorted(pl.col("index"), "left").cast(pl.Int64)
        )
        links = links.filter(pl.col("slot") < _MOST_COMPANIONS)
        at = links["index"].to_numpy(), links["slot"].to_numpy()
        shape = len(episodes), int(at[1].max(initial=0)) + 1
        chosen = Companions(np.full(shape, -1), np.full(shape, Role.EMPTY.value), np.zeros(shape))
        chosen.device[at], chosen.role[at] = links["companion"].to_numpy(), links["role"].to_numpy()
        chosen.rezone_s[at] = self._rezone_s(links).to_numpy()
        return chosen

    def open_to(self, user: int, device: int) -> Rows:
        """The user's other devices that have fixes, and the tracks."""
        others = self.anchors.bursts.filter(pl.col("user") == user, pl.col("device") != device)
        return np.concatenate([others["device"].unique().to_numpy(), self.anchors.tracks])

    def _near(self, moments: pl.DataFrame, anchors: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """`index`, `companion`, and the `len` of its anchors on the days around; 0 for a closest one beyond."""
        anchors = anchors.join(moments.select(keys).unique(), on=keys, how="semi") if keys else anchors
        counts = anchors.group_by(*keys, _DAY, companion="device").agg(pl.len().cast(pl.Int64))
        counts = pl.concat([counts.with_columns(pl.col("day") + step) for step in (-1, 0, 1)])
        counts = counts.group_by(*keys, "day", "companion").agg(pl.col("len").sum()).sort("len", "companion")
        counts = counts.filter(pl.int_range(pl.len()).reverse().over(*keys, "day") < _MOST_CONSIDERED)
        near = moments.with_columns(_DAY).join(counts, on=[*keys, "day"]).select("index", "companion", "len")
        far_off = moments.join(near, on="index", how="anti")
        closest = nearest(far_off, anchors, on="seconds", by=next(iter(keys), None), take="device")["device"]
        return pl.concat([near, far_off.select("index", companion=closest, len=pl.lit(0, pl.Int64)).drop_nulls()])

    def _role(self) -> pl.Expr:
        def among(names: Iterable[str], column: str) -> pl.Expr:
            return pl.col(column).is_in(self.devices.filter(pl.col("name").is_in(list(names)))["device"].implode())

        def within(scope: Scope) -> pl.Expr:
            return scope.holds_at(pl.col("wall")) & scope.holds_for(pl.col("id"))

        named = pl.col("companion").is_in(self.devices.filter("named")["device"].implode())
        if limits := self.rules.tracks:
            limited = among((rule.track for rule in limits), "companion")
            named &= ~limited | pl.any_horizontal(
                among([rule.track], "companion") & rule.scope.holds_for(pl.col("id")) for rule in limits
            )
        role = pl.when(named).then(Role.NAMED_TRACK.value).otherwise(Role.UNKNOWN.value)
        for rule in self.rules.companions:
            said = Role.TOGETHER if rule.together else Role.APART
            both = among(rule.devices, "device") & among(rule.devices, "companion")
            role = pl.when(both & within(rule.scope)).then(said.value).otherwise(role)
        return pl.when(pl.col("companion") == pl.col("partner")).then(Role.TOGETHER.value).otherwise(role)

    def _rezone_s(self, links: pl.DataFrame) -> pl.Series:
        """With two phones in two zones, the first guess at a zone may have come from the wrong one."""
        floating = links.select(pl.when("floating").then(pl.col("companion", "local")))
        known = [
            table.select("local", "zone", companion="device") for table in (self.anchors.bursts, self.anchors.marks)
        ]
        zone = nearest(floating, pl.concat(known), on="local", by="companion", take="zone")["zone"]
        other = pl.select(pl.when(zone != links["zone"]).then(zone)).to_series()
        guessed, theirs = (
            offsets_at(zones, links["local"], local=True) for zones in (links["zone"].set(other.is_null(), None), other)
        )
        return (guessed - theirs).fill_null(0)
