"""The metrics of everyone together."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from wearaudit.bias.metrics._catalogue import MEASURES
from wearaudit.bias.metrics._comparison import Comparison
from wearaudit.stats import Estimate


def overall_rows(
    comparisons: Sequence[Comparison], section: str, metrics: Collection[str], **keys: Any
) -> Iterator[Estimate]:
    """Yield the metrics of everyone together, unless subtracting the groups would expose a few people."""
    outcomes, min_group = comparisons[0].outcomes, comparisons[0].criteria.min_group
    everyone = outcomes.n_people(np.arange(len(outcomes.person)))
    exposed = any(0 < outcomes.n_people(each.grouping.unshown) < min_group for each in comparisons)
    for name in MEASURES:
        if name not in metrics or not outcomes.offers(name):
            continue
        if exposed:
            note = "Withheld: less the groups shown, it would give the value of a smaller group."
            yield Estimate(section, name, n_participants=everyone, note=note, **keys)
        else:
            found = outcomes.statistic(name)
            why = f"Undefined: the study has {MEASURES[name].undefined}." if math.isnan(found.value) else None
            yield Estimate(
                section, name, *found.interval, n_participants=found.n_participants, note=why, **keys
            )
