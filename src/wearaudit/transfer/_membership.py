"""The groups whose means are shown, such that subtracting some from others never leaves a few people."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Self

import numpy as np
import polars as pl

from wearaudit.stats import groups_of, in_display_order
from wearaudit.transfer._scored import Flags, Floats, Keys


@dataclass(frozen=True)
class Membership:
    """`member` has a row a person, and a column for each of `keys`: everyone who is kept, then each group."""

    keys: list[Keys]
    member: Flags

    @classmethod
    def of(cls, attributes: Mapping[str, pl.Series], n_people: int, min_group: int) -> Self:
        """Group people, leaving out of every column the few whose mean the columns would give away."""
        keys: list[Keys] = [{}]
        columns = [np.ones(n_people, dtype=bool)]
        for attribute, values in attributes.items():
            groups = groups_of(values, min_group=min_group)
            for name in in_display_order(groups.unique()):
                keys.append({"attribute": attribute, "group": name})
                columns.append((groups == name).to_numpy())
        found = cls(keys, np.column_stack(columns))
        while True:
            found = found._large(min_group)
            sizes = found.remainders @ found.member.sum(axis=0)
            few = found.remainders[(sizes > 0) & (sizes < min_group)]
            if not len(few):
                return found
            found = cls(found.keys, found.member & (found.member @ few[0] == 0)[:, None])

    def _large(self, min_group: int) -> Self:
        """Keep the groups that can be shown, of the attributes that have several such."""
        large = self.member.sum(axis=0) >= min_group
        kept = np.any([own & large for own in self.attributes if (own & large).sum() > 1], axis=0)
        kept = kept | (np.arange(len(large)) == 0)
        return type(self)([self.keys[at] for at in np.flatnonzero(kept)], self.member[:, kept])

    @cached_property
    def attributes(self) -> list[Flags]:
        """For each attribute, a mark on its columns."""
        names = np.array([keys.get("attribute", "") for keys in self.keys])
        return [names == name for name in dict.fromkeys(names[1:])]

    @cached_property
    def remainders(self) -> Floats:
        """A row of weights on the columns for each subtraction that leaves a set of people.

        These are everyone less an attribute's groups, a group less those of another attribute that lie
        within it, and those of another attribute that a group lies within, less that group.
        """
        unit, counted = np.eye(len(self.keys)), self.member.astype(np.float32)
        shared = counted.T @ counted
        rows = [unit[0] - own for own in self.attributes]
        for own, other in permutations(self.attributes, 2):
            for at in np.flatnonzero(own):
                rows.append(unit[at] - (other & (shared[at] == shared.diagonal())))
                if shared[at, other].sum() == shared[at, at]:
                    rows.append((other & (shared[at] > 0)) - unit[at])
        return np.reshape(rows, (-1, len(unit)))

    def exposing(self, count: Floats, min_group: int) -> Flags:
        """Mark the means to withhold, given each column's people with a value at each position."""
        small = count < min_group
        exposing = np.zeros(count.shape, dtype=bool)
        for own in self.attributes:
            hidden = own @ (count * small)
            at = np.flatnonzero((hidden > 0) & (hidden < min_group))
            exposing[np.where(own[:, None] & ~small, count, np.inf).argmin(axis=0)[at], at] = True
        for weights in self.remainders:
            left = weights @ count
            known = ~small[weights != 0].any(axis=0)
            exposing[1:, known & (left > 0) & (left < min_group)] = True
        exposing[0] = False
        return exposing & ~small
