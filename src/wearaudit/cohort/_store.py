"""The stored form of a cohort: a manifest, and Parquet files of whole participants."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from pyarrow import ArrowException, BufferReader
from pyarrow.parquet import ParquetFile
from pydantic import BaseModel, ConfigDict, ValidationError

from wearaudit.cohort._slots import Readings
from wearaudit.errors import InputError

FORMAT = 1
MANIFEST = "cohort.json"
ROWS_BY_PARTICIPANT = "wearaudit.rows"
COHORT_FILES = (
    MANIFEST,
    *(f"{table}/[0-9]*.parquet" for table in ("participants", "daily", "labels", "wear", "extra")),
    "intraday/[0-9]*/[0-9]*.parquet",
)


class Manifest(BaseModel):
    """All that is known of a cohort without reading its tables."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    name: str
    allow_linkage: bool
    simulated: bool
    calendar: bool
    has_weekday: bool
    n_buckets: int
    n_participants: int
    n_days: int
    daily_signals: tuple[str, ...]
    intraday_signals: dict[str, int]
    sourced_signals: tuple[str, ...]
    tasks: tuple[str, ...]
    extras: tuple[str, ...]
    identifiers: dict[str, str]
    dropped: dict[str, int]
    notes: tuple[str, ...]
    digest: str


def file_of(table: str, index: int, signal_index: int | None = None) -> str:
    """Return a file's path in the store. Signals go by number, as their names are users' text."""
    folder = table if signal_index is None else f"{table}/{signal_index}"
    return f"{folder}/{index:05}.parquet"


class Store:
    """A cohort's folder, at an absolute path or an fsspec URL."""

    def __init__(self, location: str) -> None:
        self.location = location

    @classmethod
    def temporary(cls) -> "Store":
        """Make a private folder that lasts as long as this object."""
        store = cls(tempfile.mkdtemp(prefix="wearaudit-"))
        weakref.finalize(store, shutil.rmtree, store.location, ignore_errors=True)
        return store

    def _resolve(self) -> tuple[Any, str]:
        import fsspec

        if "://" not in self.location:
            return fsspec.filesystem("file"), self.location
        try:
            filesystem, root = fsspec.url_to_fs(self.location)
        except (ImportError, ValueError) as error:
            raise InputError(f"The URL '{self.location}' cannot be opened: {error}") from None
        return filesystem, root

    def exists(self) -> bool:
        """Tell whether a cohort is stored here."""
        filesystem, root = self._resolve()
        return bool(filesystem.isfile(f"{root}/{MANIFEST}"))

    def _bytes(self, file: str) -> bytes:
        filesystem, root = self._resolve()
        try:
            return bytes(filesystem.cat_file(f"{root}/{file}"))
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"The cohort at '{self.location}' has no '{file}'. Import it again. On a cluster, "
                "keep it at a path or URL that every worker can read."
            ) from None

    def read(self, file: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Return one stored table."""
        data = self._bytes(file)
        with self._undamaged(file):
            return pl.read_parquet(data, columns=list(columns) if columns else None)

    def columns(self, file: str) -> list[str]:
        """Return the columns of one stored table."""
        data = self._bytes(file)
        with self._undamaged(file):
            return list(pl.read_parquet_schema(data))

    def read_readings(self, file: str) -> Readings:
        """Return an intraday file. Its footer says whose the rows are, which spares the costliest column."""
        data = self._bytes(file)
        with self._undamaged(file):
            # Arrow decodes the steps between times in less than half the time that Polars takes.
            parquet = ParquetFile(BufferReader(data))
            n_rows = json.loads(parquet.metadata.metadata[ROWS_BY_PARTICIPANT.encode()])
            frame = pl.DataFrame(parquet.read(["time", "value"], use_threads=False))
        sizes = np.fromiter(n_rows.values(), np.intp)
        return Readings.of(
            frame, (pl.Series("participant", list(n_rows), pl.String), np.cumsum(sizes) - sizes)
        )

    @contextmanager
    def _undamaged(self, file: str) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, ArrowException, OSError, KeyError, TypeError):
            raise InputError(
                f"'{file}' of the cohort at '{self.location}' is damaged. Import it again."
            ) from None

    def manifest(self) -> Manifest:
        """Return the manifest, if this release can read its format."""
        text = self._bytes(MANIFEST)
        try:
            fields = json.loads(text)
            if fields["format"] > FORMAT:
                raise InputError(
                    f"The cohort at '{self.location}' has format {fields['format']}, and this wearaudit "
                    f"reads up to {FORMAT}. Upgrade wearaudit."
                )
            return Manifest.model_validate(fields)
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, ValidationError):
            raise InputError(
                f"The manifest of the cohort at '{self.location}' is damaged. Import it again."
            ) from None
