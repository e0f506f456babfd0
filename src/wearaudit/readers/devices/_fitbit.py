"""Fitbit's account export and Google Takeout, in which JSON and CSV files hold the same data."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from wearaudit.readers._clocks import Clock, as_duration, instant_of, is_timezone, parse_offset
from wearaudit.readers._device_names import rank_sources
from wearaudit.readers._file import File
from wearaudit.readers._sleep import daily_sleep, distinct_bouts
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
from wearaudit.readers.devices._recording import (
    NOT_WORN,
    REPEATED,
    UNREADABLE,
    Recording,
    first_of_each_day,
)
from wearaudit.readers.devices._vendor import Export, Vendor, head_of

_ACTIVITY = ("sedentary_minutes", *(f"{level}_active_minutes" for level in ("lightly", "moderately", "very")))
_DAILY_CSV = {
    "daily_resting_heart_rate": ("resting_heart_rate", "beats per minute"),
    "daily_respiratory_rate": ("respiratory_rate", "breaths per minute"),
    "daily_oxygen_saturation": ("oxygen_saturation", "average percentage"),
    "daily_heart_rate_variability": ("hrv_rmssd", "average heart rate variability milliseconds"),
}
_JSON = name_pattern("|".join((*CSV_COLUMNS, *_ACTIVITY, "resting_heart_rate", "sleep")), "json")
_CSV = name_pattern("|".join((*CSV_COLUMNS, *_DAILY_CSV, "usersleeps")), "csv")
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
# Outside Google's folders, a study's own table of steps may have the same name, and be on the local clock.
_GOOGLE_CSV = re.compile(rb"start_utc_offset|data source|\A\W*timestamp\W.*\dt[\d:.]+z", re.DOTALL)
_OF_PEOPLE = re.compile(rb"participant|subject|person|user_?id|\bp?id\b")
_SLEEP_DETAILS = ("in_bed_minutes", "deep_sleep_minutes", "rem_sleep_minutes")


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
        or (_GOOGLE_CSV.search(head := head_of(source, file, 512)) and not _OF_PEOPLE.search(head))
    ]
    return files + source.named(name_pattern("profile", "csv")) if files else []


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Fitbit"})
    home = _profile(export, recording)
    nights = _csv_sleep(export, recording)
    sightings = pl.concat(
        nights.select(instant=edge, utc_offset=f"{edge}_offset") for edge in ("start", "end")
    )
    clock = Clock(export.zone(home), sightings)
    _sleep(export, recording, nights)
    _daily(export, recording)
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


def _csv_sleep(export: Export, recording: Recording) -> pl.DataFrame:
    """Return the bouts of Google's files, the latest version of each first."""
    schema = {
        **dict.fromkeys(("start", "end", "updated"), pl.Datetime("ms")),
        **dict.fromkeys(("start_offset", "end_offset"), pl.Int16()),
        **dict.fromkeys(("minutes", "in_bed_minutes"), pl.Float64()),
    }

    def parse(file: File) -> pl.DataFrame:
        needed = ("minutes_asleep", "sleep_start", "sleep_end", "start_utc_offset", "end_utc_offset")
        if (table := csv_table(export, file, *needed)) is None:
            return pl.DataFrame(schema=schema)
        rows = table.read(
            text={"start_zone": "start_utc_offset", "end_zone": "end_utc_offset"},
            numbers={
                "minutes": "minutes_asleep",
                **table.present({"in_bed_minutes": "minutes_in_sleep_period"}),
            },
            times={
                "start": "sleep_start",
                "end": "sleep_end",
                **table.present({"updated": "sleep_last_updated"}),
            },
        )
        for edge in ("start", "end"):
            local = parse_offset(pl.col(f"{edge}_zone"))
            rows = rows.with_columns(instant_of(edge), local.alias(f"{edge}_offset"))
        return pl.concat([pl.DataFrame(schema=schema), rows], how="diagonal").select(*schema)

    files = export.source.named(name_pattern("usersleeps", "csv"))
    nights = pl.concat([pl.DataFrame(schema=schema), *export.each(parse, files, "Fitbit sleep CSV")])
    placed = pl.col("end").is_not_null() & pl.col("end_offset").is_not_null()
    return recording.keep(nights, placed, UNREADABLE).sort(
        "updated", "minutes", descending=True, nulls_last=True
    )


def _sleep(export: Export, recording: Recording, nights: pl.DataFrame) -> None:
    files = export.source.named(name_pattern("sleep", "json"))
    if logs := list(export.each(_fitbit_json.sleep_logs, files, "Fitbit sleep JSON")):
        rows = recording.keep(pl.concat(logs), pl.col("minutes").is_not_null(), UNREADABLE)
        rows = recording.keep(rows, pl.col("log").is_first_distinct() | pl.col("log").is_null(), REPEATED)
        _add_bouts(recording, rows.sort("minutes", descending=True, maintain_order=True), _SLEEP_DETAILS)
    woke = (pl.col("end") + as_duration(pl.col("end_offset"))).dt.date()
    _add_bouts(recording, nights.with_columns(date=woke), _SLEEP_DETAILS[:1])


def _add_bouts(recording: Recording, rows: pl.DataFrame, details: tuple[str, ...]) -> None:
    bouts = distinct_bouts(rows)
    recording.dropped[REPEATED] += len(rows) - len(bouts)
    recording.add_days(daily_sleep(bouts, main=details))


def _daily(export: Export, recording: Recording) -> None:
    def from_json(metric: str) -> list[pl.DataFrame]:
        files = export.source.named(name_pattern(metric, "json"))
        return list(
            export.each(partial(_fitbit_json.daily_values, metric=metric), files, f"Fitbit {metric} JSON")
        )

    def from_csv(file: File, signal: str, column: str) -> list[pl.DataFrame]:
        if (table := csv_table(export, file, "timestamp", column)) is None:
            return []
        text = table.present({"source": "data source"})
        return [sources(table.read(text=text, dates={"date": "timestamp"}, numbers={signal: column}))]

    if resting := from_json("resting_heart_rate"):
        recording.add_days(pl.concat(resting), zero_is_missing=["resting_heart_rate"])
    if activity := [frame for metric in _ACTIVITY for frame in from_json(metric)]:
        days = first_of_each_day(pl.concat(activity, how="diagonal"))
        worn = pl.coalesce(pl.col("^sedentary_minutes$"), 0) < 1440
        recording.add_days(recording.keep(days, worn, NOT_WORN))
    for metric, (signal, column) in _DAILY_CSV.items():
        files = export.source.named(name_pattern(metric, "csv"))
        parsed = export.each(partial(from_csv, signal=signal, column=column), files, f"Fitbit {metric} CSV")
        if frames := [frame for found in parsed for frame in found]:
            rows = rank_sources(pl.concat(frames)).sort("origin", maintain_order=True)
            recording.add_days(rows.select("date", signal), zero_is_missing=[signal])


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


VENDOR = Vendor("Fitbit", _claim, _read)
