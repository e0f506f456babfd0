"""The one reader of tables: cells in, typed columns out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from wearaudit.errors import InputError
from wearaudit.tables._cells import Cells
from wearaudit.tables._columns import Interpreter
from wearaudit.tables._names import find_column, match_column
from wearaudit.tables._statistical import READERS
from wearaudit.tables._text import check_encoding
from wearaudit.tables._values import as_text

#: A path, a Polars or pandas frame, or an object with ``name`` and ``open()``.
TableSource: TypeAlias = Any
#: Columns by name, or as ``{our name: the table's name}``.
Columns: TypeAlias = Sequence[str] | Mapping[str, str]

MAX_WHOLE_BYTES = 4 << 30
_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx", *READERS)


class Table:
    """A saved table or a frame, read in batches so that its size does not matter.

    Opening it reads the header only. Names match in any letter case and spacing.

    Parameters
    ----------
    source
        A CSV, TSV, xlsx, Parquet, SPSS, Stata or SAS file, which may be gzipped text, or a frame.
    date_order
        ``"day-first"``, ``"month-first"`` or ``"year-first"``, for dates that do not show their order.
    decimal
        ``"."`` or ``","``, for numbers that do not show their decimal mark.
    usual_order
        The date order that a format fixes, used unless the dates show another.
    encoding
        The encoding of text, for a file that is not in UTF-8, UTF-16 or Windows-1252.
    separator
        The separator, where a format fixes it.
    short_rows
        The format leaves out empty fields at the end of a row, and has its header first.
        Otherwise a short row means that the file was cut.
    skip_lines, header
        How many lines of a text file to pass over, and the names of its columns if no row gives them.
    name
        What messages call the table. The default is the name of its file.
    sheet
        The sheet of a workbook. The default is the first that has several columns.

    Examples
    --------
    >>> table = Table(pl.DataFrame({"Id": [7], "Total Steps": ["1 200"], "Day": ["31.1.2024"]}))
    >>> table.read(text=["id"], numbers={"steps": "total_steps"}, dates={"date": "day"}).row(0)
    ('7', 1200.0, datetime.date(2024, 1, 31))
    """

    def __init__(
        self,
        source: TableSource,
        *,
        date_order: str | None = None,
        decimal: str | None = None,
        usual_order: str | None = None,
        separator: str | None = None,
        short_rows: bool = False,
        sheet: str | None = None,
        encoding: str | None = None,
        skip_lines: int = 0,
        header: Sequence[str] | None = None,
        name: str | None = None,
    ) -> None:
        check_encoding(encoding)
        self._cells = Cells(
            source,
            name,
            sheet,
            encoding=encoding,
            separator=separator,
            short_rows=short_rows,
            skip_lines=skip_lines,
            header=header,
        )
        self._interpreter = Interpreter(self._cells, date_order, decimal, usual_order)
        self._head: pl.DataFrame | None = None
        self.name = self._cells.name
        self.columns = self._cells.columns
        self.separator = self._cells.separator
        self._names = set(self.columns)

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that the last full read left out, by what they were. Empty rows do not count."""
        return self._cells.left_out

    @property
    def encoding(self) -> str | None:
        """The encoding in which text has been read, or None while all of it was ASCII."""
        return self._cells.encoding

    def has(self, *names: str) -> bool:
        """Return whether the table has all these columns."""
        return all(match_column(self.columns, name, synonyms=False) for name in names)

    def present(self, columns: Columns) -> dict[str, str]:
        """Return those of some optional columns that the table has."""
        return {ours: theirs for ours, theirs in _pairs(columns).items() if self.has(theirs)}

    def sample(self, columns: Columns) -> pl.DataFrame:
        """Return the first rows of some columns as text, to see what kind of values they hold."""
        if self._head is None:
            self._head = _all_as_text(self._cells.head())
        head = self._head
        return pl.DataFrame({ours: head[theirs] for _, ours, theirs in self._kinds(columns)})

    def infer(self, text: pl.DataFrame) -> pl.DataFrame:
        """Give text columns that were taken from this table the types that `inferred` would."""
        return pl.DataFrame([self._interpreter.inferred(column) for column in text])

    def batches(
        self,
        *,
        text: Columns = (),
        numbers: Columns = (),
        dates: Columns = (),
        times: Columns = (),
        inferred: Columns = (),
        raw: Columns = (),
    ) -> Iterator[pl.DataFrame]:
        """Yield the named columns, refusing a value that is not of its column's kind.

        Parameters
        ----------
        text
            Trimmed and otherwise as written: ``007`` and ``NA`` stay as they are.
        numbers
            Read as Float64.
        dates
            Read as Date; a time of day is ignored.
        times
            Read as Datetime on the clock as written. Where values state their offset from UTC,
            the column ``<name>_offset`` gives it in minutes.
        inferred
            Numbers or booleans if all values are, else text. Batches may differ in type.
        raw
            The cells as they are, for a caller that interprets a few of them later.
        """
        kinds = self._kinds(text, numbers, dates, times, inferred, raw)
        for cells in self._cells.batches([theirs for _, _, theirs in kinds]):
            yield self._interpret(cells, kinds)

    def read(
        self,
        *,
        text: Columns = (),
        numbers: Columns = (),
        dates: Columns = (),
        times: Columns = (),
        inferred: Columns = (),
        raw: Columns = (),
    ) -> pl.DataFrame:
        """Return all rows at once, with the columns of `batches`."""
        kinds = self._kinds(text, numbers, dates, times, inferred, raw)
        columns = [theirs for _, _, theirs in kinds]
        batches, size = [], 0.0
        for cells in self._cells.batches(columns):
            batches.append(cells)
            size += cells.estimated_size() + 8 * cells.height * cells.width
            if len(batches) > 1 and size > MAX_WHOLE_BYTES:
                raise InputError(
                    f"{self.name} unpacks to more than {MAX_WHOLE_BYTES >> 30} GiB, the limit for "
                    "a table that is read whole. Keep fewer columns or rows."
                )
        empty = pl.DataFrame(schema=dict.fromkeys(["", *columns], pl.String))
        return self._interpret(pl.concat(batches or [empty]), kinds)

    def _kinds(self, *groups: Columns) -> list[tuple[str, str, str]]:
        return [
            (
                kind,
                ours,
                theirs if theirs in self._names else find_column(self.columns, theirs, table=self.name),
            )
            for kind, group in zip(
                ("text", "numbers", "dates", "times", "inferred", "raw"), groups, strict=False
            )
            for ours, theirs in _pairs(group).items()
        ]

    def _interpret(self, cells: pl.DataFrame, kinds: list[tuple[str, str, str]]) -> pl.DataFrame:
        columns, by_name = {}, cells.to_dict()
        plain = self._interpreter.plain_numbers(
            [by_name[name] for kind, _, name in kinds if kind == "numbers"]
        )
        for kind, ours, theirs in kinds:
            values = by_name[theirs]
            if kind == "inferred":
                columns[ours] = self._interpreter.inferred(values)
            elif kind == "raw":
                columns[ours] = values
            elif values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
                raise InputError(f"Column {theirs!r} of {self.name} holds {values.dtype}, not single values.")
            elif kind == "text" and ours == "participant":
                columns[ours] = self._interpreter.identifiers(values, cells[""])
            elif kind == "text":
                columns[ours] = as_text(values)
            elif kind == "numbers" and theirs in plain:
                columns[ours] = plain[theirs]
            elif kind == "numbers":
                columns[ours] = self._interpreter.numbers(values, cells[""])
            else:
                time, offset = self._interpreter.times(values, cells[""])
                columns[ours] = time.dt.date() if kind == "dates" else time
                if kind == "times" and offset.count():
                    columns[f"{ours}_offset"] = offset
        return pl.DataFrame(columns)


def read_table(source: TableSource) -> pl.DataFrame:
    """Read a whole table. A column becomes numbers or booleans if all its values are, and otherwise text.

    Examples
    --------
    >>> read_table(pl.DataFrame({"ID": ["007"], "Score": ["0,25"]})).row(0)
    ('007', 0.25)
    """
    table = Table(source)
    frame = table.read(inferred=table.columns)
    if frame.is_empty():
        raise InputError(f"{table.name} has column names but no rows.")
    return frame


def is_table(name: str) -> bool:
    """Return whether a file's name is that of a table."""
    return name.lower().endswith(_SUFFIXES)


def _all_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Tidy the text columns end to end, since thousands of short ones would cost a millisecond each."""
    texts = [column for column in frame if column.dtype == pl.String]
    tidy = as_text(pl.concat(texts)) if texts else pl.Series()
    sliced = {column.name: tidy.slice(i * frame.height, frame.height) for i, column in enumerate(texts)}
    return pl.DataFrame({c.name: sliced[c.name] if c.name in sliced else as_text(c) for c in frame})


def _pairs(columns: Columns) -> Mapping[str, str]:
    return columns if isinstance(columns, Mapping) else {name: name for name in columns}
