"""Historical bias: gaps that are in the outcome before anything is sampled or modelled."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Floats
from wearaudit.bias._study import ATTRIBUTES_REMEDY, Gap, Study
from wearaudit.bias._wear import WearSummary, main_signal
from wearaudit.bias.metrics import Claim
from wearaudit.stats import Row, Sides, Skipped, Statistic, effective_participants, sides_of

SECTION = "bias.historical"


def historical(study: Study, wear: WearSummary) -> Iterator[Row]:
    """Yield mean steps and their inequality by group, and the outcome: its mean, or who ever has it."""
    totals, task = wear.totals, study.task
    if not study.personal:
        yield Skipped(
            SECTION, "No attribute divides the people, so gaps cannot be measured.", ATTRIBUTES_REMEDY
        )
    if "steps" in totals.columns:
        gap = mean_steps(study, wear, Claim("fact", "Daily steps are higher"))
        yield from study.gap_rows(SECTION, gap, study.personal, signal="steps")
        usual = (totals["steps"] / totals["valid"]).to_numpy()

        def inequality(participants: Codes, factor: Floats) -> Statistic:
            participants = participants[np.isfinite(usual[participants]) & (study.weight[participants] > 0)]
            return gini(usual[participants], (study.weight * factor)[participants], participants)

        # A group whose days vary more has more equal means, and neither side of such a gap is worse off.
        gap = Gap("gini", inequality, "difference", None)
        yield from study.gap_rows(SECTION, gap, study.personal, signal="steps")
    elif "movement" in totals.columns:
        signal = main_signal(study.cohort.daily_signals)
        mean = study.mean(totals["movement"], totals["valid"], "positive", signal)
        gap = Gap("mean_movement", mean, "ratio", Claim("fact", "Movement is higher"))
        yield from study.gap_rows(SECTION, gap, study.personal, signal=signal)
    if task and task.numeric and (n_outcomes := totals["outcomes"].sum()):
        centre = totals["outcome"].to_numpy().sum() / n_outcomes
        spread = max(totals["outcome_squared"].to_numpy().sum() / n_outcomes - centre**2, 0) ** 0.5 or 1
        mean = study.mean(
            (totals["outcome"] - centre * totals["outcomes"]) / spread, totals["outcomes"], "real"
        )
        sides = _sides(study, totals["outcome"], totals["outcomes"])
        gap = Gap("standardised_outcome", mean, "difference", Claim("fact", "The outcome is higher"), sides)
        yield from study.gap_rows(SECTION, gap, study.personal, task=task.name)
    if task and not (task.is_activity or task.numeric):
        affected, asked = totals["outcome"] > 0, totals["outcomes"] > 0
        claim = Claim("fact", "The share of people with the outcome is higher")
        share, sides = study.mean(affected, asked, "share"), _sides(study, affected, asked)
        gap = Gap("affected_share", share, "ratio", claim, sides)
        yield from study.gap_rows(SECTION, gap, study.personal, task=task.name)


def _sides(study: Study, sums: pl.Series, counts: pl.Series) -> Sides | None:
    counted = (counts.to_numpy() > 0) & (study.weight > 0)
    means = sums.to_numpy()[counted] / counts.to_numpy()[counted]
    return sides_of(means, np.flatnonzero(counted), len(counted))


def mean_steps(study: Study, wear: WearSummary, claim: Claim) -> Gap:
    """Return the gap in steps on a valid day."""
    return Gap(
        "mean_steps",
        study.mean(wear.totals["steps"], wear.totals["valid"], "positive", "steps"),
        "ratio",
        claim,
    )


def gini(values: Floats, weights: Floats, participants: Codes) -> Statistic:
    """Return Gini's (1912) coefficient: half the mean absolute difference between two people, over the mean.

    It is 0 when all are equal and 1 when one person has everything. Leaving out the pairs of a person
    with themselves keeps a small group from looking more equal than a large one.

    Examples
    --------
    >>> gini(np.array([1.0, 2.0, 3.0]), np.ones(3), np.arange(3)).value * 3
    1.0
    """
    moments = weights * values
    if len(values) < 3 or np.count_nonzero(moments) < 2:
        return Statistic.undefined(participants)
    order = np.argsort(values, kind="stable")
    weight, moment = weights.sum(), moments.sum()
    distances = np.empty(len(values))
    distances[order] = (
        values[order] * (2 * weights[order].cumsum() - weight) + moment - 2 * moments[order].cumsum()
    )
    spread, squares = weights @ distances, weights @ weights
    value = spread / (weight**2 - squares) / (2 * moment / weight)
    rest = weight - weights
    without = (
        (spread - 2 * weights * distances)
        / (rest**2 - squares + weights**2)
        / (2 * (moment - moments) / rest)
    )
    return Statistic(
        float(np.clip(value, 0, 1)), value - without, participants, effective_participants(weights), "share"
    )
