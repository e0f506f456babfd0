"""Differences and ratios of statistics.

Limits are built from the limits of the parts (the method of variance estimates recovery of Zou and
Donner, 2008), so a part at 0 or 1 still passes on its uncertainty. People whom the parts share enter
through their correlation.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, zip_longest

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.stats._limits import LEVELS, Limits
from wearaudit.stats._statistic import NEGLIGIBLE_VARIANCE, Statistic


def _side_by_side(parts: Sequence[Statistic]) -> list[Limits]:
    """Return each part's limits, with room for people as extreme as those whom any part has met.

    Without that room, a person or two who always have a rare event make a gap by falling in one group.
    With room for any person imaginable, no gap between rare events could be found.
    """
    lowest, highest = zip(*(part.extremes for part in parts), strict=True)
    return [part.limits_among(min(lowest), max(highest)) for part in parts]


def weighted_sums(
    parts: Sequence[Statistic],
    weights: Sequence[Sequence[float]],
    *,
    disjoint: bool = False,
    n_metrics: int = 1,
) -> list[Limits]:
    """Return the limits of several weighted sums of the same statistics, one a row of weights.

    ``disjoint`` promises that the statistics share no person, which saves looking for any. If they
    measure ``n_metrics`` different things, they come in that many equal runs.
    """
    values = np.array([part.value for part in parts])
    bases = tuple(part.basis for part in parts)
    if np.isnan(values).any():
        return [Limits.unknown(bases=bases) for _ in weights]
    run = len(parts) // n_metrics
    limits = [each for at in range(0, len(parts), run) for each in _side_by_side(parts[at : at + run])]
    below = values[:, None] - np.array([part.low for part in limits])
    above = np.array([part.high for part in limits]) - values[:, None]
    correlations = np.eye(len(parts))
    independent = disjoint and not any(part.training for part in parts)
    for i, j in () if independent else combinations(range(len(parts)), 2):
        correlations[i, j] = correlations[j, i] = parts[i].correlation(parts[j], disjoint=disjoint)

    def reach(distances: Floats) -> Floats:
        squares = (distances * (correlations @ distances)).sum(axis=0)
        return np.asarray(np.sqrt(np.maximum(squares, 0)), np.float64)

    sums = []
    for row in np.array(weights, np.float64):
        value, column = float(row @ values), row[:, None]
        down, up = np.where(column > 0, below, above), np.where(column > 0, above, below)
        sums.append(Limits(value, value - reach(column * down), value + reach(column * up), bases))
    return sums


def difference(group: Statistic, reference: Statistic, *, disjoint: bool = False) -> Limits:
    """Return ``group`` less ``reference``."""
    return weighted_sums([group, reference], [[1, -1]], disjoint=disjoint)[0]


def ratio(group: Statistic, reference: Statistic, *, disjoint: bool = False) -> Limits:
    """Return ``group`` over ``reference``, neither being negative; undefined over 0."""
    bases = group.basis, reference.basis
    if math.isnan(group.value) or not reference.value > 0:
        return Limits.unknown(bases=bases)
    top, bottom = _side_by_side([group, reference])
    correlation = group.correlation(reference, disjoint=disjoint)
    low = _lower_ratio(top.value, top.low, bottom.value, bottom.high, correlation)
    inverse = _lower_ratio(bottom.value, bottom.low, top.value, top.high, correlation)
    with np.errstate(divide="ignore", over="ignore"):
        return Limits(top.value / bottom.value, low, 1 / inverse, bases)


def _lower_ratio(top: float, low: Floats, bottom: float, high: Floats, correlation: float) -> Floats:
    """Solve for the ratio R at which the lower limit of ``top - R * bottom`` is 0."""
    if top == 0:
        return np.zeros(len(low))
    half = top * bottom - correlation * (top - low) * (high - bottom)
    constant = low * (2 * top - low)
    root = half + np.sqrt(np.maximum(half**2 - constant * high * (2 * bottom - high), 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.where(constant <= 0, 0.0, constant / root), np.float64)


def largest_magnitude(gaps: Sequence[Limits]) -> Limits:
    """Return the largest absolute value of several gaps, allowing for the choice among them."""
    if not gaps:
        return Limits.unknown()
    lows = np.max([end for gap in gaps for end in (gap.low, -gap.high)], axis=0)
    highs = np.max([end for gap in gaps for end in (gap.high, -gap.low)], axis=0)

    def stricter(factor: float) -> Floats:
        return np.asarray(np.interp(-np.log(LEVELS / factor), -np.log(LEVELS), lows), np.float64)

    # Any gap may be the largest by chance. Away from 0 each can do so in one direction only, which
    # spends half of its level; at 0 it can in both.
    low = np.where(stricter(len(gaps)) > 0, stricter(max(len(gaps) / 2, 1)), 0.0)
    bases = tuple(basis for gap in gaps for basis in gap.bases)
    return Limits(max(abs(gap.value) for gap in gaps), low, highs, bases)


def linear_combination(*terms: tuple[float, Statistic]) -> Statistic:
    """Return a weighted sum of statistics, pairing the people whom they share.

    This suits changes between models or settings on the same people, where most of each part's
    uncertainty cancels. All terms must use one coding of people.

    Examples
    --------
    >>> from wearaudit.stats import ratio_of_sums
    >>> before, after = ratio_of_sums([1, 5, 8], [10] * 3), ratio_of_sums([2, 6, 10], [10] * 3)
    >>> [round(x, 2) for x in linear_combination((1, after), (-1, before)).interval]
    [0.13, -0.01, 0.28]
    """
    participants = terms[0][1].participants
    if any(not np.array_equal(part.participants, participants) for _, part in terms):
        participants = np.unique(np.concatenate([part.participants for _, part in terms]))
    deviations = np.zeros(len(participants))
    for weight, part in terms:
        deviations[participants.searchsorted(part.participants)] += weight * part.deviations
    influence = deviations / math.sqrt(1 - 1 / max(len(participants), 2))
    value = sum(weight * part.value for weight, part in terms)
    supports = tuple(dict.fromkeys(support for _, part in terms for support in part.supports))
    moves = ([weight * move for move in part.training] for weight, part in terms)
    training = tuple(map(sum, zip_longest(*moves, fillvalue=0.0)))
    effective = min(part.effective for _, part in terms)
    return Statistic(value, influence, participants, effective, "real", supports, training)


def across_repeats(repeats: Sequence[Statistic]) -> Statistic:
    """Return the mean of a statistic over repeated trainings of a model, with the variance between them.

    That variance is added to the people's as Rubin (1987) adds it for imputations, times 1 + 1/repeats;
    Chernozhukov et al. (2018) do the like for cross-fitting. Repeats without a value are left out.

    Examples
    --------
    >>> from wearaudit.stats import ratio_of_sums
    >>> mean = across_repeats([ratio_of_sums([hits] * 4, [10] * 4) for hits in (4, 5, 6)])
    >>> round(mean.value, 4), round(mean.variance, 4)
    (0.5, 0.0133)
    """
    defined = [part for part in repeats if not math.isnan(part.value)]
    if len(defined) < 2:
        return (defined or repeats)[0]
    count, smallest = len(defined), min(defined, key=lambda part: part.n_participants)
    if all(np.array_equal(part.participants, smallest.participants) for part in defined):
        total = sum((part.influence for part in defined), np.zeros_like(smallest.influence))
        mean = replace(smallest, influence=total / count)
    else:
        mean = linear_combination(*((1 / count, part) for part in defined))
    value, scale = math.fsum(part.value for part in defined) / count, math.sqrt((1 + 1 / count) / (count - 1))
    training = tuple(0.0 if math.isnan(part.value) else scale * (part.value - value) for part in repeats)
    return replace(
        smallest, value=value, influence=mean.influence, participants=mean.participants, training=training
    )


def change(after: Statistic, before: Statistic) -> Limits:
    """Return ``after`` less ``before``, with each person compared to themselves."""
    paired = linear_combination((1, after), (-1, before))
    if after.scale != "share" or paired.variance > NEGLIGIBLE_VARIANCE or math.isnan(paired.value):
        return paired.limits
    # Everyone seen changed alike, which still leaves room for a share of people who would not.
    value, room = paired.value, replace(paired, value=0.0, scale="share").limits.high
    return Limits(value, np.maximum(value - room, -1), np.minimum(value + room, 1), (paired.basis,))


def logarithm(part: Statistic) -> Statistic:
    """Return the natural logarithm of a statistic, so that ratios can be combined as sums."""
    if not part.value > 0:
        return replace(Statistic.undefined(part.participants), supports=part.supports)
    return replace(linear_combination((1 / part.value, part)), value=math.log(part.value))
