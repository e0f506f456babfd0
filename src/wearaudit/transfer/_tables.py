"""The shift analysis of anyone's model, from its scores on two tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Numbers
from wearaudit.execution import Runner
from wearaudit.performance import Scored, leaked_row
from wearaudit.stats import Estimate, estimate
from wearaudit.transfer._decomposition import (
    Measure,
    calibration_row,
    decompose,
    drop_row,
    overlap_rows,
    prevalence_row,
)
from wearaudit.transfer._domain import DomainDays, classify_domains
from wearaudit.transfer._drivers import missing_row, signal_rows
from wearaudit.transfer._regions import region_rows
from wearaudit.transfer._scored import Keys, too_few_cases

SHIFT = "transfer.shift"


@dataclass(frozen=True)
class ScoredTable:
    """One table's days and their features. Without labels, every label is false."""

    name: str
    days: Scored
    features: Numbers
    labelled: bool = True


def explain_shift(
    source: ScoredTable, target: ScoredTable, names: Sequence[str], measure: Measure, *, seed: int, task: str
) -> Iterator[Estimate]:
    """Yield the metric on each table, the people whom they share, the drop, and the reasons for it."""
    keys: Keys = {"section": SHIFT, "study": source.name, "target": target.name, "task": task}
    pair = source.days, target.days
    for table in (source, target) if target.labelled else (source,):
        days = table.days
        on: Keys = keys | {"target": table.name}
        yield estimate(
            metric=measure.name, measured=measure(days), undefined=too_few_cases(measure.min_group), **on
        )
        yield estimate(metric="prevalence", measured=days.share(days.label), **on)
        if all(days.in_unit_range for days in pair):
            yield calibration_row(days, days.score, on, note="This takes the scores to be probabilities.")
    shared = leaked_row(source.days.participant, target.days.participant, **keys)
    yield shared.noted(
        "If the two tables only number people alike, give them distinct identifiers."
        if shared.value
        else None
    )
    if target.labelled:
        yield drop_row(*pair, measure, keys)
    yield from reason_rows(source, target, names, measure, seed=seed, task=task)


def reason_rows(
    source: ScoredTable,
    target: ScoredTable,
    names: Sequence[str],
    measure: Measure,
    *,
    seed: int,
    task: str | None = None,
    condition: str | None = None,
) -> Iterator[Estimate]:
    """Yield how far the tables' features differ, the parts of the drop, and what lies behind each."""
    least = measure.min_group
    keys: Keys = {"section": SHIFT, "study": source.name, "target": target.name, "task": task}
    pair = source.days, target.days
    sides = [
        DomainDays(table.features, table.days.participant, table.days.weight) for table in (source, target)
    ]
    domains = classify_domains(sides[0], sides[1], seed=seed, runner=Runner())
    yield from overlap_rows(domains, least, keys)
    if target.labelled:
        parts = list(decompose(*pair, domains, measure, keys | {"condition": condition}))
        yield from parts
        if not source.days.numeric:
            yield prevalence_row(*pair, keys)

    keys = keys | {"section": "transfer.drivers"}
    columns = dict(zip(names, zip(source.features.T, target.features.T, strict=True), strict=True))
    for name, values in columns.items():
        if any(np.isnan(column).any() for column in values):
            before, after = (days.share(np.isnan(column)) for days, column in zip(pair, values, strict=True))
            yield missing_row(before, after, keys | {"signal": name})
    yield from signal_rows(*pair, columns, domains, min_group=least, seed=seed, keys=keys)
    if target.labelled and measure.name == "auroc":
        features = np.vstack([source.features, target.features])
        yield from region_rows(*pair, features, names, domains, parts, min_group=least, seed=seed, keys=keys)
