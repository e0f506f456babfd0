"""Dates and times as people write them.

A column holds few distinct dates and few distinct clock readings, however long it is. Each
half is parsed once for each distinct value, which makes a general parser as fast as a fixed one.
"""

from datetime import datetime
from typing import Literal, get_args

import polars as pl

from wearaudit.tables._values import recode

DateOrder = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?i)^[ t]?(?<hour>\d{1,2}):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<utc>z|utc|gmt)?"
    r"(?:(?<sign>[-+])(?<hours>[01]\d):?(?<minutes>[0-5]\d)?)?"
    # The name of a zone may follow the offset, which says all that is needed.
    r"(?<zone> ?\[[\w/+-]+\])?$"
)
MINUTE_MS, DAY_MS = 60_000, 86_400_000
_SERIAL_EPOCH = 25_569  # 1970-01-01 as a spreadsheet's day number


def iso_times(text: pl.Series) -> pl.Series | None:
    """Return times that are all in ISO spelling without an offset, which parses fastest, or None."""
    import pyarrow as pa

    try:
        # Arrow goes on after a failure, and slowly, so a few values are tried first.
        text.head(100).to_arrow().cast(pa.timestamp("us"))
        times = pl.concat(
            pl.Series(text.name, chunk.to_arrow().cast(pa.timestamp("us"))) for chunk in text.get_chunks()
        )
    except pa.ArrowInvalid:
        return None
    # Some programs write the year 1 for no date.
    return times if (times >= datetime(1000, 1, 1)).all() else None


def split_times(text: pl.Series) -> pl.DataFrame:
    """Return the date and the clock reading of each value, as text."""
    cell = pl.col("text")
    cut = (cell.str.find(":", literal=True).cast(pl.Int64) - 2).clip(0)
    return (
        text.rename("text")
        .to_frame()
        .with_columns(cut=cut)
        .select(
            date=cell.str.slice(0, pl.col("cut")),
            clock=pl.when(pl.col("cut").is_not_null()).then(cell.str.slice(pl.col("cut"))),
        )
    )


def parse_dates(text: pl.Series, order: DateOrder) -> pl.Series:
    """Return dates, with null where a value is none. `order` applies to dates like 01/02/24.

    Examples
    --------
    >>> dates = parse_dates(pl.Series(["3 Feb 2024", "02/03/24", "2024-02-03"]), "month-first")
    >>> dates.unique().to_list()
    [datetime.date(2024, 2, 3)]
    """
    cell = (
        pl.col(text.name)
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace(r"^\s*(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.strip_chars(' ,"')
        .str.replace(r"(\d)t$", "$1")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
        .str.replace(r"^(\d{4})年(\d+)月(\d+)日$", "$1-$2-$3")
        .str.replace(r"^([a-z]+)\W+(\d{1,2})\W+", "$2 $1 ")
    )
    parts = text.to_frame().select(
        cell.str.extract_groups(
            r"^(?<a>\d{1,4})[-/. ]*?(?:[-/. ](?<b>\d{1,2})[-/. ]|(?<name>[a-z]{3})[a-z]*)"
            r"[-/., ]*(?<c>\d{1,2}|\d{4})$"
        ).struct.unnest()
    )
    a, b, c = (pl.col(part).cast(pl.Int32, strict=False) for part in "abc")
    named = pl.col("name").replace_strict(MONTHS, range(1, 13), default=None)
    short = named.is_null() & (pl.col("c").str.len_chars() < 4)
    year_first = (pl.col("a").str.len_chars() == 4) | (short & pl.lit(order == "year-first"))
    month_first = ~year_first & named.is_null() & pl.lit(order == "month-first")
    year = pl.when(year_first).then(a).otherwise(c)
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    month = pl.when(month_first).then(a).otherwise(pl.coalesce(named, b))
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    iso = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    possible = year_first | named.is_not_null() | pl.lit(order != "year-first")
    return parts.select(pl.when(possible & (year >= 1000)).then(iso).alias(text.name)).to_series()


def in_each_order(dates: pl.Series) -> dict[DateOrder, pl.Series]:
    """Return some dates as each order reads them."""
    return {order: parse_dates(dates, order) for order in ORDERS}


def possible_orders(readings: dict[DateOrder, pl.Series]) -> list[DateOrder]:
    """Return the orders that read most of some dates. Those that agree count as one."""
    fewest = min(reading.null_count() for reading in readings.values())
    orders = [order for order in ORDERS if readings[order].null_count() == fewest]
    # 15/03/24 may be in 2015, but then a month of dates would be strewn over thirty years.
    years = {order: readings[order].dt.year().n_unique() for order in orders}
    if "year-first" in orders and years["year-first"] > min(years.values()):
        orders.remove("year-first")
    agree = all(readings[order].equals(readings[orders[0]]) for order in orders)
    return orders[:1] if agree else orders


def mixes_orders(readings: dict[DateOrder, pl.Series]) -> bool:
    """Tell whether some dates can only be day first, and others only month first."""
    day, month, year = (readings[order].is_not_null() for order in ORDERS)
    return not year.all() and (day & ~month).any() and (month & ~day).any()


def join_times(halves: pl.DataFrame, order: DateOrder) -> pl.DataFrame:
    """Return `time` on the clock as written, and `utc_offset` in minutes where one is written."""
    dates = halves["date"].drop_nulls().unique()
    clocks = halves["clock"].drop_nulls().unique()
    read = parse_clocks(clocks)
    days = recode(halves["date"], dates, parse_dates(dates, order).cast(pl.Int64))
    elapsed = recode(halves["clock"], clocks, read["elapsed"])
    elapsed = elapsed.zip_with(halves["clock"].is_not_null(), pl.Series([0], dtype=pl.Int64))
    offsets = read["utc_offset"].is_not_null()
    return pl.DataFrame(
        {
            "time": (days * DAY_MS + elapsed).cast(pl.Datetime("ms")),
            "utc_offset": recode(halves["clock"], clocks.filter(offsets), read["utc_offset"].filter(offsets)),
        }
    )


def parse_clocks(text: pl.Series) -> pl.DataFrame:
    """Return `elapsed` milliseconds since midnight, and `utc_offset` in minutes."""
    tidy = text.str.normalize("NFKC").str.strip_chars(' "')
    parts = tidy.str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, hours, minutes = (
        pl.col(part).cast(pl.Int64, strict=False) for part in ("hour", "minute", "hours", "minutes")
    )
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = (
        pl.when(afternoon.is_null() & (hour < 24))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * afternoon.cast(pl.Int64))
    )
    offset = (60 * hours + minutes.fill_null(0)) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = pl.coalesce(offset, pl.when(pl.col("utc").is_not_null()).then(0))
    elapsed = (60 * hour + minute) * MINUTE_MS + (1000 * second + 1e-6).cast(pl.Int64)
    return parts.select(
        elapsed=pl.when(pl.col("zone").is_null() | offset.is_not_null()).then(elapsed),
        utc_offset=offset.cast(pl.Int16),
    )


def numeric_times(numbers: pl.Series) -> pl.DataFrame:
    """Read spreadsheet day numbers, 20240131, and Unix seconds or milliseconds.

    For the years 1954 to 2119 these ranges do not overlap. Any other number is no time.
    """
    number = pl.col(numbers.name).cast(pl.Float64)
    compact = number.cast(pl.Int64, strict=False).cast(pl.String).str.to_date("%Y%m%d", strict=False)
    unix = (
        pl.when(number.is_between(5e8, 5e9))
        .then(number * 1000)
        .when(number.is_between(5e11, 5e12))
        .then(number)
    )
    milliseconds = (
        pl.when(number.is_between(20_000, 80_000))
        .then(((number - _SERIAL_EPOCH) * 86_400).round() * 1000)
        .when(number.is_between(19e6, 22e6))
        .then(compact.cast(pl.Float64) * DAY_MS)
        .otherwise(unix)
    )
    return numbers.to_frame().select(
        time=milliseconds.round().cast(pl.Int64).cast(pl.Datetime("ms")),
        utc_offset=pl.when(unix.is_not_null()).then(0).cast(pl.Int16),
    )


def typed_times(values: pl.Series) -> pl.DataFrame:
    """Return dates or datetimes on their own clock, with the offset of their zone if any."""
    time = pl.col(values.name)
    offset = pl.lit(None)
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        offset = (time.dt.base_utc_offset() + time.dt.dst_offset()).dt.total_minutes()
        time = time.dt.replace_time_zone(None)
    return values.to_frame().select(time=time.cast(pl.Datetime("ms")), utc_offset=offset.cast(pl.Int16))
