"""Audit anyone's predictions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wearaudit._names import Names, names_of
from wearaudit.bias.metrics import (
    CheckedTable,
    OutcomeKind,
    Outputs,
    Value,
    checked_metrics,
    prediction_rows,
)
from wearaudit.catalogue import GroupMetric
from wearaudit.config import load_config
from wearaudit.errors import InputError
from wearaudit.report import Result
from wearaudit.tables import Table, TableSource


def fairness(
    table: TableSource,
    *,
    label: str | None = None,
    participant: str | None = None,
    prediction: Names = None,
    score: Names = None,
    threshold: float | Sequence[float] | None = None,
    groups: Names = None,
    reference: Mapping[str, Value] | None = None,
    positive: Value | None = None,
    weight: str | None = None,
    min_group: int = 5,
    independent_rows: bool = False,
    benefit: bool | None = None,
    kind: OutcomeKind | None = None,
    cuts: Mapping[str, Sequence[float]] | None = None,
    intersections: bool = False,
    features: Names = None,
    weigh_people_alike: bool = False,
    seed: int = 0,
    adjust: Names = None,
    metrics: Iterable[GroupMetric] = (),
    missing: Iterable[Value] = (),
    real_values: Iterable[Value] = (),
    encoding: str | None = None,
    decimal: str | None = None,
) -> Result:
    """Compare predictions across groups, with intervals that treat participants as the units.

    Parameters
    ----------
    table
        A path, or a Polars or pandas frame, with one row a prediction.
    label, participant
        The columns of the truth and of whose row it is. Without a label, only selection rates or mean
        predictions are compared.
    prediction, score
        One column or several, each a model. Later models are also compared with the first.
    threshold
        A score at or above it is a positive prediction. One for all scores, or one each. It may be
        left out when each score comes with its own ``prediction``.
    groups
        The attributes to compare across. Measurements are put in bands.
    reference
        For an attribute, the group that the others are set against; by default normal weight, ``no``
        or the largest.
    positive
        The positive value, unless that is 1, yes or true.
    weight
        A column of weights, such as a survey's.
    min_group
        The fewest people behind a value that is shown. Rarer labels are pooled.
    independent_rows
        Every row is a different person, so no ``participant`` is needed.
    benefit
        Whether a positive is good (True) or bad (False) for the person. It decides whom a gap is
        said to harm.
    kind
        ``"binary"``, ``"classes"`` or ``"regression"``; by default read from the label.
    cuts
        For an attribute, the numbers at which its bands start. With none, each number is a group.
    intersections
        Also cross every two attributes, and search for the worst-served subgroup.
    features
        Numeric columns, such as steps or hours worn, whose mean for a person may define that
        subgroup. Giving any turns the search on.
    weigh_people_alike
        Give each person, not each row, the same weight.
    seed
        Decides who is searched and who confirms.
    adjust
        Columns, such as age and sex, for which each gap is also given standardised.
    metrics
        Further metrics, each a `GroupMetric`.
    missing, real_values
        Values that stand for a missing one, such as -999; and values that look as if they did but do not,
        such as the region ``NA``.
    encoding, decimal
        The text's encoding and its decimal mark, where the file does not show them.

    Examples
    --------
    >>> import polars as pl
    >>> days = pl.DataFrame(
    ...     {"id": range(8), "y": [1] * 8, "p": [1, 1, 1, 0, 1, 0, 0, 0], "sex": list("ffffmmmm")}
    ... )
    >>> result = fairness(days, participant="id", label="y", prediction="p", groups=["sex"], min_group=1)
    >>> result.estimates.filter(metric="selection_rate_difference").select("group", "value", "verdict").row(0)
    ('f', 0.5, 'inconclusive')
    """
    predictions, scores, attributes, behaviour, covariates = map(
        names_of, (prediction, score, groups, features, adjust)
    )
    if not predictions and not scores:
        raise InputError("Name the model's output, with --prediction, or with --score and --threshold.")
    if scores and threshold is None and len(scores) != len(predictions):
        raise InputError("Say from which score a prediction is positive, with --threshold, such as 0.5.")
    if not attributes and not behaviour:
        raise InputError(
            "Name a column to compare across, with --group, or one to search with, with --feature."
        )
    load_config(seed=seed, min_group=min_group)
    own_metrics = checked_metrics(metrics)
    checked = CheckedTable.read(
        Table(table, encoding=encoding, decimal=decimal),
        participant=participant,
        independent_rows=independent_rows,
        inferred=[*names_of(label), *predictions],
        groups=[*attributes, *covariates],
        numbers=[*scores, *names_of(weight), *behaviour],
        missing=missing,
        real_values=real_values,
    )
    for name in behaviour:
        checked.refuse_codes(checked.column(name))
    outputs = Outputs.read(
        checked,
        label=label,
        predictions=predictions,
        scores=scores,
        threshold=threshold,
        positive=positive,
        kind=kind,
        weight=weight,
    )
    usable = checked.usable(outputs.columns)
    segmentation, criteria = checked.segmentation(
        attributes, min_group=min_group, cuts=cuts, references=reference, benefit=benefit
    )
    rows = prediction_rows(
        outputs.outcomes(
            segmentation, usable, weigh_people_alike=weigh_people_alike, own_metrics=own_metrics
        ),
        segmentation.groups,
        replace(criteria, standard=checked.standard(segmentation, covariates)),
        seed=seed,
        classes=outputs.classes,
        cross=intersections,
        features=checked.search_features(segmentation, behaviour) if intersections or behaviour else None,
    )
    config: dict[str, Any] = {
        "kind": outputs.kind,
        "label": label,
        "prediction": predictions,
        "score": scores,
        "threshold": outputs.thresholds,
        "positive": None if positive is None else str(positive),
        "groups": attributes,
        "reference": dict(criteria.references),
        "cuts": {name: list(map(float, values)) for name, values in (cuts or {}).items()},
        "weight": weight,
        "weigh_people_alike": weigh_people_alike,
        "independent_rows": participant is None,
        "benefit": benefit,
        "intersections": intersections,
        "features": behaviour,
        "adjust": covariates,
    }
    return Result.from_rows(
        rows,
        command="fairness",
        seed=seed,
        min_group=min_group,
        config=config,
        inputs=[checked.describe(segmentation, usable)],
        metrics=[metric.declaration for metric in own_metrics],
    )
