"""Fitbit's account export and Google Takeout, in which JSON and CSV files hold the same data.

It gives steps by the minute, every sample of heart rate, resting heart rate, sleep with its stages (JSON
only) and time in bed, `hrv_rmssd`, respiratory rate and oxygen saturation (CSV only), distance, and
activity minutes (JSON only). Calories are not read, because the clock of the JSON files is unverified and
the CSV files omit resting minutes. Nor are sleep scores.

- The JSON and CSV files hold the same samples. Each minute comes from the JSON, else from a tracker's CSV
  rows. A phone's rows are used only on days without JSON, in hours without a tracker.
- Every time in `UserSleeps` is marked as UTC, but some Takeouts write the local clock there. Each file's
  clock is found by comparing its nights with the sleep JSON, or else with the times at which they were
  uploaded. An offset of `+00:00` shows travel only in a file that is known to be in UTC, since older nights
  carry it wherever they were slept.
- Daily rows that came from Apple Health or Health Connect are readings at an instant, and are averaged over
  the local day. Apple's heart rate variability among them is `hrv_sdnn`.
- The older daily summaries of heart rate variability, respiratory rate and SpO2 fill the days that Google's
  files lack.
- A resting heart rate of 0, a day of 1,440 sedentary minutes and a day of zero steps are missing.
- A sleep log that is repeated counts once, and of two versions of a night in `UserSleeps` the later counts.
  A classic log has no stages, rather than stages of zero.
- Heart rate is kept whatever its confidence.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from wearaudit.readers._clocks import Clock, instant_of, is_timezone
from wearaudit.readers._device_names import rank_sources
from wearaudit.readers._file import File
from wearaudit.readers._source import Source
from wearaudit.readers._units import body_mass_index
from wearaudit.readers.devices import _fitbit_json
from wearaudit.readers.devices._fitbit_intraday import (
    CSV_COLUMNS,
    csv_table,
    name_pattern,
    read_counts,
    read_samples,
    sources,
)
from wearaudit.readers.devices._fitbit_sleep import read_sleep
from wearaudit.readers.devices._recording import (
    NOT_WORN,
    Recording,
    first_of_each_day,
)
from wearaudit.readers.devices._vendor import Export, Vendor, head_of

_ACTIVITY = ("sedentary_minutes", *(f"{level}_active_minutes" for level in ("lightly", "moderately", "very")))
# Google's files come first, so that they win over the older ones where both have a day.
_DAILY_CSV = {
    "daily_resting_heart_rate": ("resting_heart_rate", "beats per minute"),
    "daily_respiratory_rate": ("respiratory_rate", "breaths per minute"),
    "daily_oxygen_saturation": ("oxygen_saturation", "average percentage"),
    "daily_heart_rate_variability": ("hrv_rmssd", "average heart rate variability milliseconds"),
    "daily heart rate variability summary - .*": ("hrv_rmssd", "rmssd"),
    "daily respiratory rate summary - .*": ("respiratory_rate", "daily_respiratory_rate"),
    "daily spo2 - .*": ("oxygen_saturation", "average_value"),
}
_JSON = name_pattern("|".join((*CSV_COLUMNS, *_ACTIVITY, "resting_heart_rate", "sleep")), "json")
_CSV = name_pattern("|".join((*CSV_COLUMNS, *_DAILY_CSV, "usersleeps")), "csv")
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
# Outside Google's folders, a study's own table of steps may have the same name, and be on the local clock.
_GOOGLE_CSV = re.compile(rb"start_utc_offset|data source|\A\W*timestamp\W.*\dt[\d:.]+z", re.DOTALL)
_OF_PARTICIPANTS = re.compile(rb"participant|subject|person|user_?id|\bp?id\b")


def _claim(source: Source) -> list[File]:
    files = [file for file in source.named(_JSON) if _DATED.search(file.name)]
    undated = {file: head_of(source, file) for file in source.named(_JSON) if not _DATED.search(file.name)}
    # PMData has files of the same names, whose stamps are ISO and on the local clock.
    if not any(re.search(rb'"datetime"\s*:\s*"\d{4}-[^"T]{14}"', head) for head in undated.values()):
        files += [
            file for file, head in undated.items() if re.search(rb'"datetime"\s*:\s*"\d\d/|"logid"', head)
        ]
    files += [
        file
        for file in source.named(_CSV)
        if "googledata" in str(file.path).lower()
        or " - " in file.name
        or (_GOOGLE_CSV.search(head := head_of(source, file, 512)) and not _OF_PARTICIPANTS.search(head))
    ]
    return files + source.named(name_pattern("profile", "csv")) if files else []


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Fitbit"})
    home = _profile(export, recording)
    clock = Clock(export.zone(home), read_sleep(export, recording))
    _daily(export, recording, clock)
    _intraday(export, recording, clock)
    yield recording


def _profile(export: Export, recording: Recording) -> str | None:
    """Take the attributes, and return the zone. The columns of names and places are never read."""

    def parse(file: File) -> list[tuple[File, dict[str, Any]]]:
        table = export.table(file)
        text, dates = (
            table.present(["timezone", "gender", "height", "weight"]),
            table.present(["date_of_birth"]),
        )
        return [(file, row) for row in table.read(text=text, dates=dates).iter_rows(named=True)]

    zone = None
    for rows in export.each(parse, export.source.named(name_pattern("profile", "csv")), "Fitbit profile"):
        for file, row in rows:
            recording.add_birth(row.get("date_of_birth"), file)
            weight, height = (
                pl.lit(row.get(name), pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
                for name in ("weight", "height")
            )
            recording.attributes["bmi"] = pl.select(body_mass_index(weight, height)).item()
            sex = (row.get("gender") or "").lower()
            recording.attributes["sex"] = sex if sex in ("female", "male") else None
            zone = row["timezone"] if is_timezone(row.get("timezone") or "") else zone
    return zone


def _daily(export: Export, recording: Recording, clock: Clock) -> None:
    def from_json(metric: str) -> list[pl.DataFrame]:
        files = export.source.named(name_pattern(metric, "json"))
        return list(
            export.each(partial(_fitbit_json.daily_values, metric=metric), files, f"Fitbit {metric} JSON")
        )

    if resting := from_json("resting_heart_rate"):
        recording.add_days(pl.concat(resting), zero_is_missing=["resting_heart_rate"])
    if activity := [frame for metric in _ACTIVITY for frame in from_json(metric)]:
        days = first_of_each_day(pl.concat(activity, how="diagonal"))
        worn = pl.coalesce(pl.col("^sedentary_minutes$"), 0) < 1440
        recording.add_days(recording.keep(days, worn, NOT_WORN))
    for metric, (signal, column) in _DAILY_CSV.items():
        files = export.source.named(name_pattern(metric, "csv"))
        parsed = export.each(partial(_daily_rows, export, column), files, f"Fitbit {signal} CSV")
        if frames := [frame for frame in parsed if frame is not None]:
            _add_daily_rows(recording, pl.concat(frames), signal, clock)


def _daily_rows(export: Export, column: str, file: File) -> pl.DataFrame | None:
    if (table := csv_table(export, file, "timestamp", column)) is None:
        return None
    text = table.present({"source": "data source"})
    rows = table.read(text=text, times={"stamp": "timestamp"}, numbers={"value": column})
    return rows.select(
        "stamp", "value", instant=instant_of("stamp"), source=pl.coalesce(pl.col("^source$"), pl.lit(""))
    )


def _add_daily_rows(recording: Recording, rows: pl.DataFrame, signal: str, clock: Clock) -> None:
    """Fitbit stamps its own days with a label. Rows passed on from another app are readings at an instant."""
    source, value = pl.col("source"), pl.col("value")
    passed_on = source.str.contains("(?i)health ?(kit|connect)|apple")
    rows = rows.with_columns(
        timed=(passed_on & (pl.col("instant") != pl.col("instant").dt.truncate("1d"))).fill_null(False),
        # Apple's heart rate variability is SDNN, which is another measure than RMSSD.
        signal=pl.when(source.str.contains("(?i)health ?kit|apple") & (signal == "hrv_rmssd"))
        .then(pl.lit("hrv_sdnn"))
        .otherwise(pl.lit(signal)),
    )
    for (timed, name), part in sorted(rows.partition_by("timed", "signal", as_dict=True).items()):
        if timed:
            readings = clock.localise(recording.keep(part, value > 0, NOT_WORN))
            days = readings.group_by(date=pl.col("time").dt.date()).agg(value.mean())
        else:
            best_first = rank_sources(sources(part)).sort("origin", maintain_order=True)
            days = best_first.select(value, date=pl.col("stamp").dt.date())
        recording.add_days(days.rename({"value": name}), zero_is_missing=[name])


def _intraday(export: Export, recording: Recording, clock: Clock) -> None:
    recording.add_readings("heart_rate", *read_samples(export, recording, clock, "heart_rate"))
    day = pl.col("time").dt.date()
    # A tracker in a drawer reports zeros too; a pulse shows that a day of zeros was really worn.
    worn = (pl.col("value").max().over(day) > 0) | day.is_in(recording.days("heart_rate").implode())
    steps = recording.keep(read_counts(export, recording, clock, "steps"), worn, NOT_WORN)
    recording.add_readings("steps", export.set_aside(steps))

    distances = export.source.named(f"{name_pattern('distance', 'json')}|{name_pattern('distance', 'csv')}")
    if not (clock.zone or recording.intraday):
        # No audit needs distance, so it is not worth refusing an export that needs no zone otherwise.
        recording.dropped["distance files without a time zone"] += len(distances)
        return
    metres = recording.keep(read_counts(export, recording, clock, "distance"), worn, NOT_WORN)
    recording.add_days(metres.group_by(date=day).agg(distance_meters=pl.col("value").sum()))


VENDOR = Vendor("Fitbit", _read, _claim)
