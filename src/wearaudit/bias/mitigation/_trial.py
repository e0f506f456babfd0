"""Every mitigation, cross-fitted by participant, so that each is judged on people it never saw."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.bias.metrics import Criteria, GroupComparison, Outcomes
from wearaudit.bias.mitigation._costs import SECTION, cost_rows
from wearaudit.bias.mitigation._fitted import Thresholds
from wearaudit.bias.mitigation._methods import Mitigator, obstacle
from wearaudit.bias.mitigation._problem import (
    METHODS,
    UNMITIGATED,
    Constraint,
    MitigationSettings,
    TrainingRows,
)
from wearaudit.execution import Runner
from wearaudit.groups import POOLED, Grouping
from wearaudit.models import FoldSplit, cross_fit
from wearaudit.stats import Row, Skipped, participant_codes, sample_note, sample_participants

_DEFAULT_ATTRIBUTES = 2
_COMMON = "This group has too few people for a threshold of its own, so the common one applies."


def constrained_groups(grouping: Grouping) -> list[str]:
    """Return the groups to make equal. The pool of rare labels is no group of its own."""
    return [name for name in grouping.shown if name != POOLED]


def group_codes(grouping: Grouping, n_segments: int) -> Codes:
    """Return each segment's place in `constrained_groups`, or -1."""
    codes = np.full(n_segments, -1)
    for code, name in enumerate(constrained_groups(grouping)):
        codes[grouping.members[name]] = code
    return codes


def rows_of_a_sample(participants: pl.Series, max_rows: int, *, seed: int) -> tuple[Codes, str | None]:
    """Return the rows of as many people as have about ``max_rows``, with a note if that is not all."""
    everyone = participants.n_unique()
    limit = max(int(everyone * max_rows / max(len(participants), 1)), 200)
    if limit >= everyone:
        return np.arange(len(participants)), None
    chosen = participants.is_in(sample_participants(participants, limit, seed=seed).implode())
    return np.flatnonzero(chosen.to_numpy()), sample_note(limit, everyone)


def mitigation_rows(
    estimator: Any,
    features: NDArray[Any],
    label: NDArray[Any],
    participants: pl.Series,
    fold: Codes,
    groups: pl.DataFrame,
    criteria: Criteria,
    runner: Runner,
    *,
    seed: int,
    attributes: Sequence[str] | None = None,
    methods: Sequence[str] = METHODS,
    constraint: Constraint = "demographic_parity",
    threshold: float | Sequence[float] | Floats = 0.5,
    regression: bool = False,
    weight: Floats | None = None,
    max_rows: int = 30_000,
    verdicts: bool = False,
    **keys: Any,
) -> Iterator[Row]:
    """Yield each mitigation's accuracy and disparity on held-out people, beside the plain model's.

    Parameters
    ----------
    estimator
        Unfitted; None stands for small boosted trees. The plain model is fitted here too, on the
        same rows, so that a change is the mitigation's alone.
    features, label, participants, fold, weight
        One entry a row. A label that depends on the training people has a line for each fold.
    groups
        One row a person: ``participant``, and a column of group names for each attribute.
    threshold
        The score from which the plain model predicts a positive: one, or one a fold.
    attributes
        Those to mitigate for, one at a time. The default is the first two that have two groups,
        sex and age first.
    max_rows
        Above this many rows, a seeded sample of people is used.
    verdicts
        Judge the gaps against the bands. An audit does not, since a trial model's gap is no
        finding about the study.
    """
    terms = MitigationSettings(estimator, constraint, regression, seed=seed)
    rows, caveat = rows_of_a_sample(participants, max_rows, seed=seed)
    rows = rows if weight is None else rows[weight[rows] > 0]
    participants, fold = participants.gather(rows), fold[rows]
    labels = np.broadcast_to(label[..., rows], (len(label) if label.ndim > 1 else fold.max() + 1, len(rows)))
    labels = labels.astype(np.float64 if regression else np.int8)
    by_fold = [replace(terms, threshold=float(cut)) for cut in np.broadcast_to(threshold, len(labels))]
    participant = participant_codes(participants)
    described = participants.unique().sort().alias("participant").to_frame()
    described = described.join(groups, on="participant", how="left", maintain_order="left")
    truth = Outcomes(
        np.arange(len(described)),
        participant,
        labels[fold, np.arange(len(rows))],
        weight=None if weight is None else weight[rows],
        kind="regression" if regression else "binary",
    )
    if not verdicts:
        criteria = replace(criteria, ratio_band=None, difference_band=None)
    names = attributes or sorted(
        groups.drop("participant").columns, key=lambda name: (name != "sex", name != "age")
    )
    groupings = [criteria.grouping(described[name], truth) for name in names]
    usable = [grouping for grouping in groupings if len(constrained_groups(grouping)) > 1]
    for name in [g.attribute for g in groupings if g not in usable] if attributes else []:
        yield Skipped(SECTION, f"'{name}' has no two groups of {criteria.min_group} people.")
    if not usable or len(np.unique(fold)) < 2:
        remedy = f"Add an attribute with two groups of at least {criteria.min_group} people."
        yield Skipped(SECTION, "There are no groups to make equal.", remedy)
        return
    for method in methods:
        if reason := obstacle(method, terms):
            yield Skipped(SECTION, f"The mitigation '{method}' was not tried: {reason}.")
    methods = [method for method in methods if not obstacle(method, terms)]
    features = features[rows]
    tried = usable if attributes else usable[:_DEFAULT_ATTRIBUTES]
    codes = np.array([group_codes(grouping, len(described))[participant] for grouping in tried])
    sample = TrainingRows(features, truth.label, participant, codes[0], truth.weight)
    predict = partial(_predict_fold, sample, codes, labels, by_fold, methods)
    predicted = cross_fit(predict, fold, seed=seed, runner=runner, title="Trying mitigations")
    for grouping, group, found in zip(tried, codes, predicted.swapaxes(0, 1), strict=True):
        for row in _judge(found, group, truth, grouping, criteria, terms, methods, keys):
            yield row if isinstance(row, Skipped) else row.noted(caveat)


def _predict_fold(
    sample: TrainingRows,
    groups: Codes,
    labels: NDArray[Any],
    terms: list[MitigationSettings],
    methods: Sequence[str],
    split: FoldSplit,
) -> Floats:
    """Return ``[row, attribute, column]``.

    The columns are the plain model, each method or NaN, and 1 where the common threshold applies.
    """
    mitigator = Mitigator(sample._replace(label=labels[split.fold]).take(split.train), terms[split.fold])
    features, found = sample.features[split.test], []
    absent = np.full(len(features), np.nan)
    for seen, met in zip(groups[:, split.train], groups[:, split.test], strict=True):
        fitted = [mitigator.plain, *(mitigator.fit(method, seen) for method in methods)]
        own = next((model.groups for model in fitted if isinstance(model, Thresholds)), met[:0])
        columns = [model.predict(features, met) if model else absent for model in fitted]
        found.append(np.column_stack([*columns, ~np.isin(met, own)]))
    return np.stack(found, axis=1, dtype=np.float64)


def _judge(
    found: Floats,
    group: Codes,
    truth: Outcomes,
    grouping: Grouping,
    criteria: Criteria,
    terms: MitigationSettings,
    methods: Sequence[str],
    keys: dict[str, Any],
) -> Iterator[Row]:
    predictions = dict(zip((UNMITIGATED, *methods), found.T, strict=False))

    def held_out(method: str) -> GroupComparison:
        return GroupComparison(replace(truth, prediction=predictions[method]), grouping, criteria)

    before = held_out(UNMITIGATED)
    yield from cost_rows(before, before, terms, condition=UNMITIGATED, **keys)
    for method in methods:
        if np.isnan(predictions[method]).any():
            reason = (
                f"The mitigation '{method}' could not be fitted for '{grouping.attribute}': among some "
                "fold's training people, fewer than two groups have more than one label."
            )
            yield Skipped(SECTION, reason, "Add people until each group has several with each label.")
            continue
        codes = np.unique(group[(found[:, -1] > 0) & (group >= 0)])
        left = {constrained_groups(grouping)[code] for code in codes} | {POOLED}
        for row in cost_rows(held_out(method), before, terms, condition=method, **keys):
            common = method == "thresholds" and row.group in left
            yield row.noted(_COMMON) if common else row
