"""The share of items placed within each distance, one curve for each method."""

from itertools import cycle
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from geofill.core.geo import FARTHEST_M
from geofill.evaluating.evaluation import Evaluation
from geofill.evaluating.scores import WITHIN

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_TICKS = {10**power: f"{10**power} m" if power < 3 else f"{10 ** (power - 3):,} km" for power in range(8)}


def draw_plot(evaluation: Evaluation, file: BinaryIO, suffix: str) -> None:
    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(1, FARTHEST_M), ylim=(0, 1.01))
    distances = np.geomspace(1, FARTHEST_M * 1.01, 600)
    barred = {name: metres for name, metres in WITHIN.items() if metres in _TICKS}
    methods = evaluation.scores.to_dicts()
    asides = 1.07 ** (np.arange(len(methods)) - (len(methods) - 1) / 2)  # so that the bars stand side by side
    for row, aside, colour, line in zip(methods, asides, cycle(_COLOURS), cycle(["-", "--", "-."])):
        errors = evaluation.answers.filter(method=row["method"])["error_m"].sort().to_numpy()
        shares = np.searchsorted(errors, distances) / len(errors)
        axes.plot(distances, shares, color=colour, linestyle=line, label=" " + _literal(row["method"]))
        low, high = (np.array([row[f"{name}_{end}"] for name in barred], np.float64) for end in ("low", "high"))
        axes.vlines(aside * np.array([*barred.values()]), low, high, color=colour, alpha=0.45, linewidth=2)
    axes.set_xticks(list(_TICKS), list(_TICKS.values()))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Distance from the true position", ylabel="Items placed within that distance")
    title = f"{len(evaluation.truth):,} items: {evaluation.hidden}\nBars: 95% intervals over {evaluation.resampled}"
    axes.set_title(_literal(title), loc="left", fontsize=10)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="best")
    figure.savefig(file, format=suffix.removeprefix("."))


def _literal(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")
