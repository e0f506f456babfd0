"""What counts as a gap, and between whom."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.groups import Grouping, Standardisation
from wearaudit.stats import DIFFERENCE_BAND, RATIO_BAND, Band


@dataclass(frozen=True)
class Criteria:
    """How groups are compared.

    Parameters
    ----------
    min_group
        The fewest people behind a value that is shown.
    references
        The group of each attribute that the others are set against, if not the usual one.
    benefit
        Whether a positive is good for the person (True), bad (False) or not stated (None). It
        decides whom a gap is said to harm.
    ratio_band, difference_band
        The accepted ranges. None gives values without verdicts.
    standard
        The covariates for which each gap is also given standardised.
    """

    min_group: int = 5
    references: Mapping[str, str] = field(default_factory=dict)
    benefit: bool | None = None
    ratio_band: Band | None = RATIO_BAND
    difference_band: Band | None = DIFFERENCE_BAND
    standard: Standardisation | None = None

    def grouping(self, labels: pl.Series, outcomes: Outcomes) -> Grouping:
        """Divide people by their labels, and count those who have outcomes."""
        return Grouping.of(labels, self.min_group, self.references.get(labels.name), outcomes.n_participants)
