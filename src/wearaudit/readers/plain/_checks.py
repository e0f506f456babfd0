"""Stop at values that cannot mean what their column says: codes, other units, totals, steps counted twice.

The checks see a sample, so that their cost does not grow with a table: the first cells of a daily table, and
the first days of the first participants of an intraday one.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.cohort import SIGNALS
from wearaudit.errors import InputError
from wearaudit.groups import POSSIBLE
from wearaudit.readers.plain._column import Column
from wearaudit.readers.plain._series import hour_number
from wearaudit.readers.plain._table_set import MEMBER, TableSet
from wearaudit.tables import SMALL_CODES, missing_codes

_SAMPLED_CELLS = 8_000_000
_SAMPLED_PARTICIPANTS = 50
_SAMPLED_HOURS = 72

# In our unit, hardly a study has all its values below the first figure. The second is the likely unit then.
_TOO_SMALL = {
    **dict.fromkeys(("sleep_minutes", "main_sleep_minutes", "in_bed_minutes", "wear_minutes"), (24.0, "h")),
    "distance_meters": (60.0, "km"),
    "sleep_efficiency": (1.0, "fraction"),
    "oxygen_saturation": (1.0, "fraction"),
    "hrv_rmssd": (0.5, "s"),
    "hrv_sdnn": (0.5, "s"),
    "acceleration": (1.5, "g"),
}
_FEWEST_VALUES = 3
# The share of all steps that other sources add to each hour's fullest. Merged exports stay far below it.
_MOST_OVERLAP = 0.15


class ValueChecks:
    """Samples the values of an import as they are read, and refuses those that are implausible."""

    def __init__(self) -> None:
        self._days: defaultdict[tuple[TableSet, tuple[Column, ...]], list[pl.DataFrame]] = defaultdict(list)
        self._readings: defaultdict[tuple[TableSet, Column], list[pl.DataFrame]] = defaultdict(list)
        self._n_cells: defaultdict[object, int] = defaultdict(int)
        self._first_hours: dict[str, int] = {}

    def add_days(self, table_set: TableSet, rows: pl.DataFrame, columns: Sequence[Column]) -> None:
        """See rows of a daily table, in our units."""
        key = (table_set, tuple(columns))
        if columns and self._n_cells[key] < _SAMPLED_CELLS:
            self._days[key].append(rows)
            self._n_cells[key] += rows.height * rows.width

    def add_readings(self, table_set: TableSet, rows: pl.DataFrame, columns: Sequence[Column]) -> None:
        """See rows of an intraday table, in our units."""
        columns = [column for column in columns if self._n_cells[table_set, column] < _SAMPLED_CELLS]
        if not columns:
            return
        when = ["time"] if "time" in rows else ["day", "second"]
        if len(self._first_hours) < _SAMPLED_PARTICIPANTS:
            firsts = rows.group_by("participant", maintain_order=True).agg(hour_number(when).min())
            for participant, hour in firsts.head(_SAMPLED_PARTICIPANTS).rows():
                self._first_hours.setdefault(participant, hour - hour % 24)
        rows = rows.filter(pl.col("participant").is_in(list(self._first_hours)))
        start = pl.col("participant").replace_strict(self._first_hours, return_dtype=pl.Int64)
        rows = rows.with_columns(hour_number(when).alias("#hour"))
        rows = rows.filter((pl.col("#hour") - start).is_between(0, _SAMPLED_HOURS - 1))
        moment = (
            pl.col("time").dt.epoch("ms") if "time" in rows else pl.col("day") * 86_400.0 + pl.col("second")
        )
        source = pl.col("#source").fill_null("") if "#source" in rows else pl.col(MEMBER)
        for column in columns:
            sample = rows.select(
                "participant",
                hour="#hour",
                moment=moment.cast(pl.Int64),
                source=pl.format("{} {}", pl.lit(table_set.name), source),
                value=column.name,
            )
            self._readings[table_set, column].append(sample.drop_nulls("value"))
            self._n_cells[table_set, column] += sample.height * sample.width

    def check(self) -> None:
        """Refuse the first signal that is implausible."""
        for (table_set, columns), frames in self._days.items():
            days = pl.concat(frames, how="diagonal")
            check_codes(table_set, days, columns)
            for column in columns:
                if column.name in SIGNALS and column.role == "signal" and not column.stated.noisy:
                    rows = days.select("participant", day=pl.nth(1), value=column.name).drop_nulls()
                    _check_unit(table_set, column, rows)
                    _check_total_of_days(table_set, column, rows)
        steps = []
        for (table_set, column), frames in self._readings.items():
            readings = pl.concat(frames)
            check_codes(table_set, readings.select(pl.col("value").alias(column.name)), [column])
            if column.name in SIGNALS and not SIGNALS[column.name].count:
                _check_unit(table_set, column, readings)
            elif column.name in SIGNALS or column.stated.count:
                _check_total_within_days(table_set, column, readings)
            if column.name == "steps":
                steps.append((table_set, column, readings))
        if steps:
            _check_overlap(*steps[-1][:2], pl.concat(readings for _, _, readings in steps))


def check_codes(table_set: TableSet, rows: pl.DataFrame, columns: Sequence[Column]) -> None:
    """Refuse a column of numbers in which a usual code for a missing value stands apart from the rest."""
    schema = rows.schema
    columns = [
        c for c in columns if c.stated.missing is None and c.name in schema and schema[c.name].is_numeric()
    ]
    if not columns:
        return
    matrix = rows[[column.name for column in columns]].to_numpy().astype(np.float64, copy=False)
    found = []
    for column, values in zip(columns, matrix.T, strict=True):
        if codes := _codes_among(values, column):
            found.append((column, codes))
    if found:
        listed = {column: ", ".join(f"{code:g}" for code in codes) for column, codes in found[:10]}
        column, more = found[0][0], f", and so do {len(found) - 1:,} more columns" if found[1:] else ""
        raise InputError(
            f"Column {column.header!r} of {table_set.name} has {listed[column]} far from its other values, "
            f"which looks like a code for a missing value{more}. Declare the codes in study.toml, or "
            "missing = [] if they are real values:"
            + table_set.advice_on({each: f"missing = [{codes}]" for each, codes in listed.items()})
        )


def _codes_among(values: NDArray[np.float64], column: Column) -> list[float]:
    known = SIGNALS.get(column.name) if column.role == "signal" else None
    low, high = (known.low, known.high) if known else POSSIBLE.get(column.name, (-np.inf, np.inf))
    # A code that is an impossible value is removed and counted anyway.
    return [
        code for code in missing_codes(values) if low <= code <= high and not (known and code in SMALL_CODES)
    ]


def _check_unit(table_set: TableSet, column: Column, rows: pl.DataFrame) -> None:
    """Refuse a signal that is too small for its unit, in everybody or in some people."""
    if column.name not in _TOO_SMALL or column.stated.unit:
        return
    ceiling, unit = _TOO_SMALL[column.name]
    positive = rows.filter(pl.col("value").is_between(0, SIGNALS[column.name].high, closed="right"))
    participants = positive.group_by("participant").agg(
        pl.len(), small=pl.col("value").quantile(0.9) <= ceiling
    )
    judged = participants.filter(pl.col("len") >= _FEWEST_VALUES)
    n_small = int(judged["small"].sum())
    subject = f"Column {column.header!r} of {table_set.name} is read as {column.name}"
    if positive.height >= _FEWEST_VALUES and participants["small"].all():
        raise InputError(
            f"{subject} in {SIGNALS[column.name].unit}, but hardly a value is above {ceiling:g}. It is "
            "probably in another unit. Declare its unit in study.toml:"
            + table_set.advice_on({column: f'unit = "{unit}"'})
        )
    if n_small >= max(2, 0.05 * judged.height):
        raise InputError(
            f"{subject}, but for {n_small} of {judged.height} participants it hardly passes {ceiling:g} "
            f"{SIGNALS[column.name].unit}. It probably mixes two units. Convert the values, or put each unit "
            "in a file of its own. If there is only one, declare it in study.toml:"
            + table_set.advice_on({column: f'unit = "{column.unit or SIGNALS[column.name].unit}"'})
        )


def _check_total_of_days(table_set: TableSet, column: Column, days: pl.DataFrame) -> None:
    if not SIGNALS[column.name].count or column.stated.running_total is not None:
        return
    value = pl.col("value")
    rise = value.diff()
    # Days that each add a little, or each the same, are a trend.
    grows = (rise.min() >= 0) & (rise.median() >= 0.05 * value.median()) & (rise.std() > 0.1 * rise.median())
    participants = days.sort("participant", "day").group_by("participant").agg(pl.len(), total=grows)
    _refuse_total(table_set, column, participants.filter(pl.col("len") >= 10)["total"], "from day to day")


def _check_total_within_days(table_set: TableSet, column: Column, readings: pl.DataFrame) -> None:
    if column.stated.running_total is not None:
        return
    value = pl.col("value")
    least = 1000 if column.name == "steps" else 100
    days = (
        readings.filter(value > 0)
        .sort("moment")
        .group_by("participant", "source", pl.col("hour") // 24)
        .agg(pl.len(), total=(value.diff().min() >= 0) & (value.n_unique() >= 6) & (value.max() >= least))
    )
    _refuse_total(table_set, column, days.filter(pl.col("len") >= 8)["total"], "through the day")


def _refuse_total(table_set: TableSet, column: Column, rising: pl.Series, span: str) -> None:
    if len(rising) and rising.sum() >= 0.25 * len(rising):
        raise InputError(
            f"Column {column.header!r} of {table_set.name} only ever rises {span}, so it is probably a "
            "running total (cumulative), and adding it up would count the same amounts many times. Say in "
            "study.toml "
            "whether it is:" + table_set.advice_on({column: "running_total = true"})
        )


def _check_overlap(table_set: TableSet, column: Column, readings: pl.DataFrame) -> None:
    """Refuse steps that two sources count in the same hours. Of two for one moment, the cohort keeps one."""
    readings = readings.sort("value", "source").unique(["participant", "moment"], keep="last")
    hours = readings.group_by("participant", "hour", "source").agg(pl.col("value").sum())
    value = pl.col("value")
    extra = hours.group_by("participant", "hour").agg(extra=value.sum() - value.max())["extra"].sum()
    if (total := float(hours["value"].sum())) and extra > _MOST_OVERLAP * total:
        raise InputError(
            f"In column {column.header!r} of {table_set.name}, two devices or files count steps in the same "
            "hours, so that the same steps would be counted twice. Leave one out with --ignore, or say in "
            'study.toml to keep the best source of each hour ("sum" if they are different steps):'
            + table_set.advice_on({column: 'combine = "best_source"'})
        )
