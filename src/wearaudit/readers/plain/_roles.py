"""Sort the columns of a table with days into signals, labels, attributes and identifiers."""

import re

import polars as pl

from wearaudit.cohort import SIGNALS, Note
from wearaudit.errors import InputError
from wearaudit.readers._declarations import TableKind
from wearaudit.readers._illness import symptom_columns
from wearaudit.readers._sleep_unit import sleep_unit
from wearaudit.readers.plain._attributes import settle_attributes, usual_values
from wearaudit.readers.plain._column import (
    HOURS_AND_MINUTES,
    KEY_ROLES,
    YES_NO,
    Column,
    with_role,
)
from wearaudit.readers.plain._files import subject_of
from wearaudit.readers.plain._keys import lacking
from wearaudit.readers.plain._names import KNOWN_ATTRIBUTES, name_columns, name_known
from wearaudit.readers.plain._plan import ReadingPlan
from wearaudit.readers.plain._survey import Contents, survey
from wearaudit.tables import NO_NUMBER, identifier_reason, snake_name, yes_no

_CHANGING_TEXT = "it holds text that changes within a person"
_ANSWER = r"(?i)^([-+\d.,][-+\d.,e]*|[yntf]|yes|no|true|false|pos.*|neg.*|n/?a)$"
_RESULTS = ("test_result", "result", "positive", "test_positive", "pcr_result")
# With fewer values, numbers are as likely to be codes, such as 1 for yes and 2 for no.
_FEWEST_NUMERIC_VALUES = 4
# Text that changes in a larger share of people describes days, not persons.
_MOST_CHANGING = 0.1
_HIGHEST_RATING = 10


def guess_roles(plan: ReadingPlan, named: TableKind | None) -> None:
    """Give a role to each column that has none. `named` is the kind of table that it claims to be."""
    table_set, columns = plan.table_set, plan.columns
    _name_lone_value(plan)
    name_columns(table_set, columns, timed=True)
    add_study_codes(plan)
    if (
        not with_role(columns, "label", "numeric_label")
        and not _guess_illness(plan, named)
        and named == "labels"
    ):
        _guess_labels(plan)
    for column in with_role(columns, None):
        known = column.name in SIGNALS and (column.name != "activity" or column.stated.name or column.remark)
        if known or column.stated.count is not None or column.stated.running_total or column.stated.combine:
            column.become("signal", column.remark)
    _guess_by_contents(plan)
    _find_numeric_labels(plan)
    for column in with_role(columns, "signal"):
        _guess_sleep_unit(plan, column)
    if changing := [column.header for column in columns if column.remark == _CHANGING_TEXT]:
        more = f" and {len(changing) - 10:,} more" if len(changing) > 10 else ""
        names = ", ".join(changing[:10])
        plan.notes.append(
            Note(f"Columns that hold text and change within a person were not read: {names}{more}.")
        )


def _name_lone_value(plan: ReadingPlan) -> None:
    """Name a column `value` after its file, if no other column says what it holds."""
    table_set, keys = plan.table_set, plan.keys
    value = keys.get("value") or next(
        (c for c in plan.columns if c.open and snake_name(c.header) == "value"), None
    )
    if value is None or "variable" in keys:
        return
    subject = Column(subject_of(table_set.title, names_participant=table_set.named_by_path))
    if not subject.header and plan.kind == "intraday":
        raise InputError(
            f"{table_set.name} does not say which signal its values are. Use, say, --column steps=value."
        )
    name_known([subject], list(SIGNALS))
    value.role, value.name = None, subject.name or snake_name(subject.header or "value")
    if plan.kind in ("daily", "intraday") and subject.header:
        value.become("signal", "named by the file")


def _guess_illness(plan: ReadingPlan, named: TableKind | None) -> bool:
    """Find the columns of a diary or of tests, and tell whether that is what the table holds."""
    free = {c.name: c for c in with_role(plan.columns, None) if c.stated.count is None and not c.unit}
    measured = plan.kind == "intraday" or any(column.name in SIGNALS for column in plan.columns)
    if named in ("symptoms", "tests") or (named is None and not measured):
        asked = [name for names in symptom_columns(list(free)).values() for name in names]
        for name in {*asked, "symptoms"} & free.keys():
            free[name].become("symptom")
        results = _RESULTS if named == "tests" else ("test_result", "test_positive", "pcr_result")
        result = next((free[name] for name in results if name in free), None)
        if result and not with_role(plan.columns, "test_result"):
            result.become("test_result")
    found = bool(with_role(plan.columns, "symptom", "test_result"))
    if named == "tests" and not found:
        raise lacking(plan.table_set, "'result'", "result")
    for column in with_role(plan.columns, None) if found and plan.kind != "intraday" else ():
        if column.name not in SIGNALS and named != "daily":
            column.become("ignore", "the table is a diary or holds tests")
    return found


def _guess_labels(plan: ReadingPlan) -> None:
    """Take all columns of a labels table for labels, but those of remarks and attributes."""
    free = with_role(plan.columns, None)
    sample = plan.table_set.sample([column.header for column in free])
    answers = [
        column
        for column in free
        if column.name not in ("sex", "age", "bmi")
        and (
            column.stated.values
            or 2 * sample[column.header].str.contains(_ANSWER).sum() >= sample[column.header].count()
        )
    ]
    for column in answers or free:
        column.become("label")


def _find_numeric_labels(plan: ReadingPlan) -> None:
    guessed = [column for column in with_role(plan.columns, "label") if column.stated.role is None]
    seen: dict[Column, set[str]] = {column: set() for column in guessed}
    for rows in plan.table_set.batches(text=guessed) if guessed else ():
        for column, values in seen.items():
            values.update(rows[column.name].unique().drop_nulls().head(1000))
    for column, values in seen.items():
        text = pl.Series(sorted(values.difference(NO_NUMBER)), dtype=pl.String)
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        if numbers.n_unique() >= _FEWEST_NUMERIC_VALUES + numbers.has_nulls() and 2 * numbers.count() > len(
            text
        ):
            column.become("numeric_label", column.remark)


def _guess_by_contents(plan: ReadingPlan) -> None:
    """Sort the remaining columns by what they hold and whether it changes within a person."""
    table_set = plan.table_set
    surveyed = with_role(plan.columns, None, "attribute", "checkbox", "timezone")
    sure = {column.name for column in surveyed if column.role or column.name in KNOWN_ATTRIBUTES}
    found = survey(table_set, surveyed, sure)
    cells, changing = usual_values(found.values)
    for column in surveyed:
        contents, share = found.contents[column.name], changing.get(column.name, 0.0)
        is_text = not contents.numeric and yes_no(contents.distinct_words) is None
        steady = not contents.changes and share <= (_MOST_CHANGING if is_text else 0)
        if column.role is None:
            _sort_column(column, contents, steady=column.name in sure or steady)
        if share and column.role == "attribute":
            column.remark = "it changes within some people, who got their commonest value"
            participants = f"{share * cells[column.name].count():,.0f} participants"
            plan.notes.append(
                Note(f"{column.header} changes within {participants}. Each got their commonest value.")
            )
    if cells.width > 1:
        plan.attributes, notes = settle_attributes(table_set, plan.columns, cells, plan.counts)
        plan.notes += notes
    device = next((column for column in surveyed if column.name == "device"), None)
    if device and changing.get("device") and plan.kind == "intraday" and "source" not in plan.keys:
        device.become("source", "it changes within a person, and also gives the attribute device")


def _sort_column(column: Column, contents: Contents, *, steady: bool) -> None:
    counts_activity = (
        column.name == "activity" and contents.numeric and not 0 < contents.high <= _HIGHEST_RATING
    )
    answers = not contents.numeric and yes_no(contents.distinct_words) is not None
    if not contents.n_filled:
        column.become("ignore", "it is empty")
    elif _is_unix_time(column, contents):
        column.become("ignore", "it is a further column of times")
    elif counts_activity:
        column.become("signal")
    elif steady:
        column.become("attribute")
    elif re.search("(^|_)id$", column.name):
        column.become("identifier", "record numbers")
    elif contents.numeric or answers:
        column.become("signal")
        column.unit = YES_NO if answers else column.unit
        column.name = "activity_level" if column.name == "activity" else column.name
    elif 2 * contents.n_numbers < contents.n_filled and (reason := identifier_reason(contents.words)):
        column.become("identifier", reason)
    else:
        column.become("ignore", _CHANGING_TEXT)


def _is_unix_time(column: Column, contents: Contents) -> bool:
    """Tell whether all values are the seconds or milliseconds since 1970 of the years 2001 to 2065."""
    scales = (
        (1, 1000) if re.search("time|stamp|unix|epoch|utc|date|start|end|_at$|^ts", column.name) else (1000,)
    )
    return contents.numeric and any(1e9 * n <= contents.low <= contents.high <= 3e9 * n for n in scales)


def _guess_sleep_unit(plan: ReadingPlan, column: Column) -> None:
    """Tell from its values the unit of a night's sleep, where its name does not."""
    if column.name != "sleep_minutes" or column.unit or plan.kind == "intraday":
        return
    cells = plan.table_set.sample([column.header]).to_series().drop_nulls()
    if 2 * cells.str.contains(r"^\d\d?:\d\d").sum() > len(cells):
        column.unit = HOURS_AND_MINUTES
    elif "min" not in column.header.lower() and column.remark != "named by the file":
        for rows in plan.table_set.batches(numbers=[column]):
            if unit := sleep_unit(rows[column.name], column.header):
                column.unit, column.remark = unit, "its unit goes by its size"
                plan.notes.append(
                    Note(f"Sleep in column {column.header!r} was read as {unit}, going by its size.")
                )
                break


def add_study_codes(plan: ReadingPlan) -> None:
    """Give the missing-value codes of the file and the study to each column that declares none."""
    codes = (*plan.table_set.declaration.missing, *plan.table_set.tables.options.declarations.missing)
    for column in plan.columns:
        holds_values = column.role == "value" or column.role not in (*KEY_ROLES, "ignore", "identifier")
        if holds_values and column.stated.missing is None:
            column.missing = codes
