"""Fitabase exports: the merged tables of a Fitbit study, long or wide.

It reads the merged tables, which have an `Id` column: `dailyActivity`, `dailySteps`, `sleepDay`,
`hourlySteps`, `minuteStepsNarrow`, `minuteStepsWide`, `weightLogInfo`, and `heartrate_seconds`, `_1min` or
`_15min`, which must keep their names. Steps are read by the minute, unless over a tenth fewer people have
minutes than have hours. Dates are month first unless they show otherwise. The only attribute is the median
logged BMI, so add a `participants` table for a bias audit.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wearaudit.cohort import Note, Part, Piece
from wearaudit.readers._saved import SavedTables, TableLayout
from wearaudit.readers._worn_days import worn_days
from wearaudit.readers.studies._declare import study_reader

_ID = {"participant": "Id"}
_DAILY = {
    TableLayout("dailyactivity_merged", "Id ActivityDate TotalSteps"): {
        "steps": "TotalSteps",
        "calories": "Calories",
        "sedentary_minutes": "SedentaryMinutes",
        "lightly_active_minutes": "LightlyActiveMinutes",
        "moderately_active_minutes": "FairlyActiveMinutes",
        "very_active_minutes": "VeryActiveMinutes",
        "resting_heart_rate": "RestingHeartRate",
    },
    TableLayout("sleepday_merged", "Id SleepDay TotalMinutesAsleep"): {
        "sleep_minutes": "TotalMinutesAsleep",
        "in_bed_minutes": "TotalTimeInBed",
    },
}
_ACTIVITY = next(iter(_DAILY))
_DAILY_STEPS = TableLayout("dailysteps_merged", "Id ActivityDay StepTotal")
_HOURLY = TableLayout("hourlysteps_merged", "Id ActivityHour StepTotal")
_NARROW = TableLayout("minutestepsnarrow_merged", "Id ActivityMinute Steps")
_WIDE = TableLayout("minutestepswide_merged", "Id ActivityHour Steps00 Steps59")
# `Id, Time, Value` could be any measure, so heart rate is known by its file's name. Finest first.
_HEART = [
    TableLayout(f"heartrate_{rate}_merged.*", "Id Time Value", renamable=False)
    for rate in ("seconds", "1min", "15min")
]
_WEIGHT = TableLayout("weightloginfo_merged", "Id Date BMI IsManualReport")
_MINUTES = {f"{minute}": f"Steps{minute:02}" for minute in range(60)}


def _read(tables: SavedTables) -> Iterator[Part]:
    steps = {} if _ACTIVITY.is_in(tables.source) else {_DAILY_STEPS: {"steps": "StepTotal"}}
    for layout, signals in (_DAILY | steps).items():
        participant, date, _ = layout.columns.split()
        for days in tables.daily(layout, participant, date, signals):
            yield from worn_days(days)
        yield from tables.chosen_labels(layout, participant, date)
    yield from _steps(tables)
    for layout in [layout for layout in _HEART if layout.candidates(tables.source)][:1]:
        yield from _long(tables, layout, "heart_rate")
    weights = tables.read(_WEIGHT, text=_ID, numbers={"bmi": "BMI"})
    yield Piece("participants", weights.group_by("participant").agg(pl.col("bmi").median().round(1)))


def _steps(tables: SavedTables) -> Iterator[Part]:
    """Yield steps by the minute, unless clearly more people have hours: a signal has one resolution."""
    hourly, *by_minute = (
        {
            participant
            for rows in tables.batches(layout, text=_ID)
            for participant in rows["participant"].unique()
        }
        if _HOURLY.candidates(tables.source)
        else set()
        for layout in (_HOURLY, _NARROW, _WIDE)
    )
    minutely = set().union(*by_minute)
    if len(minutely) < 0.9 * len(hourly):
        yield from _long(tables, _HOURLY, "steps")
        if minutely:
            yield Note("Steps were read by the hour, because fewer people have them by the minute.")
        return
    yield from _long(tables, _NARROW, "steps")
    yield from _wide(tables)
    if hourly:
        yield Note("Steps were read by the minute, so the hourly table was left out.")


def _long(tables: SavedTables, layout: TableLayout, signal: str) -> Iterator[Piece]:
    _, time, value = layout.columns.split()
    for rows in tables.batches(layout, text=_ID, times={"time": time}, numbers={"value": value}):
        yield Piece("intraday", rows.select("participant", "time", "value"), signal)


def _wide(tables: SavedTables) -> Iterator[Piece]:
    for batch in tables.batches(_WIDE, text=_ID, times={"time": "ActivityHour"}, numbers=_MINUTES):
        for hours in batch.iter_slices(30_000):
            columns = [name for name in _MINUTES if name in hours]
            row = np.repeat(np.arange(hours.height), len(columns))
            minute = pl.Series(np.tile(np.array(columns, np.int64) * 60_000, hours.height))
            minutes = hours.select("participant", "time")[row].with_columns(
                pl.col("time") + minute.cast(pl.Duration("ms")),
                value=pl.Series(hours.select(columns).to_numpy(order="c").ravel(), nan_to_null=True),
            )
            yield Piece("intraday", minutes, "steps")


READER = study_reader(
    "fitabase",
    "a Fitabase export, such as dailyActivity_merged.csv",
    [*_DAILY, _DAILY_STEPS, _HOURLY, _NARROW, _WIDE, *_HEART],
    _read,
    usual_order="month-first",
)
