"""Open a file or frame of any kind as batches of uninterpreted cells."""

import csv
import gzip
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any, Protocol, cast, runtime_checkable

import polars as pl

from wearaudit.errors import InputError
from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._delimited import Delimited, Opener
from wearaudit.tables._layout import is_total, named_columns
from wearaudit.tables._workbook import Workbook

BATCH_CELLS = 4_000_000
_HEAD_CELLS = 20_000


@runtime_checkable
class Stored(Protocol):
    """A file that may lie inside an archive."""

    @property
    def name(self) -> str:
        """The file's name, with its extension."""

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """Return its bytes."""


class Cells:
    """The named columns of a table, without titles, empty rows or totals."""

    def __init__(self, source: object, separator: str | None, sheet: str | None, short_rows: bool) -> None:
        self._source: Delimited | Workbook | _Parquet | _Frame
        if isinstance(source, str | os.PathLike):
            if "://" in str(source):
                raise InputError(f"'{source}' is a URL. Download the table, and give its path.")
            path = Path(source)
            if not path.is_file():
                found = "is a folder, not a table" if path.is_dir() else "does not exist"
                raise InputError(f"{path} {found}. Give a CSV, TSV, xlsx or Parquet file.")
            self._open(path.name, lambda: path.open("rb"), separator, sheet, short_rows)
        elif isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc"):
            self.name, self._source = "The table", _Frame(source)
        elif isinstance(source, Stored):
            self._open(source.name, source.open, separator, sheet, short_rows)
        else:
            raise InputError(
                f"A table must be a path or a Polars or pandas frame, not {type(source).__name__}."
            )
        self.columns = list(dict.fromkeys(self._source.names.values()))
        self.first_row = getattr(self._source, "first_row", 1)
        self.separator: str | None = getattr(self._source, "separator", None)
        self.other_rows = 0

    def _open(
        self, name: str, opener: Opener, separator: str | None, sheet: str | None, short_rows: bool
    ) -> None:
        self.name = f"{name} (sheet {sheet!r})" if sheet else name
        with self._damage():
            with opener() as stream:
                magic = stream.read(4)
            if magic == b"PAR1" or name.lower().endswith(".parquet"):
                self._source = _Parquet(opener)
            elif magic == b"PK\x03\x04":
                with opener() as stream:
                    self._source = Workbook(stream, self.name, sheet)
            elif magic == b"\xd0\xcf\x11\xe0":
                raise DamagedTableError(name, "it is an old or encrypted workbook", "Save it as xlsx or CSV.")
            else:
                unpacked = _gunzipped(opener) if magic.startswith(b"\x1f\x8b") else opener
                self._source = Delimited(unpacked, name, separator, short_rows)

    def head(self) -> pl.DataFrame:
        """Return the first rows of all columns, as far as they can be turned into text."""
        empty = pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        head = next(self.batches(self.columns, _HEAD_CELLS), empty).head(1000)
        return head.with_columns(pl.lit(None, pl.String).alias(c.name) for c in head if c.dtype.is_nested())

    def batches(self, columns: Sequence[str], n_cells: int = 0) -> Iterator[pl.DataFrame]:
        """Yield some columns, with each row's number in the file as the column ``""``."""
        names = self._source.names
        wanted = {i: name for i, name in names.items() if name in columns}
        for name in set(wanted.values()):
            if list(wanted.values()).count(name) > 1:
                raise InputError(f"{self.name} has two columns named {name!r}. Rename one.")
        saved = isinstance(self._source, Delimited | Workbook)
        # The first column is where a totals row says what it is.
        positions = sorted({*wanted, *list(names)[:saved]})
        row, totals = self.first_row, 0
        with self._damage():
            for batch in self._source.batches(positions, n_cells or BATCH_CELLS):
                batch.columns = [names[position] for position in positions]
                batch = batch.with_columns(pl.selectors.duration().dt.total_minutes(fractional=True))
                batch, row = batch.with_row_index("", row), row + batch.height
                if saved:
                    batch = batch.filter(pl.any_horizontal(pl.nth(range(1, batch.width)).is_not_null()))
                    if batch.height > 1 and is_total(batch.row(-1)[1:]):
                        batch, totals = batch[:-1], totals + 1
                yield batch
        self.other_rows = totals + getattr(self._source, "stray_lines", 0)

    @contextmanager
    def _damage(self) -> Iterator[None]:
        import pyarrow as pa

        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, pa.ArrowException):
            raise DamagedTableError(self.name, "it is cut short or corrupt", "Export it again.") from None
        except UnicodeError:
            cause = "it is not text in one of UTF-8, UTF-16 and Windows-1252"
            raise DamagedTableError(self.name, cause, "Save it as CSV UTF-8.") from None
        except csv.Error:
            raise DamagedTableError(self.name, "it is not a table", "Save it as CSV.") from None
        except OSError as error:
            raise DamagedTableError(self.name, (error.strerror or "it is corrupt").lower()) from None


class _Parquet:
    def __init__(self, opener: Opener) -> None:
        from pyarrow import parquet

        self._opener = opener
        with opener() as stream:
            self._stored = parquet.ParquetFile(stream).schema_arrow.names
        self.names = named_columns(self._stored)

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        from pyarrow import parquet

        columns = [self._stored[position] for position in positions]
        with self._opener() as stream:
            file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            facts = file.metadata
            n_bytes = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
            # A cell may hold a whole day of minutes as text.
            rows = 1 + n_cells // max(len(columns), 5, n_bytes // (8 * facts.num_rows + 8))
            for batch in file.iter_batches(rows, columns=columns, use_threads=False):
                yield pl.DataFrame(batch)


class _Frame:
    def __init__(self, frame: Any) -> None:
        if hasattr(frame, "iloc") and any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        self._frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        self.names = named_columns([str(column) for column in self._frame.columns])

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        if isinstance(self._frame, pl.DataFrame):
            yield self._frame[:, list(positions)]
            return
        columns = {str(position): self._frame.iloc[:, position] for position in positions}
        # An object column may mix numbers and text, which Arrow cannot hold.
        yield pl.DataFrame(
            {
                name: pl.from_pandas(column.astype("string") if column.dtype == object else column)
                for name, column in columns.items()
            }
        )


def _gunzipped(opener: Opener) -> Opener:
    @contextmanager
    def unpack() -> Iterator[IO[bytes]]:
        with opener() as packed, gzip.open(packed) as stream:
            yield cast("IO[bytes]", stream)

    return unpack
