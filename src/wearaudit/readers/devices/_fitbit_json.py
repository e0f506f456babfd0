"""Fitbit's JSON files, which the PMData study shares."""

import itertools
from collections.abc import Iterator

import polars as pl

from wearaudit.readers._clocks import parse_day, parse_wall_clock
from wearaudit.readers._file import File
from wearaudit.readers._json import json_frames, split_array
from wearaudit.readers.devices._fitbit_regular import regular_samples

_VALUE_KEYS = {"heart_rate": "bpm", "resting_heart_rate": "value"}


def samples(file: File, metric: str) -> Iterator[pl.DataFrame]:
    """Yield the `stamp` and `value` of a metric's elements, in blocks. Either is null if unreadable.

    The stamp is as written: UTC in an export's intraday files, and a day label in its daily ones.
    """
    chunks = file.chunks()
    start = list(itertools.islice(chunks, 2))
    if len(start) == 1 and (frame := regular_samples(start[0], metric)) is not None:
        yield frame
        return
    for array in split_array(itertools.chain(start, chunks)):
        frame = regular_samples(array, metric)
        yield _general(array, metric) if frame is None else frame


def _general(array: bytes, metric: str) -> pl.DataFrame:
    key = _VALUE_KEYS.get(metric)
    schema = {"dateTime": pl.String(), "value": pl.Struct({key: pl.String}) if key else pl.String()}
    text, value = pl.col("dateTime"), pl.col("value")
    return pl.read_json(array, schema=schema).select(
        stamp=pl.coalesce(
            text.str.to_datetime("%m/%d/%y %H:%M:%S", time_unit="ms", strict=False), parse_wall_clock(text)
        ),
        value=(value.struct[key] if key else value).cast(pl.Float64, strict=False).fill_nan(None),
    )


def all_samples(file: File, metric: str) -> pl.DataFrame:
    """Return the blocks of `samples` as one frame."""
    empty = pl.DataFrame(schema={"stamp": pl.Datetime("ms"), "value": pl.Float64})
    return pl.concat([empty, *samples(file, metric)])


def daily_values(file: File, metric: str) -> pl.DataFrame:
    """Return the `date` and the value of a daily metric, in a column of its name."""
    return all_samples(file, metric).select(
        pl.col("stamp").dt.date().alias("date"), pl.col("value").alias(metric)
    )


def sleep_logs(file: File) -> pl.DataFrame:
    """Return one row a sleep log: `log`, `date`, local `start` and `end`, and minutes.

    A classic log has no stages, so its `deep_sleep_minutes` and `rem_sleep_minutes` are null.
    """
    stage = pl.Struct({"minutes": pl.String})
    keys = ("logId", "dateOfSleep", "startTime", "endTime", "minutesAsleep", "timeInBed")
    schema = {
        **dict.fromkeys(keys, pl.String()),
        "levels": pl.Struct({"summary": pl.Struct({"deep": stage, "rem": stage})}),
    }
    summary = pl.col("levels").struct["summary"].struct
    numbers = {
        "minutes": pl.col("minutesAsleep"),
        "in_bed_minutes": pl.col("timeInBed"),
        "deep_sleep_minutes": summary["deep"].struct["minutes"],
        "rem_sleep_minutes": summary["rem"].struct["minutes"],
    }
    return pl.concat([pl.DataFrame(schema=schema), *json_frames(file, schema)]).select(
        log="logId",
        date=parse_day(pl.col("dateOfSleep")),
        start=parse_wall_clock(pl.col("startTime")),
        end=parse_wall_clock(pl.col("endTime")),
        **{name: text.cast(pl.Float64, strict=False) for name, text in numbers.items()},
    )
