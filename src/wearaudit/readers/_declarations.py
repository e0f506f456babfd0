"""What a user, or a format's reader, declares about a study's tables. Guesses take the same form."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ValidationError, field_validator, model_validator

from wearaudit.config import Settings
from wearaudit.errors import InputError
from wearaudit.tables import DateOrder

TableKind = Literal["participants", "daily", "intraday", "labels", "symptoms", "tests"]
ParticipantFrom = Literal["file", "folder"]
#: The roles that say whose row it is, and when. A table has at most one column of each.
KeyRole = Literal[
    "participant",
    "date",
    "time",
    "day",
    "year",
    "month",
    "day_of_month",
    "clock",
    "hour",
    "minute",
    "second",
    "weekday",
    "utc_offset",
    "timezone",
    "source",
    "valid_hours",
    "variable",
    "value",
    "unit",
]
DataRole = Literal[
    "signal",
    "signal_on_day",
    "label",
    "numeric_label",
    "attribute",
    "checkbox",
    "symptom",
    "test_result",
    "identifier",
    "ignore",
]
Role = KeyRole | DataRole


def _as_text(value: Any) -> Any:
    """Let TOML give a code as a number."""
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


_Text = Annotated[str, BeforeValidator(_as_text)]
_Texts = Annotated[tuple[_Text, ...], BeforeValidator(_as_list)]


class ColumnDeclaration(Settings):
    """One column, or one variable of a long table. What is left out is guessed.

    Attributes
    ----------
    role
        What it holds. A bare string in place of a declaration is the role.
    name
        Its name in the cohort, such as ``steps``.
    unit
        The unit in the file. A known signal is converted from ``h``, ``min``, ``s``, ``ms``, ``h:mm``,
        ``km``, ``mi``, ``ft``, ``kJ``, ``fraction``, ``g``, ``Hz`` or ``°F``. A signal of words is
        ``yes/no``.
    count
        Whether a signal adds up over time, as steps do, or is a level that is averaged. An unknown signal
        is a level by default.
    missing
        The codes that stand for no value, in place of the file's and the study's. ``[]`` says that it has
        none.
    values
        What each code means, such as ``{"1": "male"}``.
    running_total
        Whether each value includes those before it. The increments are stored.
    combine
        What makes one value of several for the same time: ``"sum"``, ``"mean"`` or ``"max"``.
        ``"best_source"`` keeps each hour's best source: a watch, another wearable, a phone, then any other.
        A signal with this or a running total is held in memory until its table has been read.
    fill_down
        Whether an empty cell repeats the one above it.
    noisy
        Whether a release added noise to a signal, so that values outside its possible range are kept.
    """

    role: Role | None = None
    name: str | None = None
    unit: str | None = None
    count: bool | None = None
    missing: _Texts | None = None
    values: dict[str, _Text] = {}  # noqa: RUF012 (Pydantic copies a default.)
    running_total: bool | None = None
    combine: Literal["sum", "mean", "max", "best_source"] | None = None
    fill_down: bool = False
    noisy: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _role_alone(cls, given: Any) -> Any:
        return {"role": given} if isinstance(given, str) else given


class FileDeclaration(Settings):
    """Some files that are laid out alike. What is left out is guessed.

    Attributes
    ----------
    pattern, sheet
        The files, and the sheet if they are workbooks. A pattern is the end of a path, a folder, or a list
        of them, with ``*`` for any text and ``?`` for one character. A file of any extension is read as
        text if the pattern spells that out, as ``*.dat`` does.
    table
        What their rows are: ``participants``, ``daily``, ``intraday``, ``labels``, ``symptoms`` or ``tests``.
    participant_from
        Take each row's participant from the name of its ``"file"`` or ``"folder"``.
    participant_pattern
        A regular expression whose first group is the participant in a file's path, such as ``'sub-(.+)/'``.
    skip_lines, header
        The lines above the table, and the names of its columns if it has no row of them.
    encoding, date_order, decimal
        As for the whole study, for these files alone.
    local_times
        The times are on the local clock, although they are marked as UTC.
    missing
        Codes that stand for no value in any column.
    keep_rows
        For some columns, the values that a row must have to be read, such as ``keep_rows.visit = [1]``.
    columns, variables
        The declarations of columns, and of a long table's variables, by name or by a pattern with ``*``.
    other_columns
        ``"ignore"`` leaves out the columns and variables that are not declared.
    release
        What `export` records of the release that the files are from. If all of a study's tables have the
        same record, the cohort is that kind of release.

    Examples
    --------
    >>> nights = FileDeclaration(table="daily", columns={"Wake": "date", "Asleep": {"unit": "h"}})
    >>> nights.columns["Wake"].role
    'date'
    """

    pattern: _Texts = ("*",)
    sheet: str | None = None
    table: TableKind | None = None
    participant_from: ParticipantFrom | None = None
    participant_pattern: str | None = None
    skip_lines: int = 0
    header: _Texts = ()
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    local_times: bool = False
    missing: _Texts = ()
    keep_rows: dict[str, _Texts] = {}  # noqa: RUF012
    other_columns: Literal["guess", "ignore"] = "guess"
    columns: dict[str, ColumnDeclaration] = {}  # noqa: RUF012
    variables: dict[str, ColumnDeclaration] = {}  # noqa: RUF012
    release: str | None = None

    @field_validator("participant_pattern")
    @classmethod
    def _has_a_group(cls, pattern: str | None) -> str | None:
        try:
            n_groups = 1 if pattern is None else re.compile(pattern).groups
        except re.error:
            n_groups = 0
        if not n_groups:
            raise ValueError("it must be a regular expression with brackets around the participant.")
        return pattern


class StudyDeclaration(Settings):
    """All that a `study.toml` says about reading. An option of the same name beats it.

    Attributes
    ----------
    files
        Every declaration whose pattern fits a file applies to it. Where two disagree, the first holds.
    missing
        Codes that stand for no value in any plain table.
    timezone, date_order, decimal, encoding, participant_from, onset, ignore
        As the reading options of those names.
    onset_days
        The first and last day of an illness, counted from its onset; ``[0, 5]`` by default.
    participant_ids
        ``"loose"`` takes identifiers that differ only in letter case, leading zeros or a trailing ``.0`` for
        one participant, who keeps the first spelling, and ``"exact"`` for two. By default such identifiers
        stop the import.
    accept
        Findings that are true of this study, and so must not stop its import: ``"lost_values"`` or
        ``"unshared_participants"``.
    """

    files: tuple[FileDeclaration, ...] = ()
    ignore: _Texts = ()
    missing: _Texts = ()
    timezone: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    participant_from: ParticipantFrom | None = None
    onset: str | None = None
    onset_days: tuple[int, int] = (0, 5)
    participant_ids: Literal["exact", "loose"] | None = None
    accept: tuple[Literal["lost_values", "unshared_participants"], ...] = ()


def merged(declarations: Sequence[FileDeclaration]) -> FileDeclaration:
    """Return one declaration that says all that several do. Where they disagree, the first holds."""
    if len(declarations) == 1:
        return declarations[0]
    settings: dict[str, Any] = {"columns": {}, "variables": {}}
    for declaration in declarations:
        stated = declaration.model_dump(exclude_unset=True)
        for group in ("columns", "variables"):
            for name, column in stated.pop(group, {}).items():
                settings[group][name] = column | settings[group].get(name, {})
        settings = stated | settings
    return FileDeclaration.model_validate(settings)


def study_declaration(settings: Mapping[str, Any], name: str) -> StudyDeclaration:
    """Return the declarations among the settings of the file `name`, or say what is wrong with them."""
    try:
        return StudyDeclaration.model_validate({k: v for k, v in settings.items() if k != "allow_linkage"})
    except ValidationError as error:
        raise InputError(f"In {name}, {_explain(error.errors()[0])}") from None


def _explain(fault: Mapping[str, Any]) -> str:
    place = [f"number {step + 1}" if isinstance(step, int) else step for step in fault["loc"]]
    where = " > ".join(place) or "the first lines"
    if fault["type"] == "value_error":
        return f"at {where}, {fault['ctx']['error']}"
    return f"{where} is {fault['input']!r}. {fault['msg']}."
