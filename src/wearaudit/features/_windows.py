"""Windows: the last few days of some signals before a day to be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Matrix
from wearaudit.cohort import Bucket
from wearaudit.config import WearRules
from wearaudit.features._grid import day_grid
from wearaudit.features._wear import valid_days

_HOURS = 24


@dataclass(frozen=True)
class WindowLayout:
    """What a window holds.

    Attributes
    ----------
    signals
        Each gives its value for each day; those also in `hourly` give each hour's too.
    lag
        Days from the window's last day to the predicted one.
    worn_steps
        Every day must be a valid step day. Otherwise one valid day of any signal is enough, and
        steps have no floor.
    counts
        The signals that add up over time.
    """

    signals: tuple[str, ...]
    hourly: tuple[str, ...]
    n_days: int
    lag: int = 1
    worn_steps: bool = False
    counts: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """How many values a window holds."""
        return self.n_days * (len(self.signals) + _HOURS * len(self.hourly))


@dataclass(frozen=True)
class Windows:
    """`daily` is ``[window, day, signal]`` and `hourly` ``[window, day, hour, signal]``; NaN is absent."""

    layout: WindowLayout
    daily: Matrix
    hourly: Matrix

    @classmethod
    def concat(cls, parts: Sequence["Windows"]) -> "Windows":
        """Join the windows of several buckets."""
        daily, hourly = zip(*((part.daily, part.hourly) for part in parts), strict=True)
        return cls(parts[0].layout, np.concatenate(daily), np.concatenate(hourly))

    def __getitem__(self, rows: NDArray[Any]) -> "Windows":
        return Windows(self.layout, self.daily[rows], self.hourly[rows])

    def table(self) -> Matrix:
        """Return a row a window: its hours and days, and each signal's mean, which trees cannot form."""
        n_windows, n_days, n_signals = self.daily.shape
        present = (~np.isnan(self.daily)).sum(axis=1)
        means = np.nansum(self.daily, axis=1) / np.where(present, present, np.nan)
        hours = self.hourly.reshape(n_windows, n_days * _HOURS * len(self.layout.hourly))
        return np.hstack([hours, self.daily.reshape(n_windows, n_days * n_signals), means], dtype=np.float32)

    def sequences(self, hours_per_step: int) -> Matrix:
        """Return ``[window, step, channel]``: a step's hours side by side, then the values of its day.

        Without hourly signals a step is a day. Counts enter as square roots, which tames their skew.
        """
        daily = self._rooted(self.daily, self.layout.signals)
        if not self.layout.hourly:
            return daily
        steps = _HOURS // hours_per_step
        shape = len(daily), self.layout.n_days * steps, hours_per_step * len(self.layout.hourly)
        hours = self._rooted(self.hourly, self.layout.hourly).reshape(shape)
        return np.concatenate([hours, np.repeat(daily, steps, axis=1)], axis=2)

    def _rooted(self, values: Matrix, signals: Sequence[str]) -> Matrix:
        return np.where(np.isin(signals, self.layout.counts), np.sqrt(np.abs(values)), values)


def participant_rows(frame: pl.DataFrame, participants: pl.Series) -> NDArray[np.int64]:
    """Return the place of each row's participant in `participants`, who are sorted and include them all."""
    runs = frame["participant"].rle().struct.unnest()
    places = participants.search_sorted(runs["value"]).to_numpy().astype(np.int64)
    return np.repeat(places, runs["len"].to_numpy())


def _rows_before(
    targets: pl.DataFrame, days: pl.DataFrame, participants: pl.Series, layout: WindowLayout
) -> Any:
    """Return ``[target, day of its window]``: that day's row in the sorted `days`, or -1."""

    def keys(frame: pl.DataFrame) -> NDArray[np.int64]:
        return np.asarray((participant_rows(frame, participants) << 33) + frame["day"].to_numpy())

    held = np.append(keys(days), np.iinfo(np.int64).max)
    wanted = keys(targets)[:, None] - layout.lag - np.arange(layout.n_days)[::-1]
    rows = held.searchsorted(wanted)
    return np.where(held[rows] == wanted, rows, -1)


def has_window(
    bucket: Bucket, targets: pl.DataFrame, layout: WindowLayout, rules: WearRules
) -> NDArray[np.bool_]:
    """Tell which of the `participant` and `day` in `targets` follow enough worn days."""
    participants = bucket.participants()["participant"]
    found = np.zeros(targets.height, dtype=bool)
    for signal in ("steps",) if layout.worn_steps else layout.signals:
        days = valid_days(bucket, signal, rules, step_floor=layout.worn_steps)
        worn = _rows_before(targets, days, participants, layout) >= 0
        found |= worn.all(axis=1) if layout.worn_steps else worn.any(axis=1)
    return found


def windows_of(bucket: Bucket, targets: pl.DataFrame, layout: WindowLayout, rules: WearRules) -> Windows:
    """Return the window of each target. A day that fails a signal's wear rule keeps only its hours."""
    participants, table = bucket.participants()["participant"], bucket.daily()
    daily = np.full((targets.height, layout.n_days, len(layout.signals)), np.nan, dtype=np.float32)
    hourly = np.full((targets.height, layout.n_days, _HOURS, len(layout.hourly)), np.nan, dtype=np.float32)
    if targets.is_empty():
        return Windows(layout, daily, hourly)
    rows = _rows_before(targets, table, participants, layout)
    for at, signal in enumerate(layout.signals):
        days = valid_days(bucket, signal, rules, step_floor=layout.worn_steps)
        worn = _rows_before(targets, days, participants, layout) >= 0
        daily[worn, at] = table[signal].cast(pl.Float32).to_numpy()[rows[worn]]
    for at, signal in enumerate(layout.hourly):
        grid = day_grid(bucket, signal, seconds=3600, participants=targets["participant"].unique())
        rows = _rows_before(targets, grid.days, participants, layout)
        hourly[rows >= 0, :, at] = grid.values[rows[rows >= 0]]
    # A signal without stated limits can exceed single precision.
    daily[np.isinf(daily)] = np.nan
    return Windows(layout, daily, hourly)
