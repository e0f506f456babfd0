"""Homekit2020 (Merrill et al., 2023): Fitbit days and minutes, daily surveys and flu tests.

It reads `fitbit_day_level_activity`, `daily_surveys_onehot` (a day's last survey),
`lab_results_with_triggerdate` (influenza A or B, on the day of the trigger), `screener_demographics` and
`baseline_screener_survey`. Minute steps and heart rate come from `processed_fitbit_minute_level_activity`,
or else from raw tables whose names hold `minute` and `step` or `heart`. Minute sleep and the ready-made
windows are not read.

The coding of `sex` is not documented. If it holds numbers, they stay as the groups; a `participants` table
can supply the words.
"""

from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import Note, Part, Piece
from wearaudit.readers._illness import illness_labels, positive_tests
from wearaudit.readers._saved import SavedTables, TableLayout, label_values
from wearaudit.readers._units import body_mass_index, convert
from wearaudit.readers._worn_days import worn_days
from wearaudit.readers.studies._declare import study_reader

_ID = {"participant": "participant_id"}
_DAYS = TableLayout(
    "fitbit_day_level_activity", "participant_id date total_asleep_minutes main_in_bed_minutes"
)
_SURVEYS = TableLayout("daily_surveys_onehot", "participant_id timestamp symptom_severity__fever_q_2")
_LAB = TableLayout("lab_results_with_triggerdate", "participant_id trigger_datetime test_name result")
_DEMOGRAPHICS = TableLayout("screener_demographics", "participant_id age race__0")
_BODY = TableLayout("baseline_screener_survey", "participant_id weight height__ft")
_MINUTES = TableLayout(
    "processed_fitbit_minute_level_activity(/.*)?", "participant_id timestamp missing_steps"
)
_RAW = {
    signal: TableLayout(
        f"[^/]*(minute[^/]*{word}|{word}[^/]*minute).*",
        "id_participant_external dt minute_level_str",
        renamable=False,
    )
    for signal, word in {"steps": "step", "heart_rate": "heart"}.items()
}
_SIGNALS = {
    "steps": "steps",
    "resting_heart_rate": "resting_heart_rate",
    "sleep_minutes": "total_asleep_minutes",
    "in_bed_minutes": "total_in_bed_minutes",
    "sleep_efficiency": "main_efficiency",
    "nap_count": "nap_count",
    "calories": "caloriesOut",
    "active_calories": "activityCalories",
    "sedentary_minutes": "sedentaryMinutes",
    "lightly_active_minutes": "lightlyActiveMinutes",
    "moderately_active_minutes": "fairlyActiveMinutes",
    "very_active_minutes": "veryActiveMinutes",
}
_GRADES = {
    f"{symptom}{grade}": f"symptom_severity__{question}_{grade}"
    for symptom, question in {"fever": "fever_q", "cough": "cough_q", "throat": "q_sore_throat"}.items()
    for grade in (1, 2, 3)
}
_RACES = ("White", "Black", "Asian", "American Indian or Alaska Native", "Pacific Islander", "Other")


def _read(tables: SavedTables) -> Iterator[Part]:
    for days in tables.daily(_DAYS, "participant_id", "date", _SIGNALS):
        yield from worn_days(days)
    yield from tables.chosen_labels(_DAYS, "participant_id", "date")
    yield from illness_labels([_symptoms(tables), _tests(tables)])
    yield from _participants(tables)
    yield from _processed(tables) if _MINUTES.candidates(tables.source) else _raw(tables)


def _symptoms(tables: SavedTables) -> pl.DataFrame:
    def reported(pattern: str) -> pl.Expr:
        # One-hot columns of a symptom that was not ticked may be empty.
        return pl.sum_horizontal(pl.col(f"^{pattern}$")) > 0

    surveys = tables.read(_SURVEYS, text=_ID | _GRADES, times={"time": "timestamp"})
    return (
        surveys.with_columns(
            label_values(surveys[ours].alias(theirs)).alias(ours) for ours, theirs in _GRADES.items()
        )
        .sort("time", maintain_order=True)
        .select(
            "participant",
            date=pl.col("time").dt.date(),
            fever=reported("fever[23]"),
            feverish=reported("fever."),
            cough=reported("cough."),
            sore_throat=reported("throat."),
        )
        .unique(["participant", "date"], keep="last")
    )


def _tests(tables: SavedTables) -> pl.DataFrame:
    text = _ID | {"test": "test_name", "result": "result"}
    tests = tables.read(_LAB, text=text, dates={"date": "trigger_datetime"})
    flu = tests.filter(pl.col("test").str.contains(r"(?i)^influenza [ab]\b"))
    return flu.select("participant", "date", positive_tests(flu["result"]))


def _participants(tables: SavedTables) -> Iterator[Part]:
    races = {race: f"race__{code}" for code, race in enumerate(_RACES)}
    text = _ID | {"age": "age", "sex": "sex", "hispanic": "ethnicity"} | races
    participants = tables.read(_DEMOGRAPHICS, text=text)
    participants = participants.with_columns(
        label_values(participants[name]).alias(name) for name in ("hispanic", *races)
    )
    ethnicity = pl.coalesce(
        pl.when(pl.col("hispanic") == 1).then(pl.lit("Hispanic")),
        pl.when(pl.sum_horizontal(_RACES) > 1).then(pl.lit("Multiple")),
        *(pl.when(pl.col(race) == 1).then(pl.lit(race)) for race in _RACES),
    )
    yield Piece("participants", participants.select("participant", "sex", "age", ethnicity=ethnicity))
    if participants["sex"].str.contains(r"^\d").any():
        yield Note("Sex is in codes whose meaning the files do not give, so the codes are the groups.")
    body = tables.read(_BODY, text=_ID, numbers={"lb": "weight", "ft": "height__ft", "in": "height__in"})
    height = convert(12 * pl.col("ft") + pl.col("in").fill_null(0), "in", "cm")
    yield Piece(
        "participants",
        body.select("participant", bmi=body_mass_index(convert(pl.col("lb"), "lb", "kg"), height)),
    )


def _processed(tables: SavedTables) -> Iterator[Piece]:
    flags = {f"missing_{signal}": f"missing_{signal}" for signal in _RAW}
    numbers = {signal: signal for signal in _RAW}
    for rows in tables.batches(_MINUTES, text=_ID | flags, times={"time": "timestamp"}, numbers=numbers):
        for signal in filter(rows.columns.__contains__, _RAW):
            flag = f"missing_{signal}"
            measured = rows.filter(label_values(rows[flag]).ne_missing(1)) if flag in rows else rows
            yield _readings(measured.select("participant", "time", value=signal), signal)


def _raw(tables: SavedTables) -> Iterator[Piece]:
    text = {"participant": "id_participant_external", "value": "minute_level_str"}
    for signal, layout in _RAW.items():
        for batch in tables.batches(layout, text=text, dates={"date": "dt"}):
            for days in batch.drop_nulls("value").iter_slices(1000):
                minutes = (
                    days.with_columns(pl.col("value").str.split(" "))
                    .with_columns(minute=pl.int_ranges(pl.col("value").list.len()))
                    .explode("value", "minute")
                    .select(
                        "participant",
                        time=pl.col("date").cast(pl.Datetime("ms")) + pl.duration(minutes="minute"),
                        value=pl.col("value").cast(pl.Float64, strict=False),
                    )
                )
                yield _readings(minutes, signal)


def _readings(minutes: pl.DataFrame, signal: str) -> Piece:
    measured = minutes.filter(pl.col("value").ne_missing(0)) if signal == "heart_rate" else minutes
    return Piece("intraday", measured, signal)


READER = study_reader(
    "homekit2020",
    "Homekit2020's Fitbit, survey and laboratory tables",
    [_DAYS, _SURVEYS, _MINUTES, *_RAW.values()],
    _read,
    allow_linkage=None,
)
