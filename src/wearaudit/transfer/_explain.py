"""Why each model's performance changes between two studies."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit

from wearaudit.execution import Runner
from wearaudit.stats import Estimate
from wearaudit.transfer._days import StudyRows
from wearaudit.transfer._decomposition import (
    Measure,
    calibration_row,
    decompose,
    drop_row,
    overlap_rows,
    prevalence_row,
)
from wearaudit.transfer._domain import DomainDays, Domains, classify_domains
from wearaudit.transfer._drivers import signal_rows
from wearaudit.transfer._matrix import TransferMatrix
from wearaudit.transfer._regions import region_rows


def shift_rows(matrix: TransferMatrix, runner: Runner, *, with_drivers: bool) -> Iterator[Estimate]:
    """Yield each drop and, if asked for, its parts and what drives them."""
    pairs = [(source, target) for source, target in product(matrix.sources, matrix.days) if source != target]
    for (source, target), learner in product(pairs, matrix.learners):
        if target in matrix.sources:
            keys = matrix.keys("shift", study=source, target=target, model=learner.name)
            yield drop_row(*matrix.ends(learner.name, source, target), _measure(matrix), keys)
    if "shift" not in matrix.config.transfer.analyses:
        return
    for source, target, learner in product(matrix.sources, matrix.sources, matrix.learners):
        if learner.gives_probability:
            cell = matrix.cell(learner.name, source, target)
            keys = matrix.keys("shift", study=source, target=target, model=learner.name)
            yield calibration_row(cell, expit(cell.score), keys)
    # Telling two studies apart serves both directions.
    once = [pair for pair in pairs if pair[0] < pair[1] or pair[::-1] not in pairs]
    explain = partial(_explain, matrix.without_tables(), with_drivers)
    for rows in runner.map(explain, once, title="Explaining drops"):
        yield from rows


def _measure(matrix: TransferMatrix) -> Measure:
    # Scores are log odds, so the paper's cut at a probability of 0.5 is at 0.
    name, config = "r2" if matrix.recipe.task.numeric else "auroc", matrix.config
    return Measure(name, 0.0, config.min_group, config.transfer.max_drop)  # type: ignore[arg-type]


def _explain(matrix: TransferMatrix, with_drivers: bool, pair: tuple[str, str]) -> list[Estimate]:
    first, second = pair
    sides = matrix.apart(first, second), matrix.apart(second, first)
    domains = classify_domains(_side(matrix, sides[0]), _side(matrix, sides[1]), seed=matrix.config.seed)
    rows = list(_pair_rows(matrix, first, second, sides, domains, with_drivers))
    if second in matrix.sources:
        rows += _pair_rows(matrix, second, first, sides[::-1], domains and domains.reversed(), with_drivers)
    return rows


def _side(matrix: TransferMatrix, days: StudyRows) -> DomainDays:
    """Return all that the models read, so that one shared distribution serves them all."""
    n_columns = 3 * len(matrix.recipe.signals)
    robust = [days.features["robust"][:, :n_columns]] if "robust" in days.features else []
    return days.side(np.hstack([days.features["table"], *robust]))


def _pair_rows(
    matrix: TransferMatrix,
    source: str,
    target: str,
    sides: tuple[StudyRows, StudyRows],
    domains: Domains | None,
    with_drivers: bool,
) -> Iterator[Estimate]:
    config, recipe = matrix.config, matrix.recipe
    labelled, least, seed = target in matrix.sources, config.min_group, config.seed
    keys = matrix.keys("shift", study=source, target=target)
    yield from overlap_rows(domains, least, keys)
    measure, condition = _measure(matrix), None
    if recipe.task.numeric:
        measure, condition = (
            replace(measure, variance=float(matrix.days[source].label.var())),
            "squared error",
        )
    elif config.transfer.decompose == "accuracy":
        measure, condition = replace(measure, name="accuracy"), "accuracy"
    parts: dict[str, list[Estimate]] = {}
    for learner in matrix.learners if labelled else ():
        if measure.name != "accuracy" or learner.gives_probability:
            cells = matrix.ends(learner.name, source, target)
            named = keys | {"model": learner.name, "condition": condition}
            yield from [drop_row(*cells, measure, named)] if condition else ()
            parts[learner.name] = list(decompose(*cells, domains, measure, named))
            yield from parts[learner.name]
    if not with_drivers:
        return

    if labelled and not recipe.task.numeric:
        # Prevalence is a fact about each whole study, whoever had to be kept out of a test.
        yield prevalence_row(matrix.days[source].scored(), matrix.days[target].scored(), keys)
    keys = matrix.keys("drivers", study=source, target=target)
    before, after = (side.features["table"] for side in sides)
    signals = {
        signal: (
            before[:, recipe.columns(signal)].mean(axis=1),
            after[:, recipe.columns(signal)].mean(axis=1),
        )
        for signal in recipe.signals
    }
    plain = sides[0].scored(), sides[1].scored()
    yield from signal_rows(*plain, signals, domains, min_group=least, seed=seed, keys=keys)
    if labelled and condition is None:
        features = np.column_stack([np.concatenate(values) for values in signals.values()])
        names = [_column_name(matrix, signal) for signal in signals]
        for learner in matrix.main_learners:
            cells = matrix.ends(learner.name, source, target)
            named = keys | {"model": learner.name}
            yield from region_rows(
                *cells, features, names, domains, parts[learner.name], min_group=least, seed=seed, keys=named
            )


def _column_name(matrix: TransferMatrix, signal: str) -> str:
    if matrix.recipe.inputs == "deviations":
        return f"{signal} z"
    return f"square root of {signal}" if signal in matrix.recipe.counts else signal
