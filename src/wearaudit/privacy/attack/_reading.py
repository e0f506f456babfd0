"""From a cohort's buckets to recordings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from wearaudit._arrays import Flags, Matrix
from wearaudit.cohort import DAY_KEYS, DAY_SECONDS, Bucket, Cohort
from wearaudit.config import Config, WearRules
from wearaudit.errors import InputError
from wearaudit.execution import IN_TURN, Runner
from wearaudit.features import DayGrid, day_grid, valid_days
from wearaudit.privacy.attack._descriptors import coarsen, describe
from wearaudit.privacy.attack._recordings import (
    DAILY,
    Recordings,
    Track,
    concatenate,
    first_halves,
    places,
    signal_sets,
)
from wearaudit.stats import participant_codes, sample_participants

Described = Literal["all", "earlier", "none"]

_FINEST_SECONDS = 5
_BINS_KEPT = 1440
# The sample shrinks until its values and descriptors fit in about 300 MB.
_CELL_BUDGET = 75_000_000
_CELLS_A_PIECE = 20_000_000
_DESCRIPTORS_A_DAY = 900
_CELLS_A_DAILY_SIGNAL = 50


@dataclass(frozen=True)
class Signals:
    """Which signals to read: the intraday ones with the seconds in a bin, and the daily ones."""

    intraday: Mapping[str, int]
    daily: tuple[str, ...]

    @property
    def sets(self) -> list[str]:
        """What `Recordings.only` can select. The last holds every signal."""
        return signal_sets(self.intraday, self.daily)


def check_linkage(cohort: Cohort) -> None:
    """Raise `InputError` if a cohort's terms forbid attempts at identification."""
    if not cohort.allow_linkage:
        raise InputError(f"The terms of study '{cohort.name}' forbid attempts at identification.")


def signals_of(*cohorts: Cohort) -> Signals:
    """Return the signals that all of the cohorts have, each at the finest resolution that they share.

    Raises
    ------
    InputError
        If a cohort's terms forbid attempts at identification.
    """
    for cohort in cohorts:
        check_linkage(cohort)
    intraday = {}
    for name in cohorts[0].intraday_signals:
        if all(name in cohort.intraday_signals for cohort in cohorts):
            intraday[name] = bin_seconds(max(cohort.intraday_signals[name] for cohort in cohorts))
    daily = [name for name in cohorts[0].daily_signals if all(name in c.daily_signals for c in cohorts)]
    return Signals({name: s for name, s in intraday.items() if s < DAY_SECONDS}, tuple(daily))


def bin_seconds(resolution: int) -> int:
    """Return the length of the bins in which attackers read a signal of that resolution, in seconds."""
    least = max(_FINEST_SECONDS, resolution)
    return next((seconds for seconds in range(least, DAY_SECONDS) if DAY_SECONDS % seconds == 0), DAY_SECONDS)


def without_wear_rules(config: Config) -> Config:
    """Count every day: an attacker would still use one that rounding or noise took under a wear rule."""
    return config.model_copy(update={"wear": WearRules(min_steps=0, min_hours=0)})


def read_recordings(
    bucket: Bucket,
    signals: Signals,
    rules: WearRules,
    *,
    participants: pl.Series | None = None,
    max_days: int | None = None,
    described: Described = "all",
) -> Recordings:
    """Return the valid days of a bucket.

    Parameters
    ----------
    participants
        The participants to keep, if not all.
    max_days
        Keep so many days from the middle of a longer record.
    described
        Which days get descriptors, the slow part: "all", the "earlier" half, or "none".
    """
    valid = {name: valid_days(bucket, name, rules) for name in signals.intraday}
    daily = bucket.daily()
    if participants is not None:
        daily = daily.filter(pl.col("participant").is_in(participants.implode()))
    columns = {
        name: _worn(daily, name, valid[name]) if name in valid else _floored(daily, name, rules)
        for name in signals.daily
    }
    table = daily.select(DAY_KEYS).hstack(list(columns.values()))
    table = table.filter(pl.any_horizontal(False, *(column.is_not_null() for column in columns.values())))
    if max_days is not None:
        place, total = places(participant_codes(table["participant"]))
        place -= np.maximum(total - max_days, 0) // 2
        table = table.filter((place >= 0) & (place < max_days))
    participant, everyone = (
        participant_codes(table["participant"]),
        table["participant"].unique(maintain_order=True),
    )
    earlier = first_halves(participant)
    wanted = {"all": np.ones_like(earlier), "earlier": earlier, "none": None}[described]
    tracks = {
        name: intraday_track(
            day_grid(bucket, name, seconds=seconds, participants=everyone),
            table.select(pl.when(table[name].is_not_null()).then("day"), "participant"),
            wanted,
            count=bucket.signal(name).count,
        )
        for name, seconds in signals.intraday.items()
    }
    values = (
        table.drop(DAY_KEYS)
        .cast(pl.Float32, strict=False)
        .to_numpy(order="c")
        .reshape(table.height, len(columns))
    )
    tracks[DAILY] = Track(values, values[:, :0], columns=signals.daily)
    return Recordings(everyone, participant, table["day"].to_numpy(), earlier, tracks)


def _worn(daily: pl.DataFrame, name: str, valid: pl.DataFrame) -> pl.Series:
    marked = daily.select(DAY_KEYS).join(
        valid.with_columns(valid=True), DAY_KEYS, "left", maintain_order="left"
    )
    return daily[name].set(marked["valid"].is_null(), None)


def _floored(daily: pl.DataFrame, name: str, rules: WearRules) -> pl.Series:
    return (
        daily[name].set(daily[name] < rules.min_steps, None)
        if name == "steps" and rules.min_steps
        else daily[name]
    )


def intraday_track(readings: DayGrid, days: pl.DataFrame, wanted: Flags | None, *, count: bool) -> Track:
    """Return a row for each `participant` and `day` of `days`, with descriptors where `wanted`."""
    grid, rows = readings.values, days.select(DAY_KEYS).with_row_index("row")
    matched = readings.days.with_row_index("source").join(rows, DAY_KEYS, maintain_order="left")
    source, row = matched["source"].to_numpy(), matched["row"].to_numpy()
    values = _scatter(coarsen(grid[source], _BINS_KEPT, count=count), row, days.height)
    if wanted is None:
        return Track(values, values[:, :0], count)
    descriptors = describe(grid[source[wanted[row]]], count=count)
    return Track(values, _scatter(descriptors, row[wanted[row]], days.height), count)


def _scatter(values: Matrix, rows: np.ndarray, n_rows: int) -> Matrix:
    full = np.full((n_rows, values.shape[1]), np.nan, np.float32)
    full[rows] = values
    return full


def participants_who_fit(
    cohort: Cohort, intraday: Mapping[str, int], daily: tuple[str, ...], config: Config
) -> int:
    """Return the most people on whom attackers are trained and tested, given the memory of each."""
    cells = _cells_a_participant(cohort, Signals(intraday, daily), config.privacy.max_days)
    return min(config.privacy.max_people, max(int(_CELL_BUDGET / cells), 30))


def sample_of(cohort: Cohort, signals: Signals, config: Config) -> pl.Series:
    """Return the people on whom attackers are trained and tested: everyone, if they fit in memory."""
    size = participants_who_fit(cohort, signals.intraday, signals.daily, config)
    return sample_participants(cohort.participants["participant"], size, seed=config.seed)


def _cells_a_participant(cohort: Cohort, signals: Signals, max_days: float = math.inf) -> float:
    cells = sum(min(DAY_SECONDS // s, _BINS_KEPT) + _DESCRIPTORS_A_DAY for s in signals.intraday.values())
    cells += _CELLS_A_DAILY_SIGNAL * len(signals.daily)
    days = min(cohort.manifest.n_days / max(cohort.manifest.n_participants, 1), max_days)
    return max(cells * days, 1)


def read_pieces(
    cohort: Cohort, signals: Signals, rules: WearRules, *, described: Described = "all"
) -> Iterator[Recordings]:
    """Yield the recordings of everyone who has any, in order, a few people at a time."""
    at_once = math.ceil(_CELLS_A_PIECE / _cells_a_participant(cohort, signals))
    for bucket in cohort.buckets:
        for table in bucket.participants().iter_slices(at_once):
            piece = read_recordings(
                bucket, signals, rules, participants=table["participant"], described=described
            )
            if piece.n_participants:
                yield piece


def read_sample(
    cohort: Cohort,
    signals: Signals,
    participants: pl.Series,
    config: Config,
    runner: Runner = IN_TURN,
    *,
    described: Described = "all",
) -> Recordings:
    """Return the recordings of some people, from every bucket that holds one."""
    read = partial(
        read_recordings,
        signals=signals,
        rules=config.wear,
        max_days=config.privacy.max_days,
        described=described,
    )
    buckets = cohort.subset(participants).joined_buckets
    return concatenate(runner.map(read, buckets, title="Describing days"))
