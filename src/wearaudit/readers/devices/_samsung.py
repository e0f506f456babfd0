"""Samsung Health's download: a table a file, named in its first line, with times in UTC beside an offset.

It gives daily steps, every sample of heart rate, sleep with its stages and time in bed, and distance.

- Steps are the row of `step_daily_trend` that merges all devices.
- Times are taken as UTC and moved by their `time_offset`. Sleep is the sum of the light, deep and REM
  stages, or for a night without stages its length times its efficiency. Neither the clock nor the codes of
  the stages have been checked against a real export.
"""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.readers._clocks import as_duration, parse_offset
from wearaudit.readers._file import File
from wearaudit.readers._sleep import daily_sleep, distinct_bouts, sleep_bouts
from wearaudit.readers.devices._recording import (
    NOT_WORN,
    OVERLAPPED,
    UNREADABLE,
    Recording,
    require_one_participant,
)
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with, head_of, require_columns
from wearaudit.tables import snake_name

_TABLE = r"com\.samsung\.s?health\.(?:tracker\.)?(step_daily_trend|heart_rate|sleep_stage|sleep)(?![a-z_])"
_STAGES = {40001: "awake", 40002: "light", 40003: "deep", 40004: "rem"}
_ALL_DEVICES = -2


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Samsung"})
    kinds = {
        file: found[1]
        for file in export.source.files
        if (found := re.search(_TABLE, f"{head_of(export.source, file, 100).decode('latin-1')} {file.name}"))
    }

    def gather(kind: str, times: list[str], numbers: list[str], optional: list[str]) -> pl.DataFrame | None:
        files = [file for file in kinds if kinds[file] == kind]
        frames = [*export.each(partial(_rows, export, times, numbers, optional), files, f"Samsung {kind}")]
        if not frames:
            return None
        return recording.keep(pl.concat(frames), pl.all_horizontal(pl.col(times).is_not_null()), UNREADABLE)

    if (days := gather("step_daily_trend", ["day_time"], ["count", "source_type"], ["distance"])) is not None:
        days = recording.keep(days, pl.col("source_type") == _ALL_DEVICES, OVERLAPPED)
        # The stamp is a label at midnight, which a spreadsheet's rounding moves by an hour or so.
        date = pl.col("day_time").dt.round("1d").dt.date()
        days = days.select(date=date, steps="count", distance_meters="distance")
        require_one_participant(days, export.source.files[0])
        recording.add_days(recording.keep(days, pl.col("steps") > 0, NOT_WORN))
    if (pulse := gather("heart_rate", ["start_time"], ["heart_rate"], [])) is not None:
        samples = pulse.select("utc_offset", time="start_time", value="heart_rate", source=pl.lit("Samsung"))
        recording.add_readings("heart_rate", export.set_aside(samples.sort("time")))
    edges = {"start_time": "start", "end_time": "end"}
    if (stages := gather("sleep_stage", list(edges), ["stage"], [])) is not None:
        stages = recording.keep(stages, pl.col("stage").cast(pl.Int64).is_in(list(_STAGES)), UNREADABLE)
        stage = pl.col("stage").cast(pl.Int64).replace_strict(_STAGES, default=None)
        bouts = sleep_bouts(stages.rename(edges).with_columns(stage, source=pl.lit("Samsung")))
        bouts = bouts.with_columns(date=pl.col("woke").dt.date())
        recording.add_days(daily_sleep(bouts, main=["deep_sleep_minutes", "rem_sleep_minutes"]))
    if (sessions := gather("sleep", list(edges), [], ["efficiency"])) is not None:
        in_bed = (pl.col("end") - pl.col("start")).dt.total_seconds() / 60
        bouts = distinct_bouts(sessions.rename(edges)).with_columns(date=pl.col("end").dt.date())
        nights = daily_sleep(bouts.with_columns(minutes=in_bed))
        recording.add_days(nights.select("date", in_bed_minutes="main_sleep_minutes"))
        recording.add_days(daily_sleep(bouts.with_columns(minutes=in_bed * pl.col("efficiency") / 100)))
    yield recording


def _rows(
    export: Export, times: list[str], numbers: list[str], optional: list[str], file: File
) -> pl.DataFrame:
    """Read columns by the last part of their names, with times on the local clock."""
    table = export.table(file)
    named = {snake_name(column.rpartition(".")[2]): column for column in table.columns}
    text = [] if times == ["day_time"] else ["time_offset"]
    column = {name: named.get(name, name) for name in (*times, *numbers, *text)}
    first = require_columns(table, *column.values()).sample([column[times[0]]]).to_series()
    # The six digits that a spreadsheet leaves of a day's milliseconds still tell the day.
    rounded = times if not text and first.str.contains(r"^\d[.,]\d{4,}E\+12$").any() else []
    rows = table.read(
        times={} if rounded else {name: column[name] for name in times},
        numbers={name: named[name] for name in (*rounded, *numbers, *optional) if name in named},
        text={name: column[name] for name in text},
    )
    offset = parse_offset(pl.col("time_offset")) if text else pl.lit(0, pl.Int16)
    return rows.select(
        pl.col(times).cast(pl.Datetime("ms")) + as_duration(offset),
        *(name if name in rows else pl.lit(None, pl.Float64).alias(name) for name in (*numbers, *optional)),
        utc_offset=offset,
    )


VENDOR = Vendor(
    "Samsung Health",
    _read,
    claim=lambda source: source.named(rf"{_TABLE}(\.\d+)?\.(csv|xlsx)"),
    fits=begins_with(_TABLE.encode() + rb"\W+\d"),
)
