"""Statistics in which the participant is the unit."""

from wearaudit.stats._association import cramers_v
from wearaudit.stats._contrasts import (
    across_repeats,
    change,
    difference,
    largest_magnitude,
    linear_combination,
    logarithm,
    ratio,
    weighted_sums,
)
from wearaudit.stats._estimates import (
    DIFFERENCE_BAND,
    KEYS,
    RATIO_BAND,
    Band,
    Estimate,
    Interval,
    Row,
    Skipped,
    verdict_of,
)
from wearaudit.stats._inequality import gini
from wearaudit.stats._limits import LEVELS, Limits
from wearaudit.stats._moments import mean_and_spread
from wearaudit.stats._power import participants_needed
from wearaudit.stats._ranking import auroc, average_precision
from wearaudit.stats._rows import estimate
from wearaudit.stats._splits import assign_folds, participant_codes, sample_note, sample_participants
from wearaudit.stats._statistic import (
    Scale,
    Statistic,
    effective_participants,
    mean_interval,
    ratio_of_sums,
    wilson_interval,
)
from wearaudit.stats._support import Sides, Support, sides_of
from wearaudit.stats._table import SCHEMA, tabulate, too_few

__all__ = [
    "DIFFERENCE_BAND",
    "KEYS",
    "LEVELS",
    "RATIO_BAND",
    "SCHEMA",
    "Band",
    "Estimate",
    "Interval",
    "Limits",
    "Row",
    "Scale",
    "Sides",
    "Skipped",
    "Statistic",
    "Support",
    "across_repeats",
    "assign_folds",
    "auroc",
    "average_precision",
    "change",
    "cramers_v",
    "difference",
    "effective_participants",
    "estimate",
    "gini",
    "largest_magnitude",
    "linear_combination",
    "logarithm",
    "mean_and_spread",
    "mean_interval",
    "participant_codes",
    "participants_needed",
    "ratio",
    "ratio_of_sums",
    "sample_note",
    "sample_participants",
    "sides_of",
    "tabulate",
    "too_few",
    "verdict_of",
    "weighted_sums",
    "wilson_interval",
]
