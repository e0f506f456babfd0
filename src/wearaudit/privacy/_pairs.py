"""Same person or not? Errors on pairs of single days."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wearaudit._arrays import Flags, Floats, Indices, Matrix
from wearaudit.privacy.attack import participant_means, participant_weights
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
    weights = [
        (participant_weights(p.row_participant), participant_weights(p.column_participant)) for p in sets
    ]
    same = [np.nonzero(p.row_participant[:, None] == p.column_participant) for p in sets]
    true_scores = np.concatenate([pairs.scores[cells] for pairs, cells in zip(sets, same, strict=True)])
    true_weights = np.concatenate(
        [down[i] * across[j] for (down, across), (i, j) in zip(weights, same, strict=True)]
    )
    levels = np.sort(np.concatenate([pairs.scores.ravel() for pairs in sets]))
    if len(true_scores) in (0, len(levels)):
        return np.inf
    true_total = true_weights.sum()
    false_total = sum(down.sum() * across.sum() for down, across in weights) - true_total

    def excess_of_misses(level: float) -> float:
        found = true_weights @ (true_scores > level)
        accepted = sum(
            down @ ((pairs.scores > level) @ across)
            for pairs, (down, across) in zip(sets, weights, strict=True)
        )
        return float(1 - found / true_total - (accepted - found) / false_total)

    first = bisect_left(levels, 0.0, key=excess_of_misses)
    level = min(levels[max(first - 1, 0) : first + 1], key=lambda level: abs(excess_of_misses(level)))
    above = levels[min(np.searchsorted(levels, level, side="right"), len(levels) - 1)]
    return (float(level) + float(above)) / 2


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


class DotProducts(NamedTuple):
    """All that pairs need of the days' vectors: products with the earlier days, and squared lengths."""

    products: Matrix
    squares: Matrix
    earlier: Flags

    @classmethod
    def of(cls, vectors: Matrix, earlier: Flags) -> DotProducts:
        """Multiply each day's vector with those of the earlier days."""
        return cls(vectors @ vectors[earlier].T, np.vecdot(vectors, vectors), earlier)

    @classmethod
    def joined(cls, blocks: Sequence[DotProducts], weights: Sequence[float]) -> DotProducts:
        """Return those of several vectors side by side, each times the square root of its weight."""
        weighted = list(zip(np.array(weights, np.float32), blocks, strict=True))
        products = np.asarray(sum(weight * block.products for weight, block in weighted))
        return cls(products, np.asarray(sum(w * block.squares for w, block in weighted)), blocks[0].earlier)

    def cosines(self) -> DotProducts:
        """Return those of the vectors scaled to length 1. A vector of zeros stays as it is."""
        scale = np.maximum(self.squares, 1e-10, dtype=np.float32) ** np.float32(-0.5)
        products = self.products * scale[:, None] * scale[self.earlier]
        return DotProducts(products, self.squares * scale**2, self.earlier)


def distance_scores(days: DotProducts) -> Matrix:
    """Score each later day against each earlier one from those two days alone."""
    products, squares, earlier = days
    scores: Matrix = 2 * products[~earlier] - squares[~earlier, None] - squares[earlier]
    return scores


def context_scores(days: DotProducts) -> Matrix:
    """Score each later day against each earlier one, as someone who holds the release can.

    Each day is averaged with the released days most like it, and a cosine is judged against each
    side's cosines with the whole release. Whose those days are is not used.
    """
    similar, earlier = _with_neighbours(days).cosines().products, days.earlier
    centre, spread = similar.mean(axis=1), similar.std(axis=1) + 1e-3
    later = similar[~earlier]
    standing = (later - centre[~earlier, None]) / spread[~earlier, None]
    scores: Matrix = standing + (later - centre[earlier]) / spread[earlier]
    return scores


def _with_neighbours(days: DotProducts) -> DotProducts:
    """Add to each day's vector the direction of its nearest earlier days, without forming any vector."""
    products, squares, earlier = days
    count = min(_NEIGHBOURS, products.shape[1])
    near = np.flatnonzero(products >= np.partition(products, -count, axis=1)[:, -count, None])
    starts = np.searchsorted(near, np.arange(len(products) + 1) * products.shape[1])
    nearest = csr_array((np.ones(len(near), np.float32), near % products.shape[1], starts), products.shape)

    def over_neighbours(values: Matrix) -> Matrix:
        return np.add.reduceat(values.take(near), starts[:-1])

    moved = nearest @ products[earlier]
    scale = np.maximum(over_neighbours(moved), np.float32(1e-10)) ** -0.5
    # These become the products of the moved days with the earlier days as they were.
    moved *= scale[:, None]
    moved += products
    squares = squares + scale * (over_neighbours(products) + over_neighbours(moved))
    moved += (nearest[earlier] @ moved.T).T * scale[earlier]
    return DotProducts(moved, squares, earlier)
