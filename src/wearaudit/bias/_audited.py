"""One model's scores across the groups, and paired contrasts between such comparisons."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wearaudit.bias._study import Study
from wearaudit.bias.metrics import Claim, Comparison, Outcomes, gap_fields, verdict_fields
from wearaudit.stats import (
    RATIO_BAND,
    Band,
    Limits,
    Statistic,
    change,
    linear_combination,
    logarithm,
    verdict_of,
)

Pair = tuple[Statistic, Statistic]


@dataclass(frozen=True)
class Audited:
    """The out-of-fold outcomes of one variant of one model, and their comparison on some attributes."""

    model: str
    variant: str
    outcomes: Outcomes
    comparisons: list[Comparison]

    @property
    def keys(self) -> dict[str, Any]:
        """What tells this model's estimates from those of others."""
        return {"model": self.model, "variant": self.variant}


def pairs(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Yield each group that can be set against the reference, with that reference."""
    shown, reference = comparison.grouping.shown, comparison.grouping.reference
    if reference in shown:
        yield from ((group, reference) for group in shown if group != reference)


def pair_of(comparison: Comparison, metric: str, group: str, reference: str) -> Pair:
    """Return a metric in a group and in the reference."""
    return comparison.statistic(metric, group), comparison.statistic(metric, reference)


def ratio_change(
    study: Study, before: Pair, after: Pair, claim: Claim, names: tuple[str, str, str], story: str
) -> dict[str, Any]:
    """Return the fields of how many times a group's ratio to the reference is multiplied, on the same people.

    Parameters
    ----------
    names
        The attribute, the group and the reference.
    story
        A sentence in which ``{before}`` and ``{after}`` stand for the two ratios.
    """
    fields: dict[str, Any] = {"n_participants": after[0].n_participants}
    if not all(part.value > 0 for part in (*before, *after)):
        return fields | {
            "band": RATIO_BAND,
            "note": "Undefined: one of the rates is 0. See the ratios themselves.",
        }
    logged = linear_combination(*zip((1, -1, -1, 1), map(logarithm, (*after, *before)), strict=True)).limits
    limits = Limits(math.exp(logged.value), *np.exp(np.minimum([logged.low, logged.high], 700)))
    n_compared, benefit = sum(part.n_participants for part in after), study.criteria.benefit
    fields |= gap_fields(limits, RATIO_BAND, claim, names, after, n_compared=n_compared, benefit=benefit)
    if verdict_of(limits.interval, RATIO_BAND) == "outside":
        ratios = {"before": before[0].value / before[1].value, "after": after[0].value / after[1].value}
        fields["note"] = f"{story.format(**ratios)} {fields['note']}"
    return fields


def change_fields(before: Statistic, after: Statistic, band: Band | None, harm: str) -> dict[str, Any]:
    """Return the fields of `after` less `before`, on the same people."""
    n_people = after.n_participants
    fields = verdict_fields(change(after, before), band, harm, n_compared=n_people, fewest=n_people)
    return fields | {"n_participants": n_people}
