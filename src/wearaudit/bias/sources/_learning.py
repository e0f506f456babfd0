"""Learning bias: what the choice to personalise does to each group."""

from collections.abc import Iterator
from typing import Any

from wearaudit._arrays import Codes
from wearaudit.bias._audited import AuditedModel, pair_of, ratio_change
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import Claim, GroupComparison, Outcomes
from wearaudit.bias.sources._aggregation import MODEL_METRICS
from wearaudit.groups import called
from wearaudit.stats import Band, Estimate, Interval, change, estimate, verdict_of

SECTION = "bias.learning"
_ACCEPTED_RISE = 0.1
_SHIFTED = Claim("more", "Personalising adds more positive predictions")


def learning(study: Study, shared: GroupComparison, audited: AuditedModel) -> Iterator[Estimate]:
    """Yield the rates of a model personalised on one attribute, and their change from the shared model's."""
    (personal,) = audited.comparisons
    attribute = personal.grouping.attribute
    keys: dict[str, Any] = {"attribute": attribute, **audited.keys}
    inherited = {(old.metric, old.group) for old in shared.rows(SECTION, MODEL_METRICS) if _is_outside(old)}
    for rate in personal.rows(SECTION, MODEL_METRICS, **audited.keys):
        also = _is_outside(rate) and (rate.metric, rate.group) in inherited
        yield rate.noted("The shared model has such a gap too.") if also else rate
    for group in personal.grouping.shown:
        harm = f"Personalising raises the errors for '{called(attribute, group)}'."
        participants = personal.grouping.members[group]
        yield error_change(
            SECTION, shared.outcomes, personal.outcomes, participants, harm, group=group, **keys
        )
    if personal.outcomes.kind == "regression":
        return
    story = "Personalising turns the shared model's ratio of {before:.2f} into {after:.2f}."
    wording = _SHIFTED.wording(study.criteria.benefit)
    for group, reference in personal.grouping.pairs:
        old, new = (pair_of(model, "selection_rate", group, reference) for model in (shared, personal))
        yield ratio_change(
            SECTION,
            "personalisation_ratio",
            old,
            new,
            story,
            wording,
            narrowing_accepted=True,
            group=group,
            reference=reference,
            **keys,
        )


def error_change(
    section: str,
    before: Outcomes,
    after: Outcomes,
    participants: Codes | None,
    harm: str,
    *,
    judged: bool = True,
    **keys: Any,
) -> Estimate:
    """Return the rise in some people's errors. A number's may rise by a tenth of its standard deviation."""
    metric, unit, shown = "error_rate", 1.0, ".0%"
    if before.kind == "regression":
        metric, unit, shown = "mean_absolute_error", float(f"{before.label.std():.2g}"), ".3g"
    old, new = before.statistic(metric, participants), after.statistic(metric, participants)
    band = Band(None, _ACCEPTED_RISE * unit) if judged else None
    harm = f"{harm} They go from {old.value:{shown}} to {new.value:{shown}}."
    return estimate(section, f"{metric}_change", change(new, old), band=band, outside=harm, **keys)


def _is_outside(row: Estimate) -> bool:
    return row.band is not None and verdict_of(Interval(row.value, row.low, row.high), row.band) == "outside"
