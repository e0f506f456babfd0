"""What the analyses of scored rows share."""

from typing import Any

import numpy as np

from wearaudit._arrays import Indices, Numbers
from wearaudit.performance import Scored
from wearaudit.stats import Statistic, ratio_of_sums

Keys = dict[str, Any]


def performance_of(rows: Scored, min_group: int) -> Statistic:
    """Return how well scores do: AUROC for a label, and R2 for a number."""
    return rows.r2(min_group) if rows.numeric else rows.auroc(min_group)


def absolute_error(rows: Scored) -> Statistic:
    """Return the mean absolute error."""
    return ratio_of_sums(
        rows.by_participant(np.abs(rows.score - rows.label)), rows.by_participant(1.0), scale="positive"
    )


def total_of(terms: Numbers, participant: Indices) -> Statistic:
    """Return the sum of the days' terms, as a statistic of their people."""
    participants = np.flatnonzero(np.bincount(participant))
    totals = np.bincount(participant, terms)[participants]
    return ratio_of_sums(totals * len(participants), np.ones(len(participants)), participants, scale="real")


def too_few_cases(min_group: int) -> str:
    """Say why a metric is undefined."""
    return f"Training and testing each need {min_group} participants, and for a yes or no as many with each."
