"""Oura's exports, and studies such as TemPredict that use the fields of its API.

It gives daily steps, every sample of heart rate, sleep with its stages and time in bed, `hrv_rmssd`,
respiratory rate, oxygen saturation, calories, active calories, activity minutes, `temperature_deviation`
and `lowest_heart_rate`. Resting heart rate is the mean of the main sleep.

- The trends file, the account's CSV files, the cloud's JSON download and saved API responses (versions 1
  and 2) are read. Periods of type `rest` or `deleted` are left out, and a night of version 1 is moved to
  the day of waking. Its activity keeps its own day.
- Whether a trends file gives activity in minutes or seconds is decided from the sum of a day's parts. Where
  that does not settle it, they are left out.
- Oura's day of activity runs from 04:00 to 04:00.
- A day's sleep is the sum of its periods, naps included, whether or not their bedtimes have an offset.
- A table or JSON file of Oura's fields is split by person if it has a column such as `participant_id`,
  `subject` or `user_id`. So is one with several values of `id` that span two or more days or times on
  average. Put a symptom table beside it to read a study such as TemPredict. Its other columns are not read.
"""

import dataclasses
import re
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import polars as pl

from wearaudit.readers._clocks import Clock, instant_of
from wearaudit.readers._file import File
from wearaudit.readers._sleep import daily_sleep, distinct_bouts
from wearaudit.readers._source import Source
from wearaudit.readers._units import convert
from wearaudit.readers.devices._folders import in_vendor_folder
from wearaudit.readers.devices._oura_rows import DAY_PARTS, SCHEMA, read_rows
from wearaudit.readers.devices._recording import (
    NOT_WORN,
    REPEATED,
    UNREADABLE,
    Recording,
    require_one_participant,
)
from wearaudit.readers.devices._vendor import Export, Vendor, head_of
from wearaudit.readers.plain import role_of

_PARTS = re.compile(
    r"(oura[-_ ])?(sleep_?model|sleep|daily_?(activity|readiness|spo2)|heart_?rate)([-_ (\d].*)?\.\w+"
)
# Any study may have one of these columns, but only Oura's files have several.
_OWN_WORDS = re.compile(
    rb"bedtime[_ ](?:start|end)|(?:average|lowest)[_ ](?:resting )?heart[_ ]rate|total bedtime|activity burn"
    rb"|hr_average|hr_lowest|average[_ ]hrv|average_breath|breath_average|total[_ ]sleep[_ ]duration"
    # A download may open with activity, whose long lists fill all that is looked at.
    rb'|"(?:summary_date|cal_active|cal_total|day_start|class_5_?min|met_1min|average_met\w*|non_wear\w*'
    rb'|equivalent_walking_distance|score_previous_night|score_sleep_balance|score_recovery_index)"\s*:'
)
# These tell Oura's files apart only among files of the same names.
_PART_WORDS = re.compile(
    rb"equivalent_walking_distance|non_wear_time|class_5_min|spo2_percentage|temperature_deviation|next_token"
    rb"|total_sleep_duration|\bday\W.*\bactive_calories|\bbpm\W.*\bsource\b|\bsource\W.*\bbpm\b",
    re.DOTALL,
)
_OWN_NAME = re.compile(r".*oura.*trends.*\.(csv|xlsx)")
_NIGHTLY = ("resting_heart_rate", "lowest_heart_rate", "hrv_rmssd", "respiratory_rate")
_PULSE_SCHEMA = {name: SCHEMA[name] for name in ("participant", "stamp", "stamp_offset", "bpm")}
_DURATIONS = {
    "minutes": "asleep",
    "in_bed_minutes": "in_bed",
    "deep_sleep_minutes": "deep",
    "rem_sleep_minutes": "rem",
}


def _claim(source: Source) -> list[File]:
    tables = [file for file in source.named(r".*\.(csv|tsv|json|xlsx)") if not in_vendor_folder(file)]
    accounts = {file.path.parent for file in tables if file.name == "sleepmodel.csv"}

    def is_part(file: File) -> bool:
        if file.path.parent in accounts:
            return True
        head = head_of(source, file)
        return _n_own_words(head) >= 2 or bool(_PART_WORDS.search(head))

    return [
        file
        for file in tables
        if _OWN_NAME.fullmatch(file.name) or (_PARTS.fullmatch(file.name) and is_part(file))
    ]


def _fits(file: File, head: bytes) -> bool:
    named = file.suffix in (".csv", ".tsv", ".json", ".xlsx") and (
        "oura" in file.name or not role_of(file.stem)
    )
    return named and _n_own_words(head) >= 3


def _n_own_words(head: bytes) -> int:
    return len(set(_OWN_WORDS.findall(head)))


def _read(export: Export) -> Iterator[Recording]:
    # Of two downloads, the later has the finished version of their shared days.
    frames = export.each(partial(read_rows, export), export.source.files[::-1], "Oura table")
    pulses, days = [pl.DataFrame(schema=_PULSE_SCHEMA)], [pl.DataFrame(schema=SCHEMA)]
    for frame in frames:
        if "bpm" in frame.columns:
            pulses.append(
                frame.filter(pl.col("bpm").is_not_null()).select(set(_PULSE_SCHEMA) & set(frame.columns))
            )
            frame = frame.filter(pl.col("bpm").is_null())
        days.append(frame)
    pulse, rows = pl.concat(pulses, how="diagonal"), pl.concat(days, how="diagonal")
    rows_of, pulse_of = (frame.partition_by("participant", as_dict=True) for frame in (rows, pulse))
    for key in dict.fromkeys([*rows_of, *pulse_of]):
        recording = Recording(attributes={"device": "Oura"}, participant=key[0])
        own = rows_of.get(key, rows.clear())
        require_one_participant(own.drop_nulls("date"), export.source.files[0])
        _add_days(recording, own)
        if key in pulse_of:
            zone = dataclasses.replace(export, participant=key[0] or export.participant).zone()
            samples = Clock(zone, _places(own)).localise(_heart_rate(recording, pulse_of[key]))
            recording.add_readings("heart_rate", export.set_aside(samples))
        yield recording


def _places(rows: pl.DataFrame) -> pl.DataFrame:
    """Bedtimes and the start of each day of activity carry the local offset."""
    active = rows.filter(pl.col("steps").is_not_null())
    return pl.concat(
        frame.select(instant=instant_of(name), utc_offset=f"{name}_offset")
        for frame, name in ((rows, "start"), (rows, "end"), (active, "stamp"))
    )


def _add_days(recording: Recording, rows: pl.DataFrame) -> None:
    slept = pl.any_horizontal(pl.col("asleep", *_NIGHTLY).is_not_null())
    # Version 1 of the API dates a night by its eve.
    night = pl.coalesce(pl.col("end").dt.date(), pl.when(slept).then(pl.col("eve") + timedelta(days=1)))
    rows = rows.with_columns(date=pl.coalesce("date", night, "eve"), active=pl.coalesce("date", "eve", night))
    rows = recording.keep(rows, pl.col("date").is_not_null(), UNREADABLE)
    discarded = pl.col("type").str.to_lowercase().is_in(["rest", "deleted"]).fill_null(False)
    rows = recording.keep(rows, ~discarded, "sleep periods that were rest or were deleted")

    periods = rows.filter(slept).select(
        "date",
        "temperature_deviation",
        *(pl.when(pl.col(name) > 0).then(name) for name in _NIGHTLY),
        start=instant_of("start"),
        end=instant_of("end"),
        **{ours: convert(pl.col(theirs), "s", "minutes") for ours, theirs in _DURATIONS.items()},
    )
    bouts = distinct_bouts(periods)
    # A row without bedtimes is a whole day's summary, which must not be added to another of that day.
    bouts = bouts.sort(pl.col("start").is_null(), maintain_order=True).filter(
        pl.col("start").is_not_null() | pl.col("date").is_first_distinct()
    )
    recording.dropped[REPEATED] += len(periods) - len(bouts)
    recording.add_days(daily_sleep(bouts, main=[*_NIGHTLY, "temperature_deviation", *list(_DURATIONS)[1:]]))
    recording.add_days(bouts.filter(pl.col("minutes").is_null()).select("date", *_NIGHTLY))
    for name in ("temperature_deviation", "oxygen_saturation"):
        values = rows.filter(pl.col(name).is_not_null()).select("date", name)
        recording.add_days(values.unique("date", keep="first"), zero_is_missing=["oxygen_saturation"])

    minutes = [convert(pl.col(name), "s", "minutes") for name in DAY_PARTS if name.endswith("_minutes")]
    activity = rows.select("steps", "active_calories", "calories", *minutes, date="active")
    activity = activity.filter(pl.any_horizontal(pl.exclude("date").is_not_null()))
    recording.add_days(recording.keep(activity, pl.col("steps").ne_missing(0), NOT_WORN))


def _heart_rate(recording: Recording, rows: pl.DataFrame) -> pl.DataFrame:
    samples = rows.select(instant=instant_of("stamp"), value="bpm")
    samples = recording.keep(samples, pl.col("instant").is_not_null(), UNREADABLE)
    # Oura's own `source` says what the person was doing, not what measured it.
    return samples.with_columns(source=pl.lit("Oura"))


def _standalone(file: File) -> bool:
    return not _PARTS.fullmatch(file.name)


VENDOR = Vendor("Oura", _read, _claim, _fits, _standalone)
