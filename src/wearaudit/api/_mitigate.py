"""Fit models with smaller gaps between groups, and show what each costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._names import Names, names_of
from wearaudit.bias import mitigation
from wearaudit.bias.metrics import CheckedTable, OutcomeKind, Outcomes, Value, decode
from wearaudit.bias.mitigation import (
    METHODS,
    UNMITIGATED,
    Constraint,
    MitigatedModel,
    MitigationSettings,
    TrainingRows,
)
from wearaudit.config import load_config
from wearaudit.errors import InputError
from wearaudit.execution import Runner
from wearaudit.models import check_estimator
from wearaudit.report import Result
from wearaudit.stats import assign_folds
from wearaudit.tables import TableSource

_FOLDS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Mitigations:
    """What `mitigate` returns.

    Attributes
    ----------
    result
        Each method's accuracy and disparity on held-out people. ``result.save`` writes the report.
    models
        By method, and under ``"unmitigated"``, the model refitted on everyone.
    """

    result: Result
    models: Mapping[str, MitigatedModel]

    def __repr__(self) -> str:
        return f"{self.result!r}\n\nModels: {', '.join(self.models)}."


def mitigate(
    table: TableSource,
    *,
    label: str,
    features: Names,
    group: str,
    participant: str | None = None,
    estimator: Any = None,
    methods: Names = METHODS,
    constraint: Constraint = "demographic_parity",
    threshold: float = 0.5,
    reference: Value | None = None,
    positive: Value | None = None,
    weight: str | None = None,
    min_group: int = 5,
    independent_rows: bool = False,
    benefit: bool | None = None,
    kind: OutcomeKind | None = None,
    cuts: Sequence[float] | None = None,
    max_rows: int = 200_000,
    seed: int = 0,
) -> Mitigations:
    """Try mitigations on held-out people, then fit each on everyone.

    Options that are not described here mean what they do in `fairness`.

    Parameters
    ----------
    features
        The numeric columns that the model reads. Values may be missing.
    group
        The attribute whose groups are to be served alike. Each person is in one group.
    estimator
        An unfitted scikit-learn classifier, or a regressor if the label is an amount. The default
        is small boosted trees.
    methods
        Any of ``"reweighing"``, ``"resampling"``, ``"reduction"`` and ``"thresholds"``.
    constraint
        What the last two make equal: ``"demographic_parity"``, ``"equalized_odds"`` or
        ``"true_positive_rate_parity"``. For a regression the reduction bounds each group's error.
    threshold
        The probability from which the plain model predicts a positive.
    max_rows
        Above this many rows, a seeded sample of people is used.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["f", "m"], 400)
    >>> steps = rng.normal(size=400) + (sex == "m")
    >>> days = pl.DataFrame({"sex": sex, "steps": steps, "active": steps + rng.normal(size=400) > 0.5})
    >>> trial = mitigate(
    ...     days, label="active", features=["steps"], group="sex", methods="thresholds", independent_rows=True
    ... )
    >>> before, after = trial.result.estimates.filter(metric="disparity")["value"]
    >>> after < before / 2
    True
    >>> len(trial.models["thresholds"].predict(days))
    400
    """
    inputs, wanted = names_of(features), names_of(methods)
    if not inputs or label in inputs:
        raise InputError("Name at least one feature, and leave the label out of them.")
    if unknown := [method for method in wanted if method not in METHODS]:
        raise InputError(f"There is no mitigation {unknown[0]!r}. Use any of: {', '.join(METHODS)}.")
    load_config(seed=seed, min_group=min_group)
    checked = CheckedTable.read(
        table,
        participant=participant,
        independent_rows=independent_rows,
        inferred=[label, group],
        groups=[],
        numbers=[*inputs, *names_of(weight)],
    )
    decoded = decode(checked.column(label), [], positive=positive, kind=kind)
    if decoded.kind == "classes":
        raise InputError(
            f"Column '{label}' has {len(decoded.classes)} classes. Name one with positive=, or for an amount "
            'pass kind="regression".'
        )
    if estimator is not None:
        check_estimator(estimator, numeric=decoded.kind == "regression")
    terms = MitigationSettings(estimator, constraint, decoded.kind == "regression", threshold, seed)
    weights = checked.weights(weight)
    usable = checked.usable([decoded.label, *([] if weights is None else [weights.replace(0, None)])])
    segmentation, criteria = checked.segmentation(
        [group],
        min_group=min_group,
        cuts=None if cuts is None else {group: cuts},
        leave_out=False,
        references=None if reference is None else {group: reference},
        benefit=benefit,
    )
    if segmentation.changing:
        raise InputError(
            f"Column '{group}' changes within a participant. Mitigation needs one group a person."
        )
    rows = np.arange(len(segmentation.segment)) if usable is None else usable
    rows = rows[np.argsort(segmentation.segment[rows], kind="stable")]
    segment, labels = segmentation.segment[rows], segmentation.groups[0]
    matrix = mitigation.feature_matrix([checked.column(name) for name in inputs])[rows]
    truth: NDArray[Any] = decoded.label.gather(rows).to_numpy()
    row_weights = None if weights is None else weights.gather(rows).to_numpy()
    grouping = criteria.grouping(
        labels, Outcomes(segmentation.participant, segment, truth, kind=decoded.kind)
    )
    codes = mitigation.group_codes(grouping, len(labels))[segment]
    found = mitigation.mitigation_rows(
        estimator,
        matrix,
        truth,
        pl.Series(segment),
        assign_folds(segment, _FOLDS, seed=seed, strata=codes),
        pl.DataFrame({"participant": segmentation.participant}).with_columns(labels),
        criteria,
        Runner(),
        seed=seed,
        attributes=[labels.name],
        methods=wanted,
        constraint=constraint,
        threshold=threshold,
        regression=terms.regression,
        weight=row_weights,
        max_rows=max_rows,
        verdicts=True,
    )
    config = {"label": label, "features": inputs, "group": group, "methods": wanted, "constraint": constraint}
    result = Result.from_rows(
        found,
        command="mitigate",
        seed=seed,
        min_group=min_group,
        config={**config, "kind": decoded.kind, "threshold": threshold, "benefit": benefit},
        inputs=[checked.describe(segmentation, usable)],
    )
    sample = TrainingRows(matrix, truth, segment, codes, row_weights)
    sample = sample.take(mitigation.rows_of_a_sample(pl.Series(segment), max_rows, seed=seed)[0])
    mitigator = mitigation.Mitigator(sample, terms)
    # A method that could not be judged on held-out people is not handed out.
    judged = [method for method in wanted if method in result.estimates["condition"]]
    fitted = {UNMITIGATED: mitigator.plain} | {
        method: mitigator.fit(method, sample.group) for method in judged
    }
    known = mitigation.known_groups(checked.column(group), labels.gather(segmentation.segment))
    names = mitigation.constrained_groups(grouping)
    return Mitigations(
        result,
        {
            method: MitigatedModel(model, tuple(inputs), labels.name, known, tuple(names))
            for method, model in fitted.items()
            if model is not None
        },
    )
