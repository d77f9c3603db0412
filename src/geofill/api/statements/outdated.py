"""Finds the stored estimates that rest on a statement which the user has since changed or taken back."""

from collections.abc import Sequence

import polars as pl

from geofill.api.loading.inputs import Loaded
from geofill.api.statements.rules import DEVICE, read_rules
from geofill.core.items import RECORDED
from geofill.placing.rules import Rules
from geofill.storing.decisions import OUTDATED
from geofill.storing.statements import Statement


def outdated_by(before: Sequence[Statement], after: Sequence[Statement], loaded: Loaded) -> pl.DataFrame:
    """`OUTDATED`: the stored estimates whose clock has changed, or that have lost a companion."""
    if before == after or "estimate" not in loaded.items["source"]:
        return OUTDATED.to_frame()
    stored = loaded.items.filter(source="estimate")
    old, new = (_said_of_each(read_rules(each, loaded.items, loaded.tracks), loaded.items) for each in (before, after))
    changed = (pl.col("clock") != pl.col("clock_new")) | (pl.col("relation_new") < pl.col("relation"))
    ids = old.join(new, on="id", suffix="_new").filter(changed)
    return stored.join(ids, on="id", how="semi").select("id", outdated_lat="lat", outdated_lon="lon")


def _said_of_each(rules: Rules, items: pl.DataFrame) -> pl.DataFrame:
    """For each item, its stated `clock`, and its stated `relation`: together (1), apart (-1) or neither (0)."""
    wall = RECORDED.str.head(19).str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False).dt.epoch("s")
    clock, relation = pl.lit(""), pl.lit(0)
    for rule in rules.clocks:
        holds = (rule.device == DEVICE) & rule.scope.holds_at(wall) & rule.scope.holds_for(pl.col("id"))
        clock = pl.when(holds).then(pl.lit(f"{rule.ahead_s}{rule.zone}")).otherwise(clock)
    for pair in rules.same_moments:
        paired = DEVICE.is_in(DEVICE.filter(pl.col("id").is_in([pair.first, pair.second])).implode())
        clock = clock + pl.when(paired).then(pl.lit(str(pair))).otherwise(pl.lit(""))
    for link in rules.companions:
        holds = DEVICE.is_in(link.devices) & link.scope.holds_at(wall) & link.scope.holds_for(pl.col("id"))
        relation = pl.when(holds).then(1 if link.together else -1).otherwise(relation)
    return items.select("id", clock=clock, relation=relation)
