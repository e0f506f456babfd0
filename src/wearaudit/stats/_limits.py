"""A value's limits at several levels, and the p-value that they give against a band."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wearaudit.stats._estimates import Band, Interval
from wearaudit.stats._support import Support

# Limits are kept at each of these two-sided levels. The first is the one reported. The rest give
# p-values that respect the skew and heavy tails of a small group, which a normal tail would not.
LEVELS = np.array([0.05, 0.025, *np.logspace(-2, -6, 5), 1e-8, 1e-12])


class Basis(NamedTuple):
    """The people behind one statistic: their codes, how many they are worth, and their supports."""

    participants: NDArray[np.integer[Any]]
    effective: float
    supports: tuple[Support, ...]


@dataclass(frozen=True, eq=False)
class Limits:
    """A value with its lower and upper limits at each of ``LEVELS``, and the basis of each of its parts."""

    value: float
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    bases: tuple[Basis, ...] = ()

    @classmethod
    def unknown(cls, value: float = math.nan, bases: tuple[Basis, ...] = ()) -> Limits:
        """Return a value that has no interval, or nothing at all."""
        return cls(value, np.full(len(LEVELS), np.nan), np.full(len(LEVELS), np.nan), bases)

    @property
    def supports(self) -> tuple[Support, ...]:
        """The supports of all its parts."""
        return tuple(support for basis in self.bases for support in basis.supports)

    def through(self, function: Callable[[Any], Any]) -> Limits:
        """Return the limits of a function of the value, which must only rise or only fall."""
        ends = function(self.low), function(self.high)
        return Limits(float(function(self.value)), np.minimum(*ends), np.maximum(*ends), self.bases)

    @property
    def interval(self) -> Interval:
        """The value and its 95% interval."""
        return Interval(self.value, float(self.low[0]), float(self.high[0]))

    def p_value(self, band: Band) -> float | None:
        """Return the level at which the interval reaches ``band``, if the 95% one does not.

        Limits built from shares stop widening once those reach 0 or 1, which overstates the evidence
        of a very few people. So the result is no less than a t test's on those of the smallest part.
        """
        if band.high is not None and self.low[0] > band.high:
            edge, ends, sign = band.high, self.low, 1
        elif band.low is not None and self.high[0] < band.low:
            edge, ends, sign = band.low, self.high, -1
        else:
            return None
        reach = np.maximum.accumulate(np.clip(sign * (edge - ends), -1e300, 1e300))
        level = float(np.exp(np.interp(0.0, reach, np.log(LEVELS))))
        if not self.bases or ends[0] == self.value:
            return level
        return max(level, t_test(self.interval, band, min(basis.effective for basis in self.bases)))


def t_test(interval: Interval, band: Band, participants: float) -> float:
    """Read a t test on so many people off the side of an interval that faces the band; 1 if none does."""
    (value, low, high), (floor, ceiling) = interval, band.ends
    if value is None or floor <= value <= ceiling:
        return 1.0
    end, edge = (high, floor) if value < floor else (low, ceiling)
    if end is None:
        return 1.0
    if band.log and min(value, end, edge) > 0:
        value, end, edge = math.log(value), math.log(end), math.log(edge)
    if end == value:
        return 0.0
    from scipy.special import stdtr, stdtrit

    degrees = max(participants - 1, 1.0)
    return float(2 * stdtr(degrees, -abs((value - edge) / (value - end)) * stdtrit(degrees, 0.975)))
