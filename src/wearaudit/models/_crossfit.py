"""Cross-fitting: every row is scored by a model that never saw its participant."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wearaudit._arrays import Array
from wearaudit.execution import IN_TURN, Runner
from wearaudit.stats import assign_folds

# Far apart, so that the repeats of one seed are not those of the next.
_SEED_STEP = 1_000_003
_MOST_REPEATS, _MOST_COMPARED_REPEATS, _ROWS_IN_ALL_REPEATS = 3, 5, 25_000


class FoldSplit(NamedTuple):
    """One fold of one repeat. `test` marks the rows that are held out."""

    test: Array
    fold: int
    repeat: int
    seed: int

    @property
    def train(self) -> Array:
        """The marks of all other rows."""
        return ~self.test


FoldScorer = Callable[[FoldSplit], Array]


def seed_of_repeat(seed: int, repeat: int) -> int:
    """Return the seed of one repeat. The first has `seed` itself."""
    return (seed + repeat * _SEED_STEP) % 2**31


def n_repeats(n_rows: int, *, compared: bool = False) -> int:
    """Return how often a study of so many rows is cross-fitted: three times if small, and once if large.

    The deal of the folds moves a contrast between two models far more than it does an AUROC, so models that
    are `compared` group by group are cross-fitted up to five times.
    """
    most = _MOST_COMPARED_REPEATS if compared else _MOST_REPEATS
    return min(max(_ROWS_IN_ALL_REPEATS // max(n_rows, 1), 1), most)


def repeated_folds(
    participant: Array, n_folds: int, repeats: int, *, seed: int, strata: ArrayLike | None = None
) -> Array:
    """Return ``[repeat, row]``: each row's fold in several independent deals of the participants."""
    seeds = (seed_of_repeat(seed, repeat) for repeat in range(repeats))
    return np.array([assign_folds(participant, n_folds, seed=each, strata=strata) for each in seeds])


def cross_fit(
    score_fold: FoldScorer, folds: Array, *, seed: int, runner: Runner = IN_TURN, title: str = ""
) -> Array:
    """Return what `score_fold` gives for each fold's held-out rows, in the order of all rows.

    Parameters
    ----------
    score_fold
        Learns from `FoldSplit.train`, and returns one value, or one line of values, for each row of
        `FoldSplit.test`.
    folds
        Each row's fold, or ``[repeat, row]``. The result starts with the same axes.
    runner
        Runs the folds side by side. Work that is already a task of a runner passes none.

    Examples
    --------
    >>> steps = np.array([1.0, 3.0, 10.0, 20.0])
    >>> mean_of_others = lambda split: np.full(split.test.sum(), steps[split.train].mean())
    >>> cross_fit(mean_of_others, np.array([0, 0, 1, 1]), seed=0).tolist()
    [15.0, 15.0, 2.0, 2.0]
    """
    return cross_fit_each([(score_fold, folds)], seed=seed, runner=runner, title=title)[0]


def cross_fit_each(
    problems: Sequence[tuple[FoldScorer, Array]], *, seed: int, runner: Runner = IN_TURN, title: str = ""
) -> list[Array]:
    """Return `cross_fit` of several problems, whose folds all run side by side."""
    splits = [
        [
            FoldSplit(deal == fold, int(fold), repeat, seed_of_repeat(seed, repeat))
            for repeat, deal in enumerate(np.atleast_2d(folds))
            for fold in np.unique(deal)
        ]
        for _, folds in problems
    ]
    jobs = [(score, split) for (score, _), own in zip(problems, splits, strict=True) for split in own]
    found = iter(runner.map(_run, jobs, title=title))
    results = []
    for (_, folds), own in zip(problems, splits, strict=True):
        parts = [next(found) for _ in own] or [np.empty(0)]
        line = parts[0].shape[1:]
        scores = np.empty(np.atleast_2d(folds).shape + line, np.result_type(*{part.dtype for part in parts}))
        for split, part in zip(own, parts, strict=False):
            scores[split.repeat, split.test] = part
        results.append(scores.reshape(folds.shape + line))
    return results


def _run(job: tuple[FoldScorer, FoldSplit]) -> Array:
    return np.asarray(job[0](job[1]))
