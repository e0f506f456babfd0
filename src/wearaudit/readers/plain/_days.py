"""Put the rows of all tables on one clock: local time, and dates or day numbers."""

from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import Dropped, Note
from wearaudit.errors import InputError
from wearaudit.readers._clocks import Clock, as_duration, instant_of, stated_zones
from wearaudit.tables import Table


class Days:
    """What the tables read so far say about each person's calendar and time zone."""

    def __init__(self, calendar: bool, timezone: str | None) -> None:
        self.key = "date" if calendar else "day"
        self._timezone = timezone
        self._zones: dict[str, str] = {}
        self._origins = pl.DataFrame(schema={"participant": pl.String, "origin": pl.Int32})
        self._in_utc: dict[Table, bool] = {}
        self._n_undated = 0

    def learn_zones(self, people: pl.DataFrame) -> None:
        """Remember the column `timezone` of a table of participants."""
        self._zones |= stated_zones(people)

    def place(self, rows: pl.DataFrame, table: Table) -> pl.DataFrame:
        """Return rows with the column `key`, and with any `time` on the local clock."""
        if "time" in rows:
            rows = self._local(rows, table)
            rows = rows.with_columns(date=pl.col("time").dt.date())
        if "date" in rows and "day" in rows:
            origins = rows.select("participant", origin=pl.col("date").cast(pl.Int32) - pl.col("day"))
            self._origins = pl.concat([self._origins, origins.drop_nulls().unique()]).unique()
        return rows if self.key in rows else self._dated(rows, table.name)

    def finish(self) -> Iterator[Dropped | Note]:
        """Report what could not be placed, and a time zone that changed nothing."""
        if self._n_undated:
            yield Dropped("rows with a day number of a person who has no dates", self._n_undated)
        if self._timezone and False in self._in_utc.values():
            yield Note("Times that are not marked as UTC were read as local times, whatever the time zone.")

    def _dated(self, rows: pl.DataFrame, name: str) -> pl.DataFrame:
        if self._origins.is_empty() or not self._origins["participant"].is_unique().all():
            raise InputError(
                f"{name} counts days, while other tables have dates, and no table says which day "
                "is which date. Give it a column 'date'."
            )
        dated = rows.join(self._origins, on="participant", maintain_order="left")
        self._n_undated += rows.height - dated.height
        dated = dated.with_columns(date=(pl.col("day") + pl.col("origin")).cast(pl.Date)).drop("origin")
        if "second" in dated:
            elapsed = pl.duration(seconds="second", time_unit="ms")
            dated = dated.with_columns(time=pl.col("date").cast(pl.Datetime("ms")) + elapsed)
        return dated

    def _local(self, rows: pl.DataFrame, table: Table) -> pl.DataFrame:
        stated = rows.get_column("time_offset", default=None)
        if not self._in_utc.setdefault(table, stated is not None and (stated == 0).all()) or stated is None:
            return rows if stated is None else rows.drop("time_offset").with_columns(utc_offset=stated)
        instant = instant_of("time")
        if "utc_offset" in rows:
            return rows.with_columns(time=instant + as_duration(pl.col("utc_offset")))
        zone = pl.col("participant").replace_strict(
            self._zones, default=self._timezone, return_dtype=pl.String
        )
        rows = rows.with_columns(instant=instant, time_offset=zone)
        local = [
            Clock(key[0]).localise(part)
            for key, part in rows.drop_nulls("instant").partition_by("time_offset", as_dict=True).items()
        ]
        untimed = rows.filter(pl.col("instant").is_null())
        return pl.concat([*local, untimed], how="diagonal").drop("instant", "time_offset")
