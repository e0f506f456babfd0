"""Groups formed by two attributes at once, withholding whatever would expose a small one."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, product

import numpy as np

from wearaudit.bias.metrics._cells import cell_sizes, covering_cells
from wearaudit.bias.metrics._comparison import Comparison
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import Outcomes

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
        if (lacking := {**rows.left_out.get(row, {}), **columns.left_out.get(column, {})})
    }
    grouping = Grouping.from_members(attribute, cells, outcomes, criteria, withheld)
    return Comparison(outcomes, replace(grouping, left_out=left_out), criteria)


def _exposing_cells(rows: Grouping, columns: Grouping, outcomes: Outcomes, min_group: int) -> dict[str, str]:
    """Return the cells that must have no value however large they are, each with the reason."""
    # Those whom an attribute does not show are still in the other's totals, so the table includes them.
    covers = covering_cells(cell_sizes(rows, columns, outcomes), min_group)[:-1, :-1]
    safe = {
        cell for cell, cover in zip(product(rows.shown, columns.shown), covers.flat, strict=True) if not cover
    }
    reason = "Withheld: taken from the totals of its groups, it would give the value of a smaller cell."
    return {joined(*cell): reason for cell in product(rows.members, columns.members) if cell not in safe}


def intersections(comparisons: list[Comparison]) -> tuple[list[Comparison], list[str]]:
    """Cross every pair of attributes; also return the names of pairs with too many cells to list."""
    crossed, too_large = [], []
    for first, second in combinations(comparisons, 2):
        if len(first.grouping.members) * len(second.grouping.members) <= MOST_CELLS:
            crossed.append(intersect(first, second))
        else:
            too_large.append(joined(first.grouping.attribute, second.grouping.attribute))
    return crossed, too_large
