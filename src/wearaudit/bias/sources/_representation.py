"""Representation bias: people who are misrepresented, too few, or unevenly sampled."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import stdtrit

from wearaudit.bias._sample import Sample
from wearaudit.bias._study import ATTRIBUTES_REMEDY, Study
from wearaudit.bias.metrics import GroupComparison, Outcomes, overall_rows
from wearaudit.groups import called
from wearaudit.populations import Match
from wearaudit.stats import RATIO_BAND, Estimate, Limits, Row, Skipped, estimate, ratio_of_sums

SECTION = "bias.representation"
_POWER = 0.8
_TWO_FIGURES = " This is by self-report, and by examination it is {:.1%}. Choose one in `bias.conditions`."


def representation(study: Study) -> Iterator[Row]:
    """Yield the people in each group, and their shares against each reference population."""
    yield from (Skipped(SECTION, *why) for why in study.cohort.ungrouped)
    yield _count(len(study.everyone))
    for grouping in study.groupings:
        for group, size in grouping.sizes.items():
            yield _count(size, attribute=grouping.attribute, group=group)
    for population, matches in study.matches.items():
        for attribute, match in matches.items():
            yield from _shares(study, match, attribute=attribute, reference=population)
    matched = {attribute for matches in study.matches.values() for attribute in matches}
    if not study.groupings and not matched:
        yield Skipped(SECTION, "The study has no attribute to compare with a population.", ATTRIBUTES_REMEDY)
    elif unmatched := [each.attribute for each in study.personal if each.attribute not in matched]:
        reason = f"No population figures fit the study's {', '.join(unmatched)}."
        yield Skipped(
            SECTION, reason, "Give `--population` a file with the columns attribute, group and share."
        )


def _count(size: int, attribute: str | None = None, group: str | None = None) -> Estimate:
    return Estimate(SECTION, "participants", size, n_participants=size, attribute=attribute, group=group)


def expected_shares(study: Study, match: Match) -> list[dict[str, float]]:
    """Return the population's shares: two sets if they depend on how a condition was found, unstated."""
    how = study.config.bias.conditions.get(match.groups.name)
    if match.measured is None or how == "reported":
        return [match.shares]
    return [match.measured] if how == "measured" else [match.shares, match.measured]


def _shares(study: Study, match: Match, *, attribute: str, reference: str) -> Iterator[Estimate]:
    band = RATIO_BAND if study.config.population else None
    known = study.weight * match.groups.is_not_null().to_numpy()
    figures = expected_shares(study, match)
    for group in match.shares:
        keys: dict[str, Any] = {"attribute": attribute, "group": group, "reference": reference}
        inside = (match.groups == group).fill_null(False).to_numpy()
        share, size = ratio_of_sums(known * inside, known), int(inside.sum())
        # A share rests on everyone, but that of a few people would say who they are. A group whose few
        # people were left out of the run is not absent from the study.
        few = size < study.criteria.min_group and (size > 0 or group in study.hidden[reference, attribute])
        support = size if few else share.n_participants
        expected = [shares[group] for shares in figures]
        yield estimate(SECTION, "study_share", share, n_participants=support, **keys)
        caveat = _TWO_FIGURES.format(expected[1]) if expected[1:] else ""
        yield Estimate(SECTION, "population_share", expected[0], note=f"{match.source}.{caveat}", **keys)
        if min(expected) > 0:
            value, low, high = share.value, share.limits.low, share.limits.high
            limits = Limits(value / expected[0], low / max(expected), high / min(expected), (share.basis,))
            sizes = f"{value:.0%} of the study and {expected[0]:.0%} of the population"
            whom = "them" if limits.value < 1 else "everyone else"
            harm = f"'{called(attribute, group)}' is {sizes}. Results speak less for {whom}."
            yield estimate(
                SECTION,
                "representation_ratio",
                limits,
                band=band,
                n_participants=support,
                outside=harm,
                **keys,
            )


def step_threshold(study: Study, sample: Sample, n_participants: int) -> Iterator[Estimate]:
    """Yield the steps from which a day counts as high, if that is the task."""
    if sample.task.is_activity and sample.task.column == "steps":
        fixed = study.config.bias.step_threshold
        note = "As configured." if fixed else "The mean over folds of the training people's median day."
        value = float(sample.cuts.mean())
        yield Estimate(SECTION, "step_threshold", value, n_participants=n_participants, note=note)


def uneven_sampling(outcomes: Outcomes, comparisons: list[GroupComparison]) -> Iterator[Estimate]:
    """Yield base rates by group, and the smallest gap in them that so many people could detect."""
    if outcomes.kind == "regression":
        yield from overall_rows(outcomes, SECTION, ["mean_label"])
        yield from (row for comparison in comparisons for row in comparison.rows(SECTION, ["mean_label"]))
        return
    yield from overall_rows(outcomes, SECTION, ["base_rate"])
    whole = outcomes.statistic("base_rate")
    # Everyone's spread between people is a steadier guide to power than a small group's own.
    spread = whole.variance * whole.effective
    for comparison in comparisons:
        yield from comparison.rows(SECTION, ["base_rate"])
        for group, reference in comparison.grouping.pairs if spread > 0 else ():
            sizes = np.array(
                [comparison.statistic("base_rate", name).effective for name in (group, reference)]
            )
            reach = stdtrit(max(sizes.sum() - 2, 1), [0.975, _POWER]).sum()
            name = called(comparison.grouping.attribute, group)
            gap = min(float(reach * np.sqrt(spread * (1 / sizes).sum())), 1.0)
            yield Estimate(
                SECTION,
                "detectable_gap",
                gap,
                n_participants=comparison.grouping.sizes[group],
                attribute=comparison.grouping.attribute,
                group=group,
                reference=reference,
                note=f"A smaller gap in base rate for '{name}' would be missed more than one time in five.",
            )
