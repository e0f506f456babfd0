"""Estimating many averages at once from a few noisy sums.

In each round every participant gives one vector: how far they lie from the present estimates, in units of
the expected spread. The noisy sum corrects the estimates, so the next round's bounds fit more closely, as in
CoinPress (Biswas et al., 2020). An estimate is the posterior mean under a public prior with heavy tails,
which shrinks what is mostly noise.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import Key, Summaries, n_participants, select
from wearaudit.privacy.synthesis._noise import Noise

Parameters = dict[Key, Floats]

_BLOCK_CELLS = 2_000_000
# The prior is a mixture: its standard deviations times each of these, with these chances.
_PRIOR_WIDTHS = np.array([0.5, 1, 3, 12])
_PRIOR_CHANCES = np.array([0.35, 0.45, 0.18, 0.02])
# Bounds weaken a large correction, so a round that started far from the answer counts for less.
_DOUBT = 0.3
# The expected length of a participant's vector is 1, and it is bounded a little above that.
_JOINT_BOUND = 1.1
# About how much of a residual that is not skewed is left after the bound. Later rounds mend the error.
_PASSED = 0.88


@dataclass(frozen=True)
class Quantity:
    """One parameter of the model, which may be a vector. The callables read the present estimates.

    Attributes
    ----------
    weight
        Its claim on the budget.
    prior, prior_covariance
        What is assumed beforehand. A covariance of fewer than two dimensions is a diagonal.
    residuals
        One row a participant, which averages 0 if the estimate is right. NaN counts as 0.
    spread
        The expected root mean square length of a row.
    support
        The share of participants behind each element.
    low, high
        Its possible values.
    skewed
        Its residuals have one long tail, so shortening them biases it. A participant's bound is filled with
        these first, and the others share what room is left.
    centre
        For a variance, the estimate from which its squares are taken.
    """

    key: Key
    weight: float
    prior: Floats
    prior_covariance: Callable[[Parameters], Floats | float]
    residuals: Callable[[Summaries, Parameters], Floats]
    spread: Callable[[Parameters], Floats | float]
    support: Callable[[Parameters], Floats | float]
    low: float = -np.inf
    high: float = np.inf
    skewed: bool = False
    centre: Key | None = None


@dataclass(frozen=True)
class _Round:
    """The estimates before a round, the noisy sum of residuals, and the standard deviation of its noise."""

    start: Parameters
    total: Floats
    noise: float


def estimate_all(
    quantities: Sequence[Quantity], summaries: Summaries, noise: Noise, size: float
) -> tuple[Parameters, Parameters]:
    """Spend the rest of the budget, and return each quantity's estimate and its variance.

    A quantity may read the estimates of those before it. `size` is the noisy number of participants.
    """
    precision = size / noise.scale
    # Wider bounds cost noise and save bias, so they grow with the precision: most for what is skewed.
    each_bound = 3.5 * max(precision / 50, 1) ** 0.7
    widening = np.array([max(precision / 120, 1) ** (0.65 if q.skewed else 0.2) for q in quantities])
    weights = np.array([q.weight for q in quantities])
    claims = np.sqrt(weights / weights.sum()) / widening / _JOINT_BOUND
    shares = np.array([2, 3, 5] if precision < 300 else [1, 1, 2, 3, 5], float)
    estimates = {q.key: q.prior for q in quantities}
    variances = {q.key: _diagonal(q.prior_covariance(estimates), len(q.prior)) for q in quantities}
    rounds: dict[Key, list[_Round]] = {q.key: [] for q in quantities}
    for share in shares / shares.sum() * noise.share_left:
        units = [_unit(q, estimates, variances[q.key]) for q in quantities]
        rows = _contributions(quantities, summaries, estimates, units, each_bound, claims)
        totals = np.split(noise.sum(rows, share), np.cumsum([len(q.prior) for q in quantities])[:-1])
        start = dict(estimates)
        for q, total, factor in zip(quantities, totals, units / claims, strict=True):
            rounds[q.key].append(_Round(start, total * factor, noise.scale_at(share) * factor))
            estimates[q.key], variances[q.key] = _posterior(q, rounds[q.key], estimates, size)
    return estimates, variances


def _diagonal(covariance: Floats | float, size: int) -> Floats:
    return np.diag(covariance) if np.ndim(covariance) == 2 else covariance + np.zeros(size)


def _unit(quantity: Quantity, estimates: Parameters, variance: Floats) -> float:
    """Return the expected length of a residual, from the spread of people and the error of the estimate."""
    error = (variance * quantity.support(estimates) ** 2).sum()
    return max(math.sqrt(np.square(quantity.spread(estimates)).sum() + error), 1e-12)


def _contributions(
    quantities: Sequence[Quantity],
    summaries: Summaries,
    estimates: Parameters,
    units: Sequence[float],
    each_bound: float,
    claims: Floats,
) -> Iterator[Floats]:
    """Yield the participants' vectors, a block at a time."""
    widths = np.array([len(q.prior) for q in quantities])
    skewed = np.array([q.skewed for q in quantities])
    step = max(_BLOCK_CELLS // int(widths.sum()), 1)
    for first in range(0, max(n_participants(summaries), 1), step):
        block = select(summaries, slice(first, first + step))
        with np.errstate(all="ignore"):
            rows = np.column_stack([q.residuals(block, estimates) for q in quantities])
            rows = np.clip(np.nan_to_num(rows / np.repeat(units, widths)), -1e50, 1e50)
        lengths = np.sqrt(np.add.reduceat(rows**2, np.cumsum(widths) - widths, axis=1))
        factors = claims / np.maximum(lengths / each_bound, 1)
        squares = (lengths * factors) ** 2
        room = np.maximum(1 - squares[:, skewed].sum(axis=1), 0)
        wanted = np.maximum(squares[:, ~skewed].sum(axis=1), 1e-12)
        factors[:, ~skewed] *= np.sqrt(np.minimum(room / wanted, 1))[:, None]
        yield rows * np.repeat(factors, widths, axis=1)


def _posterior(
    quantity: Quantity, rounds: list[_Round], estimates: Parameters, size: float
) -> tuple[Floats, Floats]:
    """Combine the rounds so far with the prior."""
    n_behind = size * np.maximum(quantity.support(estimates), 0.01) + np.zeros(len(quantity.prior))
    if not quantity.skewed:
        n_behind *= _PASSED
    starts = np.array([step.start[quantity.key] for step in rounds])
    seen = starts + np.array([step.total for step in rounds]) / n_behind
    errors = (np.array([[step.noise] for step in rounds]) / n_behind) ** 2
    errors[:-1] += (_DOUBT * (starts[:-1] - starts[-1])) ** 2
    if centre := quantity.centre:
        # Squares that were taken from a wrong mean are too large, by about this much.
        excess = np.array([[((step.start[centre] - estimates[centre]) ** 2).sum()] for step in rounds])
        seen, errors = seen - excess, errors + (2 * _DOUBT * excess) ** 2
    error = 1 / (1 / errors).sum(axis=0)
    surprise = (error * (seen / errors).sum(axis=0) - quantity.prior) / np.sqrt(error)

    # On these axes the prior's elements are independent, and the noise of each has a variance of 1.
    covariance = quantity.prior_covariance(estimates)
    if np.ndim(covariance) == 2:
        strengths, axes = np.linalg.eigh(covariance / np.sqrt(np.outer(error, error)))
        surprise = surprise @ axes
    else:
        strengths, axes = covariance / error, None
    totals = 1 + np.maximum(strengths, 0) * _PRIOR_WIDTHS[:, None] ** 2
    evidence = np.log(_PRIOR_CHANCES) - (np.log(totals) + surprise**2 / totals).sum(axis=1) / 2
    chances = np.exp(evidence - evidence.max())
    kept = chances @ (1 - 1 / totals) / chances.sum()
    change, variance = kept * surprise, kept
    if axes is not None:
        change, variance = axes @ change, axes**2 @ variance
    estimate, variance = quantity.prior + change * np.sqrt(error), variance * error
    low = quantity.low
    if low == 0 and quantity.high == np.inf:
        # A variance sets later bounds, and could not recover from 0.
        low = np.sqrt(variance) / 2
    return np.minimum(np.maximum(estimate, low), quantity.high), variance
