"""`geofill.evaluate`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

import polars as pl

from geofill.api.loading.inputs import Inputs, load_inputs, several
from geofill.api.running.collect import collect
from geofill.api.running.options import FilePath, LocateOptions, run_options
from geofill.api.statements.rules import read_rules
from geofill.core.errors import InputError
from geofill.evaluating.choices import Hide, Hiding
from geofill.evaluating.estimators import choose_estimators
from geofill.evaluating.evaluation import Evaluation, run_evaluation
from geofill.evaluating.files import PLOT_SUFFIXES, SUFFIXES, save_evaluation, truth_file
from geofill.evaluating.mediaeval import score_runs
from geofill.runtime.extras import require
from geofill.runtime.progress import notices
from geofill.writing.exports.export import check_export


class EvaluateOptions(TypedDict, total=False):
    """The command line's options. One that can be repeated takes one value or a list."""

    hide: Hide
    share: float
    seed: int
    device: str | None
    method: str | Iterable[str] | None
    feature: str | Iterable[str] | None
    without: str | Iterable[str] | None
    truth: FilePath | None
    haversine: bool
    out: FilePath | Iterable[FilePath] | None


def evaluate(inputs: Inputs, **options: Any) -> pl.DataFrame:
    """Hides known positions, and scores how well each method finds them again. Changes no input.

    Takes `EvaluateOptions`, and those of `locate` that shape a method. Returns one row for each method. With `truth`,
    the inputs are MediaEval runs, which are scored against it.
    """
    evaluation = run_evaluate(inputs, **options)
    for note in evaluation.notes:
        notices.warning("%s", note)
    return evaluation.scores


def run_evaluate(inputs: Inputs, **options: Any) -> Evaluation:
    """As `evaluate`, with each item's answer and error, and the notes."""
    if unknown := options.keys() - EvaluateOptions.__optional_keys__ - LocateOptions.__optional_keys__:
        raise TypeError(f"evaluate() has no option {', '.join(sorted(unknown))}")
    own = {name: options.pop(name) for name in EvaluateOptions.__optional_keys__ & options.keys()}
    return _evaluate(list(several(inputs)), cast(LocateOptions, options), **own)


def _evaluate(given: list[Any], placing: LocateOptions, **options: Unpack[EvaluateOptions]) -> Evaluation:
    chosen, truth, haversine = run_options(placing), options.get("truth"), options.get("haversine", False)
    device = options.get("device")
    hide = options.get("hide") or ("device" if device else Hiding.hide)
    hiding = Hiding(hide, options.get("share", Hiding.share), options.get("seed", Hiding.seed), device)
    outs = list(map(Path, several(options.get("out"))))
    runs = [out for out in outs if out.suffix.lower() == ".run"]
    for out in [*outs, *map(truth_file, runs)]:
        check_export(out, [*given, *chosen.tracks, *chosen.references, truth], suffixes=SUFFIXES)
        if out.suffix.lower() in PLOT_SUFFIXES:
            require("matplotlib", extra="research", job=f"{out}: a plot")

    if truth is not None:
        if runs or not all(isinstance(one, str | os.PathLike) for one in given):
            raise InputError("with a ground truth, the inputs are run files, and the result is their scores")
        evaluation = score_runs(list(map(Path, given)), Path(truth), haversine=haversine, seed=hiding.seed)
    else:
        loaded = load_inputs(given, tracks=chosen.tracks, album=chosen.album)
        rules = read_rules(chosen.statements, loaded.items, loaded.tracks)
        chosen = replace(chosen, settings=replace(chosen.settings, rules=rules))
        collection = collect(loaded.items, loaded.tracks, chosen, servers=loaded.servers, evaluating=True)
        named = (_listed(options.get(name)) for name in ("method", "feature", "without"))
        estimators = choose_estimators(collection.items, chosen.settings, *named)
        if runs and len(estimators) > 1:
            raise InputError(f"{runs[0]}: a run holds one method's answers; name just one method or feature")
        evaluation = run_evaluation(collection, estimators, hiding, chosen.settings, haversine=haversine)
    for out in outs:
        save_evaluation(evaluation, out)
    return evaluation


def _listed(value: object) -> list[str]:
    """`--method auto --method words` and `--method auto,words` mean the same."""
    return [name.strip() for typed in several(value) for name in typed.split(",")]
