"""Sums of sorted readings over slots of clock time: the one kernel behind every summary of intraday data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.cohort._signals import Signal, signal_of

DAY_SECONDS = 86_400
# So many times stay in the processor's cache between two passes over them.
_CACHED_ROWS = 65_536


@dataclass(frozen=True)
class Slots:
    """The slots that hold a reading, in order of participant and time.

    Attributes
    ----------
    seconds
        The length of a slot.
    participants
        The participants, in order.
    participant, slot
        For each slot, its place in `participants`, and its number counted from the epoch.
    total, n_readings
        For each slot, the sum and the number of its readings.
    """

    seconds: int
    participants: pl.Series
    participant: NDArray[np.intp]
    slot: NDArray[np.int64]
    total: NDArray[np.float64]
    n_readings: NDArray[np.intp]

    def values(self, signal: Signal | str) -> NDArray[np.float64]:
        """Return each slot's sum if the signal is a count, and its mean otherwise."""
        known = signal_of(signal) if isinstance(signal, str) else signal
        return self.total if known.count else self.total / self.n_readings

    def days(self) -> tuple[pl.DataFrame, NDArray[np.intp]]:
        """Return `participant` and `day` of the days that hold a slot, and each slot's row among them."""
        day = self.slot // (DAY_SECONDS // self.seconds)
        opens = np.ones(day.size, dtype=bool)
        opens[1:] = (day[1:] != day[:-1]) | (self.participant[1:] != self.participant[:-1])
        starts = np.flatnonzero(opens)
        days = pl.DataFrame(
            [self.participants.gather(self.participant[starts]), pl.Series("day", day[starts], pl.Int32)]
        )
        return days, np.repeat(np.arange(len(starts)), np.diff(starts, append=day.size))


def participant_runs(readings: pl.DataFrame) -> tuple[pl.Series, NDArray[np.intp]]:
    """Return the participants of a sorted frame, and the first row of each."""
    runs = readings["participant"].rle().struct.unnest()
    lengths = runs["len"].to_numpy().astype(np.intp)
    return runs["value"].alias("participant"), np.cumsum(lengths) - lengths


@dataclass(frozen=True)
class Readings:
    """One signal as arrays, sorted by participant and time, with the row at which each person starts."""

    participants: pl.Series
    first_rows: NDArray[np.intp]
    milliseconds: NDArray[np.int64]
    values: NDArray[np.float32]

    @classmethod
    def of(cls, frame: pl.DataFrame, runs: tuple[pl.Series, NDArray[np.intp]] | None = None) -> "Readings":
        """View a sorted frame. It needs no `participant` column if its `participant_runs` are given."""
        return cls(
            *(runs or participant_runs(frame)),
            frame["time"].to_physical().to_numpy(),
            frame["value"].to_numpy(),
        )

    @classmethod
    def concat(cls, parts: Sequence["Readings"]) -> "Readings":
        """Join the readings of successive ranges of participants."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(part.values.size for part in parts[:-1])])
        return cls(
            pl.concat([part.participants for part in parts]),
            np.concatenate([part.first_rows + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.milliseconds for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def among(self, participants: pl.Series) -> "Readings":
        """Keep some participants."""
        kept = self.participants.is_in(participants.implode())
        if kept.all():
            return self
        sizes = np.diff(self.first_rows, append=self.values.size)
        rows, sizes = np.repeat(kept.to_numpy(), sizes), sizes[kept.to_numpy()]
        return Readings(
            self.participants.filter(kept),
            np.cumsum(sizes) - sizes,
            self.milliseconds[rows],
            self.values[rows],
        )

    def frame(self) -> pl.DataFrame:
        """Return `participant`, `time` and `value`."""
        sizes = np.diff(self.first_rows, append=self.values.size)
        return pl.DataFrame(
            {
                "participant": self.participants.gather(np.repeat(np.arange(len(sizes)), sizes)),
                "time": pl.Series(self.milliseconds).cast(pl.Datetime("ms")),
                "value": self.values,
            }
        )

    def merged(self, milliseconds: int, signal: Signal) -> "Readings":
        """Put one reading at the start of each span of that length: the sum of a count, or else the mean."""
        starts = self._starts(milliseconds)
        totals = self._totals(starts)
        return Readings(
            self.participants,
            np.searchsorted(starts, self.first_rows),
            self.milliseconds[starts] // milliseconds * milliseconds,
            (totals if signal.count else totals / np.diff(starts, append=self.values.size)).astype(
                np.float32
            ),
        )

    def slots(self, seconds: int) -> Slots:
        """Reduce the readings to slots of that many seconds."""
        starts = self._starts(seconds * 1000)
        n_slots = np.diff(np.searchsorted(starts, self.first_rows), append=starts.size)
        return Slots(
            seconds,
            self.participants,
            np.repeat(np.arange(len(self.participants)), n_slots),
            (self.milliseconds if starts.size == self.values.size else self.milliseconds[starts])
            // (seconds * 1000),
            self._totals(starts),
            np.diff(starts, append=self.values.size),
        )

    def _starts(self, milliseconds: int) -> NDArray[np.intp]:
        """Return the first row of each participant's spans of that length."""
        opens = np.ones(self.values.size, dtype=bool)
        for start in range(0, opens.size, _CACHED_ROWS):
            slot = self.milliseconds[start : start + _CACHED_ROWS + 1] // milliseconds
            np.not_equal(slot[1:], slot[:-1], out=opens[start + 1 : start + slot.size])
        opens[self.first_rows] = True
        return np.flatnonzero(opens)

    def _totals(self, starts: NDArray[np.intp]) -> NDArray[np.float64]:
        if starts.size == self.values.size:
            return self.values.astype(np.float64)
        return np.add.reduceat(self.values, starts, dtype=np.float64)
