"""Each participant's record, reduced to a few numbers that depend on nobody else.

A synthetic study is fitted to these, and any release is compared with its original by them.
"""

from wearaudit.privacy.summaries._cohort import summarise, summarise_shared
from wearaudit.privacy.summaries._days import DayRows, label_phases, summarise_labels, summarise_signals
from wearaudit.privacy.summaries._hours import summarise_hours
from wearaudit.privacy.summaries._sums import (
    Key,
    Summaries,
    divide,
    mean_of_known,
    n_participants,
    participant_means,
    pooled_correlation,
    select,
)

__all__ = [
    "DayRows",
    "Key",
    "Summaries",
    "divide",
    "label_phases",
    "mean_of_known",
    "n_participants",
    "participant_means",
    "pooled_correlation",
    "select",
    "summarise",
    "summarise_hours",
    "summarise_labels",
    "summarise_shared",
    "summarise_signals",
]
