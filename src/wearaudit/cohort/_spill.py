"""Rows that wait on disk, so that an import's memory does not grow with its size."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

_BUFFER_ROWS = 1_000_000
# Small batches let a bucket skip most of a file that holds a little of everyone.
_BATCH_ROWS = 32_768
# Each bucket has a cost for each column, which only a thousand rows or so repay.
_HEAVIEST_ROW = 700

Key = tuple[str, str | None]


@dataclass(frozen=True)
class _File:
    """Rows sorted by participant. Text is costly to store, so whose they are stays in memory."""

    path: Path
    participants: pl.Series
    n_rows: pl.Series
    #: The earliest and latest time of readings, in milliseconds.
    times: tuple[int, int]

    def scan(self, first: str, last: str) -> pl.LazyFrame | None:
        start, end = bisect_left(self.participants, first), bisect_right(self.participants, last)
        if start == end:
            return None
        n_rows = self.n_rows.to_numpy()
        rows = pl.scan_ipc(self.path, glob=False).slice(
            int(n_rows[:start].sum()), int(n_rows[start:end].sum())
        )
        if end - start == 1:
            return rows.with_columns(participant=pl.lit(self.participants[start]))
        places = pl.Series(np.repeat(np.arange(start, end, dtype=np.uint32), n_rows[start:end]))
        return rows.with_columns(participant=pl.lit(self.participants).gather(places))


class Spill:
    """Frames by table and signal, which come back by range of participants."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._buffers: defaultdict[Key, list[pl.DataFrame]] = defaultdict(list)
        self._n_buffered = 0
        self._files: defaultdict[Key, list[_File]] = defaultdict(list)
        self._sizes = [pl.DataFrame(schema={"participant": pl.String, "size": pl.Int64})]
        self.schemas: dict[Key, dict[str, pl.DataType]] = {}

    def add(self, key: Key, frame: pl.DataFrame) -> None:
        """Take some rows."""
        self.schemas.setdefault(key, {}).update(frame.schema)
        if frame.height:
            self._buffers[key].append(frame)
            self._n_buffered += frame.height
        if self._n_buffered >= _BUFFER_ROWS:
            self._flush()

    def _flush(self) -> None:
        while self._buffers:
            key, frames = self._buffers.popitem()
            frame = pl.concat(frames, how="diagonal")
            runs = frame["participant"].rle().struct.unnest()
            if not runs["value"].is_sorted():
                frame = frame.sort("participant", maintain_order=True)
                runs = frame["participant"].rle().struct.unnest()
            path = self._folder / f"{len(self._sizes)}.arrow"
            frame.drop("participant").write_ipc(path, record_batch_size=_BATCH_ROWS)
            times = frame["time"].to_physical().to_numpy() if key[0] == "intraday" else np.zeros(1)
            extent = int(times.min()), int(times.max())
            self._files[key].append(_File(path, runs["value"], runs["len"], extent))
            weight = 1 if key[0] == "intraday" else min(max(1, frame.width // 3), _HEAVIEST_ROW)
            self._sizes.append(runs.select(participant="value", size=pl.col("len").cast(pl.Int64) * weight))
        self._n_buffered = 0

    def finish(self) -> pl.DataFrame:
        """Write what is left, and return each `participant`'s `size` in rows, wide ones counting for more."""
        self._flush()
        return pl.concat(self._sizes).group_by("participant").sum()

    def scan(self, key: Key, first: str, last: str, period: range | None = None) -> pl.LazyFrame:
        """Return the rows of the participants from `first` to `last`, within a `period` of milliseconds."""
        scans = [pl.LazyFrame(schema=self.schemas[key])]
        for file in self._files.get(key, ()):
            in_period = period is None or (file.times[0] < period.stop and file.times[1] >= period.start)
            if in_period and (scan := file.scan(first, last)) is not None:
                scans.append(scan)
        rows = pl.concat(scans, how="diagonal")
        if period is None:
            return rows
        return rows.filter(pl.col("time").to_physical().is_between(period.start, period.stop, closed="left"))
