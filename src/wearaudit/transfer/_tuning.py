"""Searching the baseline's window and the trees' settings, and whether the choice carries over."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from wearaudit._arrays import Flags, Numbers
from wearaudit.execution import Runner
from wearaudit.features import Baseline
from wearaudit.models import Learner, cross_fit
from wearaudit.stats import Estimate
from wearaudit.transfer._days import StudyRows
from wearaudit.transfer._matrix import TransferMatrix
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


class _TriedSetting(NamedTuple):
    """Out-of-fold scores, how well they do, and for each row how well the other folds predict each other."""

    scores: Numbers
    performance: float
    inner_performance: Numbers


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
    every = {setting: each for candidates in searches.values() for setting, each in candidates.items()}
    tried = {}
    for name in matrix.sources:
        fits = [(learner, _with_baseline(matrix, name, baseline)) for learner, baseline in every.values()]
        found = runner.map(partial(_try, matrix.config.seed), fits, title="Searching settings")
        tried[name] = dict(zip(every, found, strict=True))
    for title, candidates in searches.items():
        chosen = {
            name: _chosen({setting: own[setting] for setting in candidates}) for name, own in tried.items()
        }
        yield from _rows(matrix, chosen, next(iter(candidates.values()))[0].name, title)


def _with_baseline(matrix: TransferMatrix, name: str, baseline: Baseline) -> StudyRows:
    days = matrix.days[name]
    table = days.features["table"]
    if baseline != matrix.recipe.baseline:
        table = replace(matrix.recipe, baseline=baseline).features(matrix.studies[name], days.rows, "table")
    return replace(days, features={"table": table})


def _try(seed: int, fit: tuple[Learner, StudyRows]) -> _TriedSetting:
    learner, days = fit[0], fit[1].refolded(_FOLDS, seed)
    scores = cross_fit(partial(days.score_fold, learner, True), days.fold, seed=seed)
    folds, inner = [days.fold == fold for fold in range(_FOLDS)], np.zeros(_FOLDS)
    for trained, rows in enumerate(folds):
        alone = days.take(rows).train(learner, seed)(days.features["table"])
        for tested, held_out in permutations(set(range(_FOLDS)) - {trained}):
            inner[held_out] += _performance(days, folds[tested], alone)
    return _TriedSetting(scores, _performance(days, days.fold >= 0, scores), inner[days.fold])


def _chosen(tried: Mapping[str, _TriedSetting]) -> TuningScores:
    scores = {setting: each.scores for setting, each in tried.items()}
    chosen = np.argmax([each.inner_performance for each in tried.values()], axis=0)
    nested = np.array(list(scores.values()))[chosen, np.arange(len(chosen))]
    return TuningScores(scores, nested, max(tried, key=lambda setting: tried[setting].performance))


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
