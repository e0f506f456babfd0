"""RADAR-base's output: a folder for each participant and topic, and in it a file an hour.

It gives steps by the minute, and Fitbit's samples of heart rate. RADAR-base logs each change of offset, so
without a home zone each entry holds until the next.

- The topics of phone steps, Fitbit steps, Fitbit heart rate and time zones are read. The participant is
  `key.userId`.
- On a day with Fitbit steps, the phone's are left out.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from wearaudit.readers._clocks import Clock
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers.devices._recording import OVERLAPPED, REPEATED, UNREADABLE, Recording
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with, columns_named, require_columns

_TOPICS = ("_step_count", "_intraday_steps", "_intraday_heart_rate", "_time_zone")
_VALUES = {"steps": "value.steps", "heart_rate": "value.heartRate", "offset": "value.offset"}
_SCHEMA = {
    **dict.fromkeys(("participant", "source"), pl.String()),
    "instant": pl.Datetime("ms"),
    **dict.fromkeys(_VALUES, pl.Float64()),
}


def _read(export: Export) -> Iterator[Recording]:
    frames = export.each(partial(_rows, export), export.source.files, "RADAR-base topic")
    everyone = pl.concat([pl.DataFrame(schema=_SCHEMA), *frames], how="diagonal_relaxed")
    for (participant,), rows in everyone.partition_by("participant", as_dict=True).items():
        recording = Recording(participant=participant)
        rows = recording.keep(rows, pl.col("instant").is_not_null(), UNREADABLE)
        rows = recording.keep(rows, pl.struct(pl.all()).is_first_distinct(), REPEATED)
        places = rows.select("instant", utc_offset=(pl.col("offset") / 60).cast(pl.Int16)).drop_nulls()
        zone = replace(export, participant=participant or export.participant).zone()
        clock = Clock(zone, places, lasting=True)
        pulse = rows.select("instant", "source", value="heart_rate").drop_nulls("value")
        recording.add_readings("heart_rate", export.set_aside(clock.localise(pulse)))

        steps = clock.localise(rows.select("instant", "source", value="steps").drop_nulls("value"))
        # A phone counts the same steps as the tracker that is worn with it.
        on_phone = pl.col("source") == "phone"
        steps = recording.keep(steps, ~on_phone | on_phone.all().over(pl.col("time").dt.date()), OVERLAPPED)
        minutes = steps.group_by(
            pl.col("time").dt.truncate("1m"), "utc_offset", "source", maintain_order=True
        )
        recording.add_readings("steps", export.set_aside(minutes.agg(pl.col("value").sum())))
        yield recording


def _rows(export: Export, file: File) -> pl.DataFrame:
    table = export.table(file, separator="," if file.head(16).startswith(b"key.projectId,") else None)
    stamp = "value.time" if table.has("value.time") else "value.timeReceived"
    rows = require_columns(table, "key.userId", stamp).read(
        text={"participant": "key.userId"}, numbers={"instant": stamp, **table.present(_VALUES)}
    )
    if rows.height > 3 and (rows["instant"] % 10_000 == 0).all():
        raise DamagedFileError("a spreadsheet has rounded its times")
    from_fitbit = table.has("value.timeInterval")
    # A phone counts several times a second, so equal rows are no repeats once the fractions are rounded off.
    rounded = not from_fitbit and "steps" in rows and (rows["instant"] % 1 == 0).all()
    return rows.with_columns(
        (pl.col("instant") * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms")),
        source=pl.lit("Fitbit" if from_fitbit else "phone"),
        repeat=pl.int_range(pl.len()).over(rows.columns) if rounded else 0,
    )


VENDOR = Vendor(
    "RADAR-base",
    _read,
    claim=lambda source: [
        f for f in source.named(r"\d{8}.*\.(csv|xlsx)") if f.path.parent.name.endswith(_TOPICS)
    ],
    fits=begins_with(
        columns_named(rb"key\.user ?id", rb"value\.(?:steps|heart ?rate|offset)"), of_participants=True
    ),
)
