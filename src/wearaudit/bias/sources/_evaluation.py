"""Evaluation bias: what a test set at parity, or a single metric, would hide."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from wearaudit.bias._audited import Audited, pair_of, pairs, ratio_change
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import CURVE, DISAGREEMENT, SCORES, Claim, Comparison, overall_rows
from wearaudit.stats import Estimate, Statistic, linear_combination, ratio

SECTION = "bias.evaluation"
_RATES = ("true_positive_rate", "false_positive_rate")
_HIDDEN = Claim("more", "is predicted positive more often, beyond what the set at parity shows,")


def evaluation(study: Study, audited: Audited) -> Iterator[Estimate]:
    """Yield ranking and calibration by group, metrics that disagree, and the ratios at parity."""
    scores = [name for name in SCORES if name != CURVE or audited.variant == "unaware"]
    if audited.variant != "personalised":
        comparisons = audited.comparisons or [study.undivided(audited.outcomes)]
        yield from overall_rows(comparisons, SECTION, set(scores) - {"auroc"}, **audited.keys)
    if not audited.comparisons:
        yield from study.undivided(audited.outcomes).rows(SECTION, [CURVE], **audited.keys)
    for comparison in audited.comparisons:
        yield from comparison.rows(SECTION, [*scores, DISAGREEMENT], **audited.keys)
        yield from _parity_rows(study, comparison, audited)


def _parity_rows(study: Study, comparison: Comparison, audited: Audited) -> Iterator[Estimate]:
    # At the reference's base rate instead, the result would depend on which group happens to be largest.
    common = comparison.outcomes.statistic("base_rate").value
    attribute = comparison.grouping.attribute
    for names in pairs(comparison):
        group, reference = names
        row: Callable[..., Estimate] = partial(
            Estimate,
            SECTION,
            attribute=attribute,
            group=group,
            reference=reference,
            **audited.keys,
        )
        obstacles = (comparison.obstacle(rate, name) for rate in _RATES for name in names)
        size = comparison.grouping.sizes[group]
        if obstacle := next(filter(None, obstacles), None):
            yield row("hidden_gap_ratio", n_participants=size, note=f"No test set at parity. {obstacle}")
            continue
        seen = pair_of(comparison, "selection_rate", *names)
        levelled = _selection(comparison, group, common), _selection(comparison, reference, common)
        for condition, pair in (("random", seen), ("parity", levelled)):
            yield row(
                "selection_rate_ratio", *ratio(*pair).interval, n_participants=size, condition=condition
            )
        design = f"By design: both groups are given everyone's base rate, {common:.1%}."
        yield row("base_rate_ratio", 1.0, 1.0, 1.0, n_participants=size, condition="parity", note=design)
        story = "A test set at parity shows a ratio of {before:.2f} where a random one shows {after:.2f}."
        yield row(
            "hidden_gap_ratio", **ratio_change(study, levelled, seen, _HIDDEN, (attribute, *names), story)
        )


def _selection(comparison: Comparison, group: str, base_rate: float) -> Statistic:
    """Return a group's selection rate on its days thinned to a base rate, averaged over every such thinning.

    That base rate is fixed by design, and so adds no uncertainty. Counting it as sampled would pair it
    with the random set's, and chance gaps would pass as findings.
    """
    hits, alarms = (comparison.statistic(rate, group) for rate in _RATES)
    found = linear_combination((base_rate, hits), (1 - base_rate, alarms))
    return replace(found, value=min(found.value, 1.0), scale="share")
