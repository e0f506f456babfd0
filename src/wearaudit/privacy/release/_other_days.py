"""Evidence that known days and a released record are one person's, from different periods.

The attacker's scores become likelihood ratios through a calibration inside the release: held-out people's
later days are sought among everyone's earlier days, once with their own record there and once without.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logsumexp

from wearaudit._arrays import Floats, Indices, Matrix
from wearaudit.privacy.attack import (
    Attacker,
    Recordings,
    fit_attacker,
    held_out_scores,
    participant_weights,
    places,
    score_blocks,
    without_true_match,
)

_PROBE_DAYS = (1, 3, 7, 14, 28)
_PROBES = 600
_FEWEST_PARTICIPANTS = 6
_LARGEST_LOG_RATIO = 50
# A wide normal prior on the slopes, so that a flawless calibration does not give certainty.
_SLOPE_SPREAD = 5.0
# What the attacker gains by learning from everyone, and the most that it gains in all.
_ALL_FOLDS, _MOST_GAIN = 1.2, 1.7


def other_days_evidence(
    known: Iterable[Recordings],
    release: Iterable[Recordings],
    sample: Recordings,
    wanted: pl.DataFrame,
    attackers: Sequence[Attacker],
    *,
    n_known: int,
    top: int,
    seed: int,
) -> tuple[pl.DataFrame, Floats] | None:
    """Return each `participant` and `record` with a likelihood ratio, `other`, and their sum by person.

    The pairs are each person's `top` records and those in `wanted`. The result is None if too few people in
    the `sample` of the release have two days to calibrate on. `n_known` is the usual number of known days.
    """
    if sample.n_participants < _FEWEST_PARTICIPANTS:
        return None
    calibration, attacker = (
        ScoreCalibration.fit(sample, attackers, n_known, seed),
        fit_attacker(sample, attackers, seed=seed),
    )
    templates = np.vstack([attacker.templates(piece) for piece in release])
    pairs, totals, first = [], [], 0
    for piece in known:
        n_days = np.bincount(piece.participant)
        for rows, scores in score_blocks(attacker.probes(piece), templates):
            logs = calibration.log_ratios(scores, n_days[rows])
            logs -= np.maximum(logs.max(axis=1, keepdims=True) - _LARGEST_LOG_RATIO, 0)
            ratios = np.exp(logs) / len(templates)
            chosen = np.zeros(ratios.shape, bool)
            best = np.argpartition(-scores, min(top, len(templates)) - 1, axis=1)[:, :top]
            np.put_along_axis(chosen, best, True, axis=1)
            here = wanted.filter(pl.col("participant").is_between(first, first + len(ratios) - 1))
            chosen[here["participant"].to_numpy() - first, here["record"].to_numpy()] = True
            participant, record = np.nonzero(chosen)
            pairs.append(
                pl.DataFrame({"participant": first + participant, "record": record, "other": ratios[chosen]})
            )
            totals.append(ratios.sum(axis=1))
            first += len(ratios)
    return pl.concat(pairs), np.concatenate(totals)


def _standing(scores: NDArray[np.floating]) -> Floats:
    """Describe each score within its probe's row, free of the attacker's scale. Higher is closer.

    The terms are its z-score, its distance behind the best, the log of its rank as a share, and a constant.
    """
    from scipy.stats import rankdata

    centred = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    z = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-6)
    share = rankdata(-scores, axis=1) / scores.shape[1]
    return np.stack([z, z - z.max(axis=1, keepdims=True), -np.log(share), np.ones_like(z)])


@dataclass(frozen=True)
class ScoreCalibration:
    """For each calibrated number of known days, the line from a score's standing to its log ratio.

    `gallery_days` is the usual length of a record in the calibration, and `record_days` in the release.
    """

    days: Indices
    lines: Floats
    gallery_days: float
    record_days: float

    @classmethod
    def fit(cls, sample: Recordings, attackers: Sequence[Attacker], n_known: int, seed: int) -> Self:
        """Fit a line for each number of days that enough people have, up to about `n_known`."""
        # Few days are held back, so that the rest are nearly the records that will be searched.
        place, total = places(sample.participant)
        held_back = next((days for days in _PROBE_DAYS if days >= max(n_known, 7)), _PROBE_DAYS[-1])
        sample = replace(sample, earlier=place < np.maximum(total - held_back, total // 2))
        n_later = np.sort(np.bincount(sample.participant[~sample.earlier]))
        lengths = [
            days for days in _PROBE_DAYS if days <= min(np.median(n_later), n_later[-_FEWEST_PARTICIPANTS])
        ]
        trials = held_out_scores(
            sample, np.ones_like(sample.earlier), lengths, attackers, seed=seed, n_probes=_PROBES
        )
        lines = np.array([_fit(*trial) for trial in trials])
        n_days = (np.median(np.bincount(sample.participant, each)) for each in (sample.earlier, None))
        return cls(np.array(lengths), lines, *map(float, n_days))

    def log_ratios(self, scores: Matrix, n_days: Indices) -> Floats:
        """Return the log likelihood ratios.

        The search has more days on both sides than the calibration could spare, so its scores tell records
        apart better. Their ratios are spread out to match, which leaves each probe's total as it was.
        """
        lines = np.array([np.interp(n_days, self.days, term) for term in self.lines.T])
        logs = np.einsum("tp,tpr->pr", lines, _standing(scores))
        calibrated = 1 / np.minimum(n_days, self.days[-1]) + 1 / self.gallery_days
        gain = _ALL_FOLDS * np.sqrt(calibrated / (1 / n_days + 1 / self.record_days))
        spread = logs * np.minimum(gain, _MOST_GAIN)[:, None]
        return np.asarray(spread + (logsumexp(logs, axis=1) - logsumexp(spread, axis=1))[:, None])


def _fit(scores: Matrix, participant: Indices) -> Floats:
    """Maximise the probability of the right answer, a record or none, with each person weighing one."""
    from scipy.optimize import minimize

    present, absent = _standing(scores), _standing(without_true_match(scores, participant))
    weight = participant_weights(participant)
    own = present[:, np.arange(len(participant)), participant] @ weight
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
