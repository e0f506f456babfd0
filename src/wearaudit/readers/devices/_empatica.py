"""Empatica EmbracePlus: the digital biomarkers by the minute, a file for each measure and UTC day.

- The folder `aggregated_per_minute` gives `empatica_counts`, `steps`, `heart_rate` and sleep (stage 101).
- `hrv_rmssd`, `respiratory_rate` and `skin_temperature` are daily. They run from 18:00 on the eve, so that
  they hold the whole night.
- A minute that was not recorded, or was worn for under half of its length, is not worn.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import polars as pl

from wearaudit.readers._clocks import Clock, instant_of
from wearaudit.readers._file import File
from wearaudit.readers.devices._epochs import Epochs, recording_of
from wearaudit.readers.devices._recording import Recording
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with, require_columns, warn_of_cut

_BY_THE_MINUTE = {
    "empatica_counts": "activity_counts",
    "steps": "step_counts",
    "heart_rate": "pulse_rate_bpm",
}
_NIGHTLY = {
    "hrv_rmssd": "prv_rmssd_ms",
    "respiratory_rate": "respiratory_rate_brpm",
    "skin_temperature": "temperature_celsius",
}
_COLUMNS = (
    _BY_THE_MINUTE | _NIGHTLY | {"worn": "wearing_detection_percentage", "stage": "sleep_detection_stage"}
)
_MEASURES = (
    "activity-counts|step-counts|pulse-rate|prv|respiratory-rate|temperature|(wearing|sleep)-detection"
)
_ASLEEP = 101


def _read(export: Export) -> Iterator[Recording]:
    frames = list(export.each(partial(_minutes, export), export.source.files, "EmbracePlus minutes"))
    if not frames:
        return
    schema = {"instant": pl.Datetime("ms"), **dict.fromkeys(_COLUMNS, pl.Float64())}
    rows = pl.concat([pl.DataFrame(schema=schema), *frames], how="diagonal_relaxed").drop_nulls("instant")
    rows = Clock(export.zone()).localise(rows.group_by("instant").first(ignore_nulls=True))
    rows = rows.with_columns(unworn=(pl.col("worn") < 50).fill_null(False), asleep=pl.col("stage") == _ASLEEP)
    recording = Recording()
    if signals := [name for name in _BY_THE_MINUTE if rows[name].count()]:
        epochs = Epochs.of(rows.select("time", "utc_offset", "unworn", "asleep", *signals), 60)
        recording = recording_of([(export.source.files[0], epochs)])
    # A night belongs to the day of waking.
    nights = rows.filter(~pl.col("unworn")).group_by(date=(pl.col("time") + timedelta(hours=6)).dt.date())
    recording.add_days(nights.agg(pl.col(*_NIGHTLY).mean()))
    recording.attributes["device"] = "EmbracePlus"
    yield recording


def _minutes(export: Export, file: File) -> pl.DataFrame:
    warn_of_cut(file)
    table = export.table(file)
    # A spreadsheet rounds the milliseconds since 1970 to a few digits, but leaves the ISO stamp alone.
    stamp = "timestamp_iso" if table.has("timestamp_iso") else "timestamp_unix"
    rows = require_columns(table, stamp).read(times={"instant": stamp}, numbers=table.present(_COLUMNS))
    return rows.with_columns(instant_of("instant").cast(pl.Datetime("ms"))).drop(
        "instant_offset", strict=False
    )


VENDOR = Vendor(
    "EmbracePlus",
    _read,
    claim=lambda source: [
        file
        for file in source.named(rf".*_({_MEASURES})\.(csv|xlsx)")
        if file.path.parent.name == "aggregated_per_minute"
    ],
    fits=begins_with(
        rb"timestamp_unix\W+timestamp_iso\W+participant_full_id\W.*(?:%b)"
        % "|".join(_COLUMNS.values()).encode(),
        of_participants=True,
    ),
)
