"""Leaving a few people out of the groups that are shown, so that no subtraction isolates a small one.

A rate's digits give its denominator away, and so its sum. One attribute's groups then add up to the
total, which less the groups shown of another attribute is whoever that attribute hides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from wearaudit.bias.metrics._cells import cell_sizes, linked
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.bias.metrics._wording import called
from wearaudit.stats import Estimate, Row

_Row = TypeVar("_Row", bound=Row)
_NOTE = "Leaves out {} at random, so that no smaller group can be subtracted out."


def guarded(
    groupings: Sequence[Grouping], outcomes: Outcomes, criteria: Criteria, *, seed: int
) -> list[Grouping]:
    """Return the groupings such that one's groups, less another's or the total, never leave a few people."""
    done: list[Grouping] = []
    for grouping in groupings:
        grouping = _padded(grouping, outcomes, criteria, seed)
        while names := _nearly_nested(grouping, done, outcomes, criteria.min_group):
            counts = dict.fromkeys(names, criteria.min_group)
            grouping = thinned(grouping, outcomes, criteria, counts, seed=seed)
        done.append(grouping)
    return done


def _nearly_nested(
    grouping: Grouping, earlier: list[Grouping], outcomes: Outcomes, min_group: int
) -> list[str]:
    """Find groups that hold just a few people more or fewer than some groups of an earlier attribute.

    Those who skipped one question are often those who skipped another, and one more. Returns the largest
    group among them and the largest outside: once both are short of people, the total does not help either.
    """
    for other in earlier:
        sizes = cell_sizes(other, grouping, outcomes)
        if not ((sizes > 0) & (sizes < min_group)).any():
            continue
        rows, columns = np.split(linked(sizes >= min_group), [len(sizes)])
        for block in np.unique(rows):
            ours = columns == block
            apart = sizes[rows == block][:, ~ours].sum(), sizes[rows != block][:, ours].sum()
            if min(apart) == 0 < max(apart) < min_group:
                sides = (list(compress(grouping.shown, side)) for side in (ours, ~ours))
                return [max(side, key=grouping.sizes.__getitem__) for side in sides if side]
    return []


def _padded(grouping: Grouping, outcomes: Outcomes, criteria: Criteria, seed: int) -> Grouping:
    """Return the grouping with either nobody or at least ``min_group`` people outside the groups shown.

    The largest groups give up the people, without falling under ``min_group`` themselves. If they
    cannot spare enough, the smallest is withheld whole.
    """
    n_hidden = outcomes.n_people(grouping.unshown)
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
    members, sizes = dict(grouping.members), dict(grouping.sizes)
    withheld, left_out = dict(grouping.withheld), dict(grouping.left_out)
    hidden = outcomes.people(grouping.unshown)
    for name, count in counts.items():
        if sizes[name] - count < criteria.min_group:
            withheld[name] = "Withheld: with the other groups, it would give the value of a smaller one."
            continue
        # Where an attribute changes over time, someone may be hidden already, and would add nobody.
        people = rng.permutation(outcomes.people(members[name]))
        drawn = people[np.argsort(np.isin(people, hidden), kind="stable")[:count]]
        members[name] = members[name][~np.isin(outcomes.person[members[name]], drawn)]
        sizes[name], hidden = sizes[name] - count, np.append(hidden, drawn)
        count += sum(left_out.get(name, {}).values())
        left_out[name] = {called(grouping.attribute, name): count}
    return replace(grouping, members=members, sizes=sizes, withheld=withheld, left_out=left_out)


def with_padding_notes(rows: Iterable[_Row], groupings: Iterable[Grouping]) -> Iterator[_Row]:
    """Yield the rows, saying on each value whom its group and its reference leave out."""
    left_out: dict[str | None, Any] = {grouping.attribute: grouping.left_out for grouping in groupings}
    for row in rows:
        if isinstance(row, Estimate) and row.value is not None and (short := left_out.get(row.attribute)):
            counts = short.get(row.group, {}) | short.get(row.reference, {})
            whom = " and ".join(f"{count} of the people in '{name}'" for name, count in counts.items())
            row = row.noted(_NOTE.format(whom)) if whom else row
        yield row
