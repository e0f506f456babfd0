"""Groups formed by two attributes at once."""

import numpy as np

from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.groups import Grouping

MOST_CELLS = 400


def joined(*names: str) -> str:
    """Name an intersection, quoting any part that could be mistaken for two."""
    return " & ".join(repr(name) if "&" in name else name for name in names)


def intersect(first: Grouping, second: Grouping, outcomes: Outcomes, criteria: Criteria) -> Grouping:
    """Return every pairing of two attributes' groups, empty ones included.

    The reference is the largest cell, unless the criteria name one for both attributes.
    """
    cells = {
        joined(row, column): np.intersect1d(ours, theirs, assume_unique=True)
        for row, ours in first.members.items()
        for column, theirs in second.members.items()
    }
    named = joined(*(criteria.references.get(part.attribute, "") for part in (first, second)))
    return Grouping.of(
        (joined(first.attribute, second.attribute), cells), criteria.min_group, named, outcomes.n_participants
    )
