"""Weights and samples under which the label does not depend on the group."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from wearaudit._arrays import Codes, Floats


def reweighing_weights(label: ArrayLike, group: ArrayLike, weight: ArrayLike | None = None) -> Floats:
    """Return Kamiran and Calders' weight of each row: P(group) P(label) / P(group, label).

    Any prior ``weight`` counts in those shares and multiplies the result.

    Examples
    --------
    >>> reweighing_weights([1, 0, 0, 1, 1, 0], list("aaabbb")).tolist()
    [1.5, 0.75, 0.75, 0.75, 0.75, 1.5]
    """
    labels, groups = (np.unique(np.asarray(values), return_inverse=True)[1] for values in (label, group))
    prior = np.ones(len(labels)) if weight is None else np.asarray(weight, np.float64)
    joint = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(joint, (groups, labels), prior)
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / joint.sum()
    factors = np.divide(independent, joint, out=np.zeros_like(joint), where=joint > 0)
    return np.asarray(prior * factors[groups, labels], np.float64)


def resampled_rows(weight: Floats, *, seed: int) -> Codes:
    """Draw as many rows as there are, each as often as its weight says, to within one copy."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(weight))
    edges = np.cumsum(weight[order]) * (len(weight) / weight.sum())
    drawn = edges.searchsorted(np.arange(len(weight)) + rng.random(), side="right")
    return np.sort(order[np.minimum(drawn, len(weight) - 1)])
