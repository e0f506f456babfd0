"""Validation of one bucket's rows: repeats, contradictions and impossible values, each counted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.cohort._conform import keep
from wearaudit.cohort._signals import Signal
from wearaudit.cohort._slots import Readings, participant_runs

_GAPS_SAMPLED = 5_000


def merge_rows(frame: pl.DataFrame, keys: Sequence[str], table: str, dropped: Counter[str]) -> pl.DataFrame:
    """Return one row a key, sorted. Of two values neither is believed, but any positive label is."""
    if _ascending(frame, keys):
        return frame
    if frame.select(keys).n_unique() == frame.height:
        return frame.select(*keys, pl.exclude(keys)).sort(keys)
    distinct = frame.unique()
    names = [name for name in frame.columns if name not in keys]
    if names:
        # Rows that only say that a key exists repeat no data.
        filled = pl.any_horizontal(pl.exclude(*keys, "weekday").is_not_null(), pl.lit(False))
        dropped[f"{table}: repeated rows"] += frame.filter(filled).height - distinct.filter(filled).height
    if distinct.select(keys).n_unique() == distinct.height:
        return distinct.select(*keys, pl.exclude(keys)).sort(keys)
    groups = distinct.sort(keys).group_by(keys, maintain_order=True)
    merged = groups.max()
    conflicts = (groups.min().drop(keys) != merged.drop(keys)).fill_null(False)
    cleared = []
    for name, n_conflicts in zip(names, conflicts.sum().row(0), strict=True):
        if table == "labels" and merged[name].dtype.is_integer():
            dropped[f"{name}: days with both answers, kept as positive"] += n_conflicts
        elif n_conflicts:
            dropped[f"{name}: contradictory values"] += n_conflicts
            cleared.append(merged[name].set(conflicts[name], None))
    return merged.with_columns(cleared)


def _ascending(frame: pl.DataFrame, keys: Sequence[str]) -> bool:
    """Tell whether rows are sorted by participant and perhaps a second key, with no key repeated."""
    participants, first_rows = participant_runs(frame)
    if not participants.is_sorted():
        return False
    if len(keys) == 1:
        return len(participants) == frame.height
    rising = np.diff(frame[keys[1]].to_physical().to_numpy()) > 0
    rising[first_rows[1:] - 1] = True
    return bool(rising.all())


def possible(values: pl.Series, signal: str, known: Signal, dropped: Counter[str]) -> pl.Series:
    """Return a signal's daily values with null in place of the impossible ones."""
    numbers = values.to_numpy()
    impossible = (numbers < known.low) | (numbers > known.high) | np.isinf(numbers)
    dropped[f"{signal}: impossible daily values"] += int(impossible.sum())
    if known.zero_is_unworn:
        dropped[f"{signal}: days of zeros, taken as not worn"] += int((numbers == 0).sum())
        impossible |= numbers == 0
    return values.set(pl.Series(impossible), None) if impossible.any() else values


def clean_readings(
    readings: pl.DataFrame, signal: str, known: Signal, dropped: Counter[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return possible readings, sorted, one a time; and each `participant`'s usual `seconds` between them."""
    impossible = f"{signal}: impossible readings"
    keys = [name for name in ("participant", "time", "utc_offset") if name in readings.columns]
    tidy = _ascending(readings, keys[:2])
    if not tidy:
        order = keys + [name for name in readings.columns if name not in keys]
        readings = readings.sort(order, descending=[name == "value" for name in order])
    # Gaps are measured first: a stuck device must not pass for a slow one once its readings are gone.
    participants, first_rows = participant_runs(readings)
    seconds = _usual_gaps(readings["time"].to_physical().to_numpy(), first_rows)
    gaps = pl.DataFrame([participants, pl.Series("seconds", seconds, nan_to_null=True)])
    value = pl.col("value")
    readings = keep(
        readings, value.is_between(known.low, known.high) & value.is_finite(), impossible, dropped
    )
    if not tidy:
        readings = _one_a_time(readings, keys, signal, known, dropped)
    if np.isfinite(known.per_hour) and readings.height:
        readings = keep(readings, pl.Series(_reachable(readings, gaps, known)), impossible, dropped)
    return readings, gaps


def _one_a_time(
    ordered: pl.DataFrame, keys: Sequence[str], signal: str, known: Signal, dropped: Counter[str]
) -> pl.DataFrame:
    """Two counts for one time are two views of the same steps: keep the larger. Average two levels."""

    def opens(names: Sequence[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(names).ne_missing(pl.col(names).shift()))

    distinct = keep(ordered, opens([*keys, "value"]), f"{signal}: repeated readings", dropped)
    first = distinct.select(opens(keys)).to_series()
    if not known.count and not first.all():
        distinct = distinct.with_columns(pl.col("value").mean().over(first.cum_sum()))
    return keep(distinct, first, f"{signal}: readings merged with another of the same time", dropped)


def _usual_gaps(milliseconds: NDArray[np.int64], first_rows: NDArray[np.intp]) -> NDArray[np.float64]:
    """Take each person's lower quartile of gaps, since devices leave out readings but do not add any."""
    seconds = np.full(first_rows.size, np.nan)
    for participant, times in enumerate(np.split(milliseconds, first_rows[1:])):
        gaps = np.diff(times[:_GAPS_SAMPLED])
        if (gaps := gaps[gaps > 0]).size:
            seconds[participant] = np.partition(gaps, gaps.size // 4)[gaps.size // 4] / 1000
    return seconds


def _reachable(readings: pl.DataFrame, gaps: pl.DataFrame, known: Signal) -> NDArray[np.bool_]:
    """Mark the counts that a person can reach, both in the time that they span and in their clock hour."""
    values, times = readings["value"].to_numpy(), readings["time"].to_physical().to_numpy()
    participants, first_rows = participant_runs(readings)
    usual = (
        gaps["seconds"].filter(gaps["participant"].is_in(participants.implode())).fill_null(np.inf).to_numpy()
    )
    reachable = np.ones(values.size, dtype=bool)
    # Whether a stamp opens or closes its interval is unknown, so a reading may span the longer of its gaps.
    large = np.flatnonzero(values > known.per_minute)
    participant = np.searchsorted(first_rows, large, side="right") - 1
    before = times[large] - times[np.maximum(large - 1, first_rows[participant])]
    after = (
        times[np.minimum(large + 1, np.append(first_rows[1:], values.size)[participant] - 1)] - times[large]
    )
    span = np.maximum(np.maximum(before, after) / 1000, usual[participant])
    reachable[large] = values[large] <= known.per_minute * span / 60
    hours = Readings(participants, first_rows, times, values * reachable).slots(3600)
    limit = known.per_hour * np.maximum(usual[hours.participant] / 3600, 1)
    reachable &= np.repeat(hours.total <= limit, hours.n_readings)
    return reachable
