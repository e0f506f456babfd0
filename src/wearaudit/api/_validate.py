"""Validate a model of the user's own."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from wearaudit._folders import StrPath
from wearaudit._names import Names, names_of
from wearaudit.api._read import ReadingOptions, read, read_options
from wearaudit.api.validation._columns import Columns, class_columns, training_rows, with_study
from wearaudit.api.validation._fitted import check_model, model_outputs
from wearaudit.api.validation._parts import PERIOD, SITE, ValidationInputs, WholeTable
from wearaudit.api.validation._periods import periods_of
from wearaudit.bias.metrics import CheckedTable, OutcomeKind, Outputs, Value, checked_metrics
from wearaudit.catalogue import GroupMetric
from wearaudit.cohort import Cohort
from wearaudit.config import load_config
from wearaudit.errors import InputError
from wearaudit.report import Result
from wearaudit.tables import Table, TableSource

_OF_THE_TABLE = ("encoding", "decimal", "date_order")


def validate(
    table: TableSource,
    *,
    participant: str | None = None,
    label: str | None = None,
    score: Names = None,
    threshold: float | None = None,
    prediction: str | None = None,
    model: Any = None,
    features: Names = None,
    groups: Names = None,
    adjust: Names = None,
    site: str | None = None,
    time: str | None = None,
    split: str | None = None,
    embeddings: Names = None,
    study: Cohort | StrPath | None = None,
    tolerance: float | None = None,
    out: StrPath | None = None,
    positive: Value | None = None,
    kind: OutcomeKind | None = None,
    reference: Mapping[str, Value] | None = None,
    cuts: Mapping[str, Sequence[float]] | None = None,
    benefit: bool | None = None,
    intersections: bool = False,
    weight: str | None = None,
    weigh_people_alike: bool = False,
    independent_rows: bool = False,
    metrics: Iterable[GroupMetric] = (),
    missing: Iterable[Value] = (),
    real_values: Iterable[Value] = (),
    min_group: int | None = None,
    seed: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Tell whether a model works, for the right reason, for whom, where and when, and what it gives away.

    Each part runs when its columns are given, and is otherwise listed with what would enable it. The options
    that are not described here are those of `fairness`.

    Parameters
    ----------
    table
        A path, or a Polars or pandas frame, with one row a prediction.
    score, threshold, prediction
        The model's output: a score that rises with risk, from which `threshold` up a row is positive; a score
        for each of several classes; or a predicted class or number.
    model
        In place of those, a fitted scikit-learn estimator, PyTorch module or function, which is run on
        `features` and never refitted.
    features, embeddings
        The columns that the model reads, and those of its embedding. Each may be a pattern such as ``e*``.
    adjust
        What the model could use as a shortcut; by default age and sex, where they are among the groups.
    site, time
        The columns of each row's site or study, and of its date or day number.
    split
        A column whose value ``train`` marks the rows that the model learned from. All others are test rows.
    study
        A cohort, or a study's files, whose attributes, devices and wear are joined by participant.
    tolerance
        For a number, the largest error that is acceptable, in its own unit.
    out
        A folder for ``report.html``, ``results.json`` and ``estimates.csv``. None writes nothing.
    **reading
        The options of `read`, for the study. ``encoding``, ``decimal``, ``date_order`` and ``exclude`` also
        apply to the table.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> age = rng.uniform(20, 80, 2000)
    >>> people = pl.DataFrame({"id": range(2000), "age": age, "ill": rng.random(2000) < age / 100})
    >>> result = validate(
    ...     people, participant="id", label="ill", groups="age", model=lambda x: x[:, 0] / 100, features="age"
    ... )
    >>> result.estimates.filter("finding", section="performance.shortcuts")["metric"].to_list()
    ['added_auroc']
    """
    config, own_metrics = load_config(seed=seed, min_group=min_group), checked_metrics(metrics)
    _check_model_or_outputs(model, names_of(features), [*names_of(score), *names_of(prediction)])
    if out is not None:
        Result.check_output(out)
    options, _ = read_options(**reading)
    cohort = _study(study, reading)
    opened = Table(table, **{name: getattr(options, name) for name in _OF_THE_TABLE})
    single = {"participant": participant, "label": label, "prediction": prediction, "weight": weight}
    columns = Columns.find(
        opened,
        cohort,
        single | {"site": site, "time": time, "split": split},
        scores=names_of(score),
        groups=names_of(groups),
        adjust=None if adjust is None else names_of(adjust),
        features=names_of(features),
        embeddings=names_of(embeddings),
    )
    checked = columns.read(
        opened, independent_rows=independent_rows, missing=missing, real_values=real_values
    )
    if options.exclude:
        withdrew = checked.participants.cast(pl.String).is_in(list(options.exclude)).to_numpy()
        checked = checked.take(~withdrew[checked.participant], "rows of participants who were excluded")
    if cohort:
        checked = with_study(checked, cohort, columns.joined)
    outputs = _outputs(checked, columns, model, threshold, positive, kind, as_pandas=hasattr(table, "iloc"))
    if outputs.label is None and next(iter(outputs.models.values())).prediction is None:
        raise InputError("A score alone shows nothing. Give a --label, or for selection rates a --threshold.")
    if tolerance is not None and (outputs.kind != "regression" or not 0 < tolerance < math.inf):
        raise InputError("A tolerance is a number above 0, and applies only to a label that is a number.")

    whole = None
    if columns.split:
        whole = WholeTable(checked, outputs, training_rows(checked.column(columns.split)))
        checked, outputs = checked.take(~whole.training), outputs.take(~whole.training)
    # Sites and periods are groups too, so that no difference between them and others exposes anyone.
    settings, periods = [], list[str]()
    if columns.site:
        settings.append(checked.cells(columns.site).alias(SITE))
    if columns.time:
        period, periods = periods_of(checked.column(columns.time))
        settings.append(period.alias(PERIOD))
    usable = checked.usable(outputs.columns)
    segmentation, criteria = checked.with_columns(*settings).segmentation(
        [*columns.groups, *(column.name for column in settings)],
        min_group=config.min_group,
        cuts={**(cuts or {}), **{column.name: [] for column in settings}},
        references=reference,
        benefit=benefit,
    )
    [outcomes] = outputs.outcomes(
        segmentation, usable, weigh_people_alike=weigh_people_alike, own_metrics=own_metrics
    ).values()
    parts = ValidationInputs(
        columns,
        checked,
        outputs,
        segmentation,
        usable,
        outcomes,
        criteria,
        periods,
        whole,
        cohort,
        tolerance,
        config,
    )
    rows = [
        *parts.does_it_work(),
        *parts.for_the_right_reason(),
        *parts.for_whom(intersections=intersections),
        *parts.where_and_when(),
        *parts.what_it_gives_away(allow_linkage=_allows_linkage(table, cohort)),
    ]

    changing = [name for name in segmentation.changing if name != PERIOD]
    described = checked.describe(replace(segmentation, changing=changing), usable)
    if whole:
        described["n_training_rows"] = int(whole.training.sum())
    stated = {
        "kind": outputs.kind,
        "model": None if model is None else type(model).__name__,
        "threshold": threshold,
        "tolerance": tolerance,
        "positive": None if positive is None else str(positive),
        "reference": dict(criteria.references),
        "cuts": {name: list(map(float, values)) for name, values in (cuts or {}).items()},
        "weigh_people_alike": weigh_people_alike,
        "benefit": benefit,
        "intersections": intersections,
        "study": cohort and cohort.name,
    }
    result = Result.from_rows(
        rows,
        command="validate",
        seed=config.seed,
        min_group=config.min_group,
        config=asdict(columns) | stated,
        inputs=[described],
        metrics=[metric.declaration for metric in own_metrics],
    )
    if out is not None:
        result.save(out)
    return result


def _check_model_or_outputs(model: Any, features: list[str], outputs: list[str]) -> None:
    if model is None and not outputs:
        raise InputError("Name the model's output, with --score or --prediction. In Python, a model will do.")
    if model is not None:
        check_model(model)
        if outputs or not features:
            raise InputError("With a model, name the features that it reads, and no score or prediction.")


def _study(study: Cohort | StrPath | None, reading: ReadingOptions) -> Cohort | None:
    """Read the study. A stored one has no use for the options that say how the table was saved."""
    from wearaudit.cohort import is_stored

    own: dict[str, Any] = {name: value for name, value in reading.items() if not name.startswith("exclude")}
    if study is None or isinstance(study, Cohort) or is_stored(study):
        own = {name: value for name, value in own.items() if name not in _OF_THE_TABLE}
    if study is None and own:
        raise InputError(
            f"The option '{next(iter(own))}' is for a study's own files. Name them with --study."
        )
    return None if study is None else read(study, **own)


def _outputs(
    checked: CheckedTable,
    columns: Columns,
    model: Any,
    threshold: float | None,
    positive: Value | None,
    kind: OutcomeKind | None,
    *,
    as_pandas: bool,
) -> Outputs:
    """Read the model's output from its columns, or get it from the model."""
    label = checked.column(columns.label) if columns.label else None
    predictions, scores, class_scores = names_of(columns.prediction), columns.scores, None
    if model is not None:
        if label is not None:
            checked.refuse_codes(label)
        inputs = pl.DataFrame([checked.column(name) for name in columns.features])
        prediction, score, of_class = model_outputs(
            model, inputs, label, positive=positive, kind=kind, as_pandas=as_pandas
        )
        # A classifier's own rule flags nobody when the outcome is rare, and only a threshold then means much.
        if prediction is not None and score is not None and prediction.n_unique() < 2:
            prediction = None
        predictions, scores = ([] if one is None else [one.name] for one in (prediction, score))
        class_scores = {name: column.name for name, column in (of_class or {}).items()}
        made = [one for one in (prediction, score, *(of_class or {}).values()) if one is not None]
        checked = checked.with_columns(*made)
    elif len(scores) > 1:
        if label is None:
            raise InputError("Scores for several classes need a --label. Without one, give --prediction.")
        scores, class_scores = [], class_columns(label, scores)
    if threshold is not None and predictions and scores:
        if model is None:
            raise InputError("A --threshold makes the predictions. Leave out either it or --prediction.")
        predictions = []
    return Outputs.read(
        checked,
        label=columns.label,
        predictions=predictions,
        scores=scores,
        threshold=threshold,
        class_scores=class_scores,
        positive=positive,
        kind=kind,
        weight=columns.weight,
    )


def _allows_linkage(table: TableSource, study: Cohort | None) -> bool:
    """Tell whether neither the study nor a `study.toml` beside or above the table forbids attacks."""
    from wearaudit.readers import allows_linkage, study_files_around

    around = study_files_around([Path(table)]) if isinstance(table, str | os.PathLike) else []
    return allows_linkage(around) and (study is None or study.allow_linkage)
