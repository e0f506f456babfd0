"""Withings' download. The names of its files are English, and those of its columns partly translated.

It gives steps by the day and the minute, every sample of heart rate, sleep with its stages and time in bed,
distance and active calories.

- `aggregates_steps`, `aggregates_distance`, `aggregates_calories_earned`, `raw_tracker_steps`,
  `raw_tracker_hr` (or `raw_hr_hr`) and `sleep.csv` are read, and must keep these names. The columns of
  `sleep.csv` may be in any language.
- A daily value of zero is missing.
"""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._sleep import distinct_bouts
from wearaudit.readers._source import Source
from wearaudit.readers.devices._recording import REPEATED, UNREADABLE, Recording
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with, head_of

_DAILY = {
    rf"aggregates_{theirs}\.(csv|xlsx)": FileDeclaration(
        table="daily", columns={"date": "date", "value": {"role": "signal", "name": ours}}
    )
    for theirs, ours in (
        ("steps", "steps"),
        ("distance", "distance_meters"),
        ("calories_earned", "active_calories"),
    )
}
_SAMPLES = {"steps": r"raw_tracker_steps\.(csv|xlsx)", "heart_rate": r"raw_(tracker|hr)_hr\.(csv|xlsx)"}
_NIGHTS = r"sleep\.(csv|xlsx)"
_is_sleep = begins_with(rb"\w+\W+\w+\W+[^,;\t]+ \(s\)\W+[^,;\t]+ \(s\)")


def _claim(source: Source) -> list[File]:
    nights = [file for file in source.named(_NIGHTS) if _is_sleep(file, head_of(source, file))]
    return source.named("|".join([*_DAILY, *_SAMPLES.values()])) + nights


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Withings"})
    for name, declaration in _DAILY.items():
        for days in export.declared_days(declaration, export.source.named(name), recording):
            recording.add_days(days, zero_is_missing=days.columns[1:])
    for signal, name in _SAMPLES.items():
        for samples in export.each(
            partial(_samples, export), export.source.named(name), f"Withings {signal}"
        ):
            samples = recording.keep(
                samples, pl.all_horizontal(pl.col("time", "value").is_not_null()), UNREADABLE
            )
            recording.add_readings(signal, export.set_aside(samples.sort("time")))
    if frames := list(export.each(partial(_nights, export), export.source.named(_NIGHTS), "Withings sleep")):
        nights = recording.keep(pl.concat(frames), pl.col("date").is_not_null(), UNREADABLE)
        bouts = distinct_bouts(nights.sort("minutes", descending=True, nulls_last=True))
        recording.dropped[REPEATED] += len(nights) - len(bouts)
        recording.add_sleep(bouts, main=["in_bed_minutes", "deep_sleep_minutes", "rem_sleep_minutes"])
    yield recording


def _samples(export: Export, file: File) -> pl.DataFrame:
    """Each row has a list of durations in seconds, which run on from its start, and a list of values."""
    table = export.table(file)
    if len(table.columns) < 3:
        raise DamagedFileError("it lacks the columns 'start', 'duration' and 'value'")
    start, durations, values = table.columns[:3]
    rows = table.read(times={"start": start}, text={"seconds": durations, "value": values})
    lists = pl.col("seconds", "value").str.extract_all(r"-?\d+(?:\.\d+)?").cast(pl.List(pl.Float64))
    rows = rows.with_columns(lists).with_row_index("row")
    if not rows["seconds"].list.len().equals(rows["value"].list.len()):
        raise DamagedFileError("a row has more durations than values or fewer, so it may be cut short")
    elapsed = pl.col("seconds").cum_sum().over("row") - pl.col("seconds")
    return rows.explode("seconds", "value").select(
        "value",
        time=pl.col("start") + pl.duration(seconds=elapsed),
        utc_offset=pl.coalesce(pl.col("^start_offset$"), pl.lit(None, pl.Int16)),
        source=pl.lit("Withings"),
    )


def _nights(export: Export, file: File) -> pl.DataFrame:
    table = export.table(file)
    start, end, light, deep, *others = table.columns
    rem = {"rem": others[0]} if others and re.search(r"(?i)\brem\b|paradox", others[0]) else {}
    rows = table.read(times={"start": start, "end": end}, numbers={"light": light, "deep": deep, **rem})
    return rows.select(
        pl.col("start", "end").cast(pl.Datetime("ms")),
        date=pl.col("end").dt.date(),
        minutes=pl.sum_horizontal("light", "deep", *rem) / 60,
        in_bed_minutes=(pl.col("end") - pl.col("start")).dt.total_seconds() / 60,
        deep_sleep_minutes=pl.col("deep") / 60,
        # A watch that cannot tell REM sleep writes zero.
        rem_sleep_minutes=pl.col("rem").replace(0, None) / 60 if rem else pl.lit(None, pl.Float64),
    )


VENDOR = Vendor("Withings", _read, claim=_claim)
