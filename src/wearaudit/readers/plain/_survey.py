"""One pass over a table, to see what its unknown columns hold and whether they change within a person."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from wearaudit._arrays import Flags, Floats
from wearaudit.readers.plain._column import Column
from wearaudit.readers.plain._table_set import TableSet
from wearaudit.tables import NO_NUMBER

_NUMBER = r"^[-+]?([\d.,' ]*\d([eE][-+]?\d+)?|inf)$"
_SAMPLED = 1000
# Text with more values a person than this is no attribute, and is not followed further.
_VALUES_A_PARTICIPANT = 5
_NO_WORDS = pl.Series(dtype=pl.String)


@dataclass
class Contents:
    """What the cells of a column are like.

    Attributes
    ----------
    n_filled, n_numbers
        The cells with a value, and those among them that are numbers.
    low, high
        The range of the numbers that are written plainly.
    words
        The first values, and up to as many distinct ones, of a column that is not all numbers.
    changes
        Whether it surely changes within a person. Otherwise `Survey.values` has its values.
    """

    n_filled: int = 0
    n_numbers: int = 0
    low: float = float("inf")
    high: float = -float("inf")
    words: pl.Series = field(default_factory=lambda: _NO_WORDS)
    distinct_words: pl.Series = field(default_factory=lambda: _NO_WORDS)
    changes: bool = False

    @property
    def numeric(self) -> bool:
        """Whether every value is a number."""
        return self.n_numbers == self.n_filled


@dataclass
class Survey:
    """The `contents` of some columns, and for those that may be attributes, each person's `values`.

    `values` has `participant`, the column's `name`, a `value` and its `n_rows`, in order of appearance.
    """

    contents: dict[str, Contents]
    values: pl.DataFrame


def survey(table_set: TableSet, columns: list[Column], attributes: set[str]) -> Survey:
    """Go through some columns. Those named in `attributes` are followed even where they change."""
    contents = {column.name: Contents() for column in columns}
    values = pl.DataFrame(schema=dict.fromkeys(("participant", "name", "value"), pl.String))
    values = values.with_columns(n_rows=pl.lit(0, pl.Int64))
    for batch in table_set.batches(raw=columns) if columns else ():
        cells = batch[list(contents)]
        if typed := [c.name for c in cells if not (c.dtype.is_numeric() or c.dtype == pl.String)]:
            cells = cells.with_columns(table_set.parse(cells[typed], text=typed))
        numbers = _describe(cells, contents)
        for (name, found), differs in zip(
            contents.items(), _changing(numbers, batch["participant"]), strict=True
        ):
            found.changes |= bool(differs) and found.numeric and name not in attributes
        if followed := [name for name, found in contents.items() if not found.changes]:
            values = _with_values(values, cells[followed].hstack([batch["participant"]]))
            spread = values.group_by("name").agg(pl.len(), pl.col("participant").n_unique())
            for name, n_pairs, n_participants in spread.rows():
                if n_pairs > _VALUES_A_PARTICIPANT * n_participants and name not in attributes:
                    contents[name].changes = True
            values = values.filter(pl.col("name").is_in([n for n in followed if not contents[n].changes]))
    return Survey(contents, values)


def _changing(numbers: Floats, participants: pl.Series) -> Flags:
    """Mark the columns in which some person has two different numbers. Each is a row of `numbers`."""
    if not numbers.size:
        return np.zeros(len(numbers), dtype=bool)
    order = participants.arg_sort()
    starts = np.flatnonzero(participants.gather(order).is_first_distinct())
    numbers = numbers[:, order.to_numpy()]
    differs: Flags = np.any(
        np.fmax.reduceat(numbers, starts, axis=1) > np.fmin.reduceat(numbers, starts, axis=1), axis=1
    )
    return differs


def _describe(cells: pl.DataFrame, contents: dict[str, Contents]) -> Floats:
    """Add a batch to the contents, and return its plainly written numbers, with a row for each column."""
    numbers = np.array([column.cast(pl.Float64, strict=False).to_numpy() for column in cells])
    facts = (
        [column.count() for column in cells],
        np.count_nonzero(~np.isnan(numbers), axis=1).tolist(),
        np.fmin.reduce(numbers, axis=1, initial=np.inf).tolist(),
        np.fmax.reduce(numbers, axis=1, initial=-np.inf).tolist(),
    )
    unusual = []
    for name, n_cells, n_numbers, low, high in zip(cells.columns, *facts, strict=True):
        found = contents[name]
        found.low, found.high = min(found.low, low), max(found.high, high)
        if n_cells == n_numbers:
            found.n_filled += n_numbers
            found.n_numbers += n_numbers
        else:
            unusual.append(name)
    if unusual:
        text = cells.select(
            pl.col(unusual)
            .cast(pl.String)
            .str.normalize("NFKC")
            .str.strip_chars(' \t"')
            .replace(NO_NUMBER, None)
        )
        written = text.select(pl.all().str.contains(_NUMBER).sum()).row(0)
        for name, n_filled, n_numbers in zip(unusual, text.count().row(0), written, strict=True):
            found = contents[name]
            found.n_filled += n_filled
            found.n_numbers += n_numbers
            if n_numbers < n_filled:
                filled = text[name].drop_nulls().alias("")
                found.words = pl.concat([found.words, filled.head(_SAMPLED)]).head(_SAMPLED)
                found.distinct_words = pl.concat([found.distinct_words, filled]).unique().head(_SAMPLED)
    return numbers


def _with_values(values: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    rows = cells.group_by(pl.all(), maintain_order=True).agg(pl.len().cast(pl.Int64).alias("#rows"))
    rows = rows.with_columns(pl.selectors.float().cast(pl.String).str.strip_suffix(".0"))
    long = rows.with_columns(pl.exclude("#rows").cast(pl.String)).unpivot(
        index=["participant", "#rows"], variable_name="#name", value_name="#value"
    )
    long = long.drop_nulls("#value").select("participant", name="#name", value="#value", n_rows="#rows")
    return pl.concat([values, long]).group_by("participant", "name", "value", maintain_order=True).sum()
