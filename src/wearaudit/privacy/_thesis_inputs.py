"""Recordings as Svensen (2020) prepares them: heart rate by day, and steps by week."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Flags, Indices
from wearaudit.cohort import DAY_KEYS, DAY_SECONDS, Bucket, Cohort
from wearaudit.config import Config
from wearaudit.features import day_grid, valid_days
from wearaudit.privacy.attack import places
from wearaudit.stats import participant_codes, sample_participants

_MINUTE = 60


class Chunks(NamedTuple):
    """Each person's first days or weeks. `starts` has the `participant` and first `day` of each."""

    starts: pl.DataFrame
    values: NDArray[np.float32]
    participant: Indices
    training: Flags


def read_chunks(cohort: Cohort, signal: str, config: Config) -> Chunks | None:
    """Return the chunks of a sample of the people who have enough, or None if nobody has."""
    settings = config.privacy.thesis
    needed = settings.train_chunks + settings.test_chunks
    starts = pl.concat(_starts(bucket, signal, config, needed) for bucket in cohort.buckets)
    participants = sample_participants(starts["participant"], settings.max_people, seed=config.seed)
    if participants.is_empty():
        return None
    starts = starts.filter(pl.col("participant").is_in(participants.implode()))
    prepare = heart_rate_days if signal == "heart_rate" else step_weeks
    values = [prepare(bucket, starts, settings.seconds) for bucket in cohort.subset(participants).buckets]
    participant = participant_codes(starts["participant"])
    return Chunks(
        starts.select(DAY_KEYS),
        np.concatenate(values),
        participant,
        places(participant)[0] < settings.train_chunks,
    )


def _starts(bucket: Bucket, signal: str, config: Config, needed: int) -> pl.DataFrame:
    daily = bucket.daily()
    read = bucket.wear().filter(pl.col(signal).is_not_null())
    days = valid_days(bucket, signal, config.wear).join(read, DAY_KEYS, "semi", maintain_order="left")
    weekday = pl.col("weekday") if "weekday" in daily else pl.lit(None)
    days = days.join(
        daily.select(*DAY_KEYS, weekday=weekday.cast(pl.Int32)), DAY_KEYS, "left", maintain_order="left"
    )
    if signal == "steps":
        monday = pl.col("day") - (pl.col("weekday") - 1).fill_null(pl.col("day") % 7)
        last = pl.col("day").max().over("participant")
        whole = (monday >= pl.col("day").min().over("participant")) & (monday + 6 <= last)
        days = days.filter(whole).with_columns(day=monday).unique(DAY_KEYS, maintain_order=True)
    place = pl.int_range(pl.len()).over("participant")
    return days.filter((pl.len().over("participant") >= needed) & (place < needed))


def heart_rate_days(bucket: Bucket, starts: pl.DataFrame, seconds: int) -> NDArray[np.float32]:
    """Return days of whole beats a minute, with every gap filled linearly, and a one-hot weekday."""
    readings = bucket.intraday("heart_rate", ["participant", "time", "value"])
    days = []
    for (participant,), own in starts.group_by("participant", maintain_order=True):
        series = readings.filter(pl.col("participant") == participant)
        times, beats = series["time"].dt.epoch("ms").to_numpy() / 1000, series["value"].to_numpy()
        for day, weekday in own.select("day", "weekday").iter_rows() if len(times) else ():
            channels = np.zeros((8, DAY_SECONDS // seconds), np.float32)
            channels[0] = np.interp(
                day * DAY_SECONDS + np.arange(0, DAY_SECONDS, seconds), times, beats
            ).round()
            if weekday:
                channels[weekday] = 1
            days.append(channels)
    return np.stack(days)


def step_weeks(bucket: Bucket, starts: pl.DataFrame, seconds: int) -> NDArray[np.float32]:
    """Return Monday-to-Sunday weeks of steps, with 0 where a reading is absent."""
    days, grid = day_grid(bucket, "steps", seconds=max(seconds, _MINUTE), participants=starts["participant"])
    grid = np.vstack([np.nan_to_num(grid), np.zeros_like(grid[:1])])
    wanted = starts.join(days, "participant", "semi", maintain_order="left").select(
        "participant", pl.int_ranges("day", pl.col("day") + 7, dtype=pl.Int32).alias("day")
    )
    rows = wanted.explode("day").join(days.with_row_index("row"), DAY_KEYS, "left", maintain_order="left")[
        "row"
    ]
    weeks: NDArray[np.float32] = grid[rows.fill_null(days.height).to_numpy()].reshape(wanted.height, 1, -1)
    return weeks
