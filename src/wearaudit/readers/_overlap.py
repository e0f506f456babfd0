"""Sources that overlap, such as a watch and a phone, merged so that no moment counts twice."""

from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl

from wearaudit.readers._device_names import rank_sources
from wearaudit.tables import MINUTE_MS

#: A count over a longer time is an app's total, and says nothing of when the steps were taken.
LONGEST_INTERVAL_MS = 4 * 3_600_000
# A day has 25 hours when the clocks go back, and apps round its ends.
_LONGEST_TOTAL = timedelta(hours=26)
# Each source is set against all before it, so any beyond this many are treated as one.
_MAX_ORIGINS = 64

UNUSED_TOTALS = "totals of apps over several days, or beside a better source"
#: The instant halfway through a row's interval.
MIDDLE = pl.col("start") + (pl.col("end") - pl.col("start")) / 2

Times = npt.NDArray[np.int64]


class MergedCounts(NamedTuple):
    """The result of `merge_counts`.

    Attributes
    ----------
    minutes
        `instant`, `value`, `source` and any further columns of the input, one row a minute.
    totals
        The rows that were too long to spread over minutes, as `rank_sources` gives them.
    n_overlapped
        How many rows lost some or all of their value to another.
    """

    minutes: pl.DataFrame
    totals: pl.DataFrame
    n_overlapped: int


def merge_counts(intervals: pl.DataFrame, *, whole: bool = True) -> MergedCounts:
    """Spread one person's counts over minutes, so that no moment is counted twice.

    Each moment goes to the best source that covers it: a watch, another wearable, a phone, then
    any app. A row keeps the share of its value that matches the share of its time that is left.

    Parameters
    ----------
    intervals
        `start` and `end` (instants, the end not before the start), `value`, and `source` as the
        file names it. Further columns, such as `utc_offset`, are carried along.
    whole
        Round the minutes to whole numbers in a way that keeps their total.
    """
    length = (pl.col("end") - pl.col("start")).dt.total_milliseconds()
    # Stamps are rounded to the second, so a short walk can seem to take no time.
    end = pl.max_horizontal(pl.col("end").dt.epoch("ms"), pl.col("start").dt.epoch("ms") + 1000)
    ranked = (
        rank_sources(intervals)
        .with_columns(pl.col("origin").clip(upper_bound=_MAX_ORIGINS))
        .sort("origin", "start", "end", "value", "source")
    )
    rows = ranked.filter(length <= LONGEST_INTERVAL_MS)
    start, finish = rows["start"].dt.epoch("ms").to_numpy(), rows.select(end).to_series().to_numpy()
    row, minute, free = _free_time(rows["origin"].to_numpy(), start, finish)
    share = free / (finish - start)[row]

    carried = [name for name in intervals.columns if name not in ("start", "end", "value")]
    pieces = pl.DataFrame({"instant": minute, "value": rows["value"].to_numpy()[row] * share, "row": row})
    minutes = (
        pieces.sort("instant", maintain_order=True)
        .group_by("instant", maintain_order=True)
        .agg(pl.col("value").sum(), pl.col("row").first())
    )
    value = pl.col("value")
    if whole:
        running = (value.cum_sum() + 0.5 + 1e-6).floor()
        value = running - running.shift(fill_value=0)
    return MergedCounts(
        minutes.select(pl.col("instant").cast(pl.Datetime("ms")), value, *rows[carried][minutes["row"]]),
        ranked.filter(length > LONGEST_INTERVAL_MS),
        int((np.bincount(row, free, len(rows)) < finish - start).sum()),
    )


def _free_time(origin: npt.NDArray[np.uint32], start: Times, end: Times) -> tuple[Times, Times, Times]:
    """Return a row, one of its minutes, and the milliseconds there that no earlier row covers."""
    found = [np.empty((3, 0), np.int64)]
    taken_start = taken_end = np.empty(0, np.int64)
    for low, high in pairwise(np.flatnonzero(np.diff(origin.astype(np.int64), prepend=-1, append=-1))):
        own_start, own_end = _clip_to_earlier(start[low:high], end[low:high]), end[low:high]
        first = own_start // MINUTE_MS
        n_minutes = ((own_end - 1) // MINUTE_MS - first + 1) * (own_start < own_end)
        row = np.repeat(np.arange(high - low), n_minutes)
        minute = (np.arange(len(row)) - (np.cumsum(n_minutes) - n_minutes - first)[row]) * MINUTE_MS
        begin, finish = np.maximum(own_start[row], minute), np.minimum(own_end[row], minute + MINUTE_MS)
        covered = _covered(taken_start, taken_end, finish) - _covered(taken_start, taken_end, begin)
        pieces = np.stack([row + low, minute, finish - begin - covered])
        found.append(pieces[:, pieces[2] > 0])
        taken_start, taken_end = _union(np.r_[taken_start, start[low:high]], np.r_[taken_end, own_end])
    row, minute, free = np.concatenate(found, axis=1)
    return row, minute, free


def _clip_to_earlier(start: Times, end: Times) -> Times:
    """Move each of some sorted starts past the ends of the intervals before it."""
    return np.maximum(start, np.r_[start[:1], np.maximum.accumulate(end)[:-1]])


def _union(start: Times, end: Times) -> tuple[Times, Times]:
    order = np.argsort(start, kind="stable")
    start, end = _clip_to_earlier(start[order], end[order]), end[order]
    return start[start < end], end[start < end]


def _covered(start: Times, end: Times, until: Times) -> Times:
    """Return how much of the time before each `until` lies in some sorted, disjoint intervals."""
    if not len(start):
        return np.zeros_like(until)
    last = np.maximum(np.searchsorted(start, until, side="right") - 1, 0)
    length = end - start
    covered: Times = (np.cumsum(length) - length)[last] + np.clip(until - start[last], 0, length[last])
    return covered


def daily_totals(totals: pl.DataFrame, finer: pl.Series) -> pl.DataFrame:
    """Return the `date` and `value` of the best source's total, for each day not among the `finer` dates.

    `totals` are rows of `MergedCounts.totals`, with the local `time` of their middle.
    """
    return (
        totals.with_columns(date=pl.col("time").dt.date())
        .filter(pl.col("end") - pl.col("start") <= _LONGEST_TOTAL, ~pl.col("date").is_in(finer.implode()))
        .sort("rank", "value", descending=[False, True])
        .unique("date", keep="first", maintain_order=True)
        .select("date", "value")
    )


def merge_levels(samples: pl.DataFrame) -> pl.DataFrame:
    """Of one person's readings of a level, such as heart rate, keep those of each minute's best source.

    `samples` has `instant`, `value` and `source`, and so has the result. Further columns are carried along.
    """
    best = pl.col("origin") == pl.col("origin").min().over(pl.col("instant").dt.truncate("1m"))
    return rank_sources(samples).filter(best).sort("instant", "value").drop("origin", "rank")
