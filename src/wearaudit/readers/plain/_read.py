"""Read a folder of plain tables, or one such table."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

import polars as pl

from wearaudit.cohort import SIGNALS, Identifier, Note, Part, Piece
from wearaudit.readers._damage import DamageLog
from wearaudit.readers._file import File
from wearaudit.readers._illness import (
    answered_symptoms,
    illness_labels,
    listed_symptoms,
    positive_tests,
    symptom_columns,
)
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._reader import Reader
from wearaudit.readers._saved import SavedTables, label_values
from wearaudit.readers._sleep_unit import SleepColumn
from wearaudit.readers._source import Source
from wearaudit.readers.plain._days import Days
from wearaudit.readers.plain._files import plain_files, role_of
from wearaudit.readers.plain._intraday import intraday_pieces, signal_column, source_labels
from wearaudit.readers.plain._keys import Keys, find_keys, lacking, settle_keys
from wearaudit.readers.plain._roles import Roles, data_columns, sort_columns
from wearaudit.tables import Table, TableSource, identifier_reason, match_column, sheet_headers

_RESULTS = ("test_result", "result", "positive", "test_positive", "pcr_result")


@dataclass(frozen=True)
class _Plain:
    guard: Callable[[], AbstractContextManager[None]]
    table: Table
    title: str
    role: str | None
    keys: Keys


def _read(source: Source, options: ReadOptions) -> Iterator[Part]:
    tables = SavedTables(source, options)
    yield from table_parts(tables, plain_files(source, named=False))
    yield from tables.finish()


def table_parts(tables: SavedTables, files: list[File]) -> Iterator[Part]:
    """Read some files of an import as plain tables."""
    found = yield from _open_all(tables, files)
    yield from _parts(tables, found)


def frame_parts(frames: Mapping[str, TableSource], options: ReadOptions) -> Iterator[Part]:
    """Read frames as plain tables. Each one's key stands for the name of its file."""
    tables = SavedTables(Source("frames", (), False, DamageLog(skip=False)), options)
    found = []
    for title, frame in frames.items():
        table = tables.open(frame)
        if (keys := find_keys(tables, table, role_of(title))) is None:
            raise lacking(table, "'participant'", "participant")
        found.append(_Plain(nullcontext, table, title, role_of(title), keys))
    yield from _parts(tables, found)
    yield from tables.finish()


def _parts(tables: SavedTables, found: list[_Plain]) -> Iterator[Part]:
    days = Days(any(plain.keys.calendar for plain in found), tables.options.timezone)
    reports: list[pl.DataFrame] = []
    # People's zones, and the dates of their day numbers, must be known before they are needed.
    for plain in sorted(found, key=lambda plain: (plain.keys.timed, not plain.keys.calendar)):
        with plain.guard():
            yield from _table_parts(tables, plain, days, reports)
    yield from illness_labels(reports, days.key)
    yield from days.finish()
    if max(Counter(plain.title for plain in found if plain.role).values(), default=0) > 1:
        yield Note("Tables of the same name in several folders or sheets were read as one study.")


def _open_all(tables: SavedTables, files: list[File]) -> Generator[Note, None, list[_Plain]]:
    found, others, n_sheets_left = [], [], 0
    for file in files:
        guard = partial(tables.source.reading, file, f"a table of {role_of(file.stem) or 'plain'} rows")
        with guard():
            sheets, n_left = _sheets(file)
            n_sheets_left += n_left
            for sheet in sheets:
                title = sheet.lower() if sheet and role_of(sheet) else file.stem
                table, role = tables.open(file, sheet), role_of(title)
                keys = find_keys(tables, table, role)
                if keys is None and role:
                    raise lacking(table, "'participant'", "participant")
                if keys is None:
                    others.append(table)
                elif role or len(table.columns) > 1:
                    found.append(_Plain(guard, table, title, role, keys))
    if others and not found:
        raise lacking(others[0], "'participant'", "participant")
    if others:
        yield Note(f"Tables without a participant column were not read: {len(others)}.")
    if n_sheets_left:
        yield Note(f"Further sheets with other columns were not read: {n_sheets_left}.")
    return found


def _sheets(file: File) -> tuple[list[str | None], int]:
    """Return the sheets to read, and how many others have participants.

    Where no sheet is named as a table, the first with participants is read, and those that continue it.
    """
    if file.suffix != ".xlsx":
        return [None], 0
    with file.open() as stream:
        headers = sheet_headers(stream, file.name)
    keyed = [name for name, columns in headers.items() if match_column(columns, "participant")]
    if named := [name for name in headers if role_of(name)]:
        return [*dict.fromkeys(named + keyed)], 0
    alike = [name for name in keyed if set(headers[name]) == set(headers[keyed[0]])]
    return [*alike] or [None], len(keyed) - len(alike)


def _table_parts(
    tables: SavedTables, plain: _Plain, days: Days, reports: list[pl.DataFrame]
) -> Iterator[Part]:
    table, keys = plain.table, plain.keys
    columns = data_columns(tables, table, keys)
    if not keys.timed:
        yield from _participants(tables, plain, columns, days)
        return
    labels = {tables.asked_for(table, name) for name in tables.options.labels} - {""}
    asked = {} if labels else _illness_columns(plain, columns)
    if asked:
        reports.append(_report(tables, plain, asked, days))
        columns = {ours: theirs for ours, theirs in columns.items() if ours in SIGNALS}
    elif plain.role == "labels":
        labels = labels or _label_columns(table, columns)
    long = signal_column(columns) if keys.intraday else {}
    roles = sort_columns(table, keys, {o: t for o, t in columns.items() if t not in long.values()}, labels)
    yield from (Identifier(name, reason) for name, reason in roles.identifiers.items())
    if roles.unread:
        yield Note(
            f"Columns that hold text and change within a person were not read: {', '.join(roles.unread)}."
        )
    if roles.attributes is not None:
        days.learn_zones(roles.attributes)
        yield Piece("participants", roles.attributes)
    yield from _rows(tables, plain, roles, long, days)


def _participants(tables: SavedTables, plain: _Plain, columns: dict[str, str], days: Days) -> Iterator[Part]:
    if plain.role is None and SIGNALS.keys() & columns.keys():
        raise lacking(plain.table, "'date', 'day' or 'time'", "date")
    people = plain.table.read(text=plain.keys.text, inferred=columns)
    if plain.role != "participants" and people.unique().height > 1.5 * people["participant"].n_unique():
        yield Note("A table with several rows a person but no date was not read.")
        return
    days.learn_zones(people)
    yield Piece("participants", people)


def _label_columns(table: Table, columns: dict[str, str]) -> set[str]:
    """Return all columns of a labels table but those of remarks and attributes."""
    sample = table.sample(columns)
    answer = r"(?i)^([-+\d.,][-+\d.,e]*|[yntf]|yes|no|true|false|pos.*|neg.*|n/?a)$"
    found = {
        theirs
        for ours, theirs in columns.items()
        if ours not in ("sex", "age", "bmi")
        and not identifier_reason(sample[ours].clear())
        and 2 * sample[ours].str.contains(answer).sum() >= sample[ours].count()
    }
    return found or set(columns.values())


def _illness_columns(plain: _Plain, columns: dict[str, str]) -> dict[str, str]:
    """Return the columns of a diary or of tests, if that is what the table holds."""
    if plain.role not in ("symptoms", "tests") and (plain.role or SIGNALS.keys() & columns.keys()):
        return {}
    asked = {ours: columns[ours] for names in symptom_columns(list(columns)).values() for ours in names}
    if "symptoms" in columns:
        asked["symptoms"] = columns["symptoms"]
    results = _RESULTS if plain.role == "tests" else ("test_result", "test_positive", "pcr_result")
    if result := next((name for name in results if name in columns), None):
        asked["result"] = columns[result]
    if plain.role == "tests" and not asked:
        raise lacking(plain.table, "'result'", "result")
    return asked


def _report(tables: SavedTables, plain: _Plain, asked: dict[str, str], days: Days) -> pl.DataFrame:
    # Read whole, since only a whole column shows whether it is graded.
    rows = plain.table.read(**plain.keys.kinds(text=asked))
    rows = days.place(settle_keys(rows, plain.keys, plain.table.name), plain.table)
    report = rows.select("participant", days.key)
    symptoms = listed_symptoms(rows["symptoms"]) if "symptoms" in asked else pl.DataFrame()
    report = report.with_columns(*symptoms).with_columns(*answered_symptoms(rows))
    if "result" in asked:
        report = report.with_columns(positive_tests(rows["result"].alias(asked["result"])))
    return report


def _rows(
    tables: SavedTables, plain: _Plain, roles: Roles, long: dict[str, str], days: Days
) -> Iterator[Part]:
    table, keys = plain.table, plain.keys
    if not (roles.signals or roles.answers or roles.labels):
        return
    kinds = keys.kinds(numbers=roles.signals, text=roles.answers | roles.labels | long)
    sleep_name = roles.signals.get("sleep_minutes", "min")
    sleep = SleepColumn(sleep_name)
    sources = source_labels(table, keys.text) if "source" in keys.text else {}
    for batch in tables.stream(table, **kinds):
        rows = days.place(settle_keys(batch, keys, table.name), table)
        rows = rows.with_columns(
            label_values(rows[ours]).cast(pl.Float64).alias(ours) for ours in roles.answers
        )
        if "min" not in sleep_name.lower() and not keys.intraday:
            rows = sleep.in_minutes(rows)
        signals = [*roles.signals, *roles.answers]
        day = ["participant", days.key, *(["weekday"] if "weekday" in rows else [])]
        if roles.labels:
            labels = [
                label_values(rows[ours].alias(theirs)).alias(ours) for ours, theirs in roles.labels.items()
            ]
            frame = rows.select(*day[:2], *labels)
            yield Piece("labels", frame.group_by(day[:2]).max() if keys.intraday else frame)
        if keys.intraday:
            yield from intraday_pieces(rows, signals, sources, plain.title, table.name)
            if "weekday" in rows:
                yield Piece("daily", rows.select(day).unique())
        elif signals:
            yield Piece("daily", rows.select(*day, *signals))
    yield from sleep.notes()


READER = Reader(
    "plain",
    "tables named participants, daily, labels, intraday*, symptoms or tests, or one table of any name",
    lambda source: bool(plain_files(source, named=False)),
    _read,
    priority=0,
)
