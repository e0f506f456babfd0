"""Pieces brought to the stored column types. Rows that cannot be placed are counted and left out."""

from collections import Counter

import polars as pl

from wearaudit.cohort._parts import Piece
from wearaudit.cohort._slots import DAY_SECONDS
from wearaudit.errors import InputError

# From 1696 to 2243, which holds MIMIC's shifted dates and keeps a mistyped year from stretching a record.
MAX_DAY = 100_000


def has_calendar(piece: Piece) -> bool:
    """Tell whether a piece's days are dates."""
    return ("time" if piece.table == "intraday" else "date") in piece.frame.columns


def conform(piece: Piece, dropped: Counter[str]) -> pl.DataFrame:
    """Return a piece's rows with the columns and types of the store."""
    frame = piece.frame
    _require(piece, "participant")
    frame = frame.with_columns(pl.col("participant").cast(pl.String))
    frame = keep(frame, pl.col("participant") != "", "rows without a participant", dropped)
    if piece.table == "participants":
        return frame
    if piece.table == "intraday":
        frame = _readings(piece, frame)
        day = pl.col("time").to_physical() // (DAY_SECONDS * 1000)
        frame = keep(frame, pl.col("value").is_not_nan(), f"{piece.signal}: rows without a value", dropped)
        return keep(frame, day.abs() <= MAX_DAY, f"{piece.signal}: rows without a possible time", dropped)
    if has_calendar(piece):
        frame = frame.with_columns(day=pl.col("date").cast(pl.Date).to_physical())
        frame = frame.drop("date", "weekday", strict=False)
    else:
        _require(piece, "day")
    frame = keep(
        frame,
        pl.col("day").is_between(-MAX_DAY, MAX_DAY),
        f"{piece.table}: rows without a possible day",
        dropped,
    )
    if piece.table == "labels":
        frame = frame.drop("weekday", strict=False)
    values = frame.drop("participant", "day")
    _require_numbers(piece, values)
    # An expression for each of thousands of columns would cost more than their values do.
    numbers = pl.DataFrame(
        [pl.Series(column.name, column.cast(pl.Float64).to_numpy(), nan_to_null=True) for column in values]
    )
    if piece.table == "labels":
        coded = [column.name for column in values if not column.dtype.is_float()]
    else:
        coded = ["weekday"] if "weekday" in values else []
    numbers = numbers.with_columns(_codes(piece, numbers[name]) for name in coded)
    return frame.select("participant", pl.col("day").cast(pl.Int32)).hstack(numbers)


def keep(
    frame: pl.DataFrame, wanted: pl.Expr | pl.Series, reason: str, dropped: Counter[str]
) -> pl.DataFrame:
    """Return the wanted rows, and count the others under a reason."""
    kept = frame.filter(wanted)
    dropped[reason] += frame.height - kept.height
    return kept


def _readings(piece: Piece, frame: pl.DataFrame) -> pl.DataFrame:
    if has_calendar(piece):
        time = pl.col("time").dt.replace_time_zone(None)
    else:
        _require(piece, "day", "second")
        seconds = pl.col("day").cast(pl.Float64) * DAY_SECONDS + pl.col("second")
        time = (seconds * 1000).round().cast(pl.Int64, strict=False)
    _require(piece, "value")
    optional = {"utc_offset": pl.Int16, "source": pl.String}
    return frame.select(
        "participant",
        time.cast(pl.Datetime("ms")).alias("time"),
        pl.col("value").cast(pl.Float32),
        *(pl.col(name).cast(dtype) for name, dtype in optional.items() if name in frame.columns),
    )


def _require_numbers(piece: Piece, values: pl.DataFrame) -> None:
    for column in values:
        if not (column.dtype.is_numeric() or column.dtype == pl.Boolean or not column.count()):
            raise InputError(f"Column '{column.name}' of the {piece.table} table is not numeric.")


def _codes(piece: Piece, numbers: pl.Series) -> pl.Series:
    """Return a label of yes and no, or the weekdays, as small whole numbers."""
    if piece.table == "labels" and not numbers.is_in([0.0, 1.0]).all():
        raise InputError(f"Label '{numbers.name}' holds values other than 1, 0 and empty. Recode it.")
    if piece.table != "labels" and not numbers.is_in([float(day) for day in range(1, 8)]).all():
        raise InputError("Column 'weekday' must run from 1 for Monday to 7 for Sunday. Recode it.")
    return numbers.cast(pl.Int8)


def _require(piece: Piece, *names: str) -> None:
    for name in names:
        if name not in piece.frame.columns:
            raise InputError(f"The {piece.table} table has no column '{name}'.")
