"""Splitting a drop in performance into covariate shift and concept shift (DISDE, Cai et al. 2023).

With P the source, Q the target and S their shared distribution of features,

    P - Q = [(P - S_P) + (S_Q - Q)] + (S_P - S_Q) = covariate part + concept part,

where S_P and S_Q are the metric on S under the source's and the target's relation of label to features.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import stdtrit

from wearaudit._arrays import Numbers
from wearaudit.performance import Scored, calibration_ratio, count_participants
from wearaudit.stats import (
    RATIO_BAND,
    Band,
    Estimate,
    Limits,
    Statistic,
    estimate,
    linear_combination,
    ratio,
    weighted_sums,
)
from wearaudit.transfer._domain import Domains
from wearaudit.transfer._scored import Keys, too_few_cases, total_of

# With less common mass than this, the shared distribution describes neither study.
MIN_OVERLAP = 0.1

_SCORE_BINS = 20
# Weights on P, Q, S_P, S_Q, and on the chance variation of the features in the last two.
_DROP = (1, -1, 0, 0, 0, 0)
_COVARIATE = (1, -1, -1, 1, 1, -1)
_CONCEPT = (0, 0, 1, -1, 0, 0)
_CONCEPT_BY_SUBTRACTION = (0, 0, 1, -1, -1, 1)


@dataclass(frozen=True)
class Measure:
    """What is decomposed: AUROC, the accuracy of calling scores from `threshold` up positive, or R2.

    With a `variance`, R2 takes the squared error over that in every study, so that only the error differs.
    """

    name: Literal["auroc", "accuracy", "r2"] = "auroc"
    threshold: float = 0.5
    min_group: int = 5
    max_drop: float = 0.05
    variance: float | None = None

    def __call__(self, days: Scored) -> Statistic:
        if self.name == "auroc":
            return days.auroc(self.min_group)
        if self.name == "r2" and self.variance is None:
            return days.r2(self.min_group)
        if np.isnan(days.score).any():
            return Statistic.undefined(np.unique(days.participant))
        return days.across(lambda rows: (rows.mean if rows.numeric else rows.share)(self._credit(rows)))

    def _credit(self, days: Scored) -> Any:
        """Return what each day adds to a measure that is a mean."""
        if days.numeric:
            return 1 - (days.score - days.label) ** 2 / (self.variance or days.label.var())
        return (days.score >= self.threshold) == days.label

    def feature_noise(self, days: Scored, value: float) -> Statistic:
        """Return 0, with as much uncertainty as the metric owes to which features happened to be drawn.

        Estimated weights chase that variation, so it belongs to the covariate part. Taking them as known
        would give that part an interval of nearly no width whenever the two studies look alike.
        """
        if math.isnan(value):
            return Statistic.undefined(np.unique(days.participant))
        if self.name == "auroc":
            terms = _concordance(days, value)
        else:
            terms = (self._credit(days) - value) * days.weight / days.weight.sum()
        level = np.searchsorted(np.quantile(days.score, np.linspace(0, 1, _SCORE_BINS + 1)[1:-1]), days.score)
        expected = np.bincount(level, terms)[level] * days.weight / np.bincount(level, days.weight)[level]
        return replace(total_of(expected, days.participant), value=0.0)

    @property
    def band(self) -> Band:
        """The accepted drop."""
        return Band(None, self.max_drop)


def _concordance(days: Scored, auroc: float) -> Numbers:
    """Return each day's pull on the AUROC: its share of rightly ordered pairs, less the mean share."""
    _, tie = np.unique(days.score, return_inverse=True)
    terms = np.zeros(len(tie))
    for sign, own in ((1, days.label), (-1, ~days.label)):
        others = np.bincount(tie, days.weight * ~own)
        below = (others.cumsum() - others / 2) / others.sum()
        terms[own] = (
            (0.5 + sign * (below[tie[own]] - 0.5) - auroc) * days.weight[own] / days.weight[own].sum()
        )
    return terms


def overlap_obstacle(domains: Domains | None) -> str | None:
    """Say why the shared distribution cannot be used, if so."""
    if domains is None:
        return "Too few participants to tell the two sets of days apart out of fold."
    if domains.overlap().value < MIN_OVERLAP:
        return "The features hardly overlap, so the drop cannot be split."
    return None


def drop_row(source: Scored, target: Scored, measure: Measure, keys: Keys) -> Estimate:
    """Return the metric in the source less that in the target."""
    return estimate(
        metric=f"{measure.name}_drop",
        measured=weighted_sums([measure(source), measure(target)], [_DROP[:2]])[0],
        **keys,
        n_participants=_smaller_side(source, target),
        band=measure.band,
        undefined=too_few_cases(measure.min_group),
    )


def decompose(
    source: Scored, target: Scored, domains: Domains | None, measure: Measure, keys: Keys
) -> Iterator[Estimate]:
    """Yield the two parts of the drop, and the concept share where the drop is distinct from 0."""
    n_participants = _smaller_side(source, target)
    obstacle = overlap_obstacle(domains)
    covariate = concept = share = Limits.unknown()
    no_share = obstacle
    if domains and not obstacle:
        to_source, to_target = domains.shared_weights
        sides = source, target, source.reweighted(to_source), target.reweighted(to_target)
        parts = [measure(side) for side in sides]
        parts += [measure.feature_noise(sides[at], parts[at].value) for at in (2, 3)]
        drop, covariate, concept = weighted_sums(parts, [_DROP, _COVARIATE, _CONCEPT])
        obstacle = no_share = too_few_cases(measure.min_group)
        if drop.low[0] > 0 or drop.high[0] < 0:
            whole, *versions = (
                linear_combination(*zip(row, parts, strict=True))
                for row in (_DROP, _CONCEPT, _CONCEPT_BY_SUBTRACTION)
            )
            # How far the weights followed chance is unknown, so the interval covers both extremes.
            one, other = (_share(version, whole) for version in versions)
            share = Limits(one.value, np.minimum(one.low, other.low), np.maximum(one.high, other.high))
        if not math.isnan(drop.value):
            no_share = "The drop's interval includes 0, so there is nothing to apportion."
    caveat = "A share of accuracy, which mostly tracks prevalence." if measure.name == "accuracy" else None
    yield estimate(
        metric="covariate_part", measured=covariate, **keys, n_participants=n_participants, undefined=obstacle
    )
    yield estimate(
        metric="concept_part", measured=concept, **keys, n_participants=n_participants, undefined=obstacle
    )
    yield estimate(
        metric="concept_share",
        measured=share,
        **keys,
        n_participants=n_participants,
        note=caveat,
        undefined=no_share,
    )


def _share(part: Statistic, whole: Statistic) -> Limits:
    """Return a ratio of either sign with Fieller's interval, which is unbounded if `whole` may be 0."""
    critical = stdtrit(max(whole.effective - 1, 1), 0.975) ** 2
    covariance = part.correlation(whole) * math.sqrt(part.variance * whole.variance)
    square = whole.value**2 - critical * whole.variance
    half = part.value * whole.value - critical * covariance
    constant = part.value**2 - critical * part.variance
    value = part.value / whole.value
    if square <= 0:
        return Limits(value, np.array([-np.inf]), np.array([np.inf]))
    root = math.sqrt(max(half**2 - square * constant, 0))
    return Limits(value, np.array([(half - root) / square]), np.array([(half + root) / square]))


def overlap_rows(domains: Domains | None, min_group: int, keys: Keys) -> Iterator[Estimate]:
    """Yield how far apart the features of two studies lie, which needs no labels."""
    if domains is None:
        yield estimate(
            metric="overlap", measured=Limits.unknown(), **keys, undefined=overlap_obstacle(domains)
        )
        return
    days = domains.days
    n_participants = _smaller_side(days.take(~days.label), days.take(days.label))
    yield estimate(
        metric="domain_auroc", measured=days.auroc(min_group), **keys, n_participants=n_participants
    )
    # The spread between people would leave out the classifier's own error, which is the larger one.
    overlap = Limits.unknown(domains.overlap().value)
    yield estimate(
        metric="overlap",
        measured=overlap,
        **keys,
        n_participants=n_participants,
        note=overlap_obstacle(domains),
    )


def prevalence_row(source: Scored, target: Scored, keys: Keys) -> Estimate:
    """Return the target's share of positive days over the source's."""
    return estimate(
        metric="prevalence_ratio",
        measured=ratio(target.share(target.label), source.share(source.label)),
        **keys,
        n_participants=_smaller_side(source, target),
        band=RATIO_BAND,
        note="A change of prevalence moves precision and calibration, not AUROC.",
        undefined="The source has no positive day.",
    )


def calibration_row(days: Scored, probability: Numbers, keys: Keys, *, note: str | None = None) -> Estimate:
    """Return the positive days observed over those that the model expects."""
    return estimate(
        metric="calibration_ratio",
        measured=calibration_ratio(Scored.of(days.participant, days.label, probability, days.weight)),
        band=RATIO_BAND,
        note=note,
        undefined="No positive day, or no model.",
        **keys,
    )


def _smaller_side(source: Scored, target: Scored) -> int:
    return min(count_participants(source.participant), count_participants(target.participant))
