"""Whom a breakdown leaves out, so that no subtraction of its rows and the headline isolates a few people."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, maximum_flow
from scipy.stats import mode

from wearaudit.config import Config
from wearaudit.privacy.attack import Indices, Mask


def kept_in_groups(attributes: Sequence[Indices], sought: Mask, config: Config) -> Mask:
    """Return one set of the `sought` people for all attributes, given the number of each person's group.

    It leaves out nobody, or `min_group` at least.
    """
    kept = sought.copy()
    while kept.any():
        if (isolated := _isolated([groups[kept] for groups in attributes], config.min_group)).any():
            kept[kept] = ~isolated
        elif (padding := _padding(sought & ~kept, kept, config)).any():
            kept &= ~padding
        else:
            break
    return kept


def kept_in_bins(person: Indices, bins: Indices, config: Config) -> Mask:
    """Return which probes to count, when each person's may fall in several bins.

    The headline less a weighted sum of the bins shown cancels everyone whose probes are spread as is usual.
    """
    counts = csr_array((np.ones(len(person)), (person, bins))).toarray()
    sought, unusual = counts.any(axis=1), np.zeros(len(counts), bool)
    for shares in (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).T:
        present = shares > 0
        usual = mode(shares[present]).mode if present.sum() >= config.min_group else 0
        unusual |= present & (shares != usual)
    return np.asarray(~_padding(unusual, sought & ~unusual, config)[person])


def _padding(exposed: Mask, others: Mask, config: Config) -> Mask:
    """Draw enough of the `others` to bring a few `exposed` people up to `min_group`."""
    lacking = max(config.min_group - exposed.sum(), 0) if exposed.any() else 0
    drawn = np.random.default_rng(config.seed).permutation(np.flatnonzero(others))[:lacking]
    return np.isin(np.arange(len(others)), drawn)


def _isolated(attributes: Sequence[Indices], min_group: int) -> Mask:
    """Mark people whom the fewest attributes give away. Leaving those out often protects the rest."""
    for groups in attributes:
        if (small := np.bincount(groups)[groups] < min_group).any():
            return np.asarray(small)
    for first, second in combinations(attributes, 2):
        if (cut := _in_a_small_cut(first, second, min_group)).any():
            return cut
    return _in_a_solvable_cell(attributes, min_group)


def _in_a_small_cut(first: Indices, second: Indices, min_group: int) -> Mask:
    """Mark the few people by whom some groups of one attribute differ from some groups of another.

    With groups as nodes, and each person as an edge between their two, those are a cut of the graph.
    """
    second = second + first.max() + 1
    sizes = np.zeros((second.max() + 1,) * 2, np.int32)
    np.add.at(sizes, (first, second), 1)
    block = connected_components(sizes >= min_group, directed=False)[1]
    graph, cut = csr_array(sizes + sizes.T), np.zeros(len(first), bool)
    for one, other in np.argwhere((sizes > 0) & (block[:, None] != block)):
        if maximum_flow(graph, one, other).flow_value < min_group:
            cut |= (first == one) & (second == other)
    return cut


def _in_a_solvable_cell(attributes: Sequence[Indices], min_group: int) -> Mask:
    """Mark the few people with the same groups throughout whose sum follows from those of all groups.

    Their row of the design matrix has a leverage of 1.
    """
    cells, cell, sizes = np.unique(attributes, axis=1, return_inverse=True, return_counts=True)
    design = np.hstack([groups[:, None] == np.unique(groups) for groups in cells]).astype(np.float64)
    leverage = np.vecdot(design, np.linalg.pinv(design, rtol=1e-9).T)
    return np.asarray(((leverage > 1 - 1e-6) & (sizes < min_group))[cell])
