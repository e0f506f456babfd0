"""What an export says of one person, and the count of what was left out of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import polars as pl

from wearaudit.cohort import SIGNALS, keep
from wearaudit.errors import InputError
from wearaudit.readers._file import File
from wearaudit.readers._sleep import daily_sleep

UNREADABLE = "entries without a readable date or value"
REPEATED = "entries that the export holds twice"
IMPOSSIBLE = "impossible readings in an export"
NOT_WORN = "values that stand for a device that was not worn"
OVERLAPPED = "readings shortened or left out where another covers the same time"

READING_SCHEMA = pl.Schema(
    {"time": pl.Datetime("ms"), "utc_offset": pl.Int16(), "value": pl.Float32(), "source": pl.Categorical()}
)


class IntradayRows(NamedTuple):
    """Some intraday rows, which may wait on disk, and the local days that they cover."""

    rows: pl.DataFrame | pl.LazyFrame
    n_rows: int
    days: pl.Series


@dataclass
class Recording:
    """What one export says of one person.

    Attributes
    ----------
    daily
        Frames of `date` and signals. Where two give a signal for a day, the earlier frame wins.
    intraday
        The readings of each signal.
    asleep
        Frames of the local `start` and `end` of logged sleep, against which the clock of steps is checked.
    born
        Used for the age, and to tell two people apart. It is never stored.
    participant
        Set only where the files themselves name their people.
    """

    daily: list[pl.DataFrame] = field(default_factory=list)
    intraday: dict[str, list[IntradayRows]] = field(default_factory=dict)
    attributes: dict[str, str | float | None] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    asleep: list[pl.DataFrame] = field(default_factory=list)
    born: date | None = None
    participant: str | None = None

    def keep(self, frame: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
        """Return the rows that meet a condition, and count the others."""
        return keep(frame, condition, reason, self.dropped)

    def add_days(self, frame: pl.DataFrame, *, zero_is_missing: Iterable[str] = ()) -> None:
        """Add daily values. Of several for a day, the first counts."""
        frame = self.keep(frame, pl.col("date").is_not_null(), UNREADABLE)
        zeros = pl.col([name for name in zero_is_missing if name in frame.columns])
        self.dropped[NOT_WORN] += sum(int(column.sum()) for column in frame.select(zeros == 0))
        days = first_of_each_day(frame.with_columns(pl.when(zeros != 0).then(zeros)))
        self.dropped[REPEATED] += len(frame) - len(days)
        if len(days):
            self.daily.append(days)

    def add_sleep(self, bouts: pl.DataFrame, *, main: Sequence[str] = ()) -> None:
        """Add bouts with their `date`, `minutes` asleep and local `start` and `end`. See `daily_sleep`."""
        self.asleep.append(bouts.select(pl.col("start", "end").cast(pl.Datetime("ms"))).drop_nulls())
        self.add_days(daily_sleep(bouts, main=main))

    def add_birth(self, born: date | None, file: File) -> None:
        """Note a date of birth, refusing one that shows the export to be of two people."""
        if born and self.born and born != self.born:
            raise two_participants(file, "another date of birth")
        self.born = born or self.born

    def add_readings(self, signal: str, *parts: IntradayRows) -> None:
        """Add intraday rows."""
        if filled := [part for part in parts if part.n_rows]:
            self.intraday.setdefault(signal, []).extend(filled)

    def days(self, signal: str) -> pl.Series:
        """Return the dates on which a signal has intraday rows."""
        return pl.concat([pl.Series(dtype=pl.Date), *(part.days for part in self.intraday.get(signal, ()))])


def first_of_each_day(frame: pl.DataFrame) -> pl.DataFrame:
    """Return one row a date, with the first value that each column has for it."""
    if frame["date"].is_unique().all():
        return frame
    return frame.group_by("date", maintain_order=True).first(ignore_nulls=True)


def require_one_participant(days: pl.DataFrame, file: File) -> None:
    """Refuse files that give different steps for most of their shared days."""
    shared = days.filter(pl.col("steps") > 0).filter(pl.len().over("date") > 1)
    differ = shared.group_by("date").agg(pl.col("steps").n_unique() > 1)["steps"]
    if differ.sum() > max(2, len(differ) / 2):
        raise two_participants(file, "other steps on the same days")


def two_participants(file: File, evidence: str) -> InputError:
    """Return the error for a person's files that contradict each other."""
    return InputError(
        f"{str(file.path)!r} and the files with it seem to be of several people: one has {evidence}. "
        "Put each person's export in a folder or zip of its own."
    )


def possible(signal: str) -> pl.Expr:
    """Tell whether `value` is possible, as must be known before one source is preferred to another."""
    return pl.col("value").is_between(SIGNALS[signal].low, SIGNALS[signal].high)
