"""One bucket, from spilled rows to its stored files."""

import hashlib
import json
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wearaudit.cohort._clean import clean_readings, merge_rows, possible
from wearaudit.cohort._derive import night_heart_rate, summarise_days
from wearaudit.cohort._manifest import DeclaredSignal, with_declaration
from wearaudit.cohort._parts import DAY_KEYS
from wearaudit.cohort._signals import RESTING, Signal
from wearaudit.cohort._slots import DAY_SECONDS, Readings
from wearaudit.cohort._spill import Spill
from wearaudit.cohort._store import ROWS_BY_PARTICIPANT, bucket_files, file_of

# The most seconds between a person's readings at which the night rule can tell still minutes from others.
_NIGHT_RULE_GAPS = {"steps": 60, "heart_rate": 900}


@dataclass
class WrittenBucket:
    """What the manifest needs to know of a bucket."""

    n_days: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=dict)
    derived_resting: bool = False
    checksums: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class BucketWriter:
    """Cleans, derives and stores buckets."""

    spill: Spill
    folder: Path
    signals: list[str]
    bucket_rows: int
    declared: dict[str, DeclaredSignal]

    def known(self, signal: str) -> Signal:
        """Return what is known of a signal, with what the study declared of it."""
        return with_declaration(signal, self.declared.get(signal))

    @property
    def derives_resting(self) -> bool:
        """Two definitions in one study would pass for differences between people, so it is all or none."""
        given = {*self.spill.schemas["daily", None], *self.signals}
        return RESTING not in given and set(_NIGHT_RULE_GAPS) <= set(self.signals)

    def __call__(self, task: tuple[int, pl.DataFrame, int]) -> WrittenBucket:
        """Write the bucket with this index, these participants and about this many rows."""
        index, participants, n_rows = task
        written = WrittenBucket()
        span = (
            (participants["participant"][0], participants["participant"][-1])
            if participants.height
            else ("", "")
        )
        derived = self._intraday(index, span, n_rows, written)
        daily, labels = (
            merge_rows(self.spill.scan((table, None), *span).collect(), DAY_KEYS, table, written.dropped)
            for table in ("daily", "labels")
        )
        daily = daily.with_columns(
            possible(daily[name], name, self.known(name), written.dropped) for name in daily.columns[2:]
        )
        wear = daily.select(DAY_KEYS).clear()
        for signal, days in derived.items():
            days = days.with_columns(possible(days["value"], signal, self.known(signal), written.dropped))
            daily = _fill(daily, days, "value", signal)
            if signal in self.signals:
                wear = _fill(wear, days, "hours", signal)
        if derived:
            daily, wear = daily.sort(DAY_KEYS), wear.sort(DAY_KEYS)
        written.n_days = daily.height
        for table, frame in {
            "participants": participants,
            "daily": daily,
            "labels": labels,
            "wear": wear,
        }.items():
            write_table(frame, self.folder / file_of(table, index))
        for file in bucket_files(index, len(self.signals)):
            written.checksums[file] = checksum_of(self.folder / file)
        return written

    def _intraday(
        self, index: int, span: tuple[str, str], n_rows: int, written: WrittenBucket
    ) -> dict[str, pl.DataFrame]:
        """Store the readings, and return the daily values derived from them."""
        paths = {s: self.folder / file_of("intraday", index, i) for i, s in enumerate(self.signals)}
        files: dict[Path, Any] = {}
        derived = defaultdict(list)
        sizes: dict[str, Counter[str]] = {signal: Counter() for signal in self.signals}
        with ExitStack() as stack:
            for period in self._periods(span, n_rows):
                fine = {}
                for signal in self.signals:
                    rows = self.spill.scan(("intraday", signal), *span, period).collect()
                    readings, gaps = clean_readings(rows, signal, self.known(signal), written.dropped)
                    written.seconds.setdefault(signal, []).extend(gaps["seconds"].drop_nulls())
                    _append(files, paths[signal], readings, stack)
                    arrays = Readings.of(readings)
                    counts = np.diff(arrays.first_rows, append=readings.height).tolist()
                    sizes[signal].update(dict(zip(arrays.participants, counts, strict=True)))
                    derived[signal].append(summarise_days(arrays, self.known(signal)))
                    if self.derives_resting and signal in _NIGHT_RULE_GAPS:
                        participants = gaps.filter(pl.col("seconds") <= _NIGHT_RULE_GAPS[signal])[
                            "participant"
                        ]
                        fine[signal] = readings.filter(pl.col("participant").is_in(participants.implode()))
                if fine:
                    derived[RESTING].append(night_heart_rate(**fine))
                    written.derived_resting |= derived[RESTING][-1].height > 0
            for signal, path in paths.items():
                files[path].add_key_value_metadata({ROWS_BY_PARTICIPANT: json.dumps(sizes[signal])})
        return {signal: pl.concat(frames) for signal, frames in derived.items()}

    def _periods(self, span: tuple[str, str], n_rows: int) -> list[range] | list[None]:
        """Cut the record of one person who overfills a bucket into runs of whole days."""
        if n_rows <= 2 * self.bucket_rows or not self.signals:
            return [None]
        day_ms = DAY_SECONDS * 1000
        scans = (self.spill.scan(("intraday", signal), *span) for signal in self.signals)
        days = pl.concat(scan.select(day=pl.col("time").to_physical() // day_ms) for scan in scans)
        sizes = days.group_by("day").len().sort("day").collect(engine="streaming")
        period = sizes["len"].cast(pl.Int64).cum_sum().to_numpy() // self.bucket_rows
        return [
            range(int(run[0]) * day_ms, (int(run[-1]) + 1) * day_ms)
            for run in np.split(sizes["day"].to_numpy(), np.flatnonzero(np.diff(period)) + 1)
            if run.size
        ] or [None]


def _fill(table: pl.DataFrame, days: pl.DataFrame, column: str, name: str) -> pl.DataFrame:
    """Add a column of `days` to a table under a name, where the table has no value of its own."""
    joined = table.join(
        days.select(*DAY_KEYS, pl.col(column).alias("\0")), DAY_KEYS, how="full", coalesce=True
    )
    values = joined[name].fill_null(joined["\0"]) if name in table.columns else joined["\0"]
    return joined.drop("\0").with_columns(values.alias(name))


def _append(files: dict[Path, Any], path: Path, readings: pl.DataFrame, stack: ExitStack) -> None:
    """Add readings to a file. Storing the steps between times makes it far smaller, and faster to read."""
    from pyarrow.parquet import ParquetWriter

    table = readings.rechunk().to_arrow()
    if path not in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        files[path] = stack.enter_context(
            ParquetWriter(
                path,
                table.schema,
                compression="zstd",
                use_dictionary=[name for name in readings.columns if name != "time"],
                column_encoding={"time": "DELTA_BINARY_PACKED"},
                write_statistics=False,
            )
        )
    files[path].write_table(table, row_group_size=max(readings.height, 1))


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Store a table."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.rechunk().write_parquet(path, compression_level=1, statistics=False)


def checksum_of(path: Path) -> str:
    """Return the checksum of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
