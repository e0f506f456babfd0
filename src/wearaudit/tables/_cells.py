"""Open a file or frame of any kind as batches of uninterpreted cells."""

import gzip
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any, Protocol, cast, runtime_checkable

import polars as pl

from wearaudit._lazy import cached_property
from wearaudit.errors import InputError
from wearaudit.tables._damage import BadCellError, DamagedTableError
from wearaudit.tables._delimited import Delimited, Opener
from wearaudit.tables._layout import FOOTER_ROWS, find_footer, may_end_in_footer, named_columns
from wearaudit.tables._statistical import READERS, StatisticalFile
from wearaudit.tables._workbook import Workbook

STRAY_LINES = "lines with a single field, such as remarks or a cut line"
BATCH_CELLS = 4_000_000
_WIDE = 4000
_HEAD_CELLS = 20_000


@runtime_checkable
class StoredFile(Protocol):
    """A file that may lie inside an archive."""

    @property
    def name(self) -> str:
        """The file's name, with its extension."""

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """Return its bytes."""


class Cells:
    """The named columns of a table, without titles, empty rows, repeated headers or a footer."""

    def __init__(self, source: object, name: str | None, sheet: str | None, **dialect: Any) -> None:
        self._source: Delimited | Workbook | StatisticalFile | _Parquet | _Frame
        if isinstance(source, str | os.PathLike):
            if "://" in str(source):
                raise InputError(f"'{source}' is a URL. Download the table, and give its path.")
            path = Path(source)
            if not path.is_file():
                found = "is a folder, not a table" if path.is_dir() else "does not exist"
                raise InputError(f"{path} {found}. Give a CSV, TSV, xlsx, Parquet, SPSS, Stata or SAS file.")
            self._open(path.name, name, lambda: path.open("rb"), path, sheet, dialect)
        elif isinstance(source, pl.DataFrame | pl.LazyFrame) or hasattr(source, "iloc"):
            self.name, self._source = name or "The table", _Frame(source)
        elif isinstance(source, StoredFile):
            self._open(source.name, name, source.open, getattr(source, "disk", None), sheet, dialect)
        else:
            raise InputError(
                f"A table must be a path or a Polars or pandas frame, not {type(source).__name__}."
            )
        self._uses = Counter(self._source.names.values())
        self.columns = list(self._uses)
        self.separator: str | None = getattr(self._source, "separator", None)
        self.left_out: dict[str, int] = {}

    def _open(
        self,
        file: str,
        name: str | None,
        opener: Opener,
        path: Path | None,
        sheet: str | None,
        dialect: dict[str, Any],
    ) -> None:
        self.name = name or (f"{file} (sheet {sheet!r})" if sheet else file)
        self._stated_encoding = dialect["encoding"]
        with self._damage():
            with opener() as stream:
                magic = stream.read(4)
            if magic == b"PAR1" or file.lower().endswith(".parquet"):
                self._source = _Parquet(opener)
            elif Path(file).suffix.lower() in READERS:
                self._source = StatisticalFile(opener, file, dialect["encoding"], path)
            elif magic == b"PK\x03\x04":
                with opener() as stream:
                    self._source = Workbook(stream, self.name, sheet)
            elif magic == b"\xd0\xcf\x11\xe0":
                raise DamagedTableError(file, "it is an old or encrypted workbook", "Save it as xlsx or CSV.")
            else:
                unpacked = _gunzipped(opener) if magic.startswith(b"\x1f\x8b") else opener
                self._source = Delimited(unpacked, self.name, **dialect)

    @property
    def encoding(self) -> str | None:
        """The encoding of a text file, once some of it has been read that is not ASCII."""
        return self._source.decoder.encoding if isinstance(self._source, Delimited) else None

    def head(self) -> pl.DataFrame:
        """Return the first rows of all columns, as far as they can be turned into text."""
        empty = pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        head = next(self.batches(self.columns, _HEAD_CELLS), empty).head(1000)
        return head.with_columns(pl.lit(None, pl.String).alias(c.name) for c in head if c.dtype.is_nested())

    def batches(self, columns: Sequence[str], n_cells: int = 0) -> Iterator[pl.DataFrame]:
        """Yield some columns, with each row's number in the file as the column ``""``."""
        for name in columns:
            if self._uses[name] > 1:
                raise InputError(f"{self.name} has two columns named {name!r}. Rename one.")
        names, wanted = self._source.names, set(columns)
        positions = [position for position, name in names.items() if name in wanted]
        if not isinstance(self._source, Delimited | Workbook):
            yield from self._numbered(positions, n_cells)
            return
        # The first column is where a header or a summary says what it is.
        positions = sorted({*positions, *list(names)[:1]})
        left_out: Counter[str] = Counter()
        held: list[pl.DataFrame] = []
        for batch in self._numbered(positions, n_cells):
            held += filter(len, [self._without_headers(_without_empty_rows(batch), left_out)])
            # Rows wait until enough have followed them to show that they are no footer.
            while sum(map(len, held[1:])) >= FOOTER_ROWS:
                yield held.pop(0)
        if held and may_end_in_footer(held[-1][-1, 1]):
            left_out.update(self._footer.values())
            held = [batch.filter(~pl.nth(0).is_in(list(self._footer))) for batch in held]
        yield from held
        left_out[STRAY_LINES] = getattr(self._source, "n_stray_lines", 0)
        self.left_out = dict(+left_out)

    @property
    def _batch_cells(self) -> int:
        """A batch has a cost for each column, so that of a very wide table is larger."""
        return BATCH_CELLS * (1 + len(self.columns) // _WIDE)

    def _numbered(self, positions: list[int], n_cells: int) -> Iterator[pl.DataFrame]:
        row = getattr(self._source, "first_row", 1)
        with self._damage():
            for batch in self._source.batches(positions, n_cells or self._batch_cells):
                batch.columns = [self._source.names[position] for position in positions]
                if pl.Duration in batch.dtypes:
                    batch = batch.with_columns(pl.selectors.duration().dt.total_minutes(fractional=True))
                yield batch.with_row_index("", row)
                row += batch.height

    def _without_headers(self, batch: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
        """Drop the headers that files bring with them when they are joined end to end."""
        first = batch.to_series(1)
        if first.dtype != pl.String or not first.str.ends_with(first.name).any():
            return batch
        repeats = first.str.strip_chars('\ufeff" ').eq_missing(first.name)
        for row, *cells in batch.filter(repeats).iter_rows():
            if list(named_columns([str(cell or "") for cell in cells]).values())[1:] != batch.columns[2:]:
                cause = f"row {row} is a second header, with other columns than the first"
                raise BadCellError(self.name, cause, "Save each table as a file of its own.")
        left_out["repeated headers"] += int(repeats.sum())
        return batch.filter(~repeats)

    @cached_property
    def _footer(self) -> dict[int, str]:
        """What the rows under the data are, by number. All columns count, whichever are being read."""
        row, tail = getattr(self._source, "first_row", 1), []
        with self._damage():
            for batch in self._source.batches(list(self._source.names), BATCH_CELLS):
                tail.append(_without_empty_rows(batch.with_row_index("", row)).tail(FOOTER_ROWS))
                row += batch.height
        rows = pl.concat(tail).tail(FOOTER_ROWS).rows()
        return dict(
            zip([row[0] for row in reversed(rows)], find_footer([row[1:] for row in rows]), strict=False)
        )

    @contextmanager
    def _damage(self) -> Iterator[None]:
        import pyarrow as pa

        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, pa.ArrowException):
            raise DamagedTableError(self.name, "it is cut short or corrupt", "Export it again.") from None
        except UnicodeError:
            known = self._stated_encoding or "UTF-8, UTF-16 or Western European (Windows-1252)"
            raise BadCellError(
                self.name,
                f"its text is not all in the encoding {known}",
                "Save it as CSV UTF-8, or import it with its own --encoding, such as cp1250 (Central "
                "European), cp1251 (Cyrillic), cp1252 (Western), cp1254 (Turkish), cp932 (Japanese) or gbk "
                "(Chinese).",
            ) from None
        except OSError as error:
            raise DamagedTableError(self.name, (error.strerror or "it is corrupt").lower()) from None


def _without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
    if not batch.to_series(1).has_nulls():
        return batch
    return batch.filter(pl.any_horizontal(pl.nth(range(1, batch.width)).is_not_null()))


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
