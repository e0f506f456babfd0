"""Explain why anyone's model scores differently on two tables."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from wearaudit._folders import StrPath
from wearaudit._names import names_of
from wearaudit.api.validation._features import encoded
from wearaudit.bias.metrics import CheckedTable, Outputs, Value, refuse_respelled
from wearaudit.config import load_config
from wearaudit.errors import InputError
from wearaudit.report import Result
from wearaudit.stats import Row, Skipped, participant_codes
from wearaudit.tables import Table, TableSource, find_column
from wearaudit.transfer import Measure, ScoredTable, explain_shift


def shift(
    source: TableSource,
    target: TableSource,
    *,
    participant: str,
    label: str,
    score: str,
    features: str | Sequence[str],
    positive: str | int | None = None,
    metric: Literal["auroc", "accuracy"] = "auroc",
    threshold: float | None = None,
    out: StrPath | None = None,
    seed: int | None = None,
    min_group: int | None = None,
    missing: Sequence[Value] = (),
    real_values: Sequence[Value] = (),
    encoding: str | None = None,
    decimal: str | None = None,
) -> Result:
    """Split the change in a model's AUROC between two tables into covariate and concept shift.

    The covariate part comes from the features being distributed differently, and the concept part from
    the same features meaning something else for the label (Cai et al. 2023).

    Parameters
    ----------
    source, target
        Files or frames with a row for each scored day. The source's scores must be out of sample. A
        target without labels gets the shift of its features alone.
    participant
        The column of people. One identifier in both tables is taken to be one person.
    label, score
        The columns of true outcomes and of the model's scores, any real numbers that rise with risk.
        Rows that lack a participant, label or score are left out and counted.
    features
        The columns that the model read: numbers, or text with up to 30 values. They may have gaps.
    positive
        The label's positive value, unless that is 1, yes or true.
    metric, threshold
        ``"accuracy"`` splits the accuracy of calling scores from `threshold` up positive, as Kasl et al.
        did. For a rare outcome it mostly measures prevalence.
    out
        A folder for ``report.html``, ``results.json`` and ``estimates.csv``. None writes nothing.
    missing, real_values, encoding, decimal
        As for `fairness`.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=400)
    >>> before = pl.DataFrame({"id": np.arange(400) // 10, "x": x, "risk": x, "ill": x > 1})
    >>> after = before.with_columns(~pl.col("ill"))
    >>> result = shift(before, after, participant="id", label="ill", score="risk", features=["x"])
    >>> round(result.estimates.filter(metric="concept_share")["value"].item(), 2)
    1.0
    """
    config = load_config(seed=seed, min_group=min_group)
    _check_options(metric, threshold)
    if out is not None:
        Result.check_output(out)
    tables = [Table(table, encoding=encoding, decimal=decimal) for table in (source, target)]
    roles = {"participant": participant, "label": label, "score": score}
    features = _feature_columns(tables[0], names_of(features), roles)
    checked_tables, outputs = list[CheckedTable](), list[Outputs]()
    for table in tables:
        truth = [label] if table.has(label) else []
        checked = CheckedTable.read(
            table,
            participant=participant,
            independent_rows=False,
            inferred=[*truth, *features],
            numbers=[score],
            groups=[],
            missing=missing,
            real_values=real_values,
        )
        labelled = bool(truth and checked.column(label).count())
        if not labelled and not checked_tables:
            raise InputError(f"The column '{label}' of the source is empty. Only the target may lack labels.")
        read = Outputs.read(
            checked,
            label=label if labelled else None,
            scores=[score],
            threshold=threshold,
            positive=positive,
            kind="binary",
        )
        complete = checked.complete(read.columns)
        checked_tables.append(checked.take(complete, "rows with a missing value"))
        outputs.append(read.take(complete))
    outputs[0].check_thresholds()

    identifiers = pl.concat(checked.participants.gather(checked.participant) for checked in checked_tables)
    refuse_respelled(identifiers, f"Column '{participant}' of the two tables")
    codes, names = participant_codes(identifiers), _names(source, target)
    columns = encoded([_stacked(checked_tables, name) for name in features], codes, config.min_group)
    sides = [slice(len(checked_tables[0].participant)), slice(len(checked_tables[0].participant), None)]
    scored = [
        ScoredTable(name, read.scored(codes[side])[0], columns[side].to_numpy(), read.label is not None)
        for name, read, side in zip(names, outputs, sides, strict=True)
    ]
    measure = Measure(metric, threshold or 0.0, config.min_group, config.transfer.max_drop)
    rows: list[Row] = list(
        explain_shift(scored[0], scored[1], columns.columns, measure, seed=config.seed, task=label)
    )
    if not labelled:
        reason = f"The target has no '{label}', so there is no drop to explain."
        rows.append(Skipped("transfer.shift", reason, "Label some of its people.", names[1]))
    result = Result.from_rows(
        rows,
        command="shift",
        seed=config.seed,
        min_group=config.min_group,
        config=roles | {"features": features, "positive": positive, "metric": metric, "threshold": threshold},
        inputs=[
            {
                "name": name,
                "n_participants": len(checked.participants),
                "n_rows": len(checked.participant),
                "dropped": {reason: count for reason, count in checked.dropped.items() if count},
            }
            for name, checked in zip(names, checked_tables, strict=True)
        ],
    )
    if out is not None:
        result.save(out)
    return result


def _feature_columns(table: Table, features: list[str], roles: dict[str, str]) -> list[str]:
    """Return the features as the table spells them, none of which may be the participant or the label."""
    found = {role: find_column(table.columns, name, table=table.name) for role, name in roles.items()}
    columns = names_of(find_column(table.columns, name, table=table.name) for name in features)
    if len(set(found.values())) < len(found):
        raise InputError("The participant, the label and the score must be three different columns.")
    for role in ("participant", "label"):
        if found[role] in columns:
            raise InputError(
                f"'{found[role]}' is the {role}, so it cannot be a feature. Name the model's inputs."
            )
    return columns


def _stacked(checked_tables: Sequence[CheckedTable], feature: str) -> pl.Series:
    """Return a feature's values in the source, and then those in the target."""
    sides = [checked.column(feature).alias(feature) for checked in checked_tables]
    kinds = [side.dtype for side in sides if side.count()]
    if pl.String in kinds and any(kind.is_numeric() for kind in kinds):
        raise InputError(f"The feature '{feature}' is numbers in one table and text in the other. Clean it.")
    return pl.concat(side.cast(pl.String if pl.String in kinds else pl.Float64) for side in sides)


def _check_options(metric: str, threshold: float | None) -> None:
    if metric not in ("auroc", "accuracy"):
        raise InputError(f"There is no metric '{metric}'. Choose auroc or accuracy.")
    if metric == "accuracy" and (threshold is None or not math.isfinite(threshold)):
        raise InputError("Accuracy needs the score from which a day counts as positive. Give a threshold.")
    if metric == "auroc" and threshold is not None:
        raise InputError("AUROC has no threshold. Leave it out, or choose the metric accuracy.")


def _names(*tables: TableSource) -> list[str]:
    names = [Path(table).name.split(".")[0] if isinstance(table, str | Path) else "" for table in tables]
    return names if all(names) and names[0] != names[1] else ["source", "target"]
