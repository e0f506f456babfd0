"""Evaluation bias: what a test set at parity, or a single metric, would hide."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wearaudit.bias._audited import AuditedModel, pair_of, ratio_change
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import CURVE, DISAGREEMENT, SCORES, Claim, GroupComparison, overall_rows
from wearaudit.groups import Grouping
from wearaudit.stats import Estimate, Statistic, estimate, linear_combination, ratio

SECTION = "bias.evaluation"
_RATES = ("true_positive_rate", "false_positive_rate")
_HIDDEN = Claim("fact", "Beyond what a balanced test set shows, positive predictions are more common")


def evaluation(study: Study, audited: AuditedModel) -> Iterator[Estimate]:
    """Yield ranking and calibration by group, metrics that disagree, and the ratios at parity."""
    if audited.outcomes.kind == "regression":
        return
    scores = [name for name in SCORES if name != CURVE or audited.variant == "unaware"]
    if audited.variant != "personalised":
        yield from overall_rows(audited.outcomes, SECTION, set(scores) - {"auroc"}, **audited.keys)
    if not audited.comparisons:
        members = {"everyone": study.everyone}
        whole = Grouping.of(
            ("study", members), study.criteria.min_group, count=audited.outcomes.n_participants
        )
        yield from GroupComparison(audited.outcomes, whole, study.criteria).rows(
            SECTION, [CURVE], **audited.keys
        )
    for comparison in audited.comparisons:
        yield from comparison.rows(SECTION, [*scores, DISAGREEMENT], **audited.keys)
        yield from _parity_rows(study, comparison, audited)


def _parity_rows(study: Study, comparison: GroupComparison, audited: AuditedModel) -> Iterator[Estimate]:
    # At the reference's base rate instead, the result would depend on which group happens to be largest.
    common = comparison.outcomes.statistic("base_rate").value
    grouping = comparison.grouping
    for group, reference in grouping.pairs:
        keys: dict[str, Any] = {
            "attribute": grouping.attribute,
            "group": group,
            "reference": reference,
            **audited.keys,
        }
        size = grouping.sizes[group]
        if not all(comparison.has(rate, group, reference) for rate in _RATES):
            note = "There is no test set at parity, which needs enough people with each label in both groups."
            yield Estimate(SECTION, "hidden_gap_ratio", n_participants=size, note=note, **keys)
            continue
        seen = pair_of(comparison, "selection_rate", group, reference)
        levelled = _selection(comparison, group, common), _selection(comparison, reference, common)
        for condition, pair in (("random", seen), ("parity", levelled)):
            yield estimate(SECTION, "selection_rate_ratio", ratio(*pair), condition=condition, **keys)
        design = f"By design: both groups are given everyone's base rate, {common:.1%}."
        yield Estimate(
            SECTION,
            "base_rate_ratio",
            1.0,
            1.0,
            1.0,
            n_participants=size,
            condition="parity",
            note=design,
            **keys,
        )
        story = "A test set at parity shows a ratio of {before:.2f} where a random one shows {after:.2f}."
        wording = _HIDDEN.wording(study.criteria.benefit)
        yield ratio_change(SECTION, "hidden_gap_ratio", levelled, seen, story, wording, **keys)


def _selection(comparison: GroupComparison, group: str, base_rate: float) -> Statistic:
    """Return a group's selection rate on its days thinned to a base rate, averaged over every such thinning.

    That base rate is fixed by design, and so adds no uncertainty. Counting it as sampled would pair it
    with the random set's, and chance gaps would pass as findings.
    """
    hits, alarms = (comparison.statistic(rate, group) for rate in _RATES)
    found = linear_combination((base_rate, hits), (1 - base_rate, alarms))
    return replace(found, value=min(found.value, 1.0), scale="share")
