"""A bucket: some whole participants, small enough to hold in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wearaudit.cohort._slots import Readings
from wearaudit.cohort._store import Manifest, Store, file_of
from wearaudit.errors import InputError


@dataclass(frozen=True, repr=False)
class Bucket:
    """A handle on one range of participants. Its tables are sorted by participant, then by day or time."""

    store: Store
    manifest: Manifest
    index: int

    @property
    def cache_key(self) -> tuple[str, int]:
        """What stands for this bucket in the cache."""
        return self.manifest.model_dump_json(), self.index

    def participants(self) -> pl.DataFrame:
        """Return `participant` and the attributes."""
        return self.store.read(file_of("participants", self.index))

    def daily(self) -> pl.DataFrame:
        """Return `participant`, `day`, `date` and `weekday` (1 is Monday) where known, and the signals."""
        frame = self.store.read(file_of("daily", self.index))
        when = []
        if self.manifest.calendar:
            date = pl.col("day").cast(pl.Date)
            when = [date.alias("date"), date.dt.weekday().alias("weekday")]
        elif self.manifest.has_weekday:
            when = [pl.col("weekday")]
        return frame.select("participant", "day", *when).hstack(
            [frame[signal] for signal in self.manifest.daily_signals]
        )

    def labels(self) -> pl.DataFrame:
        """Return `participant`, `day` and a column a task: 1, 0, or null for not asked."""
        return self.store.read(file_of("labels", self.index))

    def wear(self) -> pl.DataFrame:
        """Return `participant`, `day` and each intraday signal's clock hours with a reading, or null."""
        return self.store.read(file_of("wear", self.index))

    def intraday(self, signal: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Return `participant`, `time`, `value`, and where known `utc_offset` and `source`; or some."""
        return self.store.read(self._file(signal), columns)

    def intraday_columns(self, signal: str) -> list[str]:
        """Return the columns of one intraday signal, without decoding its rows."""
        return self.store.columns(self._file(signal))

    def readings(self, signal: str) -> Readings:
        """Return one intraday signal as arrays, which is the fast way to summarise it."""
        return self.store.read_readings(self._file(signal))

    def _file(self, signal: str) -> str:
        signals = list(self.manifest.intraday_signals)
        if signal not in signals:
            raise InputError(
                f"Study '{self.manifest.name}' has no intraday '{signal}'. "
                f"It has: {', '.join(signals) or 'none'}."
            )
        return file_of("intraday", self.index, signals.index(signal))
