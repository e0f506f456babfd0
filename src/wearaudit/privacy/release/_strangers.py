"""How likely some released days are if they are a stranger's, against which a match is weighed.

One person's days resemble each other, in their values and in their gaps. Treating them as independent would
flatter every match between steady habits. So a stranger is one of several types, and only the days of one
type are independent. The types' shares are fitted to the release by EM.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from wearaudit._arrays import Flags, Floats, Indices
from wearaudit.privacy.release._likelihood import KnownNoise
from wearaudit.privacy.summaries import mean_of_known, participant_means

_GRID_POINTS = 61
_FITTED_DAYS, _FITTED_RECORDS = 3000, 500
# Heavy noise makes EM slow, and an error of 1% in a day's density grows to 30% over four weeks.
_DAY_STEPS = 400
# The types are many for a small release, and stopping early keeps their shares smooth.
_TYPE_STEPS = 15
_TYPES_KEPT = 48
# The standard deviations of a type's values, as shares of the signal's range.
_SPREADS = (0.02, 0.04, 0.07, 0.11, 0.16, 0.24)
# The chances of a missing day: after one that is there, and after one that is missing.
_GAP_CHANCES = np.array(list(product((0.002, 0.02, 0.05, 0.1, 0.2, 0.35, 0.6), (0.1, 0.35, 0.6, 0.8, 0.95))))


@dataclass(frozen=True)
class TypeMixture:
    """Some types, each with its log share and its running log likelihood along the release."""

    log_shares: Floats
    running: NDArray[np.float32]

    @classmethod
    def fit(cls, chances: Floats, kind: Indices, starts: Indices) -> Self:
        """Fit the shares, given the likelihood of each `kind` of day by type, and each record's first day."""
        logs = np.log(chances)
        ends = np.append(starts[1:], len(kind))
        fitted = slice(None, None, -(-len(starts) // _FITTED_RECORDS))
        totals = [logs[kind[a:b]].sum(axis=0) for a, b in zip(starts[fitted], ends[fitted], strict=True)]
        likelihoods = softmax(totals, axis=1).T
        # Rare types get more than their share of the places, or matches between unusual people are flattered.
        claims = np.sqrt(_shares(likelihoods, _TYPE_STEPS)).cumsum()
        kept = np.unique(claims.searchsorted((np.arange(_TYPES_KEPT) + 0.5) / _TYPES_KEPT * claims[-1]))
        running = np.zeros((len(kind) + 1, len(kept)), np.float32)
        for column, place in enumerate(kept):
            running[1:, column] = logs[kind, place].cumsum()
        return cls(np.log(_shares(likelihoods[kept] + 1e-30, _TYPE_STEPS)), running)

    def log_likelihoods(self, first: Indices, end: Indices) -> Floats:
        """Return the log likelihood of the days from each `first` up to its `end`."""
        logs = self.running[end] - self.running[first]
        top = logs.max(axis=-1)
        return np.asarray(top + np.log(np.exp(logs - top[..., None]) @ np.exp(self.log_shares)))


def _shares(likelihoods: Floats, n_steps: int) -> Floats:
    """Return the shares of the rows in a mixture that explains the columns."""
    shares = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(n_steps):
        shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) / likelihoods.shape[1] + 1e-7
    return shares


def gap_types(present: Flags, starts: Indices) -> TypeMixture:
    """Fit the likelihood of a pattern of missing days, as a Markov chain of each type."""
    after_present, after_missing = _GAP_CHANCES.T
    chances = np.array([after_missing, 1 - after_missing, after_present, 1 - after_present])
    return TypeMixture.fit(chances, 2 * np.roll(present, 1) + present, starts)


def value_types(
    released: Floats, starts: Indices, noise: KnownNoise, signal: int
) -> tuple[Floats, TypeMixture]:
    """Return each released value's own log likelihood, and the types' likelihoods relative to those.

    The first are on the scale of `KnownNoise.log_likelihoods`. A missing value counts for nothing.
    """
    low, high, column = noise.low[signal], noise.high[signal], np.array([signal])
    grid = np.linspace(low, high, _GRID_POINTS)
    # Noise finer than the grid would leave the values between its points with no density.
    spacing = (noise.high - noise.low) / (_GRID_POINTS - 1)
    wide = replace(
        noise, scale=np.where(noise.step >= 2 * spacing, noise.scale, np.maximum(noise.scale, spacing))
    )
    present = ~np.isnan(released)
    # Past the range, a value says no more than the range's end does.
    margin = noise.step[signal] / 2
    inside = released[present].clip(low - margin, high + margin)
    fine = spacing[signal] / 50
    _, first, which = np.unique(np.rint(inside / fine), return_index=True, return_inverse=True)
    terms = wide.log_likelihoods(grid[:, None], inside[first, None], column)
    likelihoods = np.exp(terms - terms.max(axis=0))
    pooled = _shares(likelihoods[:, which[:: 1 + len(which) // _FITTED_DAYS]], _DAY_STEPS)
    own = np.zeros(len(released))
    own[present] = logsumexp(terms, axis=0, b=pooled[:, None])[which]
    own[present] -= np.abs(released[present] - inside) / noise.scale[signal]
    # Without rounding, the likelihoods leave out a factor of one over the scale.
    own += 0 if noise.step.any() else np.log(noise.scale[signal] / wide.scale[signal])
    own += _persistence(released, starts)
    apart = (grid - grid[::2, None]) / (high - low)
    types = np.vstack([softmax(-((apart / spread) ** 2) / 2, axis=1) for spread in _SPREADS])
    relative = (0.98 * types + 0.02 * pooled) @ likelihoods / (pooled @ likelihoods)
    kind = np.full(len(released), len(first))
    kind[present] = which
    return own, TypeMixture.fit(np.vstack([relative.T, np.ones(len(types))]), kind, starts)


def _persistence(released: Floats, starts: Indices) -> Floats:
    """Return what the day before adds to each value's log likelihood, as in a normal autoregression.

    It matters for signals that drift, such as resting heart rate, and vanishes under heavy noise.
    """
    record = np.searchsorted(starts, np.arange(len(released)), side="right") - 1
    departure = released - participant_means(record, released, len(starts))[record]
    score = departure / np.sqrt(participant_means(record, departure**2, len(starts)) + 1e-12)[record]
    before = np.append(np.nan, np.where(np.diff(record) == 0, score[:-1], np.nan))
    lag = np.clip(np.nan_to_num(mean_of_known(score * before)), 0, 0.95)
    gain = (score**2 - (score - lag * before) ** 2 / (1 - lag**2) - np.log(1 - lag**2)) / 2
    return np.asarray(np.maximum(np.nan_to_num(gain), -1))
