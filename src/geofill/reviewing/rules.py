"""Turns a decision about one row of the clocks table into a rule, in the words of `--clock` and `--together`."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from geofill.core.items import NAMELESS
from geofill.storing.decisions import Rule, RuleKind

Clock = Mapping[str, Any]

_WITNESSES = 16
_TO_THE_SECOND = 19  # characters of an ISO 8601 time


def offset_text(seconds: float) -> str:
    minutes, second = divmod(round(abs(seconds)), 60)
    return f"{'-' if round(seconds) < 0 else '+'}{minutes // 60}:{minutes % 60:02}:{second:02}"


def rule_for(clock: Clock, items: pl.DataFrame, kind: RuleKind, ahead: str = "") -> Rule:
    said = f"={ahead}" if kind == "clocks" else f"+{clock['companion']}"
    return _rule(kind, clock["device"], said, _times(items, clock["device"], *_span(clock)))


def said_about(clock: Clock, rules: Sequence[Rule], *kinds: RuleKind) -> list[Rule]:
    """The rules that reach into this stretch."""
    first, last = _span(clock)
    of_device = (rule for rule in rules if rule.kind in kinds and rule.device == clock["device"])
    return [rule for rule in of_device if _parts(rule)[1] <= last and first <= _parts(rule)[2]]


def cleared(clock: Clock, items: pl.DataFrame, rules: Sequence[Rule], *kinds: RuleKind) -> list[Rule]:
    """The rules with this stretch cut out. One that was made when the stretch was longer still holds on both sides."""
    (first, last), reaching = _span(clock), said_about(clock, rules, *kinds)
    kept = [rule for rule in rules if rule not in reaching]
    for rule in reaching:
        said, start, end = _parts(rule)
        times = _times(items, rule.device, start, end)
        second = times.str.head(_TO_THE_SECOND)
        sides = (times.filter(second < first), times.filter(second > last))
        kept += [_rule(rule.kind, rule.device, said, side) for side in sides if len(side)]
    return kept


def _span(clock: Clock) -> tuple[str, str]:
    return clock["first"][:_TO_THE_SECOND], clock["last"][:_TO_THE_SECOND]


def _times(items: pl.DataFrame, device: str, first: str, last: str) -> pl.Series:
    within = pl.col("taken").str.head(_TO_THE_SECOND).is_between(pl.lit(first), pl.lit(last))
    return items.filter(pl.col("device").fill_null(NAMELESS) == device, within)["taken"].sort()


def _rule(kind: RuleKind, device: str, said: str, times: pl.Series) -> Rule:
    text = f"{device}{said}@{times[0][:_TO_THE_SECOND]}..{times[-1][:_TO_THE_SECOND]}"
    return Rule(kind, text, device, tuple(times.gather_every(1 + len(times) // _WITNESSES)))


def _parts(rule: Rule) -> tuple[str, str, str]:
    """What it says of its device, and its first and last time."""
    said, _, span = rule.text.removeprefix(rule.device).rpartition("@")
    first, _, last = span.partition("..")
    return said, first, last
