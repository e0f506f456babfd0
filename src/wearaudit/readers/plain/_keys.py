"""Whose row it is, and when: the key columns of a plain table."""

from dataclasses import dataclass, field

import polars as pl

from wearaudit.errors import InputError
from wearaudit.readers._saved import SavedTables
from wearaudit.tables import Table, match_column, value_key

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_RANGES = {"day": (-100_000, 100_000), "hour": (0, 23), "minute": (0, 59), "weekday": (1, 7)}
_NAMES = ("participant", "date", "day", "time", "weekday", *_SECONDS, "utc_offset", "source")


@dataclass
class Keys:
    """The key columns of a table, as ``{our name: its name}``, by how they are read.

    `reserved` are all the columns that are no data, whether they are needed or not.
    """

    text: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, str] = field(default_factory=dict)
    dates: dict[str, str] = field(default_factory=dict)
    times: dict[str, str] = field(default_factory=dict)
    reserved: set[str] = field(default_factory=set)
    intraday: bool = False

    @property
    def calendar(self) -> bool:
        """Whether rows have dates."""
        return bool(self.dates or self.times)

    @property
    def timed(self) -> bool:
        """Whether rows belong to a day."""
        return self.calendar or "day" in self.numbers

    def kinds(self, **more: dict[str, str]) -> dict[str, dict[str, str]]:
        """Return the arguments of `Table.batches` for the keys and some further columns."""
        own = {"text": self.text, "numbers": self.numbers, "dates": self.dates, "times": self.times}
        return {kind: own.get(kind, {}) | more.get(kind, {}) for kind in own | more}


def find_keys(tables: SavedTables, table: Table, role: str | None) -> Keys | None:
    """Return the keys of a table, or None if it has no participants."""
    taken = {tables.mapped(table, ours) for ours in tables.options.columns}
    free = [column for column in table.columns if column not in taken]
    found = {ours: tables.mapped(table, ours) or match_column(free, ours) for ours in _NAMES}
    names = {ours: theirs for ours, theirs in found.items() if theirs}
    if "participant" not in names:
        return None
    keys = Keys(text={"participant": names["participant"]})
    keys.reserved = {theirs for ours, theirs in names.items() if ours != "source"}
    if role == "participants":
        return Keys(keys.text, reserved={names["participant"]})
    sample = table.sample(names)

    def mostly(ours: str, pattern: str) -> bool:
        values = sample[ours].drop_nulls() if ours in names else pl.Series(dtype=pl.String)
        return 2 * values.str.contains(pattern).sum() > len(values)

    if mostly("day", r"\d\D+\d+\D+\d|\d.*[[:alpha:]]{3}.*\d|^\d{8}$"):
        names.setdefault("date", names.pop("day"))
    elif mostly("day", f"(?i)^({'|'.join(_WEEKDAYS)})"):
        names.setdefault("weekday", names.pop("day"))
    if names.keys() & {"date", "day"} and mostly("time", r"^\d{1,4}([.,]\d+)?$"):
        # Beside a day, a small number is a duration or a count.
        keys.reserved.remove(names.pop("time"))
    for ours in ("time", "hour"):
        if mostly(ours, r"^(1899-12-3\d )?\d\d?:\d\d"):
            keys.text["clock"] = names.pop(ours)
    if "day" in names:
        keys.numbers["day"] = names["day"]
    stamp = names.get("time") or names.get("date")
    if "weekday" in names and not stamp:
        keys.text["weekday"] = names["weekday"]
    parts = {ours: names[ours] for ours in _SECONDS if ours in names and "time" not in names}
    by_parts = "clock" in keys.text or "hour" in parts or ("second" in parts and not stamp)
    if "date" in names and role not in ("intraday", None):
        # A row's own date outranks the moment at which it was saved.
        stamp = names["date"]
    first = next(table.batches(text=keys.text, times={"time": stamp}), None) if stamp else None
    if by_parts:
        days = sample.select(ours for ours in ("participant", "date", "day") if ours in sample)
        keys.intraday = role in ("intraday", None) or (role == "daily" and days.is_duplicated().any())
        keys.numbers |= parts if keys.intraday else {}
    elif role == "intraday":
        keys.intraday = bool(stamp)
    elif first is not None:
        keys.intraday = role in ("daily", None) and _within_days(first)
    if stamp and not by_parts and (keys.intraday or _day_needs_zone(first)):
        keys.times["time"] = stamp
    elif stamp:
        keys.dates["date"] = names.get("date", stamp)
    if keys.intraday:
        keys.numbers |= {ours: names[ours] for ours in ("utc_offset",) if ours in names}
        keys.text |= {ours: names[ours] for ours in ("source",) if ours in names}
        keys.reserved |= set(keys.text.values())
    baseline = role == "symptoms" and "survey" in table.name.lower()
    if (role and not baseline and not keys.timed) or (role == "intraday" and not keys.intraday):
        needed = "'time', or 'date' or 'day' with 'hour'" if role == "intraday" else "'date' or 'day'"
        raise lacking(table, needed, "time" if role == "intraday" else "date")
    return keys


def lacking(table: Table, needed: str, ours: str) -> InputError:
    """Return the refusal of a table without a column that its kind needs."""
    return InputError(
        f"{table.name} needs a column {needed}, and has {', '.join(map(repr, table.columns[:30]))}. "
        f"Say which it is, as in --column {ours}=NAME."
    )


def _day_needs_zone(first: pl.DataFrame | None) -> bool:
    """Tell whether stamps are moments in UTC, whose day depends on where a person was."""
    if first is None or "time_offset" not in first or first["time_offset"].abs().max():
        return False
    return (first["time"] != first["time"].dt.truncate("1d")).any()


def _within_days(first: pl.DataFrame) -> bool:
    """Tell readings through the day from daily rows that happen to have a time of day."""
    moments = first.select("participant", "time").unique()
    n_days = moments.select("participant", pl.col("time").dt.date()).n_unique()
    return moments.height > 1.5 * n_days


def settle_keys(rows: pl.DataFrame, keys: Keys, name: str) -> pl.DataFrame:
    """Check the numbers among the keys, and join the parts of a time into `time` or `second`."""
    if "weekday" in rows:
        words = value_key(rows["weekday"]).str.slice(0, 3)
        words = words.replace(_WEEKDAYS, ["1", "2", "3", "4", "5", "6", "7"])
        numbers = words.cast(pl.Float64, strict=False)
        rows = rows.with_columns(weekday=numbers.set(numbers.is_null() & words.is_not_null(), 0))
    for ours, (low, high) in _RANGES.items():
        if ours in rows and not (rows[ours].is_between(low, high) & (rows[ours] % 1 == 0)).all():
            hint = ", with 1 for Monday" if ours == "weekday" else ""
            raise InputError(
                f"Column {(keys.numbers | keys.text)[ours]!r} of {name} must hold whole numbers from "
                f"{low:,} to {high:,}{hint}. Recode it."
            )
    if (
        "utc_offset" in rows
        and not (rows["utc_offset"].is_between(-720, 840) & (rows["utc_offset"] % 15 == 0)).all()
    ):
        raise InputError(f"Column 'utc_offset' of {name} must be in minutes, such as 120 or -300. Recode it.")
    rows = rows.with_columns(pl.col([ours for ours in ("day", "weekday") if ours in rows]).cast(pl.Int32))
    if not keys.intraday or keys.times:
        return rows.drop("clock", strict=False)
    if "clock" in rows:
        clock = ("1970-01-01 " + rows["clock"].str.replace(r"^1899-12-3\d ", "")).alias(keys.text["clock"])
        second = pl.lit(Table(clock.to_frame()).read(times={"time": clock.name})["time"].dt.epoch("s"))
    else:
        parts = [pl.col(ours) * length for ours, length in _SECONDS.items() if ours in rows]
        second = pl.sum_horizontal(parts, ignore_nulls=False)
    if keys.dates:
        when = (pl.col("date").cast(pl.Int64) * 86_400 + second) * 1000
        return rows.with_columns(time=when.cast(pl.Int64).cast(pl.Datetime("ms")))
    return rows.with_columns(second=second.cast(pl.Int32))
