"""Intraday readings as a matrix of days by time of day."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.cohort import DAY_SECONDS, Bucket, Readings, Signal


class DayGrid(NamedTuple):
    """`days` has the `participant` and `day` of each row of `values`, in which NaN marks an absent slot."""

    days: pl.DataFrame
    values: NDArray[np.float32]


def day_grid(bucket: Bucket, signal: str, *, seconds: int, participants: pl.Series | None = None) -> DayGrid:
    """Return every day that has a reading, in slots of that many seconds. Counts add up; levels average.

    Parameters
    ----------
    participants
        The participants to keep, if not all.
    """
    grids = []
    # One stored bucket's readings at a time stay in the processor's cache.
    for stored in bucket.split():
        readings = stored.readings(signal)
        readings = readings if participants is None else readings.among(participants)
        grids.append(grid_of(readings, bucket.signal(signal), seconds))
    if len(grids) == 1:
        return grids[0]
    days, values = zip(*grids, strict=True)
    return DayGrid(pl.concat(days, rechunk=True), np.concatenate(values))


def grid_of(readings: Readings, signal: Signal, seconds: int) -> DayGrid:
    """Return `day_grid` of readings that are already at hand."""
    if DAY_SECONDS % seconds:
        raise ValueError(f"seconds must divide a day, got {seconds}.")
    slots = readings.slots(seconds)
    days, row = slots.days()
    values = np.full((days.height, DAY_SECONDS // seconds), np.nan, dtype=np.float32)
    # Slots count from the epoch, so one shift a day takes them to their place in the flat grid.
    shift = (np.arange(days.height) - days["day"].to_numpy()) * values.shape[1]
    values.ravel()[slots.slot + shift[row]] = slots.values(signal)
    return DayGrid(days, values)
