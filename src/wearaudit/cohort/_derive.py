"""Daily values from intraday readings."""

import numpy as np
import polars as pl

from wearaudit.cohort._signals import Signal
from wearaudit.cohort._slots import DAY_SECONDS, Readings

NIGHT_HOURS = 7
NIGHT_RULE_NOTE = (
    "Resting heart rate was derived: the mean heart rate from 00:00 to 06:59, over minutes without steps."
)


def summarise_days(readings: Readings, known: Signal) -> pl.DataFrame:
    """Return `participant`, `day`, the day's `value`, and its `hours` with a reading.

    A count is summed, and a level is averaged over readings. For known counts and for acceleration, an hour
    of zeros does not count as worn, and a day of zeros has no value.
    """
    hours = readings.slots(3600)
    days, row = hours.days()
    total = np.bincount(row, hours.total).astype(np.float64)
    value = total if known.count else total / np.bincount(row, hours.n_readings)
    zero_is_unworn = known.zero_is_unworn or (known.count and np.isfinite(known.high))
    worn = np.bincount(row, hours.total != 0) if zero_is_unworn else np.bincount(row)
    value = np.where(worn > 0, value, np.nan)
    return days.with_columns(value=pl.Series(value, nan_to_null=True), hours=worn.astype(np.int8))


def night_heart_rate(heart_rate: pl.DataFrame, steps: pl.DataFrame) -> pl.DataFrame:
    """Return `participant`, `day` and the mean heart rate of the night's minutes without steps, as `value`.

    This is the rule of Kasl et al. (2024). `steps` must be by the minute. Some devices leave out minutes
    without steps, so an absent minute counts as still, provided that the day has steps at all.
    """
    at_night = pl.col("time").to_physical() % (DAY_SECONDS * 1000) < NIGHT_HOURS * 3_600_000
    pulse = Readings.of(heart_rate.filter(at_night)).slots(60)
    days, row = pulse.days()
    moving = steps.filter(at_night & (pl.col("value") > 0))
    minutes = pl.DataFrame(
        {"participant": pulse.participants.gather(pulse.participant), "minute": pulse.slot, "row": row}
    ).with_columns(value=pl.Series(pulse.values("heart_rate")))
    still = minutes.join(
        moving.select("participant", minute=pl.col("time").to_physical() // 60_000),
        on=["participant", "minute"],
        how="anti",
        maintain_order="left",
    )
    rows = still["row"].to_numpy()
    total = np.bincount(rows, still["value"].to_numpy(), minlength=days.height)
    n_minutes = np.bincount(rows, minlength=days.height)
    with_steps, _ = Readings.of(steps).slots(DAY_SECONDS).days()
    return (
        days.with_columns(value=pl.Series(total / np.maximum(n_minutes, 1), dtype=pl.Float64))
        .filter(pl.Series(n_minutes > 0))
        .join(with_steps, on=["participant", "day"], how="semi")
    )
