"""How a metric changes from one model to another, on the same people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from wearaudit.bias.metrics._comparison import Comparison
from wearaudit.stats import Estimate, change


def change_rows(
    after: Comparison, before: Comparison, section: str, metrics: Iterable[str], **keys: Any
) -> Iterator[Estimate]:
    """Yield ``<metric>_change`` for each group in which both models have a value."""
    keys["attribute"] = after.grouping.attribute
    for metric in metrics:
        if not (after.outcomes.offers(metric) and before.outcomes.offers(metric)):
            continue
        for group in after.grouping.shown:
            if not (after.obstacle(metric, group) or before.obstacle(metric, group)):
                new, old = after.statistic(metric, group), before.statistic(metric, group)
                yield Estimate(
                    section,
                    f"{metric}_change",
                    *change(new, old).interval,
                    group=group,
                    n_participants=new.n_participants,
                    **keys,
                )
