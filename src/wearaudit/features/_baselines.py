"""Each day's signals against the same person's earlier days."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Matrix
from wearaudit.cohort import signal_of

Variant = Literal["prediction", "detection"]
Places = NDArray[np.int64]

# The paper's features are the scores of three days in a row.
FEATURE_DAYS = 3
_ROBUST_BASELINE = (7, 42)
_HALF_LIVES = (1, 3)
_SMOOTHED_DAYS = 14
_LARGEST_DEVIATION = 4.0
_IQR_PER_SD = 1.349


class Baseline(NamedTuple):
    """The `window` days that end `offset` days before the day scored, of which `min_days` are needed."""

    window: int = 10
    offset: int = 12
    min_days: int = 6

    @property
    def reach(self) -> int:
        """How many days before a labelled day any feature can read."""
        return max(self.offset + self.window + FEATURE_DAYS, _ROBUST_BASELINE[1] + 1)


@dataclass(frozen=True)
class Timeline:
    """People's calendars laid end to end, with more than `reach` empty days between two people.

    A day is then a place in one array and the day before it is the place before, so that a window is a
    gather, which cannot reach another person. Longer gaps are shortened, which no window can notice.
    """

    places: Places
    size: int

    @classmethod
    def of(cls, days: pl.DataFrame, *, reach: int) -> "Timeline":
        """Place the rows of a frame that is sorted by ``participant`` and ``day``."""
        same_participant = pl.col("participant") == pl.col("participant").shift()
        gap = pl.when(same_participant).then(pl.col("day").cast(pl.Int64).diff())
        places = days.select(gap.fill_null(reach + 2).clip(upper_bound=reach + 2).cum_sum())
        return cls(places.to_series().to_numpy(), int(places.max().item() or 0) + 2)

    def spread(self, values: pl.Series) -> Matrix:
        """Lay a column of that frame along the timeline, with NaN on absent days."""
        line = np.full(self.size, np.nan, dtype=np.float32)
        line[self.places] = values.cast(pl.Float32).to_numpy()
        return line


def days_before(line: Matrix, places: Places, nearest: int, furthest: int) -> Matrix:
    """Return a row for each place: the values from `nearest` to `furthest` days before it."""
    if not places.size:
        return np.empty((0, furthest - nearest + 1), dtype=np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(line, furthest - nearest + 1)
    return np.asarray(windows[places - furthest][:, ::-1])


def latest_day(signal: str, variant: Variant) -> int:
    """Return the last day that a model may read, counted from the labelled day.

    A night belongs to the morning on which it ends, so a prediction may read it. Daytime signals are
    complete only for the day before. Detection waits one day more.

    Examples
    --------
    >>> latest_day("resting_heart_rate", "prediction"), latest_day("steps", "prediction")
    (0, -1)
    """
    return (variant == "detection") - (not signal_of(signal).nightly)


def z_scores(line: Matrix, places: Places, baseline: Baseline) -> Matrix:
    """Return (value - mean) / sample SD over the baseline; NaN where that is too short or constant."""
    earlier = [line[places - baseline.offset - day] for day in range(baseline.window)]
    window = np.stack(earlier).astype(np.float64)
    absent = np.isnan(window)
    n_days = baseline.window - absent.sum(axis=0)
    window[absent] = 0
    mean = window.sum(axis=0) / np.maximum(n_days, 1)
    window -= mean
    window[absent] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", window, window) / np.maximum(n_days - 1, 1))
    spread[(n_days < baseline.min_days) | (spread == 0)] = np.nan
    return np.asarray((line[places] - mean) / spread, dtype=np.float32)


def lagged_z_scores(line: Matrix, latest: Places, baseline: Baseline) -> Matrix:
    """Return the paper's features of one signal: the z-scores of each latest day and the two before."""
    wanted = latest[:, None] - np.arange(FEATURE_DAYS)
    needed = np.zeros(line.size, dtype=bool)
    needed[wanted] = True
    scores = np.empty(line.size, dtype=np.float32)
    scores[needed] = z_scores(line, np.flatnonzero(needed), baseline)
    return np.asarray(scores[wanted])


def robust_deviations(line: Matrix, latest: Places, *, count: bool) -> Matrix:
    """Return the deviation of the latest day from its baseline, and two smoothed versions of it.

    The baseline is the median and interquartile range of days 7 to 42 before, which an earlier illness
    hardly moves. Deviations are capped at 4, then averaged with half-lives of 1 and 3 days.
    """
    window = days_before(line, latest, *_ROBUST_BASELINE)
    recent = days_before(line, latest, 0, _SMOOTHED_DAYS - 1)
    if count:
        # The variance of a count grows with its level; the root evens it out.
        window, recent = np.sqrt(window.clip(0)), np.sqrt(recent.clip(0))
    lower, median, upper = _quartiles(window)
    spread = np.where(upper > lower, (upper - lower) / _IQR_PER_SD, np.nan)
    deviation = np.clip((recent - median[:, None]) / spread[:, None], -_LARGEST_DEVIATION, _LARGEST_DEVIATION)
    present = ~np.isnan(deviation)
    filled = np.where(present, deviation, 0)
    columns = [deviation[:, 0]]
    for half_life in _HALF_LIVES:
        kernel = 0.5 ** (np.arange(_SMOOTHED_DAYS, dtype=np.float32) / half_life)
        total = (present * kernel).sum(axis=1)
        columns.append((filled * kernel).sum(axis=1) / np.where(total > 0, total, np.nan))
    return np.column_stack(columns).astype(np.float32)


def recent_levels(line: Matrix, latest: Places, *, count: bool) -> Matrix:
    """Return the latest day's value, and the means of the latest 3 and 14 days. Counts enter as roots."""
    recent = days_before(line, latest, 0, _SMOOTHED_DAYS - 1)
    recent = np.sqrt(recent.clip(0)) if count else recent
    spans = np.array([1, FEATURE_DAYS, _SMOOTHED_DAYS]) - 1
    n_days = (~np.isnan(recent)).cumsum(axis=1)[:, spans]
    return np.asarray(np.nancumsum(recent, axis=1)[:, spans] / np.where(n_days, n_days, np.nan), np.float32)


def _quartiles(window: Matrix) -> list[Matrix]:
    """Return each row's quartiles; `np.nanquantile` would loop over the rows in Python."""
    ordered = np.sort(window, axis=1)
    rows = np.arange(len(ordered))
    last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    quartiles = []
    for share in (0.25, 0.5, 0.75):
        rank = share * last
        below, above = (ordered[rows, side(rank).astype(np.intp)] for side in (np.floor, np.ceil))
        quartiles.append((below + (above - below) * (rank % 1)).astype(np.float32))
    return quartiles


def baseline_features(
    daily: pl.DataFrame,
    signals: Sequence[str],
    *,
    variant: Variant = "prediction",
    baseline: Baseline = Baseline(),  # noqa: B008
) -> pl.DataFrame:
    """Return the features of Kasl et al. (2024) for each row of a daily table.

    Parameters
    ----------
    daily
        Whole people, sorted by ``participant`` and ``day``, with one row a day.

    Returns
    -------
    ``participant``, ``day`` and three columns a signal, ``<signal>_z0`` (the latest day that the variant
    may read) to ``<signal>_z2``. A score is null where the day is absent or its baseline short or constant.

    Examples
    --------
    >>> daily = pl.DataFrame({"participant": "a", "day": range(4), "resting_heart_rate": [59, 60, 61, 63]})
    >>> features = baseline_features(daily, ["resting_heart_rate"], baseline=Baseline(3, 1, 3))
    >>> features["resting_heart_rate_z0"].to_list()
    [None, None, None, 3.0]
    """
    timeline = Timeline.of(daily, reach=baseline.reach)
    columns: list[pl.Series] = []
    for signal in signals:
        latest = timeline.places + latest_day(signal, variant)
        scores = lagged_z_scores(timeline.spread(daily[signal]), latest, baseline)
        columns += [pl.Series(f"{signal}_z{lag}", z, nan_to_null=True) for lag, z in enumerate(scores.T)]
    return daily.select("participant", "day").with_columns(columns)
