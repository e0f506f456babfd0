"""Learning bias: what the choice to personalise does to each group."""

from collections.abc import Callable, Iterator
from functools import partial

from wearaudit.bias._audited import Audited, change_fields, pair_of, pairs, ratio_change
from wearaudit.bias._study import Study
from wearaudit.bias.metrics import Claim, Comparison
from wearaudit.bias.sources._aggregation import MODEL_RATES
from wearaudit.stats import Band, Estimate, Interval, verdict_of

SECTION = "bias.learning"
ERROR_RISE_BAND = Band(None, 0.1)
_SHIFTED = Claim("more", "gains more positive predictions from personalising")


def learning(study: Study, shared: Comparison, audited: Audited) -> Iterator[Estimate]:
    """Yield the rates of a model personalised on one attribute, and their change from the shared model's."""
    (personal,) = audited.comparisons
    row: Callable[..., Estimate] = partial(
        Estimate, SECTION, attribute=personal.grouping.attribute, **audited.keys
    )
    inherited = {(old.metric, old.group) for old in shared.rows(SECTION, MODEL_RATES) if _is_outside(old)}
    for rate in personal.rows(SECTION, MODEL_RATES, **audited.keys):
        also = _is_outside(rate) and (rate.metric, rate.group) in inherited
        yield rate.noted("The shared model has such a gap too.") if also else rate
    for group in personal.grouping.shown:
        before, after = (model.statistic("error_rate", group) for model in (shared, personal))
        harm = f"Personalising raises the errors for '{group}' from {before.value:.0%} to {after.value:.0%}."
        yield row("error_rate_change", group=group, **change_fields(before, after, ERROR_RISE_BAND, harm))
    for names in pairs(personal):
        rates = (pair_of(model, "selection_rate", *names) for model in (shared, personal))
        story = "Personalising turns the shared model's ratio of {before:.2f} into {after:.2f}."
        fields = ratio_change(study, next(rates), next(rates), _SHIFTED, names, story)
        yield row("personalisation_ratio", group=names[0], reference=names[1], **fields)


def _is_outside(row: Estimate) -> bool:
    return row.band is not None and verdict_of(Interval(row.value, row.low, row.high), row.band) == "outside"
