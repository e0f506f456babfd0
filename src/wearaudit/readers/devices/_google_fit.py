"""Google Fit's Takeout: a table of days, and a file of quarter hours for each day.

It gives steps and heart rate by the day and the quarter hour, distance and calories.

- The folder `Daily activity metrics` is read, with English column names. A file of quarter hours must keep
  the date in its name. Coordinates are never read.
- A day that has only calories is missing, because Google Fit fills in those of rest.
"""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.readers._clocks import parse_offset
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers.devices._recording import NOT_WORN, Recording, require_one_participant
from wearaudit.readers.devices._vendor import (
    Export,
    Vendor,
    begins_with,
    columns_named,
    head_of,
    require_columns,
)

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_READINGS = {"steps": "Step count", "heart_rate": "Average heart rate (bpm)"}
_SUMS = {"distance_meters": "Distance (m)", "calories": "Calories (kcal)"}
_DAYS = FileDeclaration(
    table="daily",
    other_columns="ignore",
    columns={
        "Date": "date",
        **{theirs: {"role": "signal", "name": ours} for ours, theirs in (_READINGS | _SUMS).items()},
    },
)


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Google Fit"})
    files = export.source.files
    of_a_day = [f for f in files if _DAY.fullmatch(f.stem) or b"start time" in head_of(export.source, f, 200)]
    tables = list(export.declared_days(_DAYS, [file for file in files if file not in of_a_day], recording))
    if with_steps := [days.select("date", "steps") for days in tables if "steps" in days]:
        require_one_participant(pl.concat(with_steps), files[0])
    if frames := list(export.each(partial(_quarter_hours, export), of_a_day, "Google Fit day")):
        rows = pl.concat(frames, how="diagonal").with_columns(source=pl.lit("other"))
        for signal in _READINGS.keys() & rows.columns:
            recording.add_readings(
                signal, export.set_aside(rows.drop_nulls(signal).rename({signal: "value"}))
            )
        sums = [name for name in ("steps", *_SUMS) if name in rows]
        totals = (pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in sums)
        tables.append(rows.group_by(date=pl.col("time").dt.date()).agg(totals))
    for days in tables:
        # A day without the phone or watch still has the calories of rest.
        measured = pl.any_horizontal(pl.exclude("date", "calories") > 0, False)
        recording.add_days(recording.keep(days, measured, NOT_WORN))
    yield recording


def _quarter_hours(export: Export, file: File) -> pl.DataFrame:
    if not (day := _DAY.search(file.stem)):
        raise DamagedFileError("its name has lost the date, which is nowhere else")
    table = require_columns(export.table(file), "Start time")
    rows = table.read(text={"clock": "Start time"}, numbers=table.present(_READINGS | _SUMS))
    time = (f"{day[0]} " + pl.col("clock").str.extract(r"^\d+:\d\d", 0)).str.to_datetime(
        "%F %R", time_unit="ms"
    )
    return rows.with_columns(time=time, utc_offset=parse_offset(pl.col("clock"))).drop("clock")


VENDOR = Vendor(
    "Google Fit",
    _read,
    claim=lambda source: [
        file
        for file in source.named(r"(daily (activity metrics|summaries)|\d{4}-\d\d-\d\d)\.(csv|xlsx)")
        if file.path.parent.name.lower() in ("daily activity metrics", "daily aggregations")
    ],
    fits=begins_with(
        columns_named(b"start time|date", rb"move minutes count|heart points|average speed \(m/s\)"),
        rb"start time\W+end time\W.*\n\W*\d\d:\d\d:00\.000[-+z]",
        columns_named(b"date", b"step count", rb"calories \(kcal\)", rb"distance \(m\)"),
    ),
    standalone=lambda file: not (_DAY.search(file.stem) or file.stem.startswith("daily")),
)
