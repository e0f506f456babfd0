"""Searching the baseline's window and the trees' settings, and whether the choice carries over."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from wearaudit._arrays import Flags, Numbers
from wearaudit.execution import Runner
from wearaudit.features import Baseline
from wearaudit.models import Learner
from wearaudit.stats import Estimate
from wearaudit.transfer._days import StudyRows
from wearaudit.transfer._matrix import Job, TransferMatrix, run_jobs, scores_out_of_fold
from wearaudit.transfer._scored import performance_of

# With three folds, the inner fits of a nested search are the three single folds, each used twice.
_FOLDS = 3
_TREES: dict[str, dict[str, Any]] = {
    "31 leaves, rate 0.1": {},
    "8 leaves, rate 0.05": {"max_leaf_nodes": 8, "learning_rate": 0.05, "min_samples_leaf": 50},
    "3 leaves, rate 0.05": {"max_leaf_nodes": 3, "learning_rate": 0.05, "min_samples_leaf": 50},
}


@dataclass(frozen=True)
class TuningScores:
    """One study's out-of-fold scores under each setting, the first being the default.

    `nested` takes each fold's scores from the setting that the other folds chose.
    """

    scores: Mapping[str, Numbers]
    nested: Numbers
    best: str


def tuning_rows(matrix: TransferMatrix, runner: Runner) -> Iterator[Estimate]:
    """Yield each setting's merit, what a nested search gains, and what another study's choice loses."""
    settings = matrix.config.transfer
    default = matrix.recipe.baseline
    windows = {
        f"window {window}, offset {offset}": Baseline(
            window, offset, max(round(window * default.min_days / default.window), 2)
        )
        for window, offset in [default[:2], *product(settings.search_windows, settings.search_offsets)]
    }
    numeric, inputs, searches = matrix.recipe.task.numeric, matrix.recipe.inputs, {}
    if inputs == "deviations":
        searches["window search"] = {name: (Learner.linear(), baseline) for name, baseline in windows.items()}
    if "boosted" in settings.models and inputs != "summaries":
        trees = {name: Learner.boosted(numeric=numeric, **size) for name, size in _TREES.items()}
        searches["tree search"] = {name: (learner, default) for name, learner in trees.items()}
    for title, candidates in searches.items():
        found = {name: _search(matrix, name, candidates, runner) for name in matrix.sources}
        model = next(iter(candidates.values()))[0].name
        yield from _rows(matrix, found, model, title)


def _search(
    matrix: TransferMatrix, name: str, candidates: Mapping[str, tuple[Learner, Baseline]], runner: Runner
) -> TuningScores:
    config = matrix.config
    days = matrix.days[name].refolded(_FOLDS, config.seed)
    folds = [days.fold == fold for fold in range(_FOLDS)]
    scores, inner = {}, []
    for setting, (learner, baseline) in candidates.items():
        recipe = replace(matrix.recipe, baseline=baseline)
        made = replace(days, features={"table": recipe.features(matrix.studies[name], days.rows, "table")})
        scores[setting] = scores_out_of_fold([(learner, made)], config, runner, "Searching settings")[0][0]
        jobs = [Job(learner, made.take(fold), [made]) for fold in folds]
        alone = [score for (score,) in run_jobs(jobs, config, runner, "Searching settings")]
        # For each held-out fold: train on either of the other two, and test on the remaining one.
        others = [((k + 1) % _FOLDS, (k + 2) % _FOLDS) for k in range(_FOLDS)]
        inner.append(
            [
                _performance(days, folds[a], alone[b]) + _performance(days, folds[b], alone[a])
                for a, b in others
            ]
        )
    table = np.array(list(scores.values()))
    chosen = np.argmax(inner, axis=0)[days.fold]
    best = max(scores, key=lambda setting: _performance(days, days.fold >= 0, scores[setting]))
    return TuningScores(scores, table[chosen, np.arange(len(chosen))], best)


def _performance(days: StudyRows, rows: Flags, score: Numbers) -> float:
    return float(np.nan_to_num(performance_of(days.scored(score).take(rows), 1).value))


def _rows(
    matrix: TransferMatrix, found: Mapping[str, TuningScores], model: str, title: str
) -> Iterator[Estimate]:
    for target, search in found.items():
        days = matrix.days[target]
        keys = matrix.keys("tuning", study=target, target=target, model=model, condition=title)
        tuned, default = days.scored(search.nested), days.scored(next(iter(search.scores.values())))
        for setting, score in search.scores.items():
            yield matrix.performance_row(days.scored(score), keys | {"group": setting})
        yield matrix.performance_row(tuned, keys)
        yield matrix.change_row("gain", tuned, default, keys, f"All of {target} would choose {search.best}.")
        for source in (source for source in found if source != target):
            unseen, setting = matrix.unseen(target, source), found[source].best
            borrowed = days.scored(search.scores[setting]).take(unseen)
            named, note = keys | {"study": source}, f"{source} chose {setting}."
            yield matrix.change_row("gap", tuned.take(unseen), borrowed, named, note)
