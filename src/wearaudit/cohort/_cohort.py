"""The cohort: what every reader makes and every audit reads."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit._folders import StrPath
from wearaudit.cohort._bucket import Bucket
from wearaudit.cohort._parts import Dropped, Extra, Identifier, Note, Part, Piece, leave_out
from wearaudit.cohort._store import Manifest, Store, file_of


@dataclass(frozen=True, repr=False)
class Cohort:
    """One study: its participants, daily and intraday signals, and labels.

    The tables stay on disk in `buckets`. `daily`, `labels` and `intraday` load a whole table into memory.
    """

    store: Store
    manifest: Manifest

    def __repr__(self) -> str:
        facts = self.manifest
        return f"<Cohort {facts.name!r}: {facts.n_participants:,} participants, {facts.n_days:,} days>"

    @property
    def cache_key(self) -> str:
        """What stands for this cohort in the cache: the manifest, which holds a digest of the tables."""
        return self.manifest.model_dump_json()

    @property
    def name(self) -> str:
        """The study's name."""
        return self.manifest.name

    @property
    def allow_linkage(self) -> bool:
        """Whether the study's terms allow attempts at identification."""
        return self.manifest.allow_linkage

    @property
    def simulated(self) -> bool:
        """Whether the simulator made it."""
        return self.manifest.simulated

    @property
    def calendar(self) -> bool:
        """Whether days are dates. If so, `day` counts from 1970-01-01."""
        return self.manifest.calendar

    @property
    def daily_signals(self) -> tuple[str, ...]:
        """The signals with a value a day, those derived from intraday ones included."""
        return self.manifest.daily_signals

    @property
    def intraday_signals(self) -> dict[str, int]:
        """The intraday signals, each with its usual seconds between readings."""
        return self.manifest.intraday_signals

    @property
    def tasks(self) -> tuple[str, ...]:
        """The label columns."""
        return self.manifest.tasks

    @property
    def extras(self) -> tuple[str, ...]:
        """The names of the tables that are not about single people."""
        return self.manifest.extras

    @property
    def identifiers(self) -> dict[str, str]:
        """The source's columns that identify people, each with why. Their values are not stored."""
        return self.manifest.identifiers

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows or values were left out or repaired, by reason."""
        return self.manifest.dropped

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the results should know about the import."""
        return self.manifest.notes

    @property
    def buckets(self) -> list[Bucket]:
        """Ranges of whole participants, in sorted order. There is at least one."""
        return [Bucket(self.store, self.manifest, index) for index in range(self.manifest.n_buckets)]

    @cached_property
    def participants(self) -> pl.DataFrame:
        """One row a person: `participant` and the attributes."""
        return pl.concat((bucket.participants() for bucket in self.buckets), rechunk=True)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The columns that describe a person."""
        return tuple(self.participants.columns[1:])

    def daily(self) -> pl.DataFrame:
        """Return the whole daily table, thinly worn days included."""
        return pl.concat(bucket.daily() for bucket in self.buckets)

    def labels(self) -> pl.DataFrame:
        """Return the whole table of labels."""
        return pl.concat(bucket.labels() for bucket in self.buckets)

    def intraday(self, signal: str) -> pl.DataFrame:
        """Return every reading of one signal."""
        return pl.concat(bucket.intraday(signal) for bucket in self.buckets)

    def extra(self, name: str) -> pl.DataFrame:
        """Return one of `extras`."""
        return self.store.read(file_of("extra", self.extras.index(name)))

    def renamed(self, name: str) -> "Cohort":
        """Return the same cohort under another name."""
        return Cohort(self.store, self.manifest.model_copy(update={"name": name}))

    def describe(self) -> dict[str, Any]:
        """Return the facts that a report states about its input. None names a participant or a path."""
        facts = self.manifest.model_dump(
            mode="json", exclude={"format", "n_buckets", "has_weekday", "sourced_signals", "digest"}
        )
        return facts | {"attributes": list(self.attributes)}

    def parts(self) -> Iterator[Part]:
        """Yield what builds this cohort again, a bucket at a time."""
        yield from (Dropped(*entry) for entry in self.dropped.items())
        yield from (Identifier(*entry) for entry in self.identifiers.items())
        yield from map(Note, self.notes)
        yield from (Extra(name, self.extra(name)) for name in self.extras)
        for bucket in self.buckets:
            yield Piece("participants", bucket.participants())
            yield Piece("daily", bucket.daily())
            labels = bucket.labels()
            yield Piece("labels", labels.with_columns(date=_DATE) if self.calendar else labels)
            for signal in self.intraday_signals:
                readings = bucket.intraday(signal)
                yield Piece("intraday", readings if self.calendar else without_calendar(readings), signal)

    def save(self, out: StrPath | None, *, without: frozenset[str] = frozenset()) -> "Cohort":
        """Store the cohort, with its name and terms of use, and return the stored one.

        Parameters
        ----------
        out
            A folder that is new, empty or holds a cohort, this one included. None gives a temporary one.
        without
            Participants to leave out. If one is not in the cohort, nothing is written.
        """
        from wearaudit.cohort._build import build_cohort

        parts = leave_out(self.parts(), without)
        return build_cohort(
            parts, name=self.name, out=out, allow_linkage=self.allow_linkage, simulated=self.simulated
        )


_DATE = pl.col("day").cast(pl.Date)


def without_calendar(readings: pl.DataFrame) -> pl.DataFrame:
    """Give readings `day` and `second` in place of a `time` whose date means nothing."""
    since_midnight = pl.col("time") - pl.col("time").dt.truncate("1d")
    return readings.with_columns(
        day=pl.col("time").dt.epoch("d"), second=since_midnight.dt.total_milliseconds() / 1000
    ).drop("time")


def _store_at(location: StrPath) -> Store:
    text = os.fspath(location)
    return Store(text if "://" in text else str(Path(text).resolve()))


def is_stored(location: StrPath) -> bool:
    """Tell whether a path or an fsspec URL holds a stored cohort."""
    return _store_at(location).exists()


def open_cohort(location: StrPath) -> Cohort:
    """Open the cohort stored at a path or an fsspec URL."""
    store = _store_at(location)
    return Cohort(store, store.manifest())
