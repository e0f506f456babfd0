"""Per-person features, each computed on one bucket at a time."""

from wearaudit.features._baselines import (
    Baseline,
    Timeline,
    Variant,
    baseline_features,
    lagged_z_scores,
    latest_day,
    recent_levels,
    robust_deviations,
)
from wearaudit.features._flow import enrolment, flow_rows
from wearaudit.features._grid import DayGrid, day_grid, grid_of
from wearaudit.features._summaries import record_summaries, rhythm_measures
from wearaudit.features._task import (
    ACTIVITY,
    WEAR_SIGNALS,
    Task,
    check_task,
    default_tasks,
    find_task,
    known_signals,
)
from wearaudit.features._wear import valid_days
from wearaudit.features._windows import WindowLayout, Windows, has_window, participant_rows, windows_of

__all__ = [
    "ACTIVITY",
    "WEAR_SIGNALS",
    "Baseline",
    "DayGrid",
    "Task",
    "Timeline",
    "Variant",
    "WindowLayout",
    "Windows",
    "baseline_features",
    "check_task",
    "day_grid",
    "default_tasks",
    "enrolment",
    "find_task",
    "flow_rows",
    "grid_of",
    "has_window",
    "known_signals",
    "lagged_z_scores",
    "latest_day",
    "participant_rows",
    "recent_levels",
    "record_summaries",
    "rhythm_measures",
    "robust_deviations",
    "valid_days",
    "windows_of",
]
