"""Historical bias: gaps that are in the outcome before anything is sampled or modelled."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Floats
from wearaudit.bias._study import ATTRIBUTES_REMEDY, Gap, Study
from wearaudit.bias._wear import WearSummary, main_signal
from wearaudit.bias.metrics import Claim
from wearaudit.stats import Row, Sides, Skipped, Statistic, gini, sides_of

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
