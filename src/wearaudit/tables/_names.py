"""Find a column under the names that people give it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from wearaudit.errors import InputError

# Earlier names win, so that a table with both `subject_id` and a row `id` is keyed by the subject.
_SYNONYMS = {
    "participant": (
        "participant_id subject_id subject subjid usubjid person_id person user_id user "
        "patient_id patient pid health_code record_id study_id id"
    ),
    "date": "calendar_date activity_date summary_date survey_date test_date datum fecha",
    "day": "study_day day_index day_number day_of_study",
    "time": "timestamp date_time local_time start_time",
    "hour": "hour_of_day",
    "weekday": "day_of_week dow",
    "sex": "sex_at_birth biological_sex gender",
    "age": "age_years age_yrs age_in_years age_group age_band age_range",
    "ethnicity": "race_ethnicity race ethnic_group",
    "bmi": "body_mass_index bmi_group bmi_band",
    "device": "device_type device_model wearable",
    "steps": "step_count total_steps step_total daily_steps steps_count n_steps num_steps",
    "heart_rate": "hr bpm heart_rate_bpm hr_bpm heart_rate_value pulse",
    "resting_heart_rate": "resting_hr rhr rest_hr resting_pulse resting_heart_rate_bpm",
    "sleep_minutes": (
        "minutes_asleep total_minutes_asleep total_asleep_minutes sleep_min sleep_mins "
        "total_sleep_minutes sleep_duration_minutes sleep_duration_min"
    ),
}
# Any other unit may change the meaning, as in "Steps (thousands)" or "Time (UTC)".
_USUAL_UNIT = re.compile(
    r"[(\[](n|count|steps|bpm|beats/min|h|hours|min|minutes|m?s|y|yrs|years|kg/m\^?[2²]|%|kcal|°c|local)[)\]]$",
    re.IGNORECASE,
)
_LISTED = 30


@lru_cache(maxsize=65_536)
def column_key(name: str) -> str:
    """Return a column's name without letter case, spaces or punctuation.

    Examples
    --------
    >>> column_key("Resting heart-rate ") == column_key("resting_heart_rate")
    True
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=65_536)
def snake_name(name: str) -> str:
    """Return a name as a cohort spells it, so that two spellings give one column.

    Examples
    --------
    >>> snake_name("Heart Condition?"), snake_name("caloriesOut"), snake_name("SpO2")
    ('heart_condition', 'calories_out', 'spo2')
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", words).strip("_").lower() or "unnamed"


def match_column(columns: Sequence[str], name: str, *, synonyms: bool = True) -> str | None:
    """Return the column that is `name` in some spelling, or None.

    The exact name wins, then another spelling of it, then a usual synonym. Its usual unit may
    follow in brackets.

    Examples
    --------
    >>> match_column(["Subject ID", "Steps (count)"], "participant")
    'Subject ID'
    >>> match_column(["Subject ID", "Steps (count)"], "steps")
    'Steps (count)'
    """
    if name in columns:
        return name
    indexes = _indexes(tuple(columns))
    for wanted in (name, *(_SYNONYMS.get(name, "").split() if synonyms else ())):
        for index in indexes:
            found = index.get(column_key(wanted), [])
            if len(found) > 1:
                raise InputError(
                    f"The columns {found[0]!r} and {found[1]!r} could both be {name!r}. Rename one of them."
                )
            if found:
                return found[0]
    return None


@lru_cache(maxsize=64)
def _indexes(columns: tuple[str, ...]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Return the columns by their key, and by their key without a unit."""
    whole: dict[str, list[str]] = {}
    bare: dict[str, list[str]] = {}
    for column in columns:
        whole.setdefault(column_key(column), []).append(column)
        without_unit = _USUAL_UNIT.sub("", unicodedata.normalize("NFKC", column))
        bare.setdefault(column_key(without_unit), []).append(column)
    return whole, bare


def find_column(frame: pl.DataFrame | Sequence[str], name: str, *, table: str = "The table") -> str:
    """Return the column that a user means by `name`, or refuse with the columns that exist.

    Examples
    --------
    >>> find_column(pl.DataFrame({"True Label": [1]}), "true_label")
    'True Label'
    """
    columns = frame.columns if isinstance(frame, pl.DataFrame) else frame
    found = match_column(columns, name, synonyms=False)
    if found is None:
        listed = ", ".join(repr(column[:60]) for column in columns[:_LISTED])
        more = f" and {len(columns) - _LISTED} more" if len(columns) > _LISTED else ""
        raise InputError(f"{table} has no column {name!r}. Its columns are {listed}{more}.")
    return found
