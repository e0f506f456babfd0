"""All of Us: Fitbit and person tables exported from the Researcher Workbench.

It reads exports of `activity_summary`, `sleep_daily_summary`, `steps_intraday`, `heart_rate_minute_level`,
`device` and `person`, whole or in numbered parts, and the Dataset Builder's daily means of heart rate and
sums of steps. `active_calories` is `marginal_calories`, which leaves out the resting burn as other makers
do. `device` is the tracker that a person has most often, never a scale, and the phone only for someone
without a tracker. Times are local. Resting heart rate is derived from the night's minutes without steps.
Age is at the first recorded day. Ethnicity is `Hispanic` for those who say so, and otherwise the stated
race. Without joined concept names, only the standard ids for male, female, White, Black, Asian and Hispanic
are decoded, with a note.
"""

from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import Dropped, Note, Part, Piece
from wearaudit.readers._saved import SavedTables, TableLayout, header
from wearaudit.readers._sleep import daily_sleep
from wearaudit.readers._worn_days import worn_days
from wearaudit.readers.studies._declare import study_reader

_ID = {"participant": "person_id"}
# An export of a large table is cut into numbered files.
_SHARD = r"[\d_-]*(/[^/]*)?"
_ACTIVITY = TableLayout(
    f"(activity_summary|fitbit_activity){_SHARD}", "person_id date steps fairly_active_minutes"
)
_SLEEP = TableLayout(f"(fitbit_)?sleep_daily_summary{_SHARD}", "person_id sleep_date minute_asleep")
_HEART = TableLayout(
    f"(heart_rate_(minute_level|intraday)|fitbit_heart_rate_level){_SHARD}",
    "person_id datetime heart_rate_value",
)
_STEPS = TableLayout(f"(steps_intraday|fitbit_intraday_steps){_SHARD}", "person_id datetime steps")
_DEVICE = TableLayout(f"(fitbit_)?device{_SHARD}", "person_id device_version")
_PARTICIPANT = TableLayout(f"person{_SHARD}", "person_id", renamable=False)
_PARTICIPANTS = (
    TableLayout(_PARTICIPANT.name, "person_id race_concept_id"),
    TableLayout(_PARTICIPANT.name, "person_id race"),
)
_SIGNALS = {
    "steps": "steps",
    "calories": "calories_out",
    # `activity_calories` includes the resting burn of active minutes, which other makers leave out.
    "active_calories": "marginal_calories",
    "sedentary_minutes": "sedentary_minutes",
    "lightly_active_minutes": "lightly_active_minutes",
    "moderately_active_minutes": "fairly_active_minutes",
    "very_active_minutes": "very_active_minutes",
}
# Under the names of the tables of minutes, the Dataset Builder writes one row a day.
_BY_THE_DAY = {
    "steps": TableLayout(_STEPS.name, "person_id date sum_steps", renamable=False),
    "heart_rate": TableLayout(_HEART.name, "person_id date avg_rate", renamable=False),
}
_CONCEPTS = {
    "8507": "male",
    "8532": "female",
    "45880669": "male",
    "45878463": "female",
    "8527": "White",
    "8516": "Black",
    "8515": "Asian",
    "38003563": "Hispanic or Latino",
}
_ANSWERS = ("sex_at_birth", "gender", "race", "ethnicity")


def _read(tables: SavedTables) -> Iterator[Part]:
    firsts = pl.DataFrame(schema={"participant": pl.String, "first": pl.Date})
    for part in _signals(tables):
        if isinstance(part, Piece):
            when = pl.col("time" if part.table == "intraday" else "date")
            seen = part.frame.group_by("participant").agg(first=when.min().cast(pl.Date))
            firsts = pl.concat([firsts, seen]).group_by("participant").min()
        yield part
    yield from tables.chosen_labels(_ACTIVITY, "person_id", "date")
    yield from _participants(tables, firsts)
    yield Piece("participants", _worn_devices(tables).join(firsts, on="participant", how="semi"))


def _worn_devices(tables: SavedTables) -> pl.DataFrame:
    """Return each person's most listed tracker. The app on a phone counts only for someone without one."""
    device = pl.col("device")
    listed = tables.read(_DEVICE, text=_ID | {"device": "device_version", "kind": "device_type"})
    is_scale = device.str.contains("(?i)^aria") | pl.col("kind").str.to_lowercase().eq_missing("scale")
    is_phone = device.str.contains("(?i)mobile")
    worn = listed.filter(~is_scale).filter(~is_phone | is_phone.all().over("participant"))
    return worn.group_by("participant").agg(device.mode().min())


def _signals(tables: SavedTables) -> Iterator[Part]:
    for days in tables.daily(_ACTIVITY, "person_id", "date", _SIGNALS):
        yield from worn_days(days)
    numbers = {"minutes": "minute_asleep", "in_bed": "minute_in_bed"}
    logs = tables.read(_SLEEP, text=_ID, dates={"date": "sleep_date"}, numbers=numbers)
    yield Dropped("repeated sleep logs", logs.height - logs.n_unique())
    yield Piece("daily", daily_sleep(logs.unique(), by=("participant", "date")))
    for layout, signal in ((_STEPS, "steps"), (_HEART, "heart_rate")):
        for file in layout.candidates(tables.source):
            by_day = _BY_THE_DAY[signal]
            if by_day.missing(header(file)):
                kinds = {"times": {"time": "datetime"}, "numbers": {"value": layout.columns.split()[-1]}}
                # BigQuery may write these local times with "UTC" after them, so any offset is ignored.
                for rows in tables.file_batches(file, layout, text=_ID, **kinds):
                    yield Piece("intraday", rows.select("participant", "time", "value"), signal)
                continue
            kinds = {"dates": {"date": "date"}, "numbers": {signal: by_day.columns.split()[-1]}}
            for days in tables.file_batches(file, by_day, text=_ID, **kinds):
                if signal == "steps" and _ACTIVITY.is_in(tables.source):
                    yield Dropped("daily sums of minute steps, beside the activity summary's", days.height)
                else:
                    yield from worn_days(days)


def _participants(tables: SavedTables, firsts: pl.DataFrame) -> Iterator[Part]:
    layout = next((layout for layout in _PARTICIPANTS if layout.is_in(tables.source)), _PARTICIPANT)
    everyone = tables.read(
        layout,
        text=_ID | {name: name for answer in _ANSWERS for name in (answer, f"{answer}_concept_id")},
        dates={"born": "date_of_birth", "birth": "birth_datetime"},
        numbers={"year": "year_of_birth"},
    )
    participants = everyone.join(firsts, on="participant")
    yield Dropped("people without Fitbit data", everyone.height - participants.height)
    if not participants["race"].count() and participants["race_concept_id"].count():
        yield Note("Sex and ethnicity were read from standard concept ids; any other id counts as unknown.")
    sex, gender, race, ethnicity = (
        pl.coalesce(name, pl.col(f"{name}_concept_id").replace_strict(_CONCEPTS, default=None))
        for name in _ANSWERS
    )
    asked = participants["sex_at_birth"].count() or participants["sex_at_birth_concept_id"].count()
    sex = sex if asked else gender
    born = pl.coalesce("born", "birth", pl.date("year", 7, 1))
    yield Piece(
        "participants",
        participants.select(
            "participant",
            # The programme pools other answers with refusals, so they form no group.
            sex=pl.when(~sex.str.contains("(?i)prefer not|skip")).then(sex),
            age=((pl.col("first") - born).dt.total_days() / 365.25).floor(),
            ethnicity=pl.when(ethnicity.str.contains("(?i)^hispanic"))
            .then(pl.lit("Hispanic"))
            .otherwise(race),
        ),
    )


READER = study_reader(
    "all-of-us",
    "Fitbit and person tables exported from All of Us",
    [
        _ACTIVITY,
        _SLEEP,
        _HEART,
        TableLayout(_STEPS.name, _STEPS.columns, renamable=False),
        *_BY_THE_DAY.values(),
    ],
    _read,
    allow_linkage=False,
)
