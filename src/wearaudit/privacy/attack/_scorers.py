"""Ways to compare days with a person's record, each as a dot product.

A scorer embeds days, and turns the mean embedding of a person's released days into a template.
The score of several known days is then their mean embedding times the template, so that any
number of people are matched by one matrix product.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.linalg.lapack import strtri

from wearaudit._arrays import Indices, Matrix
from wearaudit.privacy.attack._recordings import participant_means
from wearaudit.stats import mean_and_spread

_CLIP = 3
_N_KNOTS = 33
_CENTRES = np.linspace(0, 1, 13, dtype=np.float32)
_KERNEL_WIDTH = 0.08
_LEVELS = 8193
_PRIOR_DAYS = 3
_COLUMNS_A_BLOCK = 192


class Embedder(Protocol):
    """What each way of comparing provides."""

    def embed(self, inputs: Matrix) -> Matrix:
        """Return a vector for each day."""

    def enrol(self, means: Matrix, n_days: Indices) -> Matrix:
        """Return a template for each person's mean vector."""


def unit(vectors: Matrix) -> Matrix:
    """Scale rows to length 1. A row of zeros stays as it is."""
    scaled: Matrix = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), np.float32(1e-6))[:, None]
    return scaled


@dataclass(frozen=True)
class Standardiser:
    """Z-scores of the columns that vary, with 0 for what is absent."""

    columns: Indices
    centre: Matrix
    scale: Matrix

    @classmethod
    def fit(cls, inputs: Matrix) -> Standardiser:
        """Learn each column's mean and spread."""
        centre, scale = mean_and_spread(inputs)
        columns = np.flatnonzero(scale > 1e-5 * np.maximum(np.abs(centre), 1e-2))
        return cls(columns, centre[columns], scale[columns])

    def __call__(self, inputs: Matrix, *, clip: float = 1e6) -> Matrix:
        scores = inputs.take(self.columns, axis=1)
        scores -= self.centre
        scores /= self.scale
        scores[np.isnan(scores)] = 0
        return np.clip(scores, -clip, clip, out=scores)


@dataclass(frozen=True)
class NearestMean:
    """Euclidean distance to each person's mean day."""

    standardise: Callable[[Matrix], Matrix]

    @classmethod
    def fit(cls, inputs: Matrix, participant: Indices) -> NearestMean:
        """Learn the scale of the columns."""
        return cls(Standardiser.fit(inputs))

    def embed(self, inputs: Matrix) -> Matrix:
        """Return z-scores and a 1, which picks up the template's squared length."""
        return np.column_stack([self.standardise(inputs), np.ones(len(inputs), np.float32)])

    def enrol(self, means: Matrix, n_days: Indices) -> Matrix:
        """Return the template that ranks as the negative squared distance does."""
        centres = means[:, :-1]
        return np.column_stack([centres, -np.vecdot(centres, centres) / 2])


@dataclass(frozen=True)
class WhitenedCosine:
    """Cosine after damping the directions in which one person's days differ from each other."""

    standardise: Standardiser
    whitening: Matrix

    @classmethod
    def fit(cls, inputs: Matrix, participant: Indices) -> WhitenedCosine:
        """Learn the within-person covariance, shrunk as far as the columns outnumber the days."""
        standardise = Standardiser.fit(inputs)
        scores = standardise(inputs, clip=_CLIP)
        n_days, n_columns = scores.shape
        within = scores - participant_means(scores, participant, participant.max(initial=-1) + 1)[participant]
        if not within.any():
            return cls(standardise, np.eye(n_columns, dtype=np.float32))
        covariance = within.T @ within / n_days
        # Columns that mostly tell people apart start out longer.
        stretch = (covariance.diagonal() / np.maximum(scores.var(axis=0), 1e-6) + 0.1) ** -0.5
        covariance *= np.outer(stretch, stretch)
        shrinkage = min(max(n_columns / (n_columns + n_days), 0.1), 0.7)
        covariance *= (1 - shrinkage) / (shrinkage * covariance.diagonal().mean())
        covariance[np.diag_indices(n_columns)] += 1
        # Every whitening gives the same cosines, and Cholesky's is the quickest to find.
        inverse_root = strtri(cholesky(covariance, check_finite=False))[0]
        return cls(standardise, stretch[:, None] * inverse_root)

    def embed(self, inputs: Matrix) -> Matrix:
        """Return whitened vectors of length 1."""
        scores = self.standardise(inputs, clip=_CLIP)
        whitened = np.empty_like(scores)
        # The whitening is upper triangular, so a block of its columns needs no later row.
        for start in range(0, len(self.whitening), _COLUMNS_A_BLOCK):
            stop = start + _COLUMNS_A_BLOCK
            np.matmul(scores[:, :stop], self.whitening[:stop, start:stop], out=whitened[:, start:stop])
        return unit(whitened)

    def enrol(self, means: Matrix, n_days: Indices) -> Matrix:
        """Return the direction of each person's mean."""
        return unit(means)


@dataclass(frozen=True)
class Ranker:
    """Places daily values among the training people's, which frees them of units and outliers."""

    knots: tuple[tuple[NDArray[np.float64], NDArray[np.float64]], ...]

    @classmethod
    def fit(cls, values: Matrix) -> Ranker:
        """Learn each column's quantiles."""
        shares, knots = np.linspace(0, 1, _N_KNOTS), []
        for column in values.T:
            known = column[np.isfinite(column)].astype(np.float64)
            distinct, at = np.unique(np.quantile(known if known.size else [0.0], shares), return_inverse=True)
            knots.append((distinct, np.bincount(at, shares) / np.bincount(at)))
        return cls(tuple(knots))

    def ranks(self, values: Matrix) -> Matrix:
        """Return each value's place from 0 to 1, or NaN."""
        ranks = [np.interp(column, *knots) for column, knots in zip(values.T, self.knots, strict=True)]
        return np.where(np.isnan(values), np.nan, np.column_stack(ranks)).astype(np.float32)

    def bumps(self, values: Matrix) -> Matrix:
        """Return a smooth histogram of each value, whose last bin says that it is absent."""
        return _bumps(self.ranks(values))

    def bumps_and_ranks(self, values: Matrix) -> Matrix:
        """Return both side by side."""
        ranks = self.ranks(values)
        return np.hstack([_bumps(ranks), ranks])


@cache
def _bump_table() -> Matrix:
    """Return the histogram of each of `_LEVELS` ranks, and lastly of an absent one."""
    bumps = np.exp(
        -np.minimum(((np.linspace(0, 1, _LEVELS)[:, None] - _CENTRES) / _KERNEL_WIDTH) ** 2, 40) / 2
    )
    table = np.zeros((_LEVELS + 1, len(_CENTRES) + 1), np.float32)
    table[:-1, :-1], table[-1, -1] = bumps / bumps.sum(axis=1, keepdims=True), 1
    return table


def _bumps(ranks: Matrix) -> Matrix:
    levels = np.fmin(ranks * np.float32(_LEVELS - 1) + np.float32(0.5), _LEVELS).astype(np.intp)
    return _bump_table().take(levels, axis=0).reshape(len(ranks), ranks.shape[1] * (len(_CENTRES) + 1))


@dataclass(frozen=True)
class RankedCosine:
    """`WhitenedCosine` on smooth histograms, since a few daily values alone have no telling direction."""

    ranker: Ranker
    cosine: WhitenedCosine

    @classmethod
    def fit(cls, inputs: Matrix, participant: Indices) -> RankedCosine:
        """Learn the ranks, and then the metric."""
        ranker = Ranker.fit(inputs)
        return cls(ranker, WhitenedCosine.fit(ranker.bumps_and_ranks(inputs), participant))

    def embed(self, inputs: Matrix) -> Matrix:
        """Return whitened vectors of length 1."""
        return self.cosine.embed(self.ranker.bumps_and_ranks(inputs))

    def enrol(self, means: Matrix, n_days: Indices) -> Matrix:
        """Return the direction of each person's mean."""
        return unit(means)


@dataclass(frozen=True)
class Density:
    """The likelihood of daily values under each person's own distribution, which holds their spread too."""

    ranker: Ranker
    prior: Matrix

    @classmethod
    def fit(cls, inputs: Matrix, participant: Indices) -> Density:
        """Learn the ranks, and the distribution that a short record is drawn towards."""
        ranker = Ranker.fit(inputs)
        return cls(ranker, ranker.bumps(inputs).sum(axis=0) / max(len(inputs), 1) + np.float32(1e-3))

    def embed(self, inputs: Matrix) -> Matrix:
        """Return the smooth histogram of each day."""
        return self.ranker.bumps(inputs)

    def enrol(self, means: Matrix, n_days: Indices) -> Matrix:
        """Return the log ratio of each person's distribution to everyone's."""
        own = (n_days / (n_days + _PRIOR_DAYS)).astype(np.float32)[:, None]
        return np.asarray(np.log(own * means / self.prior + 1 - own))
