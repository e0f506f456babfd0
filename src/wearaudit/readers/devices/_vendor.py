"""What a vendor's module is given, and how it declares itself."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl

from wearaudit.readers._file import File
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._parallel import in_parallel
from wearaudit.readers._source import Source
from wearaudit.readers.devices._recording import READING_SCHEMA, Readings, Recording
from wearaudit.tables import Table

Value = TypeVar("Value")

_ROWS_KEPT_IN_MEMORY = 1000


@dataclass(frozen=True)
class Export:
    """One person's files from one vendor.

    Attributes
    ----------
    zones
        The time zones that the user gave for single people.
    scratch
        A private folder that lasts until the person's rows have been stored.
    """

    source: Source
    participant: str
    zones: Mapping[str, str]
    options: ReadOptions
    scratch: Path

    def zone(self, stated: str | None = None) -> str | None:
        """Return the zone given for this person, else the one `stated` in their files, else the study's."""
        return self.zones.get(self.participant) or stated or self.options.timezone

    def set_aside(self, frame: pl.DataFrame) -> Readings:
        """Move intraday rows to disk, so that memory does not grow with the size of an export."""
        rows = frame.select(pl.col(name).cast(dtype) for name, dtype in READING_SCHEMA.items())
        days = rows["time"].dt.date().rle().struct["value"].unique()
        if len(rows) <= _ROWS_KEPT_IN_MEMORY:
            return Readings(rows.lazy(), len(rows), days)
        path = self.scratch / f"{uuid.uuid4()}.arrow"
        rows.write_ipc(path)
        return Readings(pl.scan_ipc(path, glob=False), len(rows), days)

    def each(self, parse: Callable[[File], Value], files: Sequence[File], shown: str) -> Iterator[Value]:
        """Parse some files in order, leaving out the damaged ones if those are skipped."""

        def attempt(file: File) -> list[Value]:
            with self.source.reading(file, shown):
                return [parse(file)]
            return []

        for parsed in in_parallel(attempt, files):
            yield from parsed

    def table(self, file: File, *, separator: str | None = None, short_rows: bool = False) -> Table:
        """Open a table that may have been through a spreadsheet."""
        options = self.options
        return Table(
            file,
            date_order=options.date_order,
            decimal=options.decimal,
            separator=separator,
            short_rows=short_rows,
        )


@dataclass(frozen=True)
class Vendor:
    """One maker's export.

    Attributes
    ----------
    claim
        Picks the files that `read` needs, opening as few as it can.
    standalone
        Tells whether a file is a whole export, so that its name may be a person's.
    sniff
        Picks renamed files by their content. It is shown none that lies inside another export.
    """

    name: str
    claim: Callable[[Source], list[File]]
    read: Callable[[Export], Iterable[Recording]]
    standalone: Callable[[File], bool] = lambda file: False
    sniff: Callable[[Source], list[File]] = lambda source: []


def head_of(source: Source, file: File, size: int = 4096) -> bytes:
    """Return the first bytes of a file in lower case, or nothing if it is damaged and skipped."""
    with source.reading(file):
        # Without the zero bytes, the ASCII words of a UTF-16 file can be found too.
        return file.head(size).replace(b"\0", b"").lower()
    return b""
