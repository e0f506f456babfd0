"""The cohort: what every reader makes and every audit reads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl
from pydantic import TypeAdapter

from wearaudit._folders import StrPath, locked, staged, writing
from wearaudit._lazy import cached_property
from wearaudit.cohort._account import FileAccount
from wearaudit.cohort._bucket import Bucket, Selection
from wearaudit.cohort._build import CohortFacts, write_cohort
from wearaudit.cohort._manifest import Manifest, ReleaseRecord
from wearaudit.cohort._parts import Dropped, Extra, Identifier, Note, Part, Piece
from wearaudit.cohort._signals import Signal
from wearaudit.cohort._store import ACCOUNT, COHORT_FILES, Checksums, Store, bucket_files, digest_of, file_of
from wearaudit.cohort._withdrawals import remembered, without_participants

BUCKET_ROWS = 1_000_000
# Joining stops at enough days to outweigh a step's fixed costs, and leaves tasks for many workers.
_MOST_JOINED, _ENOUGH_DAYS, _FEWEST_TASKS = 8, 4000, 16


@dataclass(frozen=True, repr=False)
class Cohort:
    """One study: its participants, daily and intraday signals, and labels.

    The tables stay on disk in `buckets`. `daily`, `labels` and `intraday` load a whole table into memory.
    """

    store: Store
    manifest: Manifest
    checksums: Checksums
    #: In a `subset`, the buckets that hold any of its participants.
    selection: Selection | None = field(default=None, kw_only=True)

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
    def release(self) -> ReleaseRecord | None:
        """How `protect` or `synthesize` made it, if either did."""
        return self.manifest.release

    @property
    def synthetic(self) -> bool:
        """Whether `synthesize` invented its participants."""
        return self.release is not None and self.release.kind == "synthetic"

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

    @cached_property
    def account(self) -> tuple[FileAccount, ...]:
        """What became of each file of the study. The names of files may name participants."""
        if ACCOUNT not in self.checksums:
            return ()
        return TypeAdapter(tuple[FileAccount, ...]).validate_json(self.store.read(ACCOUNT, self.checksums))

    def signal(self, name: str) -> Signal:
        """Return what is known of a signal, with what the study declared of it."""
        return self.manifest.signal(name)

    @property
    def buckets(self) -> list[Bucket]:
        """Ranges of whole participants, in sorted order. There is at least one."""
        return [self._bucket(dict([entry])) for entry in self._selected]

    @property
    def joined_buckets(self) -> list[Bucket]:
        """`buckets`, several as one where each holds few days, for steps that hold no readings for long."""
        entries = self._selected
        enough = _ENOUGH_DAYS * len(entries) // max(self.manifest.n_days, 1)
        size = max(min(enough, _MOST_JOINED, len(entries) // _FEWEST_TASKS), 1)
        return [self._bucket(dict(entries[start : start + size])) for start in range(0, len(entries), size)]

    @property
    def _selected(self) -> list[tuple[int, tuple[str, ...] | None]]:
        return list((self.selection or dict.fromkeys(range(self.manifest.n_buckets))).items())

    def _bucket(self, selection: Selection) -> Bucket:
        # A bucket travels to a worker with each task, so it carries no checksums but its own.
        files = [file for index in selection for file in bucket_files(index, len(self.intraday_signals))]
        return Bucket(self.store, self.manifest, selection, {file: self.checksums[file] for file in files})

    def subset(self, participants: Iterable[str]) -> Self:
        """Return a view of some of the participants, without copying their data. Unknown ones are ignored.

        Examples
        --------
        >>> days = pl.DataFrame({"participant": ["a", "a", "b"], "day": [1, 2, 1], "steps": 4000})
        >>> build_cohort([Piece("daily", days)], name="pilot").subset(["a"])
        <Cohort 'pilot': 1 participants, 2 days>
        """
        wanted = set(participants)
        selection: dict[int, tuple[str, ...] | None] = {}
        everyone: list[str] = []
        for (index, before), bucket in zip(self._selected, self.buckets, strict=True):
            held = bucket.participants()["participant"].to_list()
            if kept := [participant for participant in held if participant in wanted]:
                selection[index] = before if kept == held else tuple(kept)
                everyone += kept
        if len(everyone) == self.manifest.n_participants:
            return self
        view = replace(self, selection=selection or {0: ()})
        facts = {
            "n_participants": len(everyone),
            "n_days": sum(bucket.n_days() for bucket in view.buckets),
            "digest": digest_of([self.manifest.digest, repr(everyone)]),
        }
        return replace(view, manifest=self.manifest.model_copy(update=facts))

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
        return pl.read_parquet(self.store.read(file_of("extra", self.extras.index(name)), self.checksums))

    def renamed(self, name: str) -> Self:
        """Return the same cohort under another name."""
        return replace(self, manifest=self.manifest.model_copy(update={"name": name}))

    def describe(self) -> dict[str, Any]:
        """Return the facts that a report states about its input. None names a participant or a path."""
        internal = {"format", "n_buckets", "has_weekday", "sourced_signals", "withdrawals", "digest"}
        facts = self.manifest.model_dump(mode="json", exclude=internal, exclude_defaults=True)
        return facts | {"attributes": list(self.attributes)}

    def parts(self) -> Iterator[Part]:
        """Yield what builds this cohort again, a bucket at a time."""
        yield from (Dropped(*entry) for entry in self.dropped.items())
        yield from (Identifier(*entry) for entry in self.identifiers.items())
        yield from map(Note, self.notes)
        yield from self.manifest.declared_signals.values()
        yield from self.account
        yield from (Extra(name, self.extra(name)) for name in self.extras)
        for bucket in self.buckets:
            yield Piece("participants", bucket.participants(), vetted=self.attributes)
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
            Participants to leave out for good. If one was never in the cohort, nothing is written.
        """
        with locked(out):
            return rebuilt(self, out, without)


_DATE = pl.col("day").cast(pl.Date)


def without_calendar(readings: pl.DataFrame) -> pl.DataFrame:
    """Give readings `day` and `second` in place of a `time` whose date means nothing."""
    since_midnight = pl.col("time") - pl.col("time").dt.truncate("1d")
    return readings.with_columns(
        day=pl.col("time").dt.epoch("d"), second=since_midnight.dt.total_milliseconds() / 1000
    ).drop("time")


def build_cohort(
    parts: Iterable[Part],
    *,
    name: str,
    out: StrPath | None = None,
    allow_linkage: bool = True,
    simulated: bool = False,
    release: ReleaseRecord | None = None,
    without: frozenset[str] = frozenset(),
    check: Callable[[Cohort], None] | None = None,
    bucket_rows: int = BUCKET_ROWS,
) -> Cohort:
    """Merge, validate and store what a reader yields.

    Repeated rows, contradictory and impossible values are removed and counted. Days that lack a value get
    one from the intraday readings.

    Parameters
    ----------
    out
        The cohort's folder, which appears only once it is whole. None gives a private temporary folder.
    release
        How the cohort was made, if it is meant to be shared.
    without
        Participants to leave out, each of whom must occur. They are remembered, and so are those who
        withdrew from the cohort that `out` holds, who stay out.
    check
        Called on the finished cohort before it appears at `out`. If it raises, nothing is written.
    bucket_rows
        About how many rows a bucket holds, which bounds the memory of every per-person step.

    Examples
    --------
    >>> days = pl.DataFrame({"participant": ["a", "a"], "day": [1, 2], "steps": [4000, -1]})
    >>> build_cohort([Piece("daily", days)], name="pilot").dropped
    {'steps: impossible daily values': 1}
    """
    with locked(out):
        heading = CohortFacts(name, allow_linkage, simulated, release, {})
        return _build(parts, heading, out, without, bucket_rows, check)


def rebuilt(cohort: Cohort, out: StrPath | None, without: frozenset[str]) -> Cohort:
    """Store a cohort again without some people. The caller holds the lock on `out`."""
    facts = cohort.manifest
    heading = CohortFacts(facts.name, facts.allow_linkage, facts.simulated, facts.release, facts.withdrawals)
    return _build(cohort.parts(), heading, out, without, BUCKET_ROWS)


def _build(
    parts: Iterable[Part],
    heading: CohortFacts,
    out: StrPath | None,
    without: frozenset[str],
    bucket_rows: int,
    check: Callable[[Cohort], None] | None = None,
) -> Cohort:
    """Store a cohort. The caller holds the lock on `out`."""
    store = Store.temporary() if out is None else Store(out)
    earlier = remembered(store.withdrawals(), heading.withdrawals)
    heading = replace(heading, withdrawals=remembered(earlier, adding=without))
    folder = writing(store.location) if out is None else staged(out, owned=COHORT_FILES, private=True)
    with folder as path:
        write_cohort(without_participants(parts, without, earlier), path, heading, bucket_rows)
        if check:
            check(open_cohort(path))
    return Cohort(store, *store.open())


def is_stored(location: StrPath) -> bool:
    """Tell whether a path or an fsspec URL holds a stored cohort."""
    return Store(location).exists()


def open_cohort(location: StrPath) -> Cohort:
    """Open the cohort stored at a path or an fsspec URL."""
    store = Store(location)
    return Cohort(store, *store.open())
