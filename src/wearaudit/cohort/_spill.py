"""Rows that wait on disk, so that an import's memory does not grow with its size."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import polars as pl

_BUFFER_ROWS = 1_000_000
# Small row groups let a bucket skip most of a file that holds a little of everyone.
_ROW_GROUP = 32_768

Key = tuple[str, str | None]


@dataclass(frozen=True)
class _File:
    path: Path
    first: str
    last: str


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
            path = self._folder / f"{len(self._sizes)}.parquet"
            frame.write_parquet(path, compression="lz4", row_group_size=_ROW_GROUP)
            self._files[key].append(_File(path, runs["value"][0], runs["value"][-1]))
            weight = 1 if key[0] == "intraday" else max(1, frame.width // 3)
            self._sizes.append(runs.select(participant="value", size=pl.col("len").cast(pl.Int64) * weight))
        self._n_buffered = 0

    def finish(self) -> pl.DataFrame:
        """Write what is left, and return each `participant`'s `size` in rows, wide ones counting for more."""
        self._flush()
        return pl.concat(self._sizes).group_by("participant").sum()

    def scan(self, key: Key, first: str, last: str) -> pl.LazyFrame:
        """Return the rows of the participants from `first` to `last`."""
        schema = self.schemas[key]
        paths = [file.path for file in self._files.get(key, ()) if file.first <= last and file.last >= first]
        if not paths:
            return pl.LazyFrame(schema=schema)
        rows = pl.scan_parquet(paths, schema=schema, missing_columns="insert", glob=False)
        return rows.filter(pl.col("participant").is_between(pl.lit(first), pl.lit(last)))
