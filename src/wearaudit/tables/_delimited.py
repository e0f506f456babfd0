"""Read separated text as batches of text cells, from any stream."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

import polars as pl

from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._dialect import encoding_of, separator_of
from wearaudit.tables._layout import HEAD_ROWS, find_header, named_columns

MAX_LINE = 1 << 20
_CELL_CHARACTERS = 4
# Text is decoded on one thread, which cannot feed more than this many.
_MAX_THREADS = 4
_END = "\x03"

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class _Split(NamedTuple):
    """The cells of some rows, or the number and the fields of the first that is not like the others."""

    frame: pl.DataFrame
    n_stray_lines: int = 0
    uneven: tuple[int, int] | None = None


class Delimited:
    """A file of separated text, whose rows Arrow splits."""

    def __init__(self, opener: Opener, name: str, separator: str | None, short_rows: bool) -> None:
        self._opener, self._name, self._short_rows = opener, name, short_rows
        self.stray_lines = 0
        with opener() as stream:
            start = stream.read(MAX_LINE)
        if len(start) == MAX_LINE:
            # The cut may fall inside a character, and UTF-16 has its bytes in pairs.
            start = start[
                : next((end for end in range(MAX_LINE, 0, -2) if start[end - 2 : end].isascii()), 2)
            ]
        self._encoding = encoding_of(start)
        with self._text() as text:
            lines = list(islice(iter(lambda: self._line(text), ""), HEAD_ROWS))
        self.separator = separator or separator_of(lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        numbered = [(row, reader.line_num) for row in reader]
        rows = [row for row, _ in numbered]
        header, first = (0, 1) if short_rows and rows else find_header(rows, name)
        self.names = named_columns(rows[header])
        self.first_row = numbered[first - 1][1] + 1
        widths = Counter(len(row) for row in rows[first:] if len(row) > 1)
        self._width = max([max(self.names, default=0) + 1, *dict(widths.most_common(1))])

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        """Yield the cells of some columns, named by position."""
        size = n_cells * _CELL_CHARACTERS
        self.stray_lines = n_rows = 0
        n_threads = min(pl.thread_pool_size(), _MAX_THREADS)
        with self._text() as text, ThreadPoolExecutor(n_threads) as pool:
            for _ in range(self.first_row - 1):
                text.readline()
            blocks = iter(partial(self._whole_rows, text, min(size, MAX_LINE)), "")
            n_blocks = max(size // MAX_LINE, 1)
            while splits := list(pool.map(partial(self._split, positions), islice(blocks, n_blocks))):
                for split in splits:
                    if split.uneven:
                        raise self._uneven(n_rows + self.stray_lines, *split.uneven)
                    n_rows += split.frame.height
                    self.stray_lines += split.n_stray_lines
                yield pl.concat(split.frame for split in splits)

    def _whole_rows(self, text: IO[str], size: int) -> str:
        """Read about `size` characters, and on to a line end that is not between quotes."""
        parts = [text.read(size), self._line(text)]
        # A search is far quicker than a count, and most tables have no quotes.
        n_quotes = sum(part.count('"') for part in parts if '"' in part)
        beyond = 0
        while n_quotes % 2 and parts[-1] and beyond < MAX_LINE:
            parts.append(self._line(text))
            n_quotes += parts[-1].count('"')
            beyond += len(parts[-1])
        return "".join(parts)

    def _padded(self, rows: str) -> str:
        padded = io.StringIO()
        csv.writer(padded, delimiter=self.separator).writerows(
            row + [""] * (self._width - len(row))
            for row in csv.reader(io.StringIO(rows), delimiter=self.separator)
        )
        return padded.getvalue()

    def _split(self, positions: Sequence[int], rows: str) -> _Split:
        import pyarrow as pa
        from pyarrow import csv as arrow

        invalid: list[arrow.InvalidRow] = []

        def judge(row: arrow.InvalidRow) -> str:
            if not row.text.replace(self.separator, "").strip():
                return "skip"
            invalid.append(row)
            return "skip" if row.actual_columns == 1 and "\n" not in row.text else "error"

        rows = self._padded(rows) if self._short_rows else rows
        # An unclosed quote swallows the rows after it, this last one included.
        last = self.separator.join(_END * self._width)
        data = "".join([rows, "" if rows.endswith("\n") else "\n", last, "\n"]).encode()
        names = [str(position) for position in positions]
        try:
            table = arrow.read_csv(
                pa.BufferReader(data),
                arrow.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=[str(position) for position in range(self._width)],
                ),
                arrow.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=judge,
                ),
                arrow.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=names,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return _Split(pl.DataFrame(), uneven=(invalid[-1].number, invalid[-1].actual_columns))
        # Polars holds text as views, which Arrow makes faster than it does.
        frame = pl.DataFrame(table.cast(pa.schema(dict.fromkeys(names, pa.string_view()))))
        if frame.is_empty() or frame[-1, 0] != _END:
            raise DamagedTableError(self._name, "a quote is never closed", "Export it again.")
        return _Split(frame[:-1], len(invalid))

    def _uneven(self, n_before: int, number: int, n_fields: int) -> DamagedTableError:
        row = self.first_row + n_before + number - 1
        return DamagedTableError(
            self._name,
            f"row {row} has {n_fields} fields and the others have {self._width}",
            f"It may be cut short, or a value that holds {self.separator!r} may lack its quotes.",
        )

    def _line(self, text: IO[str]) -> str:
        line = text.readline(MAX_LINE + 1)
        if len(line) > MAX_LINE:
            raise DamagedTableError(self._name, f"a line is longer than the limit of {MAX_LINE >> 20} MiB")
        return line

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self._opener() as stream, io.TextIOWrapper(stream, self._encoding) as text:
            yield text
