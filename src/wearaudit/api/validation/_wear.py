"""How much was recorded for each row, which a model can use in place of the signal."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from wearaudit.bias.metrics import CheckedTable
from wearaudit.cohort import DAY_KEYS, Bucket, Cohort
from wearaudit.execution import Runner
from wearaudit.tables import snake_name

_NAMED_FOR_WEAR = re.compile(
    r"(^|_)((non)?wear(time)?|worn|missing(ness)?|(n|valid|recorded)_days|days_recorded|coverage)(_|$)"
)


def named_for_wear(columns: Sequence[str]) -> list[str]:
    """Return the columns whose names say that they measure wear or missing data.

    Examples
    --------
    >>> named_for_wear(["Wear minutes", "wearable", "n_days", "steps"])
    ['Wear minutes', 'n_days']
    """
    return [name for name in columns if _NAMED_FOR_WEAR.search(snake_name(name))]


def wear_columns(
    checked: CheckedTable,
    named: Sequence[str],
    features: Sequence[str],
    study: Cohort | None,
    time: pl.Series | None,
) -> pl.DataFrame:
    """Return, for each row, what the table and the study say of wear."""
    rows = pl.DataFrame({"rows recorded": np.bincount(checked.participant)[checked.participant]})
    rows = rows.with_columns(column for column in map(checked.column, named) if column.dtype != pl.String)
    if features:
        absent = checked.frame.select(pl.mean_horizontal(pl.col(name).is_null() for name in features))
        rows = rows.with_columns(absent.to_series().alias("missing features"))
    if study is None:
        return rows
    days = pl.concat(Runner().map(_wear_by_day, study.joined_buckets))
    participants = days.group_by("participant").agg(pl.exclude("day").mean(), pl.len().alias("days recorded"))
    keys = pl.DataFrame({"participant": checked.participants.gather(checked.participant)})
    joined = keys.join(participants, on="participant", how="left", maintain_order="left").drop("participant")
    if time is not None and time.dtype.is_temporal() == study.calendar:
        keys = keys.with_columns(day=time.to_physical().cast(days["day"].dtype, strict=False))
        that_day = keys.join(days, on=DAY_KEYS, how="left", maintain_order="left").drop(DAY_KEYS)
        joined = joined.with_columns(column.alias(f"{column.name} that day") for column in that_day)
    return rows.with_columns(joined)


def _wear_by_day(bucket: Bucket) -> pl.DataFrame:
    daily, signals = bucket.daily(), bucket.manifest.daily_signals
    absent = pl.mean_horizontal(pl.col(name).is_null() for name in signals) if signals else pl.lit(0.0)
    days = daily.select(*DAY_KEYS, absent.alias("missing signals"))
    if not bucket.manifest.intraday_signals:
        return days
    hours = bucket.wear().select(*DAY_KEYS, pl.max_horizontal(pl.exclude(DAY_KEYS)).alias("hours worn"))
    return days.join(hours, on=DAY_KEYS, how="left", maintain_order="left")
