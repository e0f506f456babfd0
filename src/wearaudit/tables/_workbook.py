"""Read one sheet of an xlsx workbook."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

import polars as pl

from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._layout import HEAD_ROWS, MAX_CELLS, find_header, named_columns

if TYPE_CHECKING:
    import fastexcel

MAX_WORKBOOK_BYTES = 512 << 20


class Workbook:
    """A sheet, read whole: the format holds about a million rows at most."""

    def __init__(self, stream: IO[bytes], name: str, sheet: str | None) -> None:
        with _opened(stream, name) as book:
            heads = _heads(book, sheet)
            sheet = _main_sheet(heads)
            rows = heads.get(sheet, [])
            header, first = find_header(rows, name)
            body = book.load_sheet(sheet, header_row=None, skip_rows=first, schema_sample_rows=None)
            self._frame = pl.DataFrame(body)
        self._frame.columns = [str(position) for position in range(self._frame.width)]
        self.names = named_columns(rows[header])
        self.first_row = first + 1

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        """Yield the cells of some columns, named by position."""
        yield self._frame[:, list(positions)]


def sheet_headers(stream: IO[bytes], name: str) -> dict[str, list[str]]:
    """Return the column names of each visible sheet that holds a table."""
    headers = {}
    with _opened(stream, name) as book:
        for title, rows in _heads(book, None).items():
            with suppress(DamagedTableError):
                headers[title] = list(named_columns(rows[find_header(rows, name)[0]]).values())
    return headers


def sheet_as_csv(stream: IO[bytes], name: str, *, whole: bool = True) -> str:
    """Return a workbook's main sheet, or its first rows, as the CSV text that it was made from."""
    with _opened(stream, name) as book:
        if not (heads := _heads(book, None)):
            return ""
        sheet = _main_sheet(heads)
        if whole:
            cells = pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string"))
        else:
            cells = pl.DataFrame(heads[sheet], orient="row", infer_schema_length=None).cast(pl.String)
    # A workbook holds a time of day as one in 1899, and a date as its midnight.
    text = pl.all().str.replace(r"^1899-12-3\d ", "").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return cells.select(text).write_csv(include_header=False)


def _main_sheet(heads: Mapping[str, Sequence[Sequence[object]]]) -> str:
    """Return the first sheet that has several columns. A cover sheet is one column of prose."""
    return next((title for title, rows in heads.items() if len(rows[0]) > 1), next(iter(heads), ""))


def _heads(book: "fastexcel.ExcelReader", only: str | None) -> dict[str, list[tuple[str | None, ...]]]:
    sheets = (
        book.load_sheet(title, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
        for title in ([only] if only else book.sheet_names)
    )
    return {
        sheet.name: pl.DataFrame(sheet).rows()
        for sheet in sheets
        if sheet.width and sheet.visible == "visible"
    }


@contextmanager
def _opened(stream: IO[bytes], name: str) -> Iterator["fastexcel.ExcelReader"]:
    import fastexcel

    # It warns of every empty column.
    logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
    data = stream.read(MAX_WORKBOOK_BYTES)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES or any(
            _declared_cells(archive, member) > MAX_CELLS for member in members
        ):
            raise DamagedTableError(
                name,
                f"it is past the limits for a workbook, {MAX_WORKBOOK_BYTES >> 20} MiB unpacked and "
                f"{MAX_CELLS:,} cells",
                "Save it as CSV.",
            )
    try:
        yield fastexcel.read_excel(data)
    except fastexcel.FastExcelError:
        raise DamagedTableError(name, "it is corrupt or is not a workbook", "Save it again.") from None


def _declared_cells(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """Return the area of a sheet, all of which is allocated however few cells are filled."""
    with archive.open(member) as part:
        corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
    if corner is None:
        return 0
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
    return int(columns) * int(corner[2])
