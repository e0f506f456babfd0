"""Smooth curves through a measurement."""

import numpy as np

from wearaudit._arrays import Floats, Numbers


def knots_of(values: Numbers, n_participants: int) -> Floats:
    """Place three to five knots at the quantiles that Harrell (2015) gives, more for more participants."""
    n_knots, outer = (3, 0.1) if n_participants < 100 else (4, 0.05) if n_participants < 1000 else (5, 0.05)
    return np.unique(np.quantile(values, np.linspace(outer, 1 - outer, n_knots))).astype(np.float64)


def spline_terms(values: Numbers, knots: Floats) -> Floats:
    """Return the values, then the terms of a cubic spline that is straight beyond its outer knots.

    Examples
    --------
    >>> spline_terms(np.array([0.0, 1.0, 2.0]), np.array([0.0, 1.0, 2.0])).tolist()
    [[0.0, 0.0], [1.0, 0.125], [2.0, 0.75]]
    """
    if len(knots) < 3:
        return np.asarray(values[:, None], np.float64)
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([values, (bends[:, :-1] - bends[:, -1:]) / (knots[-1] - knots[0]) ** 2])
