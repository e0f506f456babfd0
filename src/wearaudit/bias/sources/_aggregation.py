"""Aggregation bias: what one model for everyone does to each group."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from wearaudit.bias._attributes import CHOICE_REMEDY, is_device
from wearaudit.bias._audited import Audited, pair_of, pairs, ratio_change
from wearaudit.bias._paper import SPLITS, paper_groups
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import (
    ODDS,
    RATES,
    REST,
    Claim,
    Comparison,
    Grouping,
    joined,
    overall_rows,
    thinned,
    with_padding_notes,
    worst_subgroup,
)
from wearaudit.stats import UNKNOWN, Codes, Estimate, Row, Skipped, person_codes

SECTION = "bias.aggregation"
MODEL_RATES = (*(rate for rate in RATES if rate != "base_rate"), *ODDS)
_MOST_CROSSED = 12
_AMPLIFIED = Claim("more", "is predicted positive more often, for its outcomes,")


def data_ratios(comparisons: list[Comparison]) -> Iterator[Estimate]:
    """Repeat the data's own ratios beside the models'. Their verdicts stand under representation."""
    for comparison in comparisons:
        for row in comparison.rows(SECTION, ["base_rate"], condition="data"):
            if row.metric == "base_rate_ratio" and row.value is not None:
                yield replace(row, band=None, p_value=None, note=None)


def aggregation(study: Study, audited: Audited) -> Iterator[Estimate]:
    """Yield a shared model's rates by group, and how far it widens the gaps that are in the data."""
    ranking = audited.outcomes.statistic("auroc")
    yield Estimate(SECTION, "auroc", *ranking.interval, n_participants=ranking.n_participants, **audited.keys)
    comparisons = audited.comparisons or [study.undivided(audited.outcomes)]
    yield from overall_rows(comparisons, SECTION, MODEL_RATES, **audited.keys)
    for comparison in audited.comparisons:
        yield from comparison.rows(SECTION, MODEL_RATES, **audited.keys)
        attribute = comparison.grouping.attribute
        for names in pairs(comparison):
            data, model = (pair_of(comparison, rate, *names) for rate in ("base_rate", "selection_rate"))
            story = "The model turns the data's ratio of {before:.2f} into {after:.2f}."
            yield Estimate(
                SECTION,
                "amplification_ratio",
                attribute=attribute,
                group=names[0],
                reference=names[1],
                **audited.keys,
                **ratio_change(study, data, model, _AMPLIFIED, (attribute, *names), story),
            )


def subgroup_search(study: Study, audited: Audited, behaviour: pl.DataFrame) -> Iterator[Row]:
    """Yield the worst-served subgroup, by attributes or else by behaviour, as measured on other people."""
    groupings = [comparison.grouping for comparison in audited.comparisons]
    # Never flagging a rare label makes few errors, so there it is the misses that count.
    metric = "false_negative_rate"
    if study.task and study.task.is_activity:
        # Any model errs most on people whose usual day is near the threshold; that is no discovery.
        metric, behaviour = "error_rate", behaviour.drop("daily steps")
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


class _Split(NamedTuple):
    """An attribute as a minority and a majority.

    Attributes
    ----------
    sides
        The people on each side, by its name.
    parts
        For each person, a number shared by those who are on one side and in one of the groups shown.
    """

    attribute: str
    sides: dict[str, Codes]
    parts: Codes


def paper_intersections(study: Study, audited: Audited) -> Iterator[Row]:
    """For each two attributes, set people in both minorities, or both majorities, against the rest."""
    splits, outcomes = list(_splits(study, audited)), audited.outcomes
    if len(splits) > _MOST_CROSSED:
        yield Skipped(SECTION, f"Only the first {_MOST_CROSSED} attributes were paired.", CHOICE_REMEDY)
    people, min_group = outcomes.people(study.everyone), study.criteria.min_group
    for first, second in combinations(splits[:_MOST_CROSSED], 2):
        attribute = joined(first.attribute, second.attribute)
        criteria = replace(study.criteria, references={attribute: REST})
        pieces = first.parts[people] * (second.parts.max() + 1) + second.parts[people]
        exposing = np.unique(pieces, return_counts=True)[1].min() < min_group
        for (one, ours), (other, theirs) in zip(first.sides.items(), second.sides.items(), strict=True):
            if not (len(ours) and len(theirs)):
                continue
            cell, inside = joined(one, other), np.intersect1d(ours, theirs, True)
            members = {cell: inside, REST: np.setdiff1d(study.everyone, inside, True)}
            grouping = Grouping.from_members(attribute, members, outcomes, criteria)
            if exposing:
                # With the attributes' own groups, a whole cell would give the value of the small piece.
                counts = dict.fromkeys(grouping.shown, min_group)
                grouping = thinned(grouping, outcomes, criteria, counts, seed=study.config.seed)
            rows = Comparison(outcomes, grouping, criteria).rows(
                SECTION, ["selection_rate", "error_rate"], condition="intersection", **audited.keys
            )
            yield from with_padding_notes((row for row in rows if row.group == cell), [grouping])


def _splits(study: Study, audited: Audited) -> Iterator[_Split]:
    """Split each attribute into a minority and a majority: the paper's, or the reference and all others."""
    for labels, comparison in zip(study.groups, audited.comparisons, strict=True):
        if is_device(labels.name):
            continue
        groups = paper_groups(study.cohort.participants[labels.name])
        if groups is None:
            majority = study.criteria.references[labels.name]
            others = set(labels.unique()) - {majority, UNKNOWN}
            names = (min(others) if len(others) == 1 else f"not {majority}"), majority
            groups = labels.set(labels.is_in(others), names[0])
        else:
            names = SPLITS[labels.name][:2]
        sides: dict[str, Codes] = {name: np.flatnonzero(groups == name) for name in names}
        side = person_codes(groups)
        yield _Split(labels.name, sides, comparison.grouping.parts * (side.max() + 1) + side)
