"""Splits and samples of people. None depends on the order of rows."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from wearaudit._arrays import Codes


def participant_codes(participants: pl.Series) -> NDArray[np.intp]:
    """Number each row's participant from 0, in sorted order.

    Examples
    --------
    >>> participant_codes(pl.Series(["b", "a", "b"])).tolist()
    [1, 0, 1]
    """
    runs = participants.rle().struct
    codes = runs.field("value").rank("dense").to_numpy().astype(np.intp) - 1
    return np.repeat(codes, runs.field("len").to_numpy())


def assign_folds(
    participants: pl.Series | Codes, n_folds: int, *, seed: int, strata: ArrayLike | None = None
) -> NDArray[np.intp]:
    """Give each row a fold, so that a person is in one fold and the folds hold equally many people.

    Parameters
    ----------
    strata
        A value for each row. People are spread evenly by their largest, so that a binary label
        stratifies on having any positive day.
    """
    if isinstance(participants, pl.Series):
        codes = participant_codes(participants)
    else:
        codes = np.unique(participants, return_inverse=True)[1]
    n_participants = codes.max(initial=-1) + 1
    order = np.random.default_rng(seed).permutation(n_participants)
    if strata is not None:
        stratum = np.zeros(n_participants, dtype=np.intp)
        np.maximum.at(stratum, codes, np.unique(np.asarray(strata), return_inverse=True)[1])
        order = order[np.argsort(stratum[order], kind="stable")]
    folds = np.empty(n_participants, dtype=np.intp)
    folds[order] = np.arange(n_participants) % n_folds
    return folds[codes]


def sample_participants(participants: pl.Series, limit: int, *, seed: int) -> pl.Series:
    """Return at most `limit` distinct participants, drawn at random, in sorted order."""
    distinct = participants.unique().sort()
    return distinct.gather(np.sort(np.random.default_rng(seed).permutation(distinct.len())[:limit]))


def sample_note(n_drawn: int, n_participants: int) -> str | None:
    """Say that a figure rests on a sample of the participants, if it does."""
    if n_drawn >= n_participants:
        return None
    return f"Measured on a random {n_drawn:,} of the {n_participants:,} participants."
