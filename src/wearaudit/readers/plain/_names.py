"""Guess the signals, attributes and bookkeeping of a table from the names of its columns."""

import re
from collections.abc import Sequence

import polars as pl

from wearaudit.cohort import SIGNALS
from wearaudit.readers._units import is_unit_of
from wearaudit.readers.plain._column import KEY_ROLES, Column
from wearaudit.readers.plain._table_set import TableSet
from wearaudit.tables import column_key, identifier_reason_by_name, match_column, snake_name

KNOWN_ATTRIBUTES = ("sex", "age", "ethnicity", "bmi", "device", "timezone")

# Beside the synonyms that `match_column` knows. Without a unit, `sleep` may as well be a rating.
_SPELLINGS = {
    "sleep_minutes": ("sleep_hours", "hours_asleep", "sleep_duration", "total_sleep_duration", "total_sleep"),
    "activity": ("activity_counts", "activity_count"),
}
_UNIT_IN_NAME = re.compile(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]")
_BOOKKEEPING = re.compile(r"redcap_(?!data_access_group)\w+|measurementday|n_hours|file_?name")
_FORM_STATES = r"^([012]([.,]0+)?|Incomplete|Unverified|Complete)$"
_ROW_INDEX = re.compile(r"index|row(_?(id|no|number|index))?|level_0|unnamed|x|no|1")
# The sample of a wider table has too few rows to show a row index that is not named as one.
_MOST_COLUMNS_SEARCHED = 1000
# A person ticks one box of these, or else is of several; other lists of boxes are a question each.
_ONE_ANSWER = re.compile(r"(?i)\w*(race|ethnic|gender|sex)\w*___\w+")


def name_columns(table_set: TableSet, columns: list[Column], *, timed: bool) -> None:
    """Give every column that is no key its name in the cohort, and a role where its name settles one."""
    if table_set.declaration.other_columns == "ignore":
        for column in columns:
            if column.open and not column.stated.model_fields_set:
                column.become("ignore", "it is not declared")
    name_known(columns, (*SIGNALS, *KNOWN_ATTRIBUTES))
    _set_aside(table_set, [column for column in columns if column.open])
    taken = {column.name for column in columns if column.role in KEY_ROLES}
    taken |= {"participant", *(("date", "day", "time", "weekday", "second") if timed else ())}
    for column in sorted(columns, key=lambda column: not column.name):
        if column.role not in (*KEY_ROLES, "ignore"):
            column.name = snake_name(column.header) if column.role == "checkbox" else column.name
            column.name = column.name or snake_name(column.header)
            while column.name in taken:
                column.name += "_2"
            taken.add(column.name)


def name_known(columns: Sequence[Column], names: Sequence[str]) -> None:
    """Give our names to the columns that are spelt like them, with the unit that follows in brackets."""
    unnamed = {c.header: c for c in columns if not c.name and c.role in (None, "signal", "attribute")}
    taken = {column.name for column in columns}
    split = {header: match for header in unnamed if (match := _UNIT_IN_NAME.fullmatch(header))}
    for ours in names:
        if ours in taken:
            continue
        spellings = (ours, *_SPELLINGS.get(ours, ()))
        headers = list(unnamed)
        found = next(filter(None, (match_column(headers, name) for name in spellings)), None)
        if not found and ours in SIGNALS:
            spellings += ("sleep",) if ours == "sleep_minutes" else ()
            bare = {
                m[1]: h for h, m in split.items() if h in unnamed and is_unit_of(m[2], SIGNALS[ours].unit)
            }
            found = next((bare[b] for name in spellings if (b := match_column(list(bare), name))), None)
        if found:
            column = unnamed.pop(found)
            column.name = ours
            if found in split and ours in SIGNALS and is_unit_of(split[found][2], SIGNALS[ours].unit):
                column.unit = column.unit or split[found][2]


def _set_aside(table_set: TableSet, columns: list[Column]) -> None:
    """Find row numbers, the bookkeeping of REDCap and GGIR, and identifiers."""
    from_redcap = any(re.search("(?i)^record.?id$|^redcap_|___", header) for header in table_set.columns)
    names = {column: snake_name(column.header) for column in columns}
    forms = {column for column, name in names.items() if from_redcap and name.endswith("_complete")}
    narrow = len(table_set.columns) <= _MOST_COLUMNS_SEARCHED
    indexes = {column for column, name in names.items() if narrow or _ROW_INDEX.fullmatch(name)}
    sampled = [column.header for column in forms | indexes]
    sample = table_set.sample(sampled) if sampled else pl.DataFrame()
    onset = column_key(table_set.tables.options.onset or "")
    for column, name in names.items():
        if _BOOKKEEPING.fullmatch(name) or (
            column in forms and sample[column.header].str.contains(_FORM_STATES).all()
        ):
            column.become("ignore", "it is bookkeeping")
        elif column in indexes and _is_row_index(sample[column.header], name):
            column.become("ignore", "it numbers the rows")
        elif _ONE_ANSWER.fullmatch(column.header):
            column.become("checkbox")
        elif column_key(name) != onset and (reason := identifier_reason_by_name(name)):
            column.become("identifier", reason)


def _is_row_index(values: pl.Series, name: str) -> bool:
    named = bool(_ROW_INDEX.fullmatch(name))
    if not named and (len(values) < 20 or (values[0], values[1]) not in (("0", "1"), ("1", "2"))):
        return False
    numbers = values.cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.is_empty() or not numbers.is_unique().all():
        return False
    return named or (numbers.diff() == 1).all()
