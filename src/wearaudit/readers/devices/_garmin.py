"""Garmin's account export. Its days are labels, so it needs no time zone.

It gives daily steps, the day's own resting heart rate, the night's sleep with its stages, distance,
calories, active calories, moderate and vigorous minutes, and `stress_level`.

- `UDSFile_*.json` and `*_sleepData.json` are read. Sleep is the sum of the deep, light and REM stages.
- A day without a resting heart rate is missing if its steps are zero, or if it has no step count and no
  other activity. So is a negative stress level.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from wearaudit.readers._clocks import parse_day
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers._json import json_document, json_fields
from wearaudit.readers._sleep import daily_sleep
from wearaudit.readers._source import Source
from wearaudit.readers._units import convert
from wearaudit.readers.devices._recording import NOT_WORN, REPEATED, Recording, require_one_participant
from wearaudit.readers.devices._vendor import Export, Vendor

_DAYS = r"(.*_)?udsfile_.*\.json"
_NIGHTS = r"(.*_)?sleepdata( ?\(\d+\))?\.json"
_DAILY = {
    "steps": "totalSteps",
    # `restingHeartRate` is a mean over several days.
    "resting_heart_rate": "currentDayRestingHeartRate",
    "distance_meters": "totalDistanceMeters",
    "calories": "totalKilocalories",
    "active_calories": "activeKilocalories",
    "moderately_active_minutes": "moderateIntensityMinutes",
    "very_active_minutes": "vigorousIntensityMinutes",
    "stress_level": "stress",
}
_STAGES = {stage: f"{stage}SleepSeconds" for stage in ("deep", "light", "rem")}


def _claim(source: Source) -> list[File]:
    return source.named(f"{_DAYS}|{_NIGHTS}")


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Garmin"})

    def gather(pattern: str, numbers: dict[str, str], shown: str) -> pl.DataFrame:
        # Where the ranges of two files overlap, the later one has the finished day.
        files = export.source.named(pattern)[::-1]
        frames = export.each(lambda file: _rows(_elements(file), numbers), files, shown)
        return recording.keep(
            pl.concat([_rows([], numbers), *frames]),
            pl.col("date").is_not_null(),
            f"{shown} elements without a date",
        )

    days = gather(_DAYS, _DAILY, "Garmin daily summary")
    require_one_participant(days, export.source.files[0])
    # A day on the shelf has resting calories, zeros for activity, and steps that are zero or absent.
    stirred = pl.any_horizontal(pl.exclude("date", "calories") > 0)
    worn = (pl.col("steps") > 0) | (pl.col("resting_heart_rate") > 0) | (pl.col("steps").is_null() & stirred)
    days = recording.keep(days, worn, NOT_WORN).with_columns(
        pl.when(pl.col("stress_level") >= 0).then("stress_level")
    )
    recording.add_days(days, zero_is_missing=["resting_heart_rate"])

    nights = gather(_NIGHTS, _STAGES, "Garmin sleep").select(
        "date",
        minutes=convert(pl.sum_horizontal(*_STAGES), "s", "minutes"),
        deep_sleep_minutes=convert(pl.col("deep"), "s", "minutes"),
        rem_sleep_minutes=convert(pl.col("rem"), "s", "minutes"),
    )
    nights = recording.keep(nights, pl.col("minutes") > 0, NOT_WORN)
    nights = recording.keep(nights, pl.col("date").is_first_distinct(), REPEATED)
    recording.add_days(daily_sleep(nights, main=["deep_sleep_minutes", "rem_sleep_minutes"]))
    yield recording


def _elements(file: File) -> list[dict[str, Any]]:
    document = json_document(file)
    if not isinstance(document, list):
        raise DamagedFileError("it is not a JSON array")
    return [_flat(element) if isinstance(element, dict) else {} for element in document]


def _flat(element: dict[str, Any]) -> dict[str, Any]:
    match element:
        case {"calendarDate": {"date": str(day)}}:
            element["calendarDate"] = day
    match element:
        case {"allDayStress": {"aggregatorList": list(periods)}}:
            for period in periods:
                if isinstance(period, dict) and period.get("type") == "TOTAL":
                    element["stress"] = period.get("averageStressLevel")
    return element


def _rows(elements: list[dict[str, Any]], numbers: dict[str, str]) -> pl.DataFrame:
    day = pl.col("date")
    spelled = day.str.extract(r"^\w+ \d+, \d{4}", 0).str.to_date("%b %d, %Y", strict=False)
    rows = json_fields(elements, text={"date": "calendarDate"}, numbers=numbers)
    return rows.with_columns(pl.coalesce(parse_day(day), spelled))


VENDOR = Vendor("Garmin", _read, _claim)
