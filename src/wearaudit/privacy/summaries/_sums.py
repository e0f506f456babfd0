"""The form of summaries, and sums over the rows of each participant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats

# A statistic's name, and then the columns that it describes, as in ("mean", "steps").
Key = tuple[str, ...]
# Every array has one row a participant. NaN marks a statistic that the participant lacks.
Summaries = dict[Key, NDArray[Any]]


def n_participants(summaries: Summaries) -> int:
    """Return the number of participants."""
    return len(next(iter(summaries.values())))


def select(summaries: Summaries, rows: slice | NDArray[Any]) -> Summaries:
    """Return the summaries of some participants."""
    return {key: values[rows] for key, values in summaries.items()}


def divide(numerator: Any, denominator: Any) -> Floats:
    """Divide, with NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def mean_of_known(values: Floats, axis: int = 0) -> Floats:
    """Return the mean of the values that are not NaN, or NaN without any."""
    return divide(np.nansum(values, axis, dtype=float), np.isfinite(values).sum(axis))


def participant_sums(participant: Codes, values: NDArray[Any], size: int) -> Floats:
    """Add up the rows of each of `size` participants. `participant` is sorted."""
    sums = np.zeros((size, *values.shape[1:]))
    starts = np.searchsorted(participant, np.arange(size + 1))
    has_rows = starts[:-1] < starts[1:]
    if has_rows.any():
        sums[has_rows] = np.add.reduceat(values, starts[:-1][has_rows], dtype=float)
    return sums


def participant_means(participant: Codes, values: Floats, size: int) -> Floats:
    """Average each participant's values that are not NaN."""
    known = ~np.isnan(values)
    return divide(
        participant_sums(participant, np.where(known, values, 0), size),
        participant_sums(participant, known, size),
    )


def products(participant: Codes, first: Floats, second: Floats, size: int) -> Floats:
    """Return each participant's sum of products, two sums of squares, and number of complete pairs."""
    product = first * second
    complete = ~np.isnan(product)
    cell_participant = np.broadcast_to(participant.reshape(-1, *[1] * (product.ndim - 1)), product.shape)[
        complete
    ]
    terms = product[complete], first[complete] ** 2, second[complete] ** 2, None
    return np.column_stack([np.bincount(cell_participant, term, size) for term in terms]).astype(np.float32)


def pooled_correlation(sums: Floats) -> float:
    """Return the correlation within participants (Bland and Altman, 1995), from their `products`."""
    cross, first, second, _ = sums.sum(axis=0, dtype=float)
    return float(divide(cross, np.sqrt(first * second)))
