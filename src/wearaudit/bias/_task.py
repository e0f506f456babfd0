"""Which task the bias audit takes, and what its models read."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.cohort import Bucket, Cohort
from wearaudit.config import Config, WearRules
from wearaudit.features import (
    Task,
    WindowLayout,
    default_tasks,
    find_task,
    has_window,
    known_signals,
    valid_days,
)

_WINDOW_DAYS = 2
# A score that is asked for on under a fifth of the days, as a questionnaire is, looks back over weeks.
_SPARSE_SHARE, _SPARSE_WINDOW_DAYS = 0.2, 14


def task_name(config: Config) -> str | None:
    """Return the task that the settings name, if any."""
    return config.task or config.bias.task


def choose_task(cohort: Cohort, config: Config) -> Task | None:
    """Return the task that the settings name, or the default; None if the study has no such outcome."""
    name = task_name(config) or next(iter(default_tasks(cohort)), None)
    return find_task(cohort, name) if name else None


@dataclass(frozen=True)
class Problem:
    """A task with its inputs. For a participant's own outcome, the layout's signals are summarised whole."""

    task: Task
    layout: WindowLayout

    @classmethod
    def of(cls, cohort: Cohort, task: Task, config: Config) -> "Problem":
        """Apply the settings."""
        settings = config.bias
        usual = [task.column] if task.is_activity else known_signals(cohort.daily_signals)
        signals = tuple(
            name for name in dict.fromkeys(settings.signals or usual) if name in cohort.daily_signals
        )
        same_day = settings.same_day and not task.is_recorded
        if same_day and task.table == "daily":
            signals = tuple(name for name in signals if name != task.column)
        sparse = not settings.window_days and _is_sparse(cohort, task, config.wear)
        hourly = () if sparse else tuple(name for name in signals if name in cohort.intraday_signals)
        n_days = settings.window_days or (_SPARSE_WINDOW_DAYS if sparse else _WINDOW_DAYS)
        worn_steps = task.is_activity and task.column == "steps" and bool(signals)
        counts = tuple(name for name in signals if cohort.signal(name).count)
        return cls(task, WindowLayout(signals, hourly, n_days, 0 if same_day else 1, worn_steps, counts))

    def outcomes(self, bucket: Bucket, rules: WearRules) -> tuple[pl.DataFrame, NDArray[np.bool_]]:
        """Return the task's outcomes, and which of them have signals for a model to read."""
        outcomes = self.task.outcomes(bucket, rules)
        if not self.task.per_participant:
            return outcomes, has_window(bucket, outcomes, self.layout, rules)
        recorded = np.zeros(outcomes.height, bool)
        for signal in self.layout.signals:
            wearers = valid_days(bucket, signal, rules, step_floor=False)["participant"].unique()
            recorded |= outcomes["participant"].is_in(wearers.implode()).to_numpy()
        return outcomes, recorded


def _is_sparse(cohort: Cohort, task: Task, rules: WearRules) -> bool:
    if not task.numeric or task.per_participant or task.is_recorded:
        return False
    n_answers = sum(task.outcomes(bucket, rules).height for bucket in cohort.joined_buckets)
    return n_answers < _SPARSE_SHARE * cohort.manifest.n_days
