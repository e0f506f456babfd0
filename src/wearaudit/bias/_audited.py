"""One model's scores across the groups, and paired contrasts between such comparisons."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wearaudit.bias.metrics import GroupComparison, Outcomes
from wearaudit.groups import Wording, gap_row
from wearaudit.stats import RATIO_BAND, Band, Estimate, Statistic, linear_combination, logarithm

Pair = tuple[Statistic, Statistic]


@dataclass(frozen=True)
class AuditedModel:
    """The out-of-fold outcomes of one variant of one model, and their comparison on some attributes."""

    model: str
    variant: str
    outcomes: Outcomes
    comparisons: list[GroupComparison]

    @property
    def keys(self) -> dict[str, Any]:
        """What tells this model's estimates from those of others."""
        return {"model": self.model, "variant": self.variant}


def pair_of(comparison: GroupComparison, metric: str, group: str, reference: str) -> Pair:
    """Return a metric in a group and in the reference."""
    return comparison.statistic(metric, group), comparison.statistic(metric, reference)


def ratio_change(
    section: str,
    metric: str,
    before: Pair,
    after: Pair,
    story: str,
    wording: Wording,
    *,
    narrowing_accepted: bool = False,
    **keys: Any,
) -> Estimate:
    """Return the row of how many times a group's ratio to the reference is multiplied, on the same people.

    In the sentence `story`, ``{before}`` and ``{after}`` stand for the two ratios. With `narrowing_accepted`,
    the band also holds every change that leaves the groups closer together than they were. Any imperfect
    model narrows the gap in its data, even one that errs alike for all groups.
    """

    def told(higher: str, lower: str) -> str:
        ratios = {"before": before[0].value / before[1].value, "after": after[0].value / after[1].value}
        return f"{story.format(**ratios)} {wording(higher, lower)}"

    logged = linear_combination(*zip((1, -1, -1, 1), map(logarithm, (*after, *before)), strict=True))
    band = RATIO_BAND
    if narrowing_accepted and np.isfinite(logged.value):
        (low, high), closing = band.ends, before[1].value / before[0].value
        band = Band(low * min(closing, 1), high * max(closing, 1), log=True)
    return gap_row(
        section,
        metric,
        logged.limits.through(lambda log: np.exp(np.minimum(log, 700))),
        band,
        told if np.isfinite(logged.value) else None,
        n_participants=after[0].n_participants,
        undefined="Undefined: one of the rates is 0. See the ratios themselves.",
        **keys,
    )
