"""Prints an evaluation: a column for each method."""

from collections.abc import Callable
from typing import Any

from geofill.cli.terminal import print_table, say
from geofill.evaluating.evaluation import Evaluation
from geofill.evaluating.scores import WITHIN
from geofill.text.units import spell_metres
from geofill.text.wording import counted

_METHODS_A_TABLE = 4


def print_scores(evaluation: Evaluation) -> None:
    say(f"Scored on {counted(len(evaluation.truth), 'hidden item')}: {evaluation.hidden}.")
    say(f"In brackets: 95% intervals, from resampling {evaluation.resampled}.")
    for some in evaluation.scores.iter_slices(_METHODS_A_TABLE):
        methods = some.to_dicts()
        rows = [
            [
                f"within {metres:g} m" if metres < 1000 else f"within {metres / 1000:,g} km",
                *_cells(methods, name, _share),
            ]
            for name, metres in WITHIN.items()
        ]
        rows.append(["median error", *_cells(methods, "median_m", _distance)])
        rows.append(["placed", *(f"{method['placed']:6.1%}" for method in methods)])
        if some["coverage"].count():
            rows.append(["inside its radius", *_cells(methods, "coverage", _share)])
            rows.append(["confident", *(f"{method['confident']:6.1%}" for method in methods)])
        say()
        print_table(["", *some["method"]], rows)
    for note in evaluation.notes:
        say()
        say(note)


def _cells(
    methods: list[dict[str, Any]], name: str, spell: Callable[[float, float | None, float | None], str]
) -> list[str]:
    figures = ((method[name], method[f"{name}_low"], method[f"{name}_high"]) for method in methods)
    return ["     -" if value is None else spell(value, low, high) for value, low, high in figures]


def _share(value: float, low: float | None, high: float | None) -> str:
    return f"{value:6.1%}" + ("" if low is None or high is None else f" ({100 * low:.1f}-{100 * high:.1f})")


def _distance(value: float, low: float | None, high: float | None) -> str:
    interval = "" if low is None else f" ({spell_metres(low)}-{'?' if high is None else spell_metres(high)})"
    return f"{spell_metres(value):>6}{interval}"
