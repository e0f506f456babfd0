"""Aggregation bias: what one model for everyone does to each group."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.bias._audited import AuditedModel, pair_of, ratio_change
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import (
    ODDS,
    RATES,
    REST,
    Claim,
    GroupComparison,
    joined,
    overall_rows,
    worst_subgroup,
)
from wearaudit.cohort import CHOICE_REMEDY
from wearaudit.groups import SPLITS, UNKNOWN, Grouping, paper_groups
from wearaudit.stats import Estimate, Row, Skipped

SECTION = "bias.aggregation"
MODEL_RATES = (*(rate for rate in RATES if rate != "base_rate"), *ODDS)
# Outcomes offer only the metrics of their kind, so one list serves labels and numbers.
MODEL_METRICS = (
    *MODEL_RATES,
    "mean_prediction",
    "mean_error",
    "mean_absolute_error",
    "root_mean_squared_error",
)
_MOST_CROSSED = 12
_CROSSED_METRICS = ("selection_rate", "error_rate", "mean_absolute_error")
_AMPLIFIED = Claim("more", "Beside the true outcomes, it predicts a positive more often")


def data_ratios(comparisons: list[GroupComparison]) -> Iterator[Estimate]:
    """Repeat the data's own ratios beside the models'. Their verdicts stand under representation."""
    for comparison in comparisons:
        for row in comparison.rows(SECTION, ["base_rate"], condition="data"):
            if row.metric == "base_rate_ratio" and row.group in dict(comparison.grouping.pairs):
                yield replace(row, band=None, p_value=None, note=row.note if row.value is None else None)


def aggregation(study: Study, audited: AuditedModel) -> Iterator[Estimate]:
    """Yield a shared model's rates by group, and how far it widens the gaps that are in the data."""
    metrics = (*MODEL_METRICS, *audited.outcomes.own_names)
    yield from overall_rows(audited.outcomes, SECTION, ("auroc", *metrics), **audited.keys)
    for comparison in audited.comparisons:
        yield from comparison.rows(SECTION, metrics, **audited.keys)
        for group, reference in comparison.grouping.pairs if audited.outcomes.kind == "binary" else ():
            data, model = (
                pair_of(comparison, rate, group, reference) for rate in ("base_rate", "selection_rate")
            )
            yield ratio_change(
                SECTION,
                "amplification_ratio",
                data,
                model,
                "The model turns the data's ratio of {before:.2f} into {after:.2f}.",
                _AMPLIFIED.wording(study.criteria.benefit),
                narrowing_accepted=True,
                attribute=comparison.grouping.attribute,
                group=group,
                reference=reference,
                **audited.keys,
            )


def subgroup_search(study: Study, audited: AuditedModel, behaviour: pl.DataFrame) -> Iterator[Row]:
    """Yield the worst-served subgroup, by attributes or else by behaviour, as measured on other people."""
    groupings = [comparison.grouping for comparison in audited.comparisons]
    # Never flagging a rare label makes few errors, so there it is the misses that count.
    metric = "false_negative_rate"
    if audited.outcomes.kind == "regression":
        metric = "mean_absolute_error"
    elif study.task and study.task.is_activity:
        # Any model errs most on people whose usual day is near the threshold; that is no discovery.
        metric, behaviour = "error_rate", behaviour.drop("daily steps", strict=False)
    yield from worst_subgroup(
        audited.outcomes,
        groupings,
        SECTION,
        study.criteria,
        seed=study.config.seed,
        features=None if study.personal else behaviour,
        metric=metric,
        **audited.keys,
    )


def paper_intersections(study: Study, audited: AuditedModel) -> Iterator[Row]:
    """For each two attributes, set people in both minorities, or both majorities, against the rest."""
    splits, outcomes = list(_splits(study)), audited.outcomes
    if len(splits) > _MOST_CROSSED:
        yield Skipped(SECTION, f"Only the first {_MOST_CROSSED} attributes were paired.", CHOICE_REMEDY)
    for (first, our_sides), (second, their_sides) in combinations(splits[:_MOST_CROSSED], 2):
        for (one, ours), (other, theirs) in zip(our_sides.items(), their_sides.items(), strict=True):
            if not (len(ours) and len(theirs)):
                continue
            cell, inside = joined(one, other), np.intersect1d(ours, theirs, True)
            members = {cell: inside, REST: np.setdiff1d(study.everyone, inside, True)}
            grouping = Grouping.of(
                (joined(first, second), members), study.criteria.min_group, REST, outcomes.n_participants
            )
            rows = GroupComparison(outcomes, grouping, study.criteria).rows(
                SECTION, _CROSSED_METRICS, condition="intersection", **audited.keys
            )
            yield from (row for row in rows if row.group == cell)


def _splits(study: Study) -> Iterator[tuple[str, dict[str, Codes]]]:
    """Split each attribute into a minority and a majority: the paper's, or all others and the reference."""
    for grouping in study.personal:
        attribute = grouping.attribute
        groups = paper_groups(study.cohort.participants[attribute])
        if groups is None:
            labels, majority = study.cohort.groups[attribute], grouping.reference
            others = set(grouping.members) - {majority, UNKNOWN}
            names = (min(others) if len(others) == 1 else f"not {majority}"), majority
            groups = labels.set(labels.is_in(others), names[0])
        else:
            names = SPLITS[attribute][:2]
        yield attribute, {name: np.flatnonzero(groups == name) for name in names}
