"""Tables that are laid out alike, read as one."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import polars as pl

from wearaudit._lazy import cached_property
from wearaudit.errors import InputError
from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._limits import MIB
from wearaudit.readers._patterns import common_pattern
from wearaudit.readers._saved import SavedTables
from wearaudit.readers.plain._column import Column
from wearaudit.tables import Table

#: The column of a batch that gives the place of each row's file among the members, if there are several.
MEMBER = "#member"
NO_PARTICIPANT = "rows without a participant"
NOT_KEPT = "rows that keep_rows leaves out"

# Reading costs about as much for a hundred cells as for a hundred thousand, so small files are stacked.
_SMALL_FILE_BYTES = MIB
_STACK_CELLS = 4_000_000
_ALL_STACKS_BYTES = 256 * MIB


@dataclass(eq=False)
class Member:
    """One file, sheet or frame. `participant` is whose it is, if its path says so."""

    table: Table
    path: str
    file: File | None = None
    guard: Callable[[], AbstractContextManager[None]] = nullcontext
    participant: str | None = None
    sheet: str | None = None
    skipped: bool = False


@dataclass
class RowCounts:
    """What one full reading found: all rows, those left out by reason, and missing-value codes."""

    n_rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    n_codes: int = 0


class TableSet:
    """Some tables with the same columns and the same declaration.

    Attributes
    ----------
    title
        The name of the first file or sheet, without an extension.
    pattern, name
        A pattern that fits their paths, and what messages call them.
    saved_columns
        The columns in the files, which differ from `columns` once a table is reshaped.
    participant
        The column of participants, once it is known, unless the paths name them.
    """

    def __init__(
        self, tables: SavedTables, members: list[Member], declaration: FileDeclaration, title: str
    ) -> None:
        self.tables, self.members, self.declaration, self.title = tables, members, declaration, title
        self.pattern = self.name = common_pattern([member.path for member in members])
        if sheets := [member.sheet for member in members if member.sheet]:
            self.name += f" (sheet {common_pattern(sheets)!r})"
        self.columns = members[0].table.columns
        self.saved_columns = self.columns
        self.participant: Column | None = None

    @property
    def named_by_path(self) -> bool:
        """Whether the paths say whose the rows are."""
        return self.members[0].participant is not None

    def advice_on(self, settings: Mapping[Column, str]) -> str:
        """Return lines that a user can paste into `study.toml` to declare something of some columns."""
        lines = ["[[files]]", f"pattern = {quoted(self.pattern)}"]
        for column, setting in settings.items():
            group = "columns" if column.header in self.saved_columns or "*" in column.header else "variables"
            lines.append(f"{group}.{quoted(column.header)} = {{ {setting} }}")
        return "".join(f"\n  {line}" for line in lines)

    def sample(self, headers: Sequence[str]) -> pl.DataFrame:
        """Return the first rows of some columns, as text."""
        for table, places in self._readings:
            with self.members[places[0]].guard():
                return table.sample(headers)
        return pl.DataFrame(schema=dict.fromkeys(headers, pl.String))

    def parse(self, cells: pl.DataFrame, **kinds: Mapping[str, str] | Sequence[str]) -> pl.DataFrame:
        """Interpret cells that came from these tables, as `Table.read` does."""
        return self.as_table(cells, self.members[0].table.separator).read(**kinds)

    def as_table(self, cells: pl.DataFrame, separator: str | None, shape: str = "") -> Table:
        """Return cells from files with this separator as a table that follows their conventions.

        `shape` follows their name in messages, whose row numbers are those of `cells`.
        """
        options, declared = self.tables.options, self.declaration
        decimal = declared.decimal or options.decimal or ("." if separator == "," else None)
        order = declared.date_order or options.date_order
        return Table(cells, date_order=order, decimal=decimal, name=self.name + shape)

    def read(self, counts: RowCounts | None = None, **kinds: Sequence[Column]) -> pl.DataFrame:
        """Return all rows of `batches` at once."""
        batches = list(self.batches(counts, **kinds))
        if batches:
            return pl.concat(batches, how="diagonal_relaxed")
        types = {"numbers": pl.Float64(), "dates": pl.Date(), "times": pl.Datetime("ms")}
        schema = {c.name: types.get(kind, pl.String()) for kind, columns in kinds.items() for c in columns}
        return pl.DataFrame(schema={"participant": pl.String(), **schema})

    def batches(self, counts: RowCounts | None = None, **kinds: Sequence[Column]) -> Iterator[pl.DataFrame]:
        """Yield `participant` and some columns, by the kinds of `Table.batches`, with their codes decoded.

        Rows that the declaration does not keep, or that have no participant, are left out and added to
        `counts`.
        """
        counts = RowCounts() if counts is None else counts
        kinds = {**kinds, "text": [*kinds.get("text", ()), *filter(None, [self.participant])]}
        coded = {
            kind: [c for c in columns if c.has_text_codes or (c.missing and kind != "numbers")]
            for kind, columns in kinds.items()
        }
        asked: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for kind, columns in kinds.items():
            as_text = set(coded[kind])
            for column in columns:
                asked["text" if column in as_text else kind][column.name] = column.header
        asked["text"] |= {f"#keep {header}": header for header in self.declaration.keep_rows}
        filled = [c.name for columns in kinds.values() for c in columns if c.stated.fill_down]
        for rows in _filled_down(self._cells(asked, counts), filled):
            kept = self._decode(self._wanted(rows, counts), coded, counts)
            yield self._identified(without_codes(kept, kinds.get("numbers", ()), counts), counts)

    def _wanted(self, rows: pl.DataFrame, counts: RowCounts) -> pl.DataFrame:
        for header, values in self.declaration.keep_rows.items():
            cell = pl.col(f"#keep {header}").str.to_lowercase()
            kept = rows.filter(cell.fill_null("").is_in([value.lower() for value in values]))
            counts.left_out[NOT_KEPT] += rows.height - kept.height
            rows = kept.drop(f"#keep {header}")
        return rows

    def _decode(self, rows: pl.DataFrame, coded: dict[str, list[Column]], counts: RowCounts) -> pl.DataFrame:
        for kind, columns in coded.items():
            if columns:
                names = [column.name for column in columns]
                cells = rows.select(column.decoded() for column in columns)
                counts.n_codes += _n_nulls(cells) - _n_nulls(rows[names])
                if kind not in ("text", "raw"):
                    cells.columns = [column.header for column in columns]
                    cells = self.parse(cells, **{kind: dict(zip(names, cells.columns, strict=True))})
                rows = rows.with_columns(cells)
        return rows

    def _identified(self, rows: pl.DataFrame, counts: RowCounts) -> pl.DataFrame:
        if self.named_by_path:
            participants = pl.Series([member.participant for member in self.members], dtype=pl.String)
            rows = rows.with_columns(participant=participants.gather(rows[MEMBER]))
        if n_nameless := rows["participant"].null_count():
            counts.left_out[NO_PARTICIPANT] += n_nameless
            rows = rows.drop_nulls("participant")
        if self.tables.options.declarations.participant_ids == "loose":
            rows = rows.with_columns(self.tables.source.ledger.spellings.unify(rows["participant"]))
        return rows

    def _cells(self, asked: Mapping[str, Mapping[str, str]], counts: RowCounts) -> Iterator[pl.DataFrame]:
        for table, places in self._readings:
            if len(places) > 1:
                try:
                    rows = table.read(**{**asked, "raw": {**asked.get("raw", {}), MEMBER: MEMBER}})
                except InputError:
                    # Each file by itself may follow its own conventions, or else gives the exact row.
                    pass
                else:
                    counts.n_rows += rows.height
                    yield rows
                    continue
            for place in places:
                yield from self._member_cells(place, asked, counts)
        for member in self.members:
            if not member.skipped:
                counts.left_out.update(member.table.left_out)
                counts.n_rows += sum(member.table.left_out.values())

    def _member_cells(
        self, place: int, asked: Mapping[str, Mapping[str, str]], counts: RowCounts
    ) -> Iterator[pl.DataFrame]:
        member = self.members[place]
        if member.skipped:
            return
        with member.guard():
            for rows in self.tables.whole(member.table, **asked):
                counts.n_rows += rows.height
                yield rows.with_columns(pl.lit(place, pl.UInt32).alias(MEMBER))
            return
        member.skipped = True

    @cached_property
    def _readings(self) -> list[tuple[Table, list[int]]]:
        """The tables to read, each with the places of the members that it holds."""
        alone, stacks, n_bytes = [], defaultdict[object, list[pl.DataFrame]](list), 0.0
        for place, member in enumerate(self.members):
            file = member.file
            small = file is not None and file.size * (20 if file.gzipped else 1) < _SMALL_FILE_BYTES
            if not small or len(self.members) == 1 or n_bytes > _ALL_STACKS_BYTES:
                alone.append((member.table, [place]))
                continue
            member.skipped = True
            with member.guard():
                cells = member.table.read(raw=self.columns)
                member.skipped = False
                n_bytes += cells.estimated_size() + 16 * cells.height * cells.width
                if cells.height:
                    place_column = pl.Series(MEMBER, [place], pl.UInt32).new_from_index(0, cells.height)
                    stacks[member.table.separator, *cells.dtypes].append(cells.hstack([place_column]))
        stacked = []
        for frames in stacks.values():
            for run in _runs(frames):
                places = [frame[MEMBER][0] for frame in run]
                table = self.members[places[0]].table
                if len(run) > 1:
                    table = self.as_table(pl.concat(run, rechunk=True), table.separator)
                stacked.append((table, places))
        return stacked + alone


def without_codes(rows: pl.DataFrame, columns: Sequence[Column], counts: RowCounts) -> pl.DataFrame:
    """Return rows with null for the missing-value codes in some columns of numbers, and count those."""
    coded = [column for column in columns if column.numeric_codes]
    if not coded:
        return rows
    cells = rows.select(pl.when(~pl.col(c.name).is_in(c.numeric_codes)).then(c.name) for c in coded)
    counts.n_codes += _n_nulls(cells) - _n_nulls(rows[cells.columns])
    return rows.with_columns(cells)


def quoted(text: str) -> str:
    """Return text as a TOML string."""
    return json.dumps(text, ensure_ascii=False)


def _n_nulls(frame: pl.DataFrame) -> int:
    return sum(frame.null_count().row(0))


def _runs(frames: list[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    """Cut frames into runs of a batch's size."""
    start = n_cells = 0
    for end, frame in enumerate(frames, 1):
        n_cells += frame.height * frame.width
        if n_cells >= _STACK_CELLS or end == len(frames):
            yield frames[start:end]
            start, n_cells = end, 0


def _filled_down(batches: Iterator[pl.DataFrame], names: list[str]) -> Iterator[pl.DataFrame]:
    """Repeat the value above each empty cell of some columns, within a file."""
    if not names:
        yield from batches
        return
    last: list[pl.DataFrame] = []
    for rows in batches:
        joined = pl.concat([*last, rows], how="diagonal_relaxed")
        joined = joined.with_columns(pl.col(names).forward_fill().over(MEMBER))
        yield joined.tail(rows.height)
        last = [joined.tail(1)]
