"""Read plain tables by what is declared and guessed of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import polars as pl

from wearaudit.cohort import SIGNALS, ColumnAccount, Dropped, FileAccount, Identifier, Part, Piece
from wearaudit.errors import InputError
from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._illness import illness_labels
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._plausibility import ACCEPT_LOSS, is_large_loss
from wearaudit.readers._reader import Reader
from wearaudit.readers._saved import GUESSED_ENCODING, SavedTables
from wearaudit.readers._source import Source
from wearaudit.readers.plain._attributes import checkbox_field
from wearaudit.readers.plain._checks import ValueChecks, check_codes
from wearaudit.readers.plain._column import Column, with_role
from wearaudit.readers.plain._days import Calendars
from wearaudit.readers.plain._files import declared_files, plain_files
from wearaudit.readers.plain._keys import lacking
from wearaudit.readers.plain._open import TableOpener, open_declared
from wearaudit.readers.plain._plan import ReadingPlan
from wearaudit.readers.plain._planning import NO_PARTICIPANT_COLUMN, has_column, plan_table
from wearaudit.readers.plain._rows import NO_DAY, RowReader
from wearaudit.readers.plain._table_set import NO_PARTICIPANT
from wearaudit.tables import TableSource

_STORED_ROLES = ("signal", "signal_on_day", "label", "numeric_label", "attribute")


def declared_parts(
    tables: SavedTables,
    declared: Sequence[tuple[FileDeclaration, Sequence[File]]],
    participant: Callable[[File], str] | None = None,
) -> Iterator[Part]:
    """Read files, each under a declaration. What that leaves out is guessed, and the user's beats it.

    Parameters
    ----------
    declared
        Declarations, each with its files. Their `pattern` plays no part, and a declared column that a file
        lacks is left out. Tables share their time zones and day numbers only within one call.
    participant
        Gives each file's participant, in place of a column or a path.
    """
    yield from _parts(tables, open_declared(tables, declared, participant))


def table_parts(tables: SavedTables, files: list[File]) -> Iterator[Part]:
    """Read some files of an import as plain tables."""
    return declared_parts(tables, [(FileDeclaration(), files)])


def frame_parts(frames: Mapping[str, TableSource], source: Source, options: ReadOptions) -> Iterator[Part]:
    """Read frames as plain tables. Each one's key stands for the name of its file."""
    tables = SavedTables(source, options)
    opener = TableOpener(tables)
    opener.open_frames(frames)
    yield from _parts(tables, opener)
    yield from tables.finish()


def readable_files(source: Source, options: ReadOptions, *, named: bool = False) -> list[File]:
    """Return the files that are tables by their extension, and by their name if `named`, or are declared."""
    tables = {*plain_files(source, named=named), *declared_files(source, options.declarations)}
    return [file for file in source.files if file in tables]


def _read(source: Source, options: ReadOptions) -> Iterator[Part]:
    tables = SavedTables(source, options)
    yield from table_parts(tables, readable_files(source, options))
    yield from tables.finish()


def _parts(tables: SavedTables, opener: TableOpener) -> Iterator[Part]:
    plans = [plan_table(table_set) for table_set in opener.sets()]
    _check_unread(plans)
    _share_numeric_labels(plans)
    read = [plan for plan in plans if not plan.unread]
    days, checks = Calendars(any(plan.calendar for plan in read), tables.options.timezone), ValueChecks()
    for plan in read:
        if plan.attributes is not None:
            days.learn_zones(plan.attributes)
    reports: list[pl.DataFrame] = []
    # The dates of day numbers must be known before they are needed.
    for plan in sorted(read, key=lambda plan: (plan.kind != "participants", not plan.calendar)):
        rows = RowReader(plan, days, checks)
        if plan.kind != "participants":
            yield from rows.parts()
            if (report := rows.report()) is not None:
                reports.append(report)
        yield from _participants(plan)
        yield from _account(plan, list(rows.variables.values()))
        _check_rows(plan)
    checks.check()
    yield from illness_labels(reports, days.key)
    yield from days.finish()
    yield from opener.report()
    for plan in plans:
        if plan.unread:
            files = plan.table_set
            tables.source.ledger.accounted.update(member.file for member in files.members)
            yield FileAccount(file=files.name, n_files=len(files.members), reason=plan.unread)
            if plan.unread != NO_PARTICIPANT_COLUMN:
                yield Dropped(f"rows of a table that was not read: {plan.unread}", plan.counts.n_rows)


def _check_unread(plans: list[ReadingPlan]) -> None:
    """Refuse to pass over tables without participants, where they seem to be the study's data."""
    has_days = any(plan.kind != "participants" for plan in plans)
    for plan in plans:
        if plan.unread != NO_PARTICIPANT_COLUMN:
            continue
        files = plan.table_set
        dated = has_column(files, "date", "day", "time")
        measured = dated and has_column(files, *SIGNALS)
        # Somebody who gives a frame means it to be read.
        needed = files.members[0].file is None or all(other.unread for other in plans)
        if needed or (dated and not has_days) or (measured and len(files.members) > 1):
            raise lacking(files, "'participant'", "participant")


def _share_numeric_labels(plans: list[ReadingPlan]) -> None:
    """A label that is a number in one table is one in all, even where it happens to be 0 or 1."""
    numeric = {column.name for plan in plans for column in with_role(plan.columns, "numeric_label")}
    for plan in plans:
        for column in with_role(plan.columns, "label"):
            if column.name in numeric:
                column.become("numeric_label", column.remark)


def _participants(plan: ReadingPlan) -> Iterator[Part]:
    yield from (Identifier(column.name, column.remark) for column in with_role(plan.columns, "identifier"))
    yield from plan.notes
    if plan.attributes is None:
        return
    attributes = with_role(plan.columns, "attribute")
    check_codes(plan.table_set, plan.attributes, attributes)
    vetted = tuple(column.name for column in attributes if column.stated.role == "attribute")
    yield Piece("participants", plan.attributes, origin=plan.table_set.name, vetted=vetted)


def _account(plan: ReadingPlan, variables: list[Column]) -> Iterator[Part]:
    saved = plan.saved or plan
    files, left_out = saved.table_set, +saved.counts.left_out
    if plan.saved:
        left_out += plan.counts.left_out
    yield from (Dropped(reason, count) for reason, count in left_out.items())
    yield Dropped("missing-value codes", plan.counts.n_codes)
    members = [member for member in files.members if not member.skipped]
    stated = files.declaration.encoding or files.tables.options.encoding
    if not stated and any(member.table.encoding == "cp1252" for member in members):
        yield GUESSED_ENCODING
    ledger = files.tables.source.ledger
    ledger.accounted.update(member.file for member in members)
    if (
        saved.guessed_participant
        and plan.kind in ("daily", "intraday")
        and files.participant
        and not plan.saved
    ):
        ledger.guessed_participants[files.name] = (files.participant.header, plan.counts.n_rows)
    columns = tuple(map(_column_account, [*plan.all_columns(), *variables]))
    if members:
        yield FileAccount(
            file=files.name,
            n_files=len(members),
            table=plan.kind,
            n_rows=saved.counts.n_rows,
            left_out=dict(left_out),
            columns=columns,
        )


def _column_account(column: Column) -> ColumnAccount:
    name = checkbox_field(column) if column.role == "checkbox" else ""
    name = column.name if column.role in _STORED_ROLES else name
    known = SIGNALS.get(name) if column.role in ("signal", "signal_on_day") else None
    missing = f"missing: {', '.join(column.missing)}" if column.missing else ""
    return ColumnAccount(
        name=column.header,
        role=column.role or "ignore",
        stored_as=name,
        unit=column.unit or (known.unit if known else ""),
        remark="; ".join(filter(None, (column.remark, missing))),
    )


def _check_rows(plan: ReadingPlan) -> None:
    """Refuse a table of which a large part has no participant, or no day."""
    saved = plan.saved or plan
    files = saved.table_set
    if "lost_values" in files.tables.options.declarations.accept:
        return
    n_nameless, n_undated = saved.counts.left_out[NO_PARTICIPANT], plan.counts.left_out[NO_DAY]
    if files.participant and is_large_loss(n_nameless, saved.counts.n_rows):
        raise InputError(
            f"{n_nameless:,} of the {saved.counts.n_rows:,} rows of {files.name} have no participant, and "
            f"would be lost. {ACCEPT_LOSS} If a participant is written only on their first row, say so "
            "there instead:" + files.advice_on({files.participant: 'role = "participant", fill_down = true'})
        )
    if is_large_loss(n_undated, plan.counts.n_rows):
        raise InputError(
            f"{n_undated:,} of the {plan.counts.n_rows:,} rows of {files.name} have values but no date or "
            "time, and would be lost. If another column says when they are, name it with --column "
            "date=NAME. If a date is written only on its first row, declare fill_down = true for its "
            f"column. {ACCEPT_LOSS}"
        )


READER = Reader(
    "plain",
    "tables named participants, daily, labels, intraday*, symptoms or tests, or one table of any name",
    lambda source: bool(plain_files(source, named=False)),
    _read,
    priority=0,
)
