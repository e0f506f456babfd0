"""The same-period attack on a defence, by someone who knows the noise and the shape of the release.

The attacker holds a window of a person's true days, and knows where in the released record it lies. Only
records of the same shape there can be the owner's: the same class, weekdays, gaps, missing values and
answers. Among those, Bayes' rule on the likelihood of the noise picks the most probable owner.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from wearaudit._arrays import Flags, Floats, Indices
from wearaudit._lazy import cached_property
from wearaudit.privacy.release._risk import Attempts

# Pairs of windows that one draw may compare, and the fewest and most places in a record at which they start.
_PAIRS = 1_000_000
_FEWEST_STARTS, _MOST_STARTS = 3, 20
# Student's t, so that one unusual week does not rule its owner out.
_DEGREES_OF_FREEDOM = 6


@dataclass(frozen=True)
class KnownNoise:
    """For each signal, the `scale` of its Laplace noise, its range, and the `step` of rounding.

    Noise that is `normal` has that standard deviation instead, and no rounding.
    """

    scale: Floats
    low: Floats
    high: Floats
    step: Floats
    normal: bool = False

    def log_likelihoods(self, true: Floats, released: Floats, signal: Indices) -> Floats:
        """Return the log likelihood of each `released` row given each `true` one, up to a constant a column.

        `signal` gives the signal of each column of the two.

        Examples
        --------
        >>> noise = KnownNoise(scale=np.full(1, 2), low=np.zeros(1), high=np.full(1, 9), step=np.zeros(1))
        >>> noise.log_likelihoods(np.array([[1.0], [30.0]]), np.array([[5.0]]), np.array([0])).tolist()
        [[-2.0], [-2.0]]
        """
        scale = self.scale[signal]
        true, released = true.clip(self.low[signal], self.high[signal]) / scale, released / scale
        if self.normal:
            return np.asarray(-cdist(true, released, "sqeuclidean") / 2)
        if not self.step.any():
            return np.asarray(-cdist(true, released, "cityblock"))
        total = np.zeros((len(true), len(released)))
        for own, shown, half in zip(true.T, released.T, self.step[signal] / scale / 2, strict=True):
            # The probability that the noise ends within half a step of the rounded value.
            gap = np.abs(own[:, None] - shown) - half
            inside = 2 - np.exp(np.minimum(gap, 0)) - np.exp(-np.maximum(gap, -half) - 2 * half)
            total += np.where(gap > 0, np.log(-np.expm1(-2 * half)) - gap, np.log(np.maximum(inside, 1e-300)))
        return total


@dataclass(frozen=True)
class ReleasedDays:
    """The days that one draw of a plan releases, sorted by person and day, before any noise.

    Attributes
    ----------
    offset
        The days since the person's first released one.
    shape
        A hash of all that the release shows exactly about the day and its owner.
    answers
        By kept label and answer, which days hold it.
    """

    participant: Indices
    offset: Indices
    values: Floats
    shape: NDArray[np.uint64]
    answers: Mapping[tuple[str, str], Flags]

    @cached_property
    def firsts(self) -> Indices:
        """The first row of each record."""
        return np.flatnonzero(self.offset == 0)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        """Return each record's sum of every signal, and on how many days it has a value."""
        present = ~np.isnan(values)
        sums = np.add.reduceat(np.where(present, values, 0), self.firsts)
        return sums, np.add.reduceat(present.astype(np.float64), self.firsts)

    def windows(self, length: int, rng: np.random.Generator) -> Indices:
        """Return the rows of the windows at a few offsets. A short record is known whole, and ends in -1."""
        rows = np.arange(len(self.participant))
        last = np.searchsorted(self.participant, self.participant, side="right") - 1
        rows = rows[(rows + length - 1 <= last) | (self.offset == 0)]
        count = int(np.clip(_PAIRS // len(self.firsts) ** 2, _FEWEST_STARTS, _MOST_STARTS)) - 1
        places = ((np.arange(count) + rng.random()) / count * len(rows)).astype(np.intp)
        rows = rows[np.isin(self.offset[rows], np.append(np.sort(self.offset[rows])[places], 0))]
        windows = rows[:, None] + np.arange(length)
        return np.where(windows <= last[rows, None], windows, -1)


def same_period_attempts(
    days: ReleasedDays,
    released: Floats,
    noise: KnownNoise | None,
    *,
    length: int,
    seed: int,
    exact: NDArray[np.uint64] | int = 0,
) -> dict[str, Attempts]:
    """Seek the owners of windows of `length` days: by those days alone, and with the rest of each record.

    Parameters
    ----------
    released
        The released value of each of `days`.
    exact
        A hash of each day's released values, where they have no noise.
    """
    windows = days.windows(length, np.random.default_rng(seed))
    used, participant = windows >= 0, days.participant[windows[:, 0]]
    # Past the range, a value says no more than the range's end does.
    clipped = released if noise is None else released.clip(noise.low, noise.high)
    true, shown, near = (
        np.where(used[..., None], each[windows], np.nan) for each in (days.values, released, clipped)
    )
    expected, rest, precision = _levels(days, clipped, windows, true, near)
    shapes = ((days.shape + np.uint64(exact))[windows] * used).sum(axis=1, dtype=np.uint64)
    order = shapes.argsort()
    _, starts, sizes = np.unique(shapes[order], return_index=True, return_counts=True)
    found = np.ones((2, len(windows)))
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        alike = order[start : start + size]
        logs = np.zeros((size, size))
        if noise is not None:
            present = ~np.isnan(true[alike[0]])
            logs = noise.log_likelihoods(
                true[alike][:, present], shown[alike][:, present], present.nonzero()[1]
            )
        misses = (expected[alike, None] - rest[alike]) ** 2 * precision[alike]
        levels = (_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(misses / _DEGREES_OF_FREEDOM).sum(axis=2)
        found[:, alike] = _first_guesses(np.stack([logs, logs - levels]))
    answers = {key: np.asarray((holds[windows] & used).any(axis=1)) for key, holds in days.answers.items()}
    n_days = int(used.sum(axis=1).max())
    return {
        name: Attempts(participant, credit, n_days, len(days.firsts), answers)
        for name, credit in zip(("known days", "whole record"), found, strict=True)
    }


def _first_guesses(logs: Floats) -> Floats:
    """Return whether each window's likeliest record is its own, from log likelihoods by both."""
    logs = logs - logs.max(axis=-2, keepdims=True)
    logs -= np.log(np.exp(np.maximum(logs, -700)).sum(axis=-2, keepdims=True))
    tied = logs >= logs.max(axis=-1, keepdims=True) - 1e-10
    return np.asarray(tied.diagonal(axis1=-2, axis2=-1) / tied.sum(axis=-1))


def _levels(
    days: ReleasedDays, released: Floats, windows: Indices, true: Floats, shown: Floats
) -> tuple[Floats, Floats, Floats]:
    """Relate the mean of a window's true days to the mean of the rest of its released record.

    Return, by window and signal, what a straight line expects of the rest, the rest's own mean, and the
    precision with which those two agree. The precision is 0 where either is lacking.
    """
    record = np.searchsorted(days.firsts, windows[:, 0], side="right") - 1
    (sums, counts), (squares, _) = days.totals(released), days.totals(released**2)
    within = (squares - sums**2 / np.maximum(counts, 1)).sum(axis=0) / np.maximum(
        (counts - 1).clip(0).sum(axis=0), 1
    )
    n_known = (~np.isnan(true)).sum(axis=1)
    n_rest = counts[record] - n_known
    usable = (n_known > 0) & (n_rest > 0)

    def mean(values: Floats) -> Floats:
        return np.asarray((values * usable).sum(axis=0) / np.maximum(usable.sum(axis=0), 1))

    known = np.nansum(true, axis=1) / np.maximum(n_known, 1)
    rest = (sums[record] - np.nansum(shown, axis=1)) / np.maximum(n_rest, 1)
    known, rest = known - mean(known), rest - mean(rest)
    expected = known * np.maximum(mean(known * rest), 0) / np.maximum(mean(known**2), 1e-12)
    error, sampling = mean((rest - expected) ** 2), within / np.maximum(n_rest, 1)
    variance = np.maximum(error - mean(sampling), error / 10) + sampling
    return expected, rest, usable / np.maximum(variance, 1e-12)
