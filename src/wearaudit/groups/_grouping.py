"""The groups of one attribute: who is in each, and which is the reference."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.groups._bands import parse_band
from wearaudit.groups._labels import POOLED, UNKNOWN, in_display_order
from wearaudit.groups._spellings import usual_attribute, usual_label

_NORMAL_BMI = 22
_BMI = re.compile(r"(bmi|bmxbmi|body.?mass.?index)([ _.(]*(group|category|cat|class|band|kg.*))?")
_UNEXPOSED = re.compile(r"never([ _]smok(ed|er))?|non.?smoker")


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of people into groups.

    Attributes
    ----------
    members
        The codes of each group's people, ascending, with the groups in the order to show them.
    sizes
        How many of each group's people have data.
    """

    attribute: str
    members: Mapping[str, Codes]
    sizes: Mapping[str, int]
    reference: str
    min_group: int

    @classmethod
    def of(
        cls,
        groups: pl.Series | tuple[str, Mapping[str, Codes]],
        min_group: int,
        reference: str | None = None,
        count: Callable[[Codes], int] = len,
    ) -> Grouping:
        """Divide people by their labels, of which null is no group; or take an attribute and its members.

        Unless it is named, the reference is normal weight for BMI, ``no`` or ``never`` where a group answered
        so, and otherwise the largest group.

        Examples
        --------
        >>> Grouping.of(pl.Series("bmi", ["30+", "30+", "18.5-24.9"]), min_group=1).reference
        '18.5-24.9'
        """
        attribute, members = (groups.name, _members(groups)) if isinstance(groups, pl.Series) else groups
        sizes = {name: count(participants) for name, participants in members.items()}

        def preference(name: str) -> tuple[bool, bool, bool, int]:
            usual = _is_conventional(attribute, name)
            return sizes[name] >= min_group, name not in (UNKNOWN, POOLED), usual, sizes[name]

        if reference is None or reference not in members:
            reference = max(reversed(list(members)), key=preference, default=UNKNOWN)
        return cls(attribute, members, sizes, reference, min_group)

    def counted(self, count: Callable[[Codes], int]) -> Grouping:
        """Return the same groups and reference, sized by how many of some people have data."""
        return replace(self, sizes={name: count(participants) for name, participants in self.members.items()})

    @property
    def shown(self) -> list[str]:
        """The groups that are large enough to get values."""
        return [name for name, size in self.sizes.items() if size >= self.min_group]

    @property
    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each group that can be set against the reference, with that reference."""
        shown = self.shown
        return (
            (name, self.reference) for name in shown if name != self.reference and self.reference in shown
        )


def _members(labels: pl.Series) -> dict[str, Codes]:
    text = labels.cast(pl.String)
    names = in_display_order(text.drop_nulls().unique())
    return {name: np.flatnonzero(text.eq_missing(name).to_numpy()) for name in names}


def _is_conventional(attribute: str, group: str) -> bool:
    if not _BMI.fullmatch(usual_attribute(attribute)):
        return (usual_label(group) == "no" and len(group) > 1) or bool(_UNEXPOSED.fullmatch(group.lower()))
    low, high = parse_band(group) or (0, 0)
    return low <= _NORMAL_BMI < high or group.lower().startswith(("normal", "healthy"))
