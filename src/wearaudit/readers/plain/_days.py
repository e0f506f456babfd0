"""Put the rows of all tables on one clock: local time, and dates or day numbers."""

from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import Dropped, Note
from wearaudit.errors import InputError
from wearaudit.readers._clocks import Clock, as_duration, stated_zones


class Calendars:
    """What the tables read so far say about each person's calendar and time zone."""

    def __init__(self, calendar: bool, timezone: str | None) -> None:
        self.key = "date" if calendar else "day"
        self._timezone = timezone
        self._zones: dict[str, str] = {}
        self._origins = pl.DataFrame(schema={"participant": pl.String, "origin": pl.Int32})
        self._local_times_seen = False
        self._near_greenwich: set[str] = set()
        self._n_undated = 0

    def learn_zones(self, participants: pl.DataFrame) -> None:
        """Remember the column `timezone` of a table of participants."""
        self._zones |= stated_zones(participants)

    def place(self, rows: pl.DataFrame, name: str, *, local_times: bool) -> pl.DataFrame:
        """Return rows of the table `name` with the column `key`, and with any `time` on the local clock."""
        if "time" in rows:
            rows = rows.drop("time_offset", strict=False) if local_times else self._local(rows, name)
            rows = rows.with_columns(date=pl.col("time").dt.date())
        if "date" in rows and "day" in rows:
            origins = rows.select("participant", origin=pl.col("date").cast(pl.Int32) - pl.col("day"))
            self._origins = pl.concat([self._origins, origins.drop_nulls().unique()]).unique()
        return rows if self.key in rows else self._dated(rows, name)

    def finish(self) -> Iterator[Dropped | Note]:
        """Report what could not be placed, and a time zone that changed nothing."""
        if self._n_undated:
            yield Dropped("rows with a day number of a person who has no dates", self._n_undated)
        if self._timezone and self._local_times_seen:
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

    def _local(self, rows: pl.DataFrame, name: str) -> pl.DataFrame:
        """Move the times that are in UTC to the zone of their row, of their person or of the study."""
        if "time_offset" not in rows:
            self._local_times_seen = True
            return rows
        stated = pl.col("time_offset")
        self._local_times_seen |= rows["time_offset"].count() < rows["time"].count()
        if (rows["time_offset"].abs() == 60).any():
            self._near_greenwich.add(name)
        in_utc = (rows["time_offset"] == 0).fill_null(False)
        if "utc_offset" in rows:
            shift = as_duration(pl.when(in_utc).then("utc_offset").fill_null(0))
            rows = rows.with_columns(pl.col("time") + shift, time_offset=pl.coalesce("utc_offset", stated))
            in_utc &= rows["utc_offset"].is_null()
        rows = rows.with_columns(utc_offset=stated).drop("time_offset")
        if not in_utc.any():
            return rows
        zone = pl.col("participant").replace_strict(
            self._zones, default=self._timezone, return_dtype=pl.String
        )
        if "timezone" in rows:
            zone = pl.coalesce("timezone", zone)
        # Where summer time is an hour from UTC, as in London or the Azores, +00:00 is a local time too.
        zone = zone.fill_null("UTC") if name in self._near_greenwich else zone
        by_zone = rows.filter(in_utc).with_columns(zone.alias("#zone")).partition_by("#zone", as_dict=True)
        local = [Clock(key[0]).localise(part.drop("#zone"), "time") for key, part in by_zone.items()]
        return pl.concat([*local, rows.filter(~in_utc)])
