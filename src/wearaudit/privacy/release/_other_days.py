"""Evidence that known days and a released record are one person's, from different periods.

The attacker's scores become likelihood ratios through a rehearsal inside the release: held-out people's
later days are sought among everyone's earlier days, once with their own record there and once without.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import rankdata

from wearaudit.privacy.attack import (
    Indices,
    Matrix,
    Recordings,
    held_out_scores,
    person_weights,
    without_owner,
)
from wearaudit.stats import Floats

_PROBE_DAYS = (1, 3, 7, 14, 28)
_PROBES = 600
_FEWEST_REHEARSED = 6
# A wide normal prior on the slopes, so that a flawless rehearsal does not give certainty.
_SLOPE_SPREAD = 5.0


def _standing(scores: NDArray[np.floating]) -> Floats:
    """Describe each score within its probe's row, free of the attacker's scale. Higher is closer.

    The terms are its z-score, its distance behind the best, the log of its rank as a share, and a constant.
    """
    centred = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    z = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-6)
    share = rankdata(-scores, axis=1) / scores.shape[1]
    return np.stack([z, z - z.max(axis=1, keepdims=True), -np.log(share), np.ones_like(z)])


@dataclass(frozen=True)
class Calibration:
    """For each rehearsed number of known days, the line from a score's standing to its log ratio."""

    days: Indices
    lines: Floats

    @classmethod
    def rehearse(cls, sample: Recordings, seed: int) -> Self | None:
        """Fit the lines, or return None if too few people have two days."""
        if sample.n_people < _FEWEST_REHEARSED:
            return None
        n_later = np.sort(np.bincount(sample.person[~sample.earlier]))
        lengths = [
            days for days in _PROBE_DAYS if days <= min(np.median(n_later), n_later[-_FEWEST_REHEARSED])
        ]
        trials = held_out_scores(sample, ~sample.earlier, lengths, seed=seed, n_probes=_PROBES)
        return cls(np.array(lengths), np.array([_fit(scores, owner) for scores, owner in trials]))

    def log_ratios(self, scores: Matrix, n_days: Indices) -> Floats:
        """Return the log likelihood ratios. More days than were rehearsed count as the most that were."""
        lines = np.array([np.interp(n_days, self.days, term) for term in self.lines.T])
        return np.asarray(np.einsum("tp,tpr->pr", lines, _standing(scores)))


def _fit(scores: Matrix, owner: Indices) -> Floats:
    """Maximise the probability of the right answer, a record or none, with each person weighing one."""
    present, absent = _standing(scores), _standing(without_owner(scores, owner))
    weight = person_weights(owner)
    own = present[:, np.arange(len(owner)), owner] @ weight
    penalty = np.array([1, 1, 1, 0]) / _SLOPE_SPREAD**2

    def loss(line: Floats) -> tuple[float, Floats]:
        value, gradient = line @ (penalty * line / 2 - own), penalty * line - own
        for terms in (present, absent):
            logs = np.tensordot(line, terms, 1) - np.log(terms.shape[2])
            totals = np.logaddexp(0, logsumexp(logs, axis=1))
            value += weight @ totals
            gradient += np.tensordot(terms, weight[:, None] * np.exp(logs - totals[:, None]))
        return float(value), gradient

    bounds = [(0, None)] * 3 + [(None, None)]
    return np.asarray(minimize(loss, [1.0, 0.0, 0.0, -0.5], jac=True, bounds=bounds).x)
