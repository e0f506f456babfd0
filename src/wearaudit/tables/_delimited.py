"""Separated text as batches of text cells. Arrow does all the splitting."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import groupby
from operator import itemgetter
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import polars as pl

from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._layout import HEAD_ROWS, check_width, find_header, named_columns
from wearaudit.tables._text import Decoder

if TYPE_CHECKING:
    import pyarrow as pa

MAX_LINE = 1 << 20
# Each call to Arrow has a cost for each column, which so many rows repay.
_BLOCK_ROWS = 1000
_MOST_PIECES = 32
_HEAD_CHARACTERS = 100_000
_FEWEST_HEAD_ROWS = 12
# Where two split a table equally well, the first is the less likely to be a part of its values.
_SEPARATORS = "\t;|,"

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class _Record(NamedTuple):
    text: str
    width: int


class Delimited:
    """A file of separated text."""

    def __init__(
        self,
        opener: Opener,
        name: str,
        *,
        encoding: str | None,
        separator: str | None,
        short_rows: bool,
        skip_lines: int,
        header: Sequence[str] | None,
    ) -> None:
        self._opener, self._name, self._short_rows = opener, name, short_rows
        self.decoder = Decoder(encoding)
        self.n_stray_lines = 0
        head = self._head(skip_lines)
        if 3 * head.count("\0", 0, 100) > len(head[:100]):
            raise UnicodeError
        found = [mark for mark in separator or _SEPARATORS if mark in head] or [separator or ","]
        self.separator = max(found, key=lambda mark: _evenness(head, mark)) if found[1:] else found[0]
        records = _records(head, self.separator)
        widest = max(record.width for record in records)
        check_width(widest, name)
        cells = _split(_padded(records, self.separator, widest), self.separator, widest)[0]
        rows = list(zip(*cells.to_pydict().values(), strict=True))
        place, first = (
            (0, 0) if header else (0, 1) if short_rows and head.strip() else find_header(rows, name)
        )
        self.names = named_columns(header or rows[place])
        self.first_row = skip_lines + 1 + sum(text.count("\n") + 1 for text, _ in records[:first])
        widths = Counter(width for _, width in records[first:] if width > 1)
        self._width = max([max(self.names, default=0) + 1, *dict(widths.most_common(1))])

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        """Yield the cells of some columns, named by position."""
        n_rows = max(n_cells // self._width, 1)
        waiting: list[pl.DataFrame] = []
        for block in self._blocks(positions, min(n_rows, _BLOCK_ROWS)):
            waiting.append(block)
            if sum(map(len, waiting)) >= n_rows:
                yield from pl.concat(waiting).iter_slices(n_rows)
                waiting = []
        if waiting:
            yield pl.concat(waiting)

    def _blocks(self, positions: Sequence[int], n_lines: int) -> Iterator[pl.DataFrame]:
        pieces: Iterable[str] = _joined(self._lines(self.first_row - 1), n_lines)
        if self._short_rows:
            pieces = [_padded(_records("".join(pieces), self.separator), self.separator, self._width)]
        # This line is too wide even where it closes a quote, so Arrow hands back the row that it ends. What
        # stands before it in that row is the start of one that goes on in the next piece.
        end = '\x03"' + self.separator * self._width
        self.n_stray_lines, row_number, unfinished = 0, self.first_row, ""
        for piece in pieces:
            cells, (*uneven, last) = _split(
                f"{unfinished}{piece}{end}", self.separator, self._width, positions
            )
            for row in uneven:
                if row.text.replace(self.separator, "").strip():
                    self._count_stray(row, row_number + row.number - 1)
            row_number, unfinished = row_number + last.number - 1, last.text.removesuffix(end)
            if len(unfinished) > MAX_LINE:
                break
            yield _frame(cells)
        if unfinished:
            raise DamagedTableError(self._name, "a quote is never closed", "Export it again.")

    def _count_stray(self, row: Any, number: int) -> None:
        """Count a line of one field, and refuse any other that is not like the rest."""
        if row.actual_columns > 1 or "\n" in row.text:
            raise DamagedTableError(
                self._name,
                f"row {number} has {row.actual_columns} fields and the others have {self._width}",
                f"It may be cut short, or a value that holds {self.separator!r} may lack its quotes.",
            )
        self.n_stray_lines += 1

    def _head(self, n_skipped: int) -> str:
        head = ""
        with closing(self._lines(n_skipped)) as pieces:
            while (
                head.count("\n") < _FEWEST_HEAD_ROWS
                and len(head) < 8 * MAX_LINE
                and (piece := next(pieces, ""))
            ):
                head += piece
        # Of a very wide table, fewer rows show as much.
        n_rows = min(max(head.count("\n", 0, _HEAD_CHARACTERS), _FEWEST_HEAD_ROWS), HEAD_ROWS)
        return "\n".join(head.split("\n", n_rows)[:-1]) + "\n"

    def _lines(self, n_skipped: int) -> Generator[str]:
        """Yield the text after the first lines, in pieces of whole lines."""
        rest = ""
        with self._opener() as stream:
            for piece in self.decoder.pieces(stream, MAX_LINE):
                rest += piece
                end = rest.rfind("\n") + 1
                if max(rest.find("\n"), len(rest) - end) > MAX_LINE:
                    limit = f"a line is longer than the limit of {MAX_LINE >> 20} MiB"
                    raise DamagedTableError(self._name, limit)
                lines, rest = rest[:end], rest[end:]
                *skipped, lines = lines.split("\n", n_skipped)
                n_skipped -= len(skipped)
                if lines:
                    yield lines
        if rest and not n_skipped:
            yield rest + "\n"


def _split(
    text: str, separator: str, width: int, positions: Sequence[int] = ()
) -> tuple["pa.Table", list[Any]]:
    """Return some columns, or all, of the rows with `width` fields, and Arrow's account of each other row."""
    import pyarrow as pa
    from pyarrow import csv

    others = []

    def note(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    data, names = text.encode(), [str(position) for position in range(width)]
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=note
        ),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=[names[position] for position in positions],
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return table, others


def _frame(table: "pa.Table") -> pl.DataFrame:
    import pyarrow as pa

    if len(table) > 10_000:
        # Polars holds text as views, which Arrow makes faster than it does.
        table = table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string_view())))
    return pl.DataFrame(table)


def _joined(pieces: Iterable[str], n_lines: int) -> Iterator[str]:
    """Join pieces until they have so many lines, or are long."""
    waiting, n_found = [], 0
    for piece in pieces:
        waiting.append(piece)
        n_found += piece.count("\n")
        if n_found >= n_lines or len(waiting) >= _MOST_PIECES:
            yield "".join(waiting)
            waiting, n_found = [], 0
    if waiting:
        yield "".join(waiting)


def _records(text: str, separator: str) -> list[_Record]:
    """Return every row, however uneven the rows are."""
    cells, others = _split(text or "\n", separator, 1)
    wider = {row.number - 1: _Record(row.text, row.actual_columns) for row in others}
    single = (_Record('"' + (cell or "").replace('"', '""') + '"', 1) for cell in cells[0].to_pylist())
    return [wider.get(place) or next(single) for place in range(len(wider) + len(cells))]


def _padded(records: list[_Record], separator: str, width: int) -> str:
    return "".join(f"{record.text}{separator * (width - record.width)}\n" for record in records)


def _evenness(text: str, separator: str) -> int:
    """Return the length of the longest stretch of text that a separator splits into rows of one width."""
    filled = (record for record in _records(text, separator) if record.text.strip('" '))
    runs = (
        [len(record.text) for record in run] for width, run in groupby(filled, itemgetter(1)) if width > 1
    )
    # One row alone, such as a title, shows next to nothing.
    return max((sum(run) if run[1:] else 1 for run in runs), default=0)
