"""The curves of a validation, agreement by group, and the size of the next study."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wearaudit._arrays import Codes
from wearaudit.performance._agreement import ranges_of_size
from wearaudit.performance._calibration import THRESHOLDS, calibration_curve, net_benefit
from wearaudit.performance._rows import OVERALL, Standards, discrimination, summary_rows
from wearaudit.performance._scored import Scored
from wearaudit.stats import Estimate, Support, estimate

CALIBRATION, DECISION, AGREEMENT = "performance.calibration", "performance.decision", "performance.agreement"
_MARGIN = 0.05


def curve_rows(classes: Mapping[str | None, Scored], standards: Standards) -> Iterator[Estimate]:
    """Yield the calibration curve of each class, by its name, and for a binary label the decision curve."""
    usable = {name: scored for name, scored in classes.items() if scored.supports(standards.min_group)}
    for name, scored in usable.items() if standards.probabilities else ():
        for score, rate in calibration_curve(scored):
            keys: dict[str, Any] = {"variant": name, "condition": f"risk {score:g}", "position": score}
            yield estimate(CALIBRATION, "observed_rate", rate, **keys)
        if len(classes) == 1:
            yield from _decision_rows(scored)


def _decision_rows(scored: Scored) -> Iterator[Estimate]:
    everyone, prevalence = (
        replace(scored, score=np.ones(len(scored.score)), repeats=()),
        scored.share(scored.label).value,
    )
    # Past the highest scores nobody is acted on, and far past the base rate acting on everyone only loses.
    highest = max(float(np.quantile(scored.score, 0.99)), 2 * prevalence)
    for threshold in (threshold for threshold in THRESHOLDS if threshold <= max(highest, THRESHOLDS[3])):
        keys: dict[str, Any] = {"condition": f"threshold {threshold:g}", "position": threshold}
        yield estimate(DECISION, "net_benefit", net_benefit(scored, threshold), variant="the score", **keys)
        if threshold <= 1.25 * prevalence + THRESHOLDS[1]:
            yield estimate(
                DECISION, "net_benefit", net_benefit(everyone, threshold), variant="everyone", **keys
            )


def agreement_rows(
    scored: Scored,
    groups: Mapping[str, Mapping[str, Codes]],
    standards: Standards,
    support_of: Callable[[Codes], Support],
) -> Iterator[Estimate]:
    """Yield the mean error and the limits of agreement by the size of the value, and for each group."""

    def rows(part: Scored, judged_by: Standards, **keys: Any) -> Iterator[Estimate]:
        return (row for row in summary_rows(AGREEMENT, [part], judged_by, **keys) if row.metric != "r2")

    # Rounding keeps a point from quoting one participant's reading.
    digits = 1 - math.floor(math.log10(scored.label.std() or 1))
    ranges = {round(size, digits): part for size, part in ranges_of_size(scored, standards.min_group)}
    for size, part in ranges.items():
        yield from rows(part, Standards(standards.min_group), condition=f"about {size:.12g}", position=size)
    # Without a tolerance, the groups' mean errors are judged against each other, in the audit of bias.
    of_groups = standards if standards.agreement else Standards(standards.min_group)
    for attribute, members in groups.items():
        for group, own in members.items():
            yield from rows(
                scored.take(own), of_groups, support=support_of(own), attribute=attribute, group=group
            )


def sample_size_rows(classes: Sequence[Scored], min_group: int) -> Iterator[Estimate]:
    """Yield how many people like these would give an AUROC within 0.05, by scaling its variance."""
    found = discrimination(classes, min_group)
    if found.variance > 0:
        needed = math.ceil(found.n_participants * found.variance * (1.96 / _MARGIN) ** 2)
        # With fewer, an interval is too uncertain of its own width.
        needed = max(needed, math.ceil(20 * found.n_participants / found.effective))
        yield Estimate(OVERALL, "validation_participants", needed, n_participants=found.n_participants)
