"""Same person or not? Errors on pairs of single days."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Flags, Floats, Indices, Matrix
from wearaudit.privacy.attack import participant_means, participant_weights, unit
from wearaudit.stats import Statistic, ratio_of_sums

_NEIGHBOURS = 5


class Pairs(NamedTuple):
    """Scores of known days (rows) against released ones (columns), each side sorted by person."""

    scores: NDArray[np.floating]
    row_participant: Indices
    column_participant: Indices

    def among(self, rows: Flags, columns: Flags) -> Pairs:
        """Keep the pairs of some people. The masks are by person."""
        rows, columns = rows[self.row_participant], columns[self.column_participant]
        return Pairs(
            self.scores[np.ix_(rows, columns)], self.row_participant[rows], self.column_participant[columns]
        )


def balanced_threshold(sets: Sequence[Pairs]) -> float:
    """Return the score above which as many false matches are made as true ones are missed.

    Each pair of people weighs the same, however many days they have.
    """
    scores = np.concatenate([pairs.scores.ravel() for pairs in sets]).astype(np.float64)
    same = np.concatenate(
        [(pairs.row_participant[:, None] == pairs.column_participant).ravel() for pairs in sets]
    )
    weights = np.concatenate(
        [
            np.outer(
                participant_weights(p.row_participant), participant_weights(p.column_participant)
            ).ravel()
            for p in sets
        ]
    )
    if same.all() or not same.any():
        return np.inf
    levels, level = np.unique(scores, return_inverse=True)
    missed = np.bincount(level, weights * same).cumsum() / weights[same].sum()
    false = 1 - np.bincount(level, weights * ~same).cumsum() / weights[~same].sum()
    at = int(np.abs(missed - false).argmin())
    return float(levels[at : at + 2].mean())


@dataclass(frozen=True)
class PairErrors:
    """Each person's part in the balanced error: the mean of the miss rate and the false match rate."""

    participant: Indices
    error: Floats

    @classmethod
    def at(cls, pairs: Pairs, threshold: float) -> PairErrors:
        """Count the errors at a threshold. Both sides must hold the same people."""
        participants, rows = np.unique(pairs.row_participant, return_inverse=True)
        if len(participants) < 2:
            return cls(participants[:0], np.zeros(0))
        accepted = participant_means(pairs.scores > np.float64(threshold), rows, len(participants))
        columns = np.searchsorted(participants, pairs.column_participant)
        accepted = participant_means(accepted.T, columns, len(participants)).astype(np.float64)
        found = accepted.diagonal()
        # A false match involves two people, and moves with each of them.
        either_side = (accepted.sum(axis=0) + accepted.sum(axis=1) - 2 * found) / (len(participants) - 1)
        return cls(participants, (1 - found + either_side - either_side.mean() / 2) / 2)


@dataclass(frozen=True)
class PairOutcome:
    """Errors on test people at a threshold fixed on others, and at their own point of equal errors."""

    fixed: PairErrors
    equal: PairErrors

    @classmethod
    def of(cls, test: Pairs, threshold: float) -> PairOutcome:
        """Score the test pairs."""
        return cls(PairErrors.at(test, threshold), PairErrors.at(test, balanced_threshold([test])))


def pair_statistics(folds: Sequence[PairOutcome]) -> dict[str, Statistic]:
    """Return the balanced accuracy and the equal error rate over the people of all folds."""
    participant = np.concatenate([fold.fixed.participant for fold in folds])
    order, ones = participant.argsort(), np.ones(len(participant))
    fixed = np.concatenate([fold.fixed.error for fold in folds])[order]
    equal = np.concatenate([fold.equal.error for fold in folds])[order]
    return {
        "pair_accuracy": ratio_of_sums(1 - fixed, ones, participant[order]),
        "equal_error_rate": ratio_of_sums(equal, ones, participant[order]),
    }


def distance_scores(points: Matrix, earlier: Flags) -> Matrix:
    """Score each later day against each earlier one from those two days alone."""
    known, released = points[~earlier], points[earlier]
    scores: Matrix = 2 * known @ released.T - np.vecdot(known, known)[:, None] - np.vecdot(released, released)
    return scores


def context_scores(points: Matrix, earlier: Flags) -> Matrix:
    """Score each later day against each earlier one, as someone who holds the release can.

    Each day is averaged with the released days most like it, and a cosine is judged against each
    side's cosines with the whole release. Whose those days are is not used.
    """
    similar = points @ points[earlier].T
    count = min(_NEIGHBOURS, similar.shape[1])
    nearest = similar >= np.partition(similar, -count, axis=1)[:, -count, None]
    points = unit(points + unit(nearest.astype(np.float32) @ points[earlier]))
    similar = points @ points[earlier].T
    standing = (similar - similar.mean(axis=1, keepdims=True)) / (similar.std(axis=1, keepdims=True) + 1e-3)
    centre, spread = similar[earlier].mean(axis=1), similar[earlier].std(axis=1) + 1e-3
    scores: Matrix = standing[~earlier] + (similar[~earlier] - centre) / spread
    return scores
