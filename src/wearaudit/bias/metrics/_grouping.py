"""The groups of one attribute: who is in each, which is the reference, and which stay unshown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.stats import POOLED, UNKNOWN, Codes, in_display_order, too_few


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of the units into groups.

    Parameters
    ----------
    members
        The units of each group, ascending, with the groups in the order to show them.
    sizes
        How many people with rows each group has.
    withheld
        The groups that get no values, each with the reason.
    left_out
        For each group that is short of some people to keep others hidden, how many were taken from
        which group: itself, or for an intersection the groups that it is made of.
    """

    attribute: str
    members: Mapping[str, Codes]
    sizes: Mapping[str, int]
    reference: str | None
    withheld: Mapping[str, str]
    n_units: int
    left_out: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, labels: pl.Series, outcomes: Outcomes, criteria: Criteria) -> Grouping:
        """Divide units by their labels, which are named after the attribute. Null is no group."""
        text = labels.cast(pl.String)
        names = in_display_order(text.drop_nulls().unique())
        members: dict[str, Codes] = {name: np.flatnonzero(text.eq_missing(name).to_numpy()) for name in names}
        return cls.from_members(labels.name, members, outcomes, criteria)

    @classmethod
    def from_members(
        cls,
        attribute: str,
        members: Mapping[str, Codes],
        outcomes: Outcomes,
        criteria: Criteria,
        withheld: Mapping[str, str] | None = None,
    ) -> Grouping:
        """Size the groups, withhold the small ones too, and choose the reference."""
        sizes = {name: outcomes.n_people(units) for name, units in members.items()}
        reasons = dict(withheld or {}) | {
            name: too_few(criteria.min_group) if size else "No participants."
            for name, size in sizes.items()
            if size < criteria.min_group
        }
        reference = criteria.references.get(attribute)
        if reference not in members:
            reference = max(
                reversed(list(members)),
                key=lambda name: (name not in reasons, name not in (UNKNOWN, POOLED), sizes[name]),
                default=None,
            )
        return cls(attribute, members, sizes, reference, reasons, len(outcomes.person))

    @property
    def shown(self) -> list[str]:
        """The groups that get values."""
        return [name for name in self.members if name not in self.withheld]

    @cached_property
    def parts(self) -> Codes:
        """Each unit's place in `shown`, or the place after the last."""
        parts = np.full(self.n_units, len(self.shown))
        for at, name in enumerate(self.shown):
            parts[self.members[name]] = at
        return parts

    @property
    def unshown(self) -> Codes:
        """The units that are in no group that gets values."""
        return np.flatnonzero(self.parts == len(self.shown))
