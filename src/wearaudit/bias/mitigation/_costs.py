"""What a mitigation gains and costs on held-out people, and whether it only levels down."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wearaudit.bias.metrics import GroupComparison
from wearaudit.bias.mitigation._problem import MitigationSettings
from wearaudit.groups import called
from wearaudit.stats import Estimate, Limits, Statistic, change, difference, estimate, largest_magnitude

SECTION = "bias.mitigation"
_RATES = ("selection_rate", "true_positive_rate", "false_positive_rate", "error_rate")
_ERROR = "root_mean_squared_error"
# A gain under this share of the largest loss does not make parity a matter of give and take.
_TOKEN_GAIN = 0.1


def cost_rows(
    after: GroupComparison, before: GroupComparison, terms: MitigationSettings, **keys: Any
) -> Iterator[Estimate]:
    """Yield accuracy, disparity and group metrics; and for a mitigation, its changes and its flag."""
    metrics = (_ERROR,) if terms.regression else _RATES
    quality, name = _quality(after, terms), _ERROR if terms.regression else "accuracy"
    whose = {"attribute": after.grouping.attribute, "n_participants": quality.n_participants, **keys}
    yield estimate(SECTION, name, quality, **whose)
    disparity = _disparity(after, terms)
    measured = " or ".join(metric.replace("_", " ") for metric in terms.equalised)
    yield estimate(
        SECTION,
        "disparity",
        disparity,
        note=f"The largest gap to the reference group in {measured}.",
        **whose,
    )
    yield from after.rows(SECTION, metrics, **keys)
    if after is before:
        return
    yield estimate(SECTION, f"{name}_change", change(quality, _quality(before, terms)), **whose)
    yield from after.change_rows(before, SECTION, metrics, **keys)
    # The note quotes the gap and says who gains, so it rests on every group.
    told = (
        after.statistic(metrics[-1], group) for group in after.grouping.shown if after.has(metrics[-1], group)
    )
    supports = (*disparity.supports, *(support for each in told for support in each.supports))
    row: Callable[..., Estimate] = partial(Estimate, SECTION, supports=supports, **whose)
    was, now = _disparity(before, terms).value, disparity.value
    if math.isnan(now - was):
        yield row("levelling_down", note="Undefined: the gap cannot be measured in these groups.")
        return
    flagged, effect = _levelling_down(after, before, terms)
    moved = f"The gap goes from {was:,.3f} to {now:,.3f}"
    if flagged and now < was:
        yield row("levelling_down", 1.0, note=f"{moved} only by levelling down: {effect}.")
    else:
        yield row("levelling_down", 0.0, note=f"{moved}; {effect}.")


def _quality(comparison: GroupComparison, terms: MitigationSettings) -> Statistic:
    """Measure only the groups that are shown, so that a smaller one cannot be subtracted out."""
    grouping = comparison.grouping
    segments = np.sort(np.concatenate([grouping.members[name] for name in grouping.shown]))
    if terms.regression:
        return comparison.outcomes.statistic(_ERROR, segments)
    error = comparison.outcomes.statistic("error_rate", segments)
    return replace(error, value=1 - error.value, influence=-error.influence)


def _disparity(comparison: GroupComparison, terms: MitigationSettings) -> Limits:
    reference = str(comparison.grouping.reference)
    return largest_magnitude(
        [
            difference(comparison.statistic(metric, group), comparison.statistic(metric, reference))
            for metric in terms.equalised
            for group in comparison.grouping.shown
            if group != reference and comparison.has(metric, group, reference)
        ]
    )


def _welfare(terms: MitigationSettings, benefit: bool | None) -> tuple[str, int]:
    """Return the metric by which a group is better off, and the sign of a gain in it."""
    if terms.regression or benefit is None:
        return _ERROR if terms.regression else "error_rate", -1
    return (terms.equalised[0], 1) if benefit else (terms.equalised[-1], -1)


def _levelling_down(
    after: GroupComparison, before: GroupComparison, terms: MitigationSettings
) -> tuple[bool, str]:
    """Tell whether some group clearly loses while none clearly gains, and say who does which."""
    metric, sign = _welfare(terms, after.criteria.benefit)
    clear = {
        called(after.grouping.attribute, str(row.group)): sign * row.value
        for row in after.change_rows(before, SECTION, [metric])
        if row.value and row.low is not None and row.high is not None and row.low * row.high > 0
    }
    worst = min([0.0, *clear.values()])
    losers = ", ".join(f"'{group}'" for group, gain in clear.items() if gain < 0)
    gainers = ", ".join(f"'{group}'" for group, gain in clear.items() if gain > -_TOKEN_GAIN * worst)
    by = f"by {metric.replace('_', ' ')}"
    if losers and not gainers:
        return True, f"{by}, it harms {losers} and no group is shown to gain"
    if losers:
        return False, f"{by}, it helps {gainers} at a cost to {losers}"
    return False, f"{by}, no group is shown to be worse off"
