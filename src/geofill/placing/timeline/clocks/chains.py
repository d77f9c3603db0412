"""Solves every chain: first those of cameras that have some fixes, since the others may borrow from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from geofill.placing.rules import Rules
from geofill.placing.timeline.clocks.anchors import Anchors
from geofill.placing.timeline.clocks.bursts import in_bursts, in_episodes
from geofill.placing.timeline.clocks.companions import Lenders, Role
from geofill.placing.timeline.clocks.hypotheses import Hypotheses
from geofill.placing.timeline.clocks.pictures import Pictures
from geofill.placing.timeline.clocks.planning import LENDS, in_chains, with_trust
from geofill.placing.timeline.clocks.solve import Solved, Solver
from geofill.placing.timeline.layout import Layout
from geofill.runtime.progress import progress


class Solution(NamedTuple):
    items: pl.DataFrame
    """Those that were compared with a companion, with their `episode` and with the main offset added to `seconds`."""
    hypotheses: Hypotheses
    anchors: Anchors


def solve_chains(items: pl.DataFrame, layout: Layout, rules: Rules, pictures: Pictures) -> Solution | None:
    """None if no device has anything to borrow."""
    items = with_trust(items, tracked=not layout.track_points.is_empty())
    if items.is_empty():
        return None
    items = in_bursts(items)
    bursts, parts = items.filter("first"), list[Solved]()

    def solver(lending: pl.DataFrame) -> Solver:
        anchors = Anchors(lending.filter(LENDS), layout.track_points, layout.marks)
        return Solver(Lenders(anchors, layout.devices, rules), pictures)

    early = ~pl.col("trusted") & (pl.col("share") > 0)
    if len(asking := bursts.filter(early, "asks")):
        parts += _solved(asking, solver(bursts.filter("trusted")))
    if parts:
        bursts = bursts.update(_shifted(bursts, *_joined(parts)).select("burst", "seconds"), on="burst")
    with_all = solver(bursts)
    parts += _solved(bursts.filter(~early, "asks"), with_all)
    if not parts:
        return None
    episodes, hypotheses = _joined(parts)
    return Solution(_shifted(items, episodes, hypotheses), hypotheses, with_all.lenders.anchors)


def _solved(bursts: pl.DataFrame, solver: Solver) -> Iterator[Solved]:
    if bursts.is_empty() or not len(solver.lenders.anchors.index):
        return
    bursts = in_chains(in_episodes(bursts), solver.lenders.anchors, solver.pictures)
    known = bursts.filter(~pl.col("searched"), pl.col("lat").is_null().any().over("outing"))
    if len(known):
        yield solver.known_clocks(known)
    doubted = bursts.filter("searched")
    with progress("Checking clocks", len(doubted)) as advance:
        for solved, found in solver.unknown_clocks(doubted):
            yield solved, found
            advance(len(solved))


def _joined(parts: list[Solved]) -> tuple[pl.DataFrame, Hypotheses]:
    """Each `burst` with its `episode`, and the hypotheses, with the episodes numbered through."""
    firsts = np.cumsum([0, *(len(found.main) for _, found in parts)]).tolist()
    tables = ((bursts.select("burst", "episode", "searched"), *found) for bursts, found in parts)
    episodes, *joined = (
        pl.concat(table.with_columns(pl.col("episode") + first) for table, first in zip(kind, firsts, strict=False))
        for kind in zip(*tables, strict=True)
    )
    return episodes, Hypotheses(*joined)


def _shifted(items: pl.DataFrame, episodes: pl.DataFrame, hypotheses: Hypotheses) -> pl.DataFrame:
    """A mere guess does not move a device that has fixes of its own, whose order it could upset."""
    main = hypotheses.main.filter(pl.col("role") < Role.EMPTY)
    items = items.join(episodes, on="burst", maintain_order="left").join(main, on="episode", maintain_order="left")
    moved = (pl.col("share") == 0) | (pl.col("related") >= 0.5)
    shift_s = pl.col("offset_s") + pl.col("rezone_s")
    return items.with_columns(seconds=pl.col("seconds") + shift_s * moved, withheld_s=shift_s * ~moved)
