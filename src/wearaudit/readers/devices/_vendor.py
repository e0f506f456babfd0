"""What a vendor's module is given, and how it declares itself."""

import io
import logging
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import polars as pl

from wearaudit.cohort import Dropped, Piece
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._parallel import in_parallel
from wearaudit.readers._saved import SavedTables
from wearaudit.readers._source import Source
from wearaudit.readers.devices._recording import READING_SCHEMA, IntradayRows, Recording
from wearaudit.readers.plain import declared_parts
from wearaudit.tables import STRAY_LINES, DamagedTableError, Table, sheet_as_csv

Value = TypeVar("Value")

_LOG = logging.getLogger("wearaudit")
_ROWS_KEPT_IN_MEMORY = 1000
_COLUMN_OF_PARTICIPANTS = re.compile(
    rb"[,;\t]\W*(?:(?:participant|subject|person|user)[_ ]?(?:id)?|p?id)\W*(?:[,;\t]|$)"
)


@dataclass(frozen=True)
class Export:
    """One person's files from one vendor.

    Attributes
    ----------
    zones
        The time zones that the user gave for single people.
    scratch
        A private folder, made on first use, that lasts until the person's rows have been stored.
    placement
        Where the participants table says that they wore the device.
    tables
        Those that were opened, so that the rows that they left out can be counted.
    """

    source: Source
    participant: str
    zones: Mapping[str, str]
    options: ReadOptions
    scratch: Path
    placement: str | None = None
    tables: list[tuple[File, Table]] = field(default_factory=list)

    def zone(self, stated: str | None = None) -> str | None:
        """Return the zone given for this person, else the one `stated` in their files, else the study's."""
        return self.zones.get(self.participant) or stated or self.options.timezone

    def set_aside(self, frame: pl.DataFrame) -> IntradayRows:
        """Move intraday rows to disk, so that memory does not grow with the size of an export."""
        rows = frame.select(pl.col(name).cast(dtype) for name, dtype in READING_SCHEMA.items())
        days = rows["time"].dt.date().rle().struct["value"].unique()
        if len(rows) <= _ROWS_KEPT_IN_MEMORY:
            return IntradayRows(rows, len(rows), days)
        self.scratch.mkdir(exist_ok=True)
        path = self.scratch / f"{uuid.uuid4()}.arrow"
        rows.write_ipc(path)
        return IntradayRows(pl.scan_ipc(path, glob=False), len(rows), days)

    def each(self, parse: Callable[[File], Value], files: Sequence[File], shown: str) -> Iterator[Value]:
        """Parse some files in order, workbooks as CSV, leaving out the damaged ones if those are skipped."""

        def attempt(file: File) -> list[Value]:
            with self.source.reading(file, shown):
                return [parse(_as_csv(file, self.options.encoding))]
            return []

        for parsed in in_parallel(attempt, files):
            yield from parsed

    def declared_days(
        self, declaration: FileDeclaration, files: Sequence[File], recording: Recording
    ) -> Iterator[pl.DataFrame]:
        """Yield the `date` and signals of each of some tables of days, and count what was left out."""
        for file in files:
            warn_of_cut(file)
            tables = SavedTables(self.source, replace(self.options, columns={}, labels=()))
            for part in declared_parts(tables, [(declaration, [file])], lambda file: self.participant):
                if isinstance(part, Dropped):
                    _count(recording, file, {part.reason: part.count})
                elif isinstance(part, Piece) and part.table == "daily":
                    yield part.frame.select(
                        "date", *sorted(set(part.frame.columns) - {"participant", "date"})
                    )
        # Their own accounts would give their paths, which may name the owner.
        self.source.ledger.accounted.difference_update(files)

    def table(self, file: File, **layout: Any) -> Table:
        """Open a table that may have been through a spreadsheet. The `layout` is passed on to `Table`."""
        options = self.options
        table = Table(
            file, date_order=options.date_order, decimal=options.decimal, encoding=options.encoding, **layout
        )
        self.tables.append((file, table))
        return table

    def count_left_out(self, recording: Recording) -> None:
        """Count the lines of the tables read so far that were no rows."""
        while self.tables:
            file, table = self.tables.pop()
            _count(recording, file, table.left_out)


def _as_csv(file: File, encoding: str | None) -> File:
    """Return a workbook as the text file that a spreadsheet made it from, and any other file as it is."""
    if file.suffix != ".xlsx":
        return file
    with file.open() as stream:
        data = sheet_as_csv(stream, file.name).encode(encoding or "utf-8", "replace")
    return File(file.path, len(data), None, lambda: io.BytesIO(data))


def _count(recording: Recording, file: File, left_out: Mapping[str, int]) -> None:
    recording.dropped.update(left_out)
    if STRAY_LINES in left_out:
        _LOG.warning("%r has a line with a single field, and may be cut short.", str(file.path))


@dataclass(frozen=True)
class Vendor:
    """One maker's export.

    Attributes
    ----------
    claim
        Picks the files that `read` needs by their names, opening as few as it can.
    fits
        Tells a file of any name by its `head_of`. It is shown none that lies inside another export.
    standalone
        Tells whether a file is a whole export, so that its name may be a person's.
    epochs
        Whether a study names the files, one a recording, so that a person may have several.
    """

    name: str
    read: Callable[[Export], Iterable[Recording]]
    claim: Callable[[Source], list[File]] = lambda source: []
    fits: Callable[[File, bytes], bool] = lambda file, head: False
    standalone: Callable[[File], bool] = lambda file: False
    epochs: bool = False


def head_of(source: Source, file: File, size: int = 4096) -> bytes:
    """Return the first bytes of a file in lower case, or nothing if it is damaged and skipped."""
    if file.suffix == ".xlsx":
        # One that cannot be opened is left to whichever reader wants it.
        with suppress(DamagedTableError, DamagedFileError, BadZipFile, OSError), file.open() as stream:
            return sheet_as_csv(stream, file.name, whole=False).lower().encode()[:size]
        return b""
    with source.damage.guard(str(file.path), file.suffix):
        # Without the zero bytes, the ASCII words of a UTF-16 file can be found too.
        return file.head(size).replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n").lower()
    return b""


def begins_with(*patterns: bytes, of_participants: bool = False) -> Callable[[File, bytes], bool]:
    """Return a `Vendor.fits` for files in which one of the first lines begins with one of these patterns.

    Unless the format is `of_participants`, a line that names a column of participants is a study's own table.
    """
    begins = re.compile(rb"(?:.*\n){0,8}?(?=(.*))[^\w\n]*(?:%b)" % b"|".join(patterns)).match

    def fits(file: File, head: bytes) -> bool:
        found = begins(head)
        return found is not None and (of_participants or not _COLUMN_OF_PARTICIPANTS.search(found[1]))

    return fits


def columns_named(*patterns: bytes) -> bytes:
    """Return a pattern for `begins_with` that fits a row with all these names, in any order."""
    return b"".join(rb'(?=(?:.*[,;\t|])?[ "]*(?:%b)[ "]*(?:[,;\t|\n]|$))' % name for name in patterns)


def warn_of_cut(file: File) -> None:
    """Warn of a text file whose last line has no end. Devices' software and spreadsheets end every line."""
    if file.disk and file.size > 2 and file.suffix not in (".agd", ".xlsx") and not file.gzipped:
        with file.open() as stream:
            stream.seek(-2, io.SEEK_END)
            if not stream.read().rstrip(b"\0").endswith((b"\n", b"\r")):
                _LOG.warning("%r ends within a line, and may be cut short.", str(file.path))


def require_columns(table: Table, *columns: str) -> Table:
    """Return a table, or blame its file for the first of these columns that it lacks."""
    if missing := [column for column in columns if not table.has(column)]:
        raise DamagedFileError(f"it has no column {missing[0]!r}")
    return table
