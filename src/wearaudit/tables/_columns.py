"""Turn cells into numbers and times, under one convention for the whole table.

A batch that does not show its date order or decimal mark sends us through the rest of the table
for evidence, so that the result never depends on where a batch ends.
"""

import re
from collections.abc import Sequence
from typing import cast

import polars as pl

from wearaudit.errors import InputError
from wearaudit.tables import _numbers, _times
from wearaudit.tables._cells import Cells
from wearaudit.tables._damage import BadCellError
from wearaudit.tables._names import match_column
from wearaudit.tables._numbers import Mark
from wearaudit.tables._times import ORDERS, DateOrder
from wearaudit.tables._values import MISSING, as_text, recode

_MANY_COLUMNS = 20
# What a spreadsheet leaves of a long number.
_ROUNDED = r"^\s*\d([.,]\d{1,5})?E\+\d\d\s*$"
# Why a cell may not be read, as a pattern, a cause and a remedy. The first that fits is given.
_NOT_NUMBERS = (
    (
        r"^\d+:\d\d(:\d\d)?$",
        "is not a number but a duration, as h:mm",
        'Declare unit = "h:mm" for that column in study.toml.',
    ),
    (
        r"^\D+$",
        "is not a number but a word",
        'If it means no value, declare missing = ["WORD"] in study.toml, or empty that cell.',
    ),
    ("", "is not a number, or is not written like the others", "Correct or empty that cell."),
)
_NOT_TIMES = (
    (_ROUNDED, "is a time that a spreadsheet has rounded", "Export it again with that column as text."),
    (
        r":\d\d.*([\d ][A-Z]{1,4}T\b|[a-z]/[A-Z])",
        "names its time zone without an offset, and one abbreviation can stand for several zones",
        "Remove the zone if the times are local, or write its offset, as in 13:30-05:00.",
    ),
    (
        "",
        "is not a date, or is not written like the others",
        "Write dates as 2024-01-31 and times as 2024-01-31 13:30.",
    ),
)


def check_conventions(date_order: str | None, decimal: str | None) -> None:
    """Refuse a date order or a decimal mark that is none."""
    if date_order not in (None, *ORDERS):
        raise InputError(f"The date order is {date_order!r}. Give day-first, month-first or year-first.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is {decimal!r}. Give '.' or ','.")


class Interpreter:
    """The conventions of one table, learned from its values as they are needed."""

    def __init__(
        self, cells: Cells, date_order: str | None, decimal: str | None, usual_order: str | None
    ) -> None:
        check_conventions(date_order, decimal)
        self._cells = cells
        self._order = next((order for order in ORDERS if order == date_order), None)
        self._decimal = cast("Mark | None", decimal)
        self._usual_order = usual_order
        self._marks_may_group = cells.separator != "," or decimal == ","
        self._orders: dict[str, DateOrder] = {}
        self._marks: dict[str, set[Mark]] | None = None

    def identifiers(self, values: pl.Series, rows: pl.Series) -> pl.Series:
        """Return participants as text, refusing those that a spreadsheet cut to their first digits."""
        distinct = values.rle().struct["value"].unique().drop_nulls()
        names = as_text(distinct)
        if (rounded := names.str.contains(_ROUNDED)).any():
            raise BadCellError(
                self._cells.name,
                f"{_where(values, rows, recode(values, distinct, rounded))} is a rounded number, so "
                "that people may share it",
                "Export it again with that column as text.",
            )
        # pandas adds `.0` to every whole number of a column with an empty cell.
        if names.str.contains(r"^\d+\.0$").all():
            names = names.str.strip_suffix(".0")
        return values if names.equals(distinct, check_dtypes=True) else recode(values, distinct, names)

    def numbers(self, values: pl.Series, rows: pl.Series) -> pl.Series:
        """Return a column as Float64, or refuse its first value that is no number."""
        if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
            return values.cast(pl.Float64).fill_nan(None)
        values = values.cast(pl.String)
        numbers, numerals = self._parse(values)
        if numbers is None:
            raise InputError(
                f"In {self._cells.name}, {_where(values, rows, _numbers.doubtful(numerals))} has three "
                "digits after a point or comma, which may mark decimals or thousands. Save it as xlsx or "
                "without thousands separators, or import it with --decimal . or --decimal ,"
            )
        if numbers.null_count() > numerals.null_count():
            raise self._bad_cell(values, rows, numbers.is_null() & numerals.is_not_null(), _NOT_NUMBERS)
        return numbers.fill_nan(None)

    def plain_numbers(self, columns: Sequence[pl.Series]) -> dict[str, pl.Series]:
        """Return those of many text columns that hold plain numbers alone, converted all at once."""
        texts = [column for column in columns if column.dtype == pl.String]
        if len(texts) < _MANY_COLUMNS:
            return {}
        stacked, n_rows = pl.concat(texts), len(texts[0])
        if self._marks_may_group and _numbers.doubtful(stacked).any():
            return {}
        numbers = stacked.cast(pl.Float64, strict=False).rechunk().fill_nan(None)
        cast = ((text, numbers.slice(place * n_rows, n_rows)) for place, text in enumerate(texts))
        return {text.name: values for text, values in cast if values.null_count() == text.null_count()}

    def inferred(self, values: pl.Series) -> pl.Series:
        """Return a column as whole numbers, numbers, booleans or text, whichever fits it all."""
        if values.dtype.is_float() or values.dtype.is_decimal():
            return values.cast(pl.Float64).fill_nan(None)
        if values.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return values
        values = values.cast(pl.String)
        sample = values.slice(0, 100)
        numeric = not any(map(_is_word, filter(None, sample.to_list()))) and (
            sample.cast(pl.Float64, strict=False).null_count() == sample.null_count()
            or _numbers.tidy_numerals(sample).str.contains(r"(?i)^([-+\d.,' e]+|-?inf(inity)?)$").all()
        )
        # Leading zeros and more digits than a float holds mark a code, not a quantity.
        if numeric and not values.str.contains(r"^\s*(0[0-9]+|[0-9]{16,})\s*$").any():
            whole = values.cast(pl.Int64, strict=False)
            if whole.null_count() == values.null_count():
                return whole
            numbers, numerals = self._parse(values)
            if numbers is not None and numbers.null_count() == numerals.null_count():
                return numbers.fill_nan(None)
        text = as_text(values, missing=MISSING)
        if all(cell is None or cell.lower() in ("true", "false") for cell in text):
            return text.str.to_lowercase() == "true"
        return text

    def times(self, values: pl.Series, rows: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Return a column as times and UTC offsets, or refuse its first value that is no date."""
        if values.dtype in (pl.Date, pl.Datetime, pl.Null):
            read = _times.typed_times(values)
            return read["time"], read["utc_offset"]
        if values.dtype.is_numeric():
            read = _times.numeric_times(values)
        elif (iso := _times.iso_times(values.cast(pl.String))) is not None:
            read = _times.typed_times(iso)
        else:
            values = values.cast(pl.String)
            if values.drop_nulls().head(100).str.contains(r"^\s*\d+([.,]\d+)?([eE]\+?\d+)?\s*$").all():
                numerals = _numbers.tidy_numerals(values).str.replace(",", ".").str.replace(_ROUNDED, "")
                read = _times.numeric_times(numerals.cast(pl.Float64, strict=False))
            else:
                halves = _times.split_times(values)
                read = _times.join_times(halves, self._order_of(values.name, halves["date"]))
        failed = read["time"].is_null() & values.is_not_null()
        if failed.any():
            failed &= _numbers.tidy_numerals(values.cast(pl.String)).is_not_null()
        if failed.any():
            raise self._bad_cell(values, rows, failed, _NOT_TIMES)
        return read["time"], read["utc_offset"]

    def _bad_cell(
        self, values: pl.Series, rows: pl.Series, wrong: pl.Series, reasons: Sequence[tuple[str, str, str]]
    ) -> BadCellError:
        cell = str(values.filter(wrong)[0]).strip()
        cause, remedy = next(reason[1:] for reason in reasons if re.search(reason[0], cell))
        if cell in self._cells.columns:
            cause, remedy = (
                "is the name of a column, as in a second header",
                "Save each table as a file of its own.",
            )
        return BadCellError(self._cells.name, f"{_where(values, rows, wrong)} {cause}", remedy)

    def _parse(self, values: pl.Series) -> tuple[pl.Series | None, pl.Series]:
        """Return the numbers, or None if their decimal mark is unknown, and the tidied text."""
        plain = values.cast(pl.Float64, strict=False)
        if plain.null_count() == values.null_count() and (
            not self._marks_may_group or not _numbers.doubtful(values).any()
        ):
            return plain, values
        distinct = values.drop_nulls().unique()
        numerals = _numbers.tidy_numerals(distinct)
        mark = self._mark_of(numerals)
        numbers = recode(values, distinct, _numbers.parse_numbers(numerals, mark)) if mark else None
        return numbers, recode(values, distinct, numerals)

    def _mark_of(self, numerals: pl.Series) -> Mark | None:
        shown = _numbers.marks_shown(numerals)
        doubtful = numerals.filter(_numbers.doubtful(numerals))
        if len(shown) == 1:
            return shown.pop()
        if self._decimal or shown or doubtful.is_empty():
            return self._decimal or "."
        if self._marks is None:
            self._marks = {name: set() for name in self._cells.columns}
            for batch in self._cells.batches(self._cells.columns):
                for column in batch.select(pl.col(pl.String)):
                    self._marks[column.name] |= _numbers.marks_shown(column.unique().str.strip_chars())
        shown = self._marks[numerals.name] or set().union(*self._marks.values())
        if len(shown) == 1:
            return next(iter(shown))
        if match_column([numerals.name], "steps"):
            # Steps are whole, so the mark that they show groups their thousands.
            return "." if doubtful.str.contains(",").any() else ","
        # Programs that separate fields with commas write decimal points; with any other separator
        # either mark is usual. Text in a typed table is a program's if every value has three decimals.
        padded = len(doubtful) == numerals.count() and not doubtful.str.contains(",").any()
        return "." if self._cells.separator == "," or (padded and self._cells.separator is None) else None

    def _order_of(self, name: str, dates: pl.Series) -> DateOrder:
        if self._order or name in self._orders:
            return self._order or self._orders[name]
        dates = dates.drop_nulls().unique()
        if not dates.str.contains(r"^\D*\d{1,2}[-/. ]+\d{1,2}[-/. ]").any():
            return "day-first"
        readings = _times.in_each_order(dates)
        # One batch of 01/01/2024 reads alike in both orders and so says nothing of the next.
        if len(_times.possible_orders(readings)) > 1 or readings["day-first"].equals(readings["month-first"]):
            for batch in self._cells.batches([name]):
                more = _times.split_times(batch[name].cast(pl.String))["date"]
                dates = pl.concat([dates, more.drop_nulls().unique()]).unique()
            readings = _times.in_each_order(dates)
        orders = _times.possible_orders(readings)
        if _times.mixes_orders(readings):
            raise BadCellError(
                self._cells.name,
                f"column {name!r} has two date orders, since some dates can only be day first and others "
                "only month first",
                "A spreadsheet may have changed some. Export it again, with dates as 2024-01-31.",
            )
        orders = [order for order in orders if order in (self._usual_order, *self._orders.values())] or orders
        if len(orders) > 1:
            raise InputError(
                f"The dates in column {name!r} of {self._cells.name} could be "
                f"{' or '.join(order.replace('-', ' ') for order in orders)}. Import it with "
                f"{' or '.join(f'--date-order {order}' for order in orders)}."
            )
        self._orders[name] = orders[0]
        return orders[0]


def _is_word(cell: str) -> bool:
    """Tell at little cost that a cell is surely no number, and no sign for a missing one."""
    return cell.isascii() and cell.isalpha() and cell not in _numbers.NO_NUMBER and "inf" not in cell.lower()


def _where(values: pl.Series, rows: pl.Series, wrong: pl.Series) -> str:
    return f"row {rows.filter(wrong.fill_null(False))[0]} of column {values.name!r}"
