"""Groups formed by two attributes at once, withholding whatever would expose a small one."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from wearaudit.bias.metrics._comparison import Comparison
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.stats import Codes

MOST_CELLS = 400


def joined(*names: str) -> str:
    """Name an intersection, quoting any part that could be mistaken for two."""
    return " & ".join(repr(name) if "&" in name else name for name in names)


def intersect(first: Comparison, second: Comparison) -> Comparison:
    """Return the comparison of every pairing of two attributes' groups, empty ones included.

    The reference is the largest cell, unless the criteria name one for the joined attribute
    (``sex & age``) or for both of its parts.
    """
    outcomes, criteria = first.outcomes, first.criteria
    rows, columns = first.grouping, second.grouping
    cells = {
        joined(row, column): np.intersect1d(ours, theirs, assume_unique=True)
        for row, ours in rows.members.items()
        for column, theirs in columns.members.items()
    }
    withheld = _exposing_cells(rows, columns, outcomes, criteria.min_group)
    attribute = joined(rows.attribute, columns.attribute)
    named = [criteria.references.get(part.attribute) for part in (rows, columns)]
    if attribute not in criteria.references and all(named):
        references = {attribute: joined(*map(str, named))}
        criteria = replace(criteria, references=references)
    left_out = {
        joined(row, column): lacking
        for row, column in product(rows.members, columns.members)
        if (lacking := rows.left_out.get(row, ()) + columns.left_out.get(column, ()))
    }
    grouping = Grouping.from_members(attribute, cells, outcomes, criteria, withheld)
    return Comparison(outcomes, replace(grouping, left_out=left_out), criteria)


def _exposing_cells(rows: Grouping, columns: Grouping, outcomes: Outcomes, min_group: int) -> dict[str, str]:
    """Return the cells that must have no value however large they are, each with the reason."""
    # Those whom an attribute does not show are still in the other's totals, so they are a part of the table.
    across, down = (
        [*(each.members[name] for name in each.shown), each.unshown(outcomes)] for each in (rows, columns)
    )
    sizes = [[outcomes.n_people(np.intersect1d(ours, theirs, True)) for theirs in down] for ours in across]
    covers = _covering_cells(np.array(sizes), min_group)[:-1, :-1]
    safe = {
        cell for cell, cover in zip(product(rows.shown, columns.shown), covers.flat, strict=True) if not cover
    }
    reason = "Withheld: taken from the totals of its groups, it would give the value of a smaller cell."
    return {joined(*cell): reason for cell in product(rows.members, columns.members) if cell not in safe}


def _covering_cells(sizes: Codes, min_group: int) -> NDArray[np.bool_]:
    """Choose large cells to withhold, so that the margins give no sum over small cells alone.

    Take rows and columns as the nodes of a graph, and withheld cells as its edges. The margins
    give away the sum over each cut of that graph. So wherever small cells link two nodes, a path
    of large withheld cells must link them too, and the path through the fewest people is taken.
    """
    small, covers = (sizes > 0) & (sizes < min_group), np.zeros(sizes.shape, bool)
    if not small.any():
        return covers
    from scipy.sparse.csgraph import connected_components, dijkstra

    n_rows, n_nodes = len(sizes), sum(sizes.shape)

    def graph(costs: NDArray[np.generic]) -> NDArray[np.float64]:
        edges = np.zeros((n_nodes, n_nodes))
        edges[:n_rows, n_rows:] = costs
        return edges

    large = sizes * (sizes >= min_group)
    linked = connected_components(graph(small), directed=False)[1]
    reachable = connected_components(graph(large), directed=False)[1]
    anchors: dict[tuple[int, int], int] = {}
    for node in range(n_nodes):
        anchor = anchors.setdefault((linked[node], reachable[node]), node)
        if anchor == node:
            continue
        costs = graph(np.where(covers, 1e-3, large))
        previous = dijkstra(costs, directed=False, indices=anchor, return_predecessors=True)[1]
        while node != anchor:
            row, column = sorted((node, previous[node]))
            covers[row, column - n_rows] = True
            node = previous[node]
    return covers


def intersections(comparisons: list[Comparison]) -> tuple[list[Comparison], list[str]]:
    """Cross every pair of attributes; also return the names of pairs with too many cells to list."""
    crossed, too_large = [], []
    for first, second in combinations(comparisons, 2):
        if len(first.grouping.members) * len(second.grouping.members) <= MOST_CELLS:
            crossed.append(intersect(first, second))
        else:
            too_large.append(joined(first.grouping.attribute, second.grouping.attribute))
    return crossed, too_large
