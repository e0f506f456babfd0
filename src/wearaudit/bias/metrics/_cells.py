"""The table of two attributes, and what its margins give away.

Take rows and columns as the nodes of a graph, and cells as its edges. The margins give away the sum
over each cut of that graph.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.stats import Codes


def cell_sizes(first: Grouping, second: Grouping, outcomes: Outcomes) -> Codes:
    """Count the people in each pairing of the groups shown. The last row and column hold everyone else."""
    shape = len(first.shown) + 1, len(second.shown) + 1
    cells = first.parts * shape[1] + second.parts
    held = outcomes.sums["weight"] > 0
    cells = np.unique([cells[held], outcomes.person[held]], axis=1)[0] if outcomes.shared else cells[held]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _graph(cells: NDArray[np.generic]) -> NDArray[np.float64]:
    edges = np.zeros((sum(cells.shape),) * 2)
    edges[: len(cells), len(cells) :] = cells
    return edges


def linked(cells: NDArray[np.bool_]) -> Codes:
    """Number the rows and then the columns, alike where a path of these cells joins them."""
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(_graph(cells), directed=False)[1], np.intp)


def covering_cells(sizes: Codes, min_group: int) -> NDArray[np.bool_]:
    """Choose large cells to withhold, so that the margins give no sum over small cells alone.

    Wherever small cells link two nodes, a path of large withheld cells must link them too. The path
    through the fewest people is taken.
    """
    small, covers = (sizes > 0) & (sizes < min_group), np.zeros(sizes.shape, bool)
    if not small.any():
        return covers
    from scipy.sparse.csgraph import dijkstra

    large = sizes * (sizes >= min_group)
    anchors: dict[tuple[int, int], int] = {}
    for node, blocks in enumerate(zip(linked(small), linked(large > 0), strict=True)):
        anchor = anchors.setdefault(blocks, node)
        if anchor == node:
            continue
        costs = _graph(np.where(covers, 1e-3, large))
        previous = dijkstra(costs, directed=False, indices=anchor, return_predecessors=True)[1]
        while node != anchor:
            row, column = sorted((node, previous[node]))
            covers[row, column - len(sizes)] = True
            node = previous[node]
    return covers
