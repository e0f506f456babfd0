"""Check the columns that say when a row is, and join their parts into a date or a time."""

import polars as pl

from wearaudit.errors import InputError
from wearaudit.readers._clocks import parse_offset
from wearaudit.readers.plain._column import Column
from wearaudit.readers.plain._table_set import TableSet
from wearaudit.tables import MONTHS, value_key

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_RANGES = {
    "day": (-100_000, 100_000),
    "year": (1700, 2240),
    "month": (1, 12),
    "day_of_month": (1, 31),
    "hour": (0, 23),
    "minute": (0, 59),
    "weekday": (1, 7),
}
_KINDS = {
    "dates": ("date",),
    "times": ("time",),
    "numbers": ("day", "year", "day_of_month", *_SECONDS, "valid_hours"),
    "text": ("month", "weekday", "clock", "utc_offset", "timezone", "source", "variable", "unit"),
}


def key_kinds(keys: dict[str, Column]) -> dict[str, list[Column]]:
    """Return the key columns by how `TableSet.batches` must read them."""
    return {kind: [keys[role] for role in roles if role in keys] for kind, roles in _KINDS.items()}


def join_moments(rows: pl.DataFrame, keys: dict[str, Column], table_set: TableSet) -> pl.DataFrame:
    """Return rows with `date`, `time`, or `day` and perhaps `second`, in place of their parts."""
    for role, words in {"weekday": WEEKDAYS, "month": MONTHS}.items():
        if role in keys:
            rows = rows.with_columns(_numbered(rows[role], words))
    for role, (low, high) in _RANGES.items():
        if role in keys and not (rows[role].is_between(low, high) & (rows[role] % 1 == 0)).all():
            hint = ", with 1 for Monday" if role == "weekday" else ""
            raise InputError(
                f"Column {keys[role].header!r} of {table_set.name} must hold whole numbers from "
                f"{low} to {high}{hint}. Recode it."
            )
    rows = rows.with_columns(pl.col([role for role in _RANGES if role in keys]).cast(pl.Int32))
    if "utc_offset" in keys:
        rows = rows.with_columns(_offsets(rows["utc_offset"], keys["utc_offset"], table_set))
    if "day_of_month" in keys:
        rows = rows.with_columns(date=_dates(rows, table_set))
    if "clock" in keys:
        second = pl.lit(_seconds_of(rows["clock"], keys["clock"], table_set))
    elif parts := [pl.col(role) * length for role, length in _SECONDS.items() if role in keys]:
        second = pl.sum_horizontal(parts, ignore_nulls=False)
    else:
        return rows
    if "date" in rows:
        when = (pl.col("date").cast(pl.Int64) * 86_400 + second) * 1000
        return rows.with_columns(time=when.cast(pl.Int64).cast(pl.Datetime("ms")))
    return rows.with_columns(second=second.cast(pl.Int32))


def _numbered(values: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """Return names of weekdays or months as their numbers, and any other word as 0."""
    distinct = values.drop_nulls().unique()
    text = value_key(distinct).str.slice(0, 3).replace(words, [str(n + 1) for n in range(len(words))])
    numbers = text.cast(pl.Float64, strict=False).fill_null(0)
    return values.replace_strict(distinct, numbers, default=None, return_dtype=pl.Float64)


def _offsets(values: pl.Series, column: Column, table_set: TableSet) -> pl.Series:
    """Return offsets in minutes, from such numbers or from text like ``UTC-07:00``."""
    distinct = values.drop_nulls().unique()
    text = pl.col(values.name)
    written = pl.when(text.str.contains(r"(?i)^(utc|gmt|z)$")).then(0).otherwise(parse_offset(text))
    minutes = (
        distinct.to_frame().select(pl.coalesce(written, text.cast(pl.Float64, strict=False))).to_series()
    )
    if not (minutes.is_between(-720, 840) & (minutes % 15 == 0)).fill_null(False).all():
        raise InputError(
            f"Column {column.header!r} of {table_set.name} must be in minutes, such as 120 or -300, or "
            "written like +02:00. Recode it."
        )
    return values.replace_strict(distinct, minutes.cast(pl.Int16), default=None, return_dtype=pl.Int16)


def _dates(rows: pl.DataFrame, table_set: TableSet) -> pl.Series:
    if missing := {"year", "month"} - set(rows.columns):
        raise InputError(f"{table_set.name} has a day of the month, but no column for the {min(missing)}.")
    text = rows.select(pl.format("{}-{}-{}", "year", "month", "day_of_month")).to_series()
    dates = text.str.to_date("%Y-%m-%d", strict=False)
    if dates.count() < text.count():
        raise InputError(
            f"{table_set.name} has a day that its month does not have, such as 30 February. Correct it."
        )
    return dates


def _seconds_of(clock: pl.Series, column: Column, table_set: TableSet) -> pl.Series:
    """Return the seconds since midnight of readings like ``9:05 PM``, or like ``2105``."""
    text = clock.str.replace(r"^1899-12-3\d ", "")
    if text.str.contains(r"^\d{1,4}$").all():
        text = text.str.zfill(4).str.replace(r"^(\d\d)", "$1:")
    stamps = ("1970-01-01 " + text).alias(column.header).to_frame()
    return table_set.parse(stamps, times={"time": column.header})["time"].dt.epoch("s")
