"""A bucket: some whole participants, small enough to hold in memory."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from wearaudit.cohort._manifest import Manifest
from wearaudit.cohort._signals import Signal
from wearaudit.cohort._slots import Readings
from wearaudit.cohort._store import ROWS_BY_PARTICIPANT, Checksums, Store, file_of
from wearaudit.errors import InputError

_SMALL_BYTES = 250_000

#: The numbers of some stored buckets, each with the participants that are kept of it. None stands for all.
Selection = Mapping[int, tuple[str, ...] | None]


class _File(NamedTuple):
    content: bytes
    kept: tuple[str, ...] | None


@dataclass(frozen=True, repr=False)
class Bucket:
    """A handle on one range of participants. Its tables are sorted by participant, then by day or time."""

    store: Store
    manifest: Manifest
    selection: Selection
    checksums: Checksums

    @property
    def cache_key(self) -> tuple[str, list[int]]:
        """What stands for this bucket in the cache."""
        return self.manifest.model_dump_json(), list(self.selection)

    def split(self) -> list["Bucket"]:
        """Return the stored buckets that this one joins, or itself alone."""
        return [replace(self, selection={index: kept}) for index, kept in self.selection.items()]

    def signal(self, name: str) -> Signal:
        """Return what is known of a signal, with what the study declared of it."""
        return self.manifest.signal(name)

    def participants(self) -> pl.DataFrame:
        """Return `participant` and the attributes."""
        return self._table("participants")

    def daily(self) -> pl.DataFrame:
        """Return `participant`, `day`, `date` and `weekday` (1 is Monday) where known, and the signals."""
        frame = self._table("daily")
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
        return self._table("labels")

    def wear(self) -> pl.DataFrame:
        """Return `participant`, `day` and each intraday signal's clock hours with a reading, or null."""
        return self._table("wear")

    def intraday(self, signal: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Return `participant`, `time`, `value`, and where known `utc_offset` and `source`; or some."""
        return _decoded(self._intraday(signal), tuple(columns or ()))

    def intraday_columns(self, signal: str) -> list[str]:
        """Return the columns of one intraday signal, without decoding its rows."""
        return list(pl.read_parquet_schema(self._intraday(signal)[0].content))

    def readings(self, signal: str) -> Readings:
        """Return one intraday signal as arrays, which is the fast way to summarise it."""
        return Readings.concat([_readings(file) for file in self._intraday(signal)])

    def n_days(self) -> int:
        """Return the number of rows of `daily`, without decoding its signals."""
        return self._table("daily", ("participant",)).height

    def _table(self, table: str, columns: tuple[str, ...] = ()) -> pl.DataFrame:
        files = self._files(table)
        small = sum(len(file.content) for file in files) <= _SMALL_BYTES
        return (_remembered if small else _decoded)(files, columns).clone()

    def _intraday(self, signal: str) -> tuple[_File, ...]:
        signals = list(self.manifest.intraday_signals)
        if signal not in signals:
            raise InputError(
                f"Study '{self.manifest.name}' has no intraday '{signal}'. "
                f"It has: {', '.join(signals) or 'none'}."
            )
        return self._files("intraday", signals.index(signal))

    def _files(self, table: str, signal_index: int | None = None) -> tuple[_File, ...]:
        return tuple(
            _File(self.store.read(file_of(table, index, signal_index), self.checksums), kept)
            for index, kept in self.selection.items()
        )


def _decoded(files: tuple[_File, ...], columns: tuple[str, ...]) -> pl.DataFrame:
    return pl.concat((_frame(file, columns) for file in files), rechunk=True)


def _frame(file: _File, columns: tuple[str, ...]) -> pl.DataFrame:
    if file.kept is None:
        return pl.read_parquet(file.content, columns=list(columns) or None)
    frame = pl.read_parquet(file.content, columns=list({"participant", *columns}) if columns else None)
    frame = frame.filter(pl.col("participant").is_in(pl.Series(file.kept, dtype=pl.String).implode()))
    return frame[list(columns)] if columns else frame


def _readings(file: _File) -> Readings:
    from pyarrow import BufferReader
    from pyarrow.parquet import ParquetFile

    # Arrow decodes the steps between times in less than half the time that Polars takes.
    parquet = ParquetFile(BufferReader(file.content))
    frame = pl.DataFrame(parquet.read(["time", "value"], use_threads=False))
    # The footer says whose the rows are, which spares the costliest column.
    n_rows = json.loads(parquet.metadata.metadata[ROWS_BY_PARTICIPANT.encode()])
    sizes = np.fromiter(n_rows.values(), np.intp)
    participants = pl.Series("participant", list(n_rows), pl.String)
    readings = Readings.of(frame, (participants, np.cumsum(sizes) - sizes))
    return readings if file.kept is None else readings.among(pl.Series(file.kept, dtype=pl.String))


# One step asks for a table several times, and a small file's decoding is mostly overhead.
_remembered = lru_cache(maxsize=32)(_decoded)
