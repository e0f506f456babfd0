"""Where the right person ranks among the released ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from wearaudit._arrays import Flags, Floats, Indices
from wearaudit.stats import Statistic, ratio_of_sums


def count_rivals(scores: NDArray[np.floating], own: NDArray[np.floating]) -> tuple[Indices, Indices]:
    """Count, in each row, the scores above that row's `own` and those level with it but for rounding."""
    slack = (np.abs(own) + 1) * np.finfo(scores.dtype).eps ** 0.75
    better = np.count_nonzero(scores > (own + slack)[:, None], axis=1)
    return better, np.count_nonzero(scores >= (own - slack)[:, None], axis=1) - better


def without_true_match(scores: NDArray[np.floating], participant: Indices) -> NDArray[np.floating]:
    """Return each row's scores as they would be if its `participant` were not released."""
    n_probes, n_participants = scores.shape
    return np.asarray(scores[np.arange(n_participants) != participant[:, None]]).reshape(
        n_probes, n_participants - 1
    )


@dataclass(frozen=True)
class Ranks:
    """For each probe: whose it is, and how many other people scored better than them, or the same.

    Ties are broken at random in expectation, so an attacker who can tell nobody apart is at chance.
    """

    participant: Indices
    better: Indices
    tied: Indices
    n_gallery: int

    @classmethod
    def of(cls, scores: NDArray[np.floating], participant: Indices) -> Ranks:
        """Rank each row's `participant` among the columns."""
        better, tied = count_rivals(scores, scores[np.arange(len(participant)), participant])
        return cls(participant, better, tied - 1, scores.shape[1])

    @classmethod
    def join(cls, pieces: Sequence[Ranks]) -> Ranks:
        """Put together the probes of several folds."""
        columns = [[piece.participant, piece.better, piece.tied] for piece in pieces]
        participant, better, tied = (np.concatenate(column) for column in zip(*columns, strict=True))
        return cls(participant, better, tied, pieces[0].n_gallery)

    def with_rivals(self, better: Indices, tied: Indices, n_participants: int) -> Ranks:
        """Return the ranks in a gallery that holds further people."""
        return Ranks(
            self.participant, self.better + better, self.tied + tied, self.n_gallery + n_participants
        )

    def take(self, chosen: Flags) -> Ranks:
        """Return some of the probes."""
        return replace(
            self, participant=self.participant[chosen], better=self.better[chosen], tied=self.tied[chosen]
        )

    def credit(self, k: int) -> Floats:
        """Return each probe's probability that its owner is among the first `k`."""
        return np.clip((k - self.better) / (self.tied + 1), 0, 1)

    def top(self, k: int) -> Statistic:
        """Return the top-k accuracy, with each person weighing the same."""
        return over_participants(self.credit(k), self.participant)

    def top1_among(self, size: int) -> Statistic:
        """Return the exact mean top-1 accuracy over all galleries of `size` that hold the owner."""
        # With r rivals ahead, the owner wins when none of them is drawn. The mean over the places
        # that a tie may take is a sum of binomial coefficients, which telescopes.
        total = self.n_gallery
        wins = _draws(total - self.better, size, total) - _draws(
            total - 1 - self.better - self.tied, size, total
        )
        return over_participants(np.clip(wins * total / size / (self.tied + 1), 0, 1), self.participant)


def _draws(pool: Indices, size: int, total: int) -> Floats:
    """Return C(pool, size) / C(total, size)."""
    safe = np.maximum(pool, size)
    logs = gammaln(safe + 1) - gammaln(safe - size + 1) - gammaln(total + 1) + gammaln(total - size + 1)
    return np.where(pool >= size, np.exp(logs), 0.0)


def over_participants(values: Floats, participant: Indices) -> Statistic:
    """Return the mean over people of each one's mean value, as a share."""
    counts = np.bincount(participant)
    return ratio_of_sums(np.bincount(participant, values) / np.maximum(counts, 1), counts > 0)
