"""How unequally something is spread among people."""

import numpy as np

from wearaudit._arrays import Codes, Floats
from wearaudit.stats._statistic import Statistic, effective_participants


def gini(values: Floats, weights: Floats, participants: Codes) -> Statistic:
    """Return Gini's (1912) coefficient: half the mean absolute difference between two people, over the mean.

    It is 0 when all are equal and 1 when one person has everything. Leaving out the pairs of a person
    with themselves keeps a small group from looking more equal than a large one.

    Examples
    --------
    >>> gini(np.array([1.0, 2.0, 3.0]), np.ones(3), np.arange(3)).value * 3
    1.0
    """
    moments = weights * values
    if len(values) < 3 or np.count_nonzero(moments) < 2:
        return Statistic.undefined(participants)
    order = np.argsort(values, kind="stable")
    weight, moment = weights.sum(), moments.sum()
    distances = np.empty(len(values))
    distances[order] = (
        values[order] * (2 * weights[order].cumsum() - weight) + moment - 2 * moments[order].cumsum()
    )
    spread, squares = weights @ distances, weights @ weights
    value = spread / (weight**2 - squares) / (2 * moment / weight)
    rest = weight - weights
    without = (
        (spread - 2 * weights * distances)
        / (rest**2 - squares + weights**2)
        / (2 * (moment - moments) / rest)
    )
    return Statistic(
        float(np.clip(value, 0, 1)), value - without, participants, effective_participants(weights), "share"
    )
