"""Keeping small groups hidden: whom a run leaves out, and the last check over its finished rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Flags
from wearaudit.execution import Runner
from wearaudit.groups._exposure import exposed_participants, tells_outcomes
from wearaudit.stats import Estimate, Sides, Support, participant_codes

STANDING_OUT = "participants whose attributes would make them stand out"
_MOST_LEFT_OUT = 0.1
_BY_SUBTRACTION = (
    "Hidden, because subtracting other rows from it would give the value of fewer than {} participants."
)
_TOO_FEW = (
    "Hidden, because too few participants have one of the outcomes, here or in a group that "
    "could be worked out from it."
)

_InStudy = tuple[str | None, Support]


def standing_out(labels: Sequence[pl.Series], min_group: int, participant_of: Codes | None = None) -> Flags:
    """Mark the people to leave out of a whole run, given at least one attribute's groups.

    They are in too small a group, or are the difference between some groups and others. Nobody is marked if
    that would cost over a tenth of the people: `withhold_exposing` then hides rows instead.

    Parameters
    ----------
    participant_of
        Where the labels are of segments of people, such as their days on one device, whose each segment is.

    Examples
    --------
    >>> sex = pl.Series(["female"] * 20 + ["male"] * 20 + ["other"])
    >>> np.flatnonzero(standing_out([sex], 5)).tolist()
    [40]
    """
    participant = np.arange(len(labels[0])) if participant_of is None else participant_of
    codes = [participant_codes(groups) for groups in labels]
    sets = [np.flatnonzero(each == code) for each in codes for code in range(each.max(initial=-1) + 1)]
    limit, marked = _MOST_LEFT_OUT * len(np.unique(participant)), np.zeros(len(participant), bool)
    while True:
        kept = [members[~marked[members]] for members in sets]
        # Small groups go first, since that often protects everyone else.
        held = (
            np.unique(participant[members][: len(members) if participant_of is not None else min_group])
            for members in kept
        )
        exposed = np.concatenate([participant[:0], *(each for each in held if len(each) < min_group)])
        if not len(exposed) and not len(exposed := exposed_participants(kept, min_group, participant_of)):
            return marked
        marked |= np.isin(participant, exposed)
        if len(np.unique(participant[marked])) > limit:
            return np.zeros(len(participant), bool)


def withhold_exposing(estimates: Iterable[Estimate], min_group: int) -> list[Estimate]:
    """Return the rows, without the values from which that of fewer than `min_group` people would follow.

    Nor may anyone's outcome follow from a group's all having the same.
    """
    rows = list(estimates)
    if min_group < 2:
        return rows
    size = cache(lambda support: support.n_participants)
    is_unanimous = cache(lambda support: size(support) >= min_group and support.is_unanimous)
    numbers: dict[str | None, int] = {None: 0}
    attributes: dict[_InStudy, int] = {}
    for row in rows:
        number = numbers.setdefault(row.attribute, len(numbers))
        for support in row.supports:
            if support.quantity is not None and size(support) >= min_group:
                key = support.study or row.study, support
                attributes[key] = min(attributes.get(key, number), number)
    isolating = _unsafe({key: number for key, number in attributes.items() if not key[1].sides}, min_group)
    of_outcomes = {
        (study, support): number
        for (study, support), number in attributes.items()
        if support.sides and (study, support._replace(sides=None)) not in isolating
    }
    telling = _unsafe(of_outcomes, min_group)

    def checked(row: Estimate) -> Estimate:
        keys = [(support.study or row.study, support) for support in row.supports]
        few = any(0 < size(support) < min_group for support in row.supports)
        if any(map(is_unanimous, row.supports)) or not telling.isdisjoint(keys):
            return _hidden(row, _TOO_FEW)
        if not isolating.isdisjoint(keys):
            return _hidden(row, _BY_SUBTRACTION.format(min_group))
        if few and (row.n_participants or 0) < min_group:
            return replace(_hidden(row, None), n_participants=row.n_participants)
        # The note is the same for none, one or a few, since which it is would tell their outcomes.
        return _hidden(row, _TOO_FEW) if few else row

    return list(map(checked, rows))


def _hidden(row: Estimate, reason: str | None) -> Estimate:
    # A head count can be a sum too, as that of the people with a positive label is.
    row = replace(row, n_participants=None, note=reason)
    return replace(row, value=None, low=None, high=None, p_value=None, position=None)


def _unsafe(attributes: Mapping[_InStudy, int], min_group: int) -> set[_InStudy]:
    """Return the supports to hide, given the number of each one's attribute.

    Of the sums of one quantity, totals are kept first, then each attribute's groups from the largest down,
    and weighted sums last.
    """
    families: dict[tuple[str | None, str | None, Sides | None], list[tuple[Support, int]]] = {}
    for (study, support), number in attributes.items():
        families.setdefault((study, support.quantity, support.sides), []).append((support, number))
    for family in families.values():
        family.sort(key=lambda each: (bool(each[0].weights), each[1], -each[0].n_participants))
    distinct = list(dict.fromkeys(map(tuple, families.values())))
    # Tasks use one core each. These many small matrices take several times as long on a pool of threads.
    found = dict(zip(distinct, Runner().map(partial(_unsafe_in, min_group=min_group), distinct), strict=True))
    return {(study, support) for (study, *_), family in families.items() for support in found[tuple(family)]}


def _unsafe_in(family: Sequence[tuple[Support, int]], min_group: int) -> list[Support]:
    """Return the supports that give something away when they join the safe ones before them."""
    packed, sides = family[0][0].participants, family[0][0].sides
    participant_of = None if packed is None else np.frombuffer(packed, np.intp)
    unanimous = {support: attribute for support, attribute in family if support.is_unanimous}
    others = [(support, attribute) for support, attribute in family if support not in unanimous]
    sets = [support.codes for support, _ in others]
    weights = [
        None if s.weights is None else np.frombuffer(s.weights)[codes]
        for (s, _), codes in zip(others, sets, strict=True)
    ]
    safe: list[int] = []

    # When a block's first half is safe, its second half asks the whole block's question again.
    @cache
    def isolates(tried: tuple[int, ...]) -> bool:
        chosen, weighted = [sets[at] for at in tried], [weights[at] for at in tried]
        return len(exposed_participants(chosen, min_group, participant_of, weighted)) > 0

    def gives_away(block: range) -> bool:
        if sides is None:
            return isolates((*safe, *block))
        tried, weighted = [sets[at] for at in (*safe, *block)], [weights[at] for at in (*safe, *block)]
        attributes = {others[at][1] for at in block}
        hidden = [support for support, attribute in unanimous.items() if attribute in attributes]
        return tells_outcomes(tried, weighted, *(_without_exceptions(side, hidden) for side in sides))

    def admit(block: range) -> list[Support]:
        if not block or not gives_away(block):
            safe.extend(block)
            return []
        half = len(block) // 2
        return [*admit(block[:half]), *admit(block[half:])] if half else [others[block[0]][0]]

    return admit(range(len(others)))


def _without_exceptions(side: bytes, hidden: Sequence[Support]) -> Flags:
    """Mark who is on one side of the outcome, less those who are alone on it in a hidden group.

    What is hidden beside such a group is then the same whether it has one such person or none.
    """
    marked = np.unpackbits(np.frombuffer(side, np.uint8)).astype(bool)
    for support in hidden:
        if (own := support.within(side)).n_participants == 1:
            marked[own.codes] = False
    return marked
