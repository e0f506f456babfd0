"""Normal draws, given a skew, a correlation or a memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats


def skewed(scores: Floats, variation: Floats | float) -> Floats:
    """Give normal scores the shape of a gamma variable (Wilson and Hilferty, 1931), on about their own scale.

    `variation` is its coefficient of variation. A negative one gives the mirror image.
    """
    third = np.copysign(np.clip(np.abs(variation), 1e-4, 1.8), variation) / 3
    root = np.maximum(1 - third**2 + scores * third, 0)
    return np.asarray((root * root * root - 1) / (3 * third))


def correlation_root(correlations: Floats) -> Floats:
    """Return R such that R @ R.T is a valid correlation matrix near the given one, which may not be valid."""
    strengths, axes = np.linalg.eigh(correlations)
    root = axes * np.sqrt(np.maximum(strengths, 1e-4)) @ axes.T
    return np.asarray(root / np.linalg.norm(root, axis=1, keepdims=True))


def with_memory(scores: NDArray[Any], lag: Floats | float) -> NDArray[Any]:
    """Make each step along the second axis correlate by `lag` with the one before, keeping the variance."""
    steps = np.moveaxis(scores, 1, 0).copy()
    fresh = np.sqrt(1 - np.square(lag))
    for step in range(1, len(steps)):
        steps[step] = lag * steps[step - 1] + fresh * steps[step]
    return np.moveaxis(steps, 0, 1)
