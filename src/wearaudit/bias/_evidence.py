"""Keeping what a model learnt by chance from passing as a gap.

An interval is over the people who were tested, and repeats deal the same people anew. Neither shows that a
model has fitted the luck of this sample, which moves every fold alike. Where scores crowd at the threshold,
such luck flips whole groups. So a gap in decisions is no surer than the evidence that there was something
to learn.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from wearaudit.bias._audited import AuditedModel
from wearaudit.bias.metrics import GroupComparison
from wearaudit.performance import Scored
from wearaudit.stats import Band, Estimate, Row, difference

_NO_SKILL = "There is no verdict: the model is not shown to beat chance, so its gaps may be noise."
_NO_DIFFERENCE = (
    "There is no verdict: the group's outcomes are not shown to depart from the shared model's, so what "
    "this model learnt about the group may be noise."
)
# These need no threshold, and a gap in them can be the very reason why a model does badly overall.
_OF_SCORES = ("auroc", "calibration_gap")
_NO_GAP = Band(0.0, 0.0)


def beyond_chance(rows: Iterable[Row], unaware: AuditedModel, scored: Scored) -> Iterator[Row]:
    """Yield one model's rows, with no gap surer than its grounds. The unaware variant's rows come first.

    The grounds of a gap of the unaware model are that it beats chance. Those of a variant that knows the
    groups are the same gap in the unaware model, or that the unaware model fits the group differently.
    """
    if scored.numeric:
        yield from rows
        return
    skill = scored.auroc(1).limits.p_value(Band(None, 0.5))
    departures = {each.grouping.attribute: _departures(each) for each in unaware.comparisons}
    shared: dict[tuple[str | None, ...], float] = {}
    for row in rows:
        if not isinstance(row, Estimate) or row.p_value is None or row.metric.startswith(_OF_SCORES):
            yield row
            continue
        gap, own = (row.metric, row.attribute, row.group, row.condition), departures.get(row.attribute or "")
        grounds, why = [skill], _NO_SKILL
        if row.variant != unaware.variant and own is not None:
            grounds, why = [shared.get(gap), own.get(row.group)], _NO_DIFFERENCE
        if (p_value := min((each for each in grounds if each is not None), default=None)) is None:
            yield replace(row, band=None, p_value=None, note=why)
            continue
        if row.variant == unaware.variant:
            shared[gap] = max(row.p_value, p_value)
        yield replace(row, p_value=max(row.p_value, p_value))


def _departures(comparison: GroupComparison) -> dict[str | None, float]:
    """Return the p-value of each group whose calibration or ranking clearly differs from the reference's."""
    found: dict[str | None, float] = {}
    for group, reference in comparison.grouping.pairs:
        for metric in _OF_SCORES:
            gap = difference(*(comparison.statistic(metric, name) for name in (group, reference)))
            if (p_value := gap.p_value(_NO_GAP)) is not None:
                for name in (group, reference):
                    found[name] = min(p_value * len(_OF_SCORES), found.get(name, 1.0))
    return found
