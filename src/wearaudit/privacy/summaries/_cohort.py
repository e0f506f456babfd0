"""The summaries of a stored cohort, a bucket at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.cohort import DAY_KEYS, MOVEMENT, RESTING, SIGNALS, Bucket, Cohort
from wearaudit.execution import Runner
from wearaudit.privacy.summaries._days import DayRows, summarise_labels, summarise_signals
from wearaudit.privacy.summaries._hours import summarise_hours
from wearaudit.privacy.summaries._sums import Summaries

_MAIN_SIGNALS = (*MOVEMENT, RESTING, "sleep_minutes")
_MOST_SIGNALS = 16


def summarise(
    cohort: Cohort, runner: Runner, *, signals: Sequence[str], hourly: Sequence[str], labels: Sequence[str]
) -> Summaries:
    """Summarise every participant, in the order of `cohort.participants`.

    Parameters
    ----------
    signals, hourly, labels
        The daily signals, those of them to read by the hour as well, and the labels.
    """
    step = partial(_summarise_bucket, signals=list(signals), hourly=list(hourly), labels=list(labels))
    parts = runner.map(step, cohort.buckets, title="Summarising")
    return {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}


def summarise_shared(cohorts: Sequence[Cohort], runner: Runner) -> list[Summaries]:
    """Summarise cohorts on what all have: up to 16 signals, the main ones first, and labels of yes or no."""
    first = cohorts[0]
    known_first = dict.fromkeys([*_MAIN_SIGNALS, *SIGNALS, *first.daily_signals])
    signals = [name for name in known_first if all(name in cohort.daily_signals for cohort in cohorts)]
    signals = signals[:_MOST_SIGNALS]
    hourly = [name for name in signals if all(name in cohort.intraday_signals for cohort in cohorts)]
    kinds = [cohort.buckets[0].labels().schema for cohort in cohorts]
    labels = [name for name in first.tasks if all(kind.get(name) == pl.Int8 for kind in kinds)]
    return [summarise(cohort, runner, signals=signals, hourly=hourly, labels=labels) for cohort in cohorts]


def _summarise_bucket(bucket: Bucket, signals: list[str], hourly: list[str], labels: list[str]) -> Summaries:
    participants = bucket.participants()["participant"]
    days = bucket.daily().filter(pl.any_horizontal(pl.col(name).is_not_null() for name in signals))
    if labels:
        answers = bucket.labels().select(*DAY_KEYS, *(pl.col(name).alias(f"\0{name}") for name in labels))
        answers = answers.filter(pl.any_horizontal(pl.exclude(DAY_KEYS).is_not_null()))
        days = days.join(answers, DAY_KEYS, how="full", coalesce=True).sort(DAY_KEYS)
    weekday = np.full(days.height, np.nan)
    if bucket.manifest.has_weekday:
        weekday = _numbers(days["weekday"]) - 1
    rows = DayRows(
        size=len(participants),
        participant=_places(days["participant"], participants),
        day=days["day"].to_numpy().astype(np.int64),
        weekday=weekday,
        signals={name: _numbers(days[name]) for name in signals},
        labels={name: _numbers(days[f"\0{name}"]) for name in labels},
    )
    summaries = summarise_signals(rows)
    summaries |= summarise_labels(rows, summaries)
    grids = {name: _grid(bucket, name, rows, participants) for name in hourly}
    return summaries | summarise_hours(rows, grids, [name for name in hourly if bucket.signal(name).count])


def _numbers(values: pl.Series) -> Floats:
    numbers = values.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _places(participants: pl.Series, everyone: pl.Series) -> Codes:
    return participants.cast(pl.Enum(everyone)).to_physical().to_numpy().astype(np.intp)


def _grid(bucket: Bucket, signal: str, rows: DayRows, participants: pl.Series) -> NDArray[np.float32]:
    """Return 24 values for each of the rows."""
    grid = np.full((len(rows.day), 24), np.nan, np.float32)
    slots = bucket.readings(signal).slots(3600)
    values = slots.total if bucket.signal(signal).count else slots.total / slots.n_readings
    position = rows.position_of(
        _places(slots.participants, participants)[slots.participant], slots.slot // 24
    )
    row = np.searchsorted(rows.position, position)
    found = np.append(rows.position, np.iinfo(np.int64).max)[row] == position
    grid[row[found], slots.slot[found] % 24] = values[found]
    return grid
