"""Statistics that know how much each participant moves them, and so their own intervals.

A :class:`Statistic` holds a value and, for each person, how far it would move without them.
Those moves give a leave-one-person-out variance, and the covariance of any two statistics that
share people. Nothing is resampled, so no interval here depends on a seed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wearaudit._arrays import Codes, Floats
from wearaudit._lazy import cached_property
from wearaudit.stats._estimates import Interval
from wearaudit.stats._limits import LEVELS, Basis, Limits
from wearaudit.stats._support import Support

Scale = Literal["share", "positive", "real"]

NEGLIGIBLE_VARIANCE = 1e-24


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value measured on people.

    Parameters
    ----------
    value
        NaN when undefined.
    influence
        For each person, the value less what it would be without them.
    participants
        The code of each of those people, ascending.
    effective
        How many equally weighted people the value is worth.
    scale
        A ``share`` lies in 0 to 1 and gets a score interval, a ``positive`` value gets one on
        the log scale, and a ``real`` one a symmetric interval.
    supports
        The sets of people that must each be large enough, and impossible to subtract down to a few.
    training
        For a model that was trained several times, how each time moved the value; see `across_repeats`.
    """

    value: float
    influence: Floats
    participants: Codes
    effective: float
    scale: Scale = "real"
    supports: tuple[Support, ...] = ()
    training: tuple[float, ...] = ()

    @classmethod
    def undefined(cls, participants: Codes) -> Statistic:
        """Return the statistic of people on whom it cannot be computed."""
        return cls(math.nan, np.zeros(len(participants)), participants, 0.0)

    def among(self, everyone: Statistic) -> Statistic:
        """Declare this to be a group's part of the same statistic of `everyone`, in one coding of people."""
        if math.isnan(self.value):
            return self
        own, whole = (each.supports or (Support.of(each.participants),) for each in (self, everyone))
        return replace(self, supports=tuple(map(Support.among, own, whole)))

    @property
    def basis(self) -> Basis:
        """The people behind the value."""
        return Basis(self.participants, self.effective, self.supports)

    @property
    def n_participants(self) -> int:
        """The number of people that the value rests on."""
        return len(self.participants)

    @cached_property
    def deviations(self) -> Floats:
        """Centred influences, scaled so that their squares add up to the variance."""
        count = len(self.influence)
        if count < 2:
            return np.zeros(count)
        return (self.influence - float(self.influence.sum()) / count) * math.sqrt(1 - 1 / count)

    @cached_property
    def variance(self) -> float:
        """The leave-one-person-out variance, and that from training."""
        return float(self.deviations @ self.deviations) + sum(move**2 for move in self.training)

    @cached_property
    def limits(self) -> Limits:
        """The value with its limits."""
        return self.limits_among(0.0, 1.0)

    def limits_among(self, lowest: float, highest: float) -> Limits:
        """Return the limits, supposing that people's own shares range from ``lowest`` to ``highest``.

        Stray events say nothing of people who have them far more often, of whom the sample may hold none.
        So a share's limits leave room for as many of those as the limit of a share of 0 does.
        """
        low, high = self._seen_limits.low, self._seen_limits.high
        if self.scale == "share" and not math.isnan(self.value):
            unseen = self._critical**2 / (self.effective + self._critical**2)
            low, high = np.minimum(low, 1 - unseen * (1 - lowest)), np.maximum(high, unseen * highest)
        return Limits(self.value, low, high, (self.basis,))

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest share of an ordinary person that would move a share as someone does."""
        pulls = self.value + self.influence * (self.effective - 1)
        return max(float(pulls.min(initial=1)), 0.0), min(float(pulls.max(initial=0)), 1.0)

    @cached_property
    def _critical(self) -> Floats:
        return _student(max(round(self.effective - 1, 1), 1.0))

    @cached_property
    def _seen_limits(self) -> Limits:
        """The limits from the spread among the people in the sample."""
        value, critical = self.value, self._critical
        if math.isnan(value):
            return Limits.unknown()
        if self.scale == "share":
            spread = value * (1 - value)
            # People who all agree say nothing of how others differ: each then counts as one trial.
            informative = spread > 0 and self.variance > NEGLIGIBLE_VARIANCE
            trials = spread / self.variance if informative else self.effective
            return Limits(value, *_score_limits(value, trials, critical))
        if self.n_participants < 2:
            return Limits.unknown(value)
        margin = critical * math.sqrt(self.variance)
        if self.scale == "positive" and value > 0:
            # Errors have a long upper tail, which a small sample tends to miss: Johnson's correction.
            skew = float((self.deviations**3).sum()) / self.variance**1.5 if self.variance > 0 else 0.0
            stretch = 1 + max(skew, 0) * critical[0] / 3
            reach = margin / value
            return Limits(value, value * np.exp(-reach), value * np.exp(np.minimum(reach * stretch, 40)))
        return Limits(value, value - margin, value + margin)

    @property
    def interval(self) -> Interval:
        """The value and its 95% interval."""
        return self.limits.interval

    def correlation(self, other: Statistic, *, disjoint: bool = False) -> float:
        """Return the correlation with another statistic, through the people and models that they share."""
        if min(self.variance, other.variance) <= NEGLIGIBLE_VARIANCE:
            return 0.0
        covariance = sum(ours * theirs for ours, theirs in zip(self.training, other.training, strict=False))
        if not disjoint:
            at = np.minimum(other.participants.searchsorted(self.participants), len(other.participants) - 1)
            shared = other.participants[at] == self.participants
            covariance += float(self.deviations[shared] @ other.deviations[at[shared]])
        return covariance / math.sqrt(self.variance * other.variance)


@lru_cache(maxsize=4096)
def _student(degrees: float) -> Floats:
    # SciPy loads on first use, since every command imports this module and some compute no interval.
    from scipy.special import stdtrit

    return np.asarray(-stdtrit(degrees, LEVELS / 2), dtype=np.float64)


def _score_limits(share: float, trials: float, critical: Floats) -> tuple[Floats, Floats]:
    pull = critical**2 / trials
    half = np.sqrt(pull * (share * (1 - share) + pull / 4))
    # Each limit is the product of the two roots over the far one, which is exact at 0 and at 1.
    low = share**2 / (share + pull / 2 + half)
    high = 1 - (1 - share) ** 2 / (1 - share + pull / 2 + half)
    # Rounding must not put a limit on the wrong side of the value.
    return np.minimum(low, share), np.maximum(high, share)


def effective_participants(weights: Floats) -> float:
    """Return Kish's effective number of people, given each person's total weight."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def without_each(part: Floats, weights: Floats) -> Floats:
    """Divide each person's ``part`` by everyone else's weight; 0 where there is nobody else."""
    rest = weights.sum() - weights
    shares = np.zeros(len(part))
    np.divide(part, rest, out=shares, where=rest > 0)
    return shares


def ratio_of_sums(
    numerators: ArrayLike,
    denominators: ArrayLike,
    participants: Codes | None = None,
    *,
    scale: Scale = "share",
) -> Statistic:
    """Return a rate or a mean over rows, from one numerator and one denominator a person.

    People with a denominator of 0 do not count, and 0/0 is undefined.

    Examples
    --------
    >>> ratio_of_sums([1, 2, 0], [4, 4, 0]).value
    0.375
    """
    top, bottom = np.asarray(numerators, np.float64), np.asarray(denominators, np.float64)
    present = np.flatnonzero(bottom > 0)
    codes = present if participants is None else participants[present]
    if not len(present):
        return Statistic.undefined(codes)
    top, bottom = top[present], bottom[present]
    value = float(top.sum() / bottom.sum())
    if scale == "share":
        value = min(max(value, 0.0), 1.0)
    influence = without_each(top - value * bottom, bottom)
    return Statistic(value, influence, codes, effective_participants(bottom), scale)


def mean_interval(per_participant: ArrayLike, *, bounds: tuple[float, float] | None = None) -> Interval:
    """Return the mean of one value a person with its 95% interval; NaN values are left out.

    With finite ``bounds`` the interval stays inside them, and has width even when everyone has
    the same value.
    """
    values = np.asarray(per_participant, np.float64)
    values = values[~np.isnan(values)]
    ones = np.ones(len(values))
    low, high = bounds or (-math.inf, math.inf)
    if math.isinf(high - low):
        plain = ratio_of_sums(values, ones, scale="real").interval
        return Interval(*np.clip(np.array(plain, np.float64), low, high).tolist())
    shares = np.array(ratio_of_sums((values - low) / (high - low), ones).interval, np.float64)
    return Interval(*(low + shares * (high - low)).tolist())


def wilson_interval(k: float, n: float) -> Interval:
    """Return ``k`` of ``n`` independent people as a share, with Wilson's 95% interval.

    Examples
    --------
    >>> [round(x, 4) for x in wilson_interval(1, 4)]
    [0.25, 0.0456, 0.6994]
    """
    if n <= 0:
        return Limits.unknown().interval
    return Limits(k / n, *_score_limits(k / n, n, _student(math.inf))).interval
