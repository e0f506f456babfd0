"""Leaving a few people out of the groups that are shown, so that no subtraction isolates a small one.

A rate's digits give its denominator away, and so its sum. One attribute's groups then add up to the
total, which less the groups shown of another attribute is whoever that attribute hides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.bias.metrics._wording import called
from wearaudit.stats import Estimate, Row

_Row = TypeVar("_Row", bound=Row)


def padded(grouping: Grouping, outcomes: Outcomes, criteria: Criteria, *, seed: int) -> Grouping:
    """Return the grouping with either nobody or at least ``min_group`` people outside the groups shown.

    The largest groups give up the people, without falling under ``min_group`` themselves. If they
    cannot spare enough, the smallest is withheld whole.
    """
    n_hidden = outcomes.n_people(grouping.unshown(outcomes))
    short = criteria.min_group - n_hidden
    if not n_hidden or short <= 0 or not grouping.shown:
        return grouping
    counts = {}
    for name in sorted(grouping.shown, key=lambda name: -grouping.sizes[name]):
        if count := min(short, grouping.sizes[name] - criteria.min_group):
            counts[name], short = count, short - count
    if short:
        smallest = min(grouping.shown, key=lambda name: (name == grouping.reference, grouping.sizes[name]))
        counts = {smallest: criteria.min_group}
    return thinned(grouping, outcomes, criteria, counts, seed=seed)


def thinned(
    grouping: Grouping, outcomes: Outcomes, criteria: Criteria, counts: Mapping[str, int], *, seed: int
) -> Grouping:
    """Return the grouping less so many random people of each named group. One left too small is withheld."""
    # Under one seed, two draws of different sizes would differ by a person or two.
    rng = np.random.default_rng([seed, sum(counts.values())])
    members, sizes, withheld, left_out = dict(grouping.members), dict(grouping.sizes), {}, {}
    hidden = outcomes.people(grouping.unshown(outcomes))
    for name, count in counts.items():
        if sizes[name] - count < criteria.min_group:
            withheld[name] = "Withheld: with the other groups, it would give the value of a smaller one."
            continue
        drawn = rng.permutation(np.setdiff1d(outcomes.people(members[name]), hidden))[:count]
        members[name] = members[name][~np.isin(outcomes.person[members[name]], drawn)]
        sizes[name], hidden = sizes[name] - count, np.append(hidden, drawn)
        left_out[name] = (f"{count} of the people in '{called(grouping.attribute, name)}'",)
    withheld |= grouping.withheld
    return replace(grouping, members=members, sizes=sizes, withheld=withheld, left_out=left_out)


def with_padding_notes(rows: Iterable[_Row], groupings: Iterable[Grouping]) -> Iterator[_Row]:
    """Yield the rows, saying on each value whom its group and its reference leave out."""
    left_out: dict[str | None, Mapping[str, tuple[str, ...]]] = {
        grouping.attribute: grouping.left_out for grouping in groupings if grouping.left_out
    }
    for row in rows:
        if isinstance(row, Estimate) and row.value is not None and (short := left_out.get(row.attribute)):
            names = filter(None, (row.group, row.reference))
            if whom := " and ".join(dict.fromkeys(some for name in names for some in short.get(name, ()))):
                row = row.noted(
                    f"Leaves out {whom} at random, so that no smaller group can be subtracted out."
                )
        yield row
