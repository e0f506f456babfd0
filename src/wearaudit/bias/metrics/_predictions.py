"""The audit of predictions made elsewhere: every model, attribute, class and intersection."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from wearaudit.bias.metrics._catalogue import DISAGREEMENT, EVERY_METRIC, ODDS, RATES
from wearaudit.bias.metrics._comparison import GroupComparison, overall_rows
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._intersections import MOST_CELLS, intersect, joined
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.bias.metrics._search import worst_subgroup
from wearaudit.groups import Grouping
from wearaudit.stats import Estimate, Row, Skipped

GROUPS, INTERSECTIONS, SUBGROUPS = "bias.predictions", "bias.intersections", "bias.subgroups"
_OF_THE_DATA = ("base_rate", "mean_label", "excluded_share")
_OF_A_MODEL = tuple(name for name in EVERY_METRIC if name not in _OF_THE_DATA)
_OF_A_CLASS = (*(name for name in RATES if name != "error_rate"), *ODDS, DISAGREEMENT)
_CHANGES = (
    "error_rate",
    "selection_rate",
    "true_positive_rate",
    "false_positive_rate",
    "auroc",
    "mean_absolute_error",
)


def prediction_rows(
    models: Mapping[str, Outcomes],
    groups: Sequence[pl.Series],
    criteria: Criteria,
    *,
    seed: int,
    classes: Sequence[str] = (),
    cross: bool = False,
    features: pl.DataFrame | None = None,
) -> Iterator[Row]:
    """Yield the rows of ``wearaudit fairness``.

    Parameters
    ----------
    models
        Each model's outcomes, on the same rows. Later models are also set against the first.
    groups
        Each segment's group, a series an attribute.
    cross
        Also compare the intersections of every two attributes.
    features
        Numbers a segment. When given, the worst-served subgroup is searched for.
    """
    first = next(iter(models.values()))
    groupings = [criteria.grouping(labels, first) for labels in groups]
    yield from _model_rows(models, groupings, criteria, GROUPS, classes)
    binary = first.of_class(0) if first.kind == "classes" else first
    for name in (name for name in first.own_names if not first.offers(name) and not binary.offers(name)):
        reason = f"The metric '{name}' adds up something that these labels and predictions do not have."
        yield Skipped(GROUPS, reason, "Give a label and predictions of the kind that it is meant for.")
    if not first.labelled:
        reason = "Without the true outcomes, only what the model predicts for each group is compared."
        yield Skipped(GROUPS, reason, "Name the true outcome with `--label`, to compare its errors too.")
    if cross:
        cells = []
        for one, other in combinations(groupings, 2):
            if len(one.members) * len(other.members) <= MOST_CELLS:
                cells.append(intersect(one, other, first, criteria))
            else:
                name = joined(one.attribute, other.attribute)
                reason = f"The intersection '{name}' has more than {MOST_CELLS} cells."
                yield Skipped(INTERSECTIONS, reason, "Merge some groups.")
        yield from _model_rows(models, cells, criteria, INTERSECTIONS, ())
        if len(groupings) < 2:
            yield Skipped(
                INTERSECTIONS, "An intersection needs two attributes.", "Name a second with `--group`."
            )
    metric = "mean_absolute_error" if first.kind == "regression" else "error_rate"
    if features is not None and first.offers(metric):
        for name, outcomes in models.items():
            yield from worst_subgroup(
                outcomes,
                groupings,
                SUBGROUPS,
                criteria,
                seed=seed,
                features=features,
                metric=metric,
                model=name if len(models) > 1 else None,
            )


def _model_rows(
    models: Mapping[str, Outcomes],
    groupings: Sequence[Grouping],
    criteria: Criteria,
    section: str,
    classes: Sequence[str],
) -> Iterator[Estimate]:
    def rows(
        comparisons: list[GroupComparison], metrics: Sequence[str], **keys: str | None
    ) -> Iterator[Estimate]:
        if comparisons and section == GROUPS:
            yield from overall_rows(comparisons[0].outcomes, section, metrics, **keys)
        for comparison in comparisons:
            yield from comparison.rows(section, metrics, **keys)

    def across(outcomes: Outcomes) -> list[GroupComparison]:
        return [GroupComparison(outcomes, grouping, criteria) for grouping in groupings]

    baseline, first = next(iter(models.items()))
    before = across(first)
    yield from rows(before, _OF_THE_DATA)
    for name, outcomes in models.items():
        model = name if len(models) > 1 else None
        after = before if name == baseline else across(outcomes)
        yield from rows(after, (*_OF_A_MODEL, *outcomes.own_names), model=model)
        if name != baseline:
            for new, old in zip(after, before, strict=True):
                yield from new.change_rows(
                    old, section, _CHANGES, model=model, condition=f"against {baseline}"
                )
        for code, label in enumerate(classes if outcomes.kind == "classes" else ()):
            holders = np.unique(outcomes.segment[outcomes.label == code])
            # The name of a class that only a few people have could point to them.
            if outcomes.n_participants(holders) >= criteria.min_group:
                one = across(outcomes.of_class(code))
                if name == baseline:
                    yield from rows(one, _OF_A_CLASS[:1], condition=f"class {label}")
                yield from rows(
                    one, (*_OF_A_CLASS[1:], *outcomes.own_names), model=model, condition=f"class {label}"
                )
