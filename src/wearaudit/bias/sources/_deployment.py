"""Deployment bias: how the model would do on the target population, and on people it never saw."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wearaudit._arrays import Array, Codes, Floats
from wearaudit.bias._audited import AuditedModel
from wearaudit.bias._crossfit import Training, scores_unseen
from wearaudit.bias._study import ATTRIBUTES_REMEDY, Study
from wearaudit.bias.metrics import Outcomes
from wearaudit.bias.sources._learning import error_change
from wearaudit.bias.sources._representation import expected_shares
from wearaudit.cohort import CHOICE_REMEDY
from wearaudit.execution import Runner
from wearaudit.groups import POOLED, UNKNOWN, called, rake
from wearaudit.models import Learner
from wearaudit.populations import Match
from wearaudit.stats import Band, Estimate, Row, Skipped, change, effective_participants, estimate

SECTION = "bias.deployment"
_AUROC_DROP_BAND = Band(None, 0.05)
_ABSENT_BAND = Band(None, 0.05)
_MOST_LEFT_OUT = 40


def absent_groups(study: Study, trained: Array) -> Iterator[Row]:
    """Yield the share of each population that is in groups of which no one gave a labelled day."""
    if not any(study.matches.values()):
        reason = "No attribute fits a population, so performance cannot be reweighted to one."
        yield Skipped(SECTION, reason, ATTRIBUTES_REMEDY)
    for population, matches in study.matches.items():
        for attribute, match in matches.items():
            groups = match.groups.filter(trained).drop_nulls()
            absent = [
                group
                for group in match.shares
                if group not in {*groups.unique(), *study.hidden[population, attribute]}
            ]
            share = sum(expected_shares(study, match)[0][group] for group in absent)
            named = ", ".join(f"'{called(attribute, group)}'" for group in absent)
            yield Estimate(
                SECTION,
                "absent_share",
                *[share] * 3,
                n_participants=groups.len(),
                attribute=attribute,
                reference=population,
                band=_ABSENT_BAND if study.config.population else None,
                # The share is exact. What is tested is whether a fair sample could lack some such group.
                p_value=min(len(match.shares) * max(1 - share, 0) ** groups.len(), 1) if absent else None,
                note=f"Nobody in {named} is in training, so the model is untested on them."
                if absent
                else None,
            )


def _margin(study: Study, match: Match, held: Floats) -> tuple[Codes, Floats] | None:
    """Keep the groups with enough people to stand for their part of the population."""
    figures, placed = expected_shares(study, match), match.groups
    sizes = dict(placed.filter(held > 0).alias("group").value_counts().iter_rows())
    groups = [
        g for g, share in figures[0].items() if share > 0 and sizes.get(g, 0) >= study.criteria.min_group
    ]
    if len(figures) > 1 or len(groups) < 2:
        return None
    codes = placed.replace_strict(groups, range(len(groups)), default=-1).fill_null(-1)
    return codes.to_numpy().astype(np.intp), np.array([figures[0][group] for group in groups])


def reweighted(study: Study, audited: AuditedModel) -> Iterator[Row]:
    """Yield how performance changes when people count as they do in each population."""
    outcomes = audited.outcomes
    held = outcomes.sums["weight"]
    for population, matches in study.matches.items():
        margins = {name: margin for name, match in matches.items() if (margin := _margin(study, match, held))}
        if not margins:
            if matches:
                reason = (
                    f"No attribute has two groups large enough to reweight to the population '{population}'."
                )
                remedy = f"Add people until two of its groups have {study.criteria.min_group} each."
                yield Skipped(SECTION, reason, remedy)
            continue
        raked = rake(held, list(margins.values()))
        factor = (raked / np.where(held > 0, held, 1))[outcomes.segment]
        moved = replace(outcomes, weight=factor if outcomes.weight is None else factor * outcomes.weight)
        # People who weigh alike form a set whose sum a reader could seek.
        alike = [
            np.flatnonzero(codes == at) for codes, shares in margins.values() for at in range(len(shares))
        ]
        supports = tuple(map(outcomes.support, alike))
        keys = {"reference": population, **audited.keys}
        note = f"Reweighted by {', '.join(margins)}; worth {effective_participants(raked):,.0f} people."
        metric = "auroc" if outcomes.offers("auroc") else "mean_absolute_error"
        yield estimate(SECTION, metric, moved.statistic(metric), condition="reweighted", note=note, **keys)
        story = "The groups that the study has too few of are served worse than its average suggests."
        for row in _losses(outcomes, moved, None, story, keys, judged=bool(study.config.population)):
            yield replace(row, supports=(*row.supports, *supports))


def unseen_groups(
    study: Study,
    audited: AuditedModel,
    training: Training,
    learner: Learner,
    threshold: Floats,
    runner: Runner,
) -> Iterator[Row]:
    """Yield what each group loses when the model is trained without it, as a new population would be."""
    outcomes = audited.outcomes
    groups = [
        (grouping.attribute, group, grouping.members[group])
        for grouping in (comparison.grouping for comparison in audited.comparisons)
        for group in grouping.shown
        if group not in (UNKNOWN, POOLED)
        and sum(grouping.sizes.values()) - grouping.sizes[group] >= study.criteria.min_group
    ]
    if len(groups) > _MOST_LEFT_OUT:
        yield Skipped(
            SECTION, f"Only the first {_MOST_LEFT_OUT} groups were left out in turn.", CHOICE_REMEDY
        )
    groups = groups[:_MOST_LEFT_OUT]
    scored = runner.cached(
        scores_unseen, training, learner, [participants for *_, participants in groups], runner
    )
    for (attribute, group, participants), scores in zip(groups, scored, strict=True):
        rows = np.isin(outcomes.segment, participants)
        weight = None if outcomes.weight is None else outcomes.weight[rows]
        own = Outcomes(
            outcomes.participant,
            outcomes.segment[rows],
            outcomes.label[rows],
            weight=weight,
            kind=outcomes.kind,
        )
        unseen = own.scored(scores, threshold[rows])
        keys = {"attribute": attribute, "group": group, "condition": "left out of training", **audited.keys}
        harm = f"A model trained without '{called(attribute, group)}' serves them worse."
        yield from _losses(outcomes, unseen, participants, harm, keys)


def _losses(
    before: Outcomes,
    after: Outcomes,
    participants: Codes | None,
    harm: str,
    keys: dict[str, Any],
    *,
    judged: bool = True,
) -> Iterator[Estimate]:
    yield error_change(SECTION, before, after, participants, harm, judged=judged, **keys)
    if not before.offers("auroc"):
        return
    drop = change(before.statistic("auroc", participants), after.statistic("auroc", participants))
    yield estimate(
        SECTION, "auroc_drop", drop, band=_AUROC_DROP_BAND if judged else None, outside=harm, **keys
    )
