"""A cohort, built from a stream of parts."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

import polars as pl
from pydantic import TypeAdapter

from wearaudit.cohort._account import FileAccount
from wearaudit.cohort._attributes import impossible_attributes, tidy_participants
from wearaudit.cohort._clean import merge_rows
from wearaudit.cohort._conform import conform, has_calendar
from wearaudit.cohort._derive import NIGHT_RULE_NOTE
from wearaudit.cohort._manifest import DeclaredSignal, Manifest, ReleaseRecord, Withdrawals
from wearaudit.cohort._parts import DAY_KEYS, Dropped, Extra, Identifier, Note, Part, Piece
from wearaudit.cohort._signals import RESTING
from wearaudit.cohort._spill import Spill
from wearaudit.cohort._store import ACCOUNT, digest_of, file_of, write_manifest
from wearaudit.cohort._writer import BucketWriter, checksum_of, write_table
from wearaudit.errors import InputError
from wearaudit.execution import Runner


@dataclass(frozen=True)
class CohortFacts:
    """What a cohort's maker says of it, beside its parts."""

    name: str
    allow_linkage: bool
    simulated: bool
    release: ReleaseRecord | None
    withdrawals: Withdrawals


@dataclass
class _Gathered:
    """The parts seen so far: small ones in memory, and the rest spilled."""

    spill: Spill
    described: list[pl.DataFrame] = field(default_factory=list)
    vetted: set[str] = field(default_factory=set)
    dropped: Counter[str] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)
    identifiers: dict[str, str] = field(default_factory=dict)
    extras: dict[str, pl.DataFrame] = field(default_factory=dict)
    declared: dict[str, DeclaredSignal] = field(default_factory=dict)
    account: list[FileAccount] = field(default_factory=list)
    clocks: dict[bool, str] = field(default_factory=dict)

    def add(self, part: Part) -> None:
        match part:
            case Dropped(reason, count):
                self.dropped[reason] += count
            case Note(text):
                self.notes[text] = None
            case Identifier(column, reason):
                self.identifiers[column] = reason
            case Extra(name, frame):
                self.extras[name] = frame
            case DeclaredSignal():
                self.declared[part.name] = part
            case FileAccount():
                self.account.append(part)
            case Piece("participants"):
                self.described.append(conform(part, self.dropped))
                self.vetted.update(part.vetted)
            case Piece(table, frame, signal):
                if signal in (*DAY_KEYS, "date", "weekday"):
                    raise InputError(f"'{signal}' is a reserved name, so it cannot be an intraday signal.")
                if frame.height:
                    self.clocks.setdefault(has_calendar(part), table)
                    self.spill.add((table, signal), conform(part, self.dropped))
        if len(self.clocks) > 1:
            raise InputError(
                f"The {self.clocks[True]} table has dates, but the {self.clocks[False]} table only has day "
                "numbers, so their rows cannot be matched. Give both a date, or both a day."
            )

    def participants(self, sizes: pl.DataFrame) -> pl.DataFrame:
        """Return everyone who appears in any table, sorted, with their attributes."""
        participants = sizes.select("participant")
        if self.described:
            described = pl.concat(self.described, how="diagonal_relaxed").select(
                "participant", pl.exclude("participant")
            )
            described = merge_rows(described.unique(), ["participant"], "participants", self.dropped)
            self.dropped.update(impossible_attributes(described))
            described, identifiers = tidy_participants(described, self.vetted)
            self.identifiers |= identifiers
            participants = participants.join(described, on="participant", how="full", coalesce=True)
        return participants.sort("participant")


def write_cohort(parts: Iterable[Part], folder: Path, heading: CohortFacts, bucket_rows: int) -> None:
    """Merge and validate parts, and store them in an empty folder."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        spill = Spill(Path(scratch))
        for table in ("daily", "labels"):
            spill.add((table, None), pl.DataFrame(schema={"participant": pl.String, "day": pl.Int32}))
        seen = _Gathered(spill)
        for part in parts:
            seen.add(part)
        sizes = spill.finish()
        participants = seen.participants(sizes)
        if not participants.height and not seen.extras:
            reasons = "".join(f" Left out: {count:,} {reason}." for reason, count in (+seen.dropped).items())
            raise InputError(f"Study '{heading.name}' has no usable rows.{reasons}")
        signals = sorted(signal for _, signal in spill.schemas if signal is not None)
        writer = BucketWriter(spill, folder, signals, bucket_rows, seen.declared)
        buckets = Runner().map(writer, _plan(participants, sizes, bucket_rows), title="Storing")
    checksums = {file: checksum for bucket in buckets for file, checksum in bucket.checksums.items()}
    for index, frame in enumerate(seen.extras.values()):
        write_table(frame, folder / file_of("extra", index))
        checksums[file_of("extra", index)] = checksum_of(folder / file_of("extra", index))
    daily = dict.fromkeys([*spill.schemas["daily", None], *signals])
    if any(bucket.derived_resting for bucket in buckets):
        daily[RESTING] = seen.notes[NIGHT_RULE_NOTE] = None
    manifest = Manifest(
        **vars(heading),
        calendar=True in seen.clocks,
        has_weekday=True in seen.clocks or "weekday" in daily,
        n_buckets=len(buckets),
        n_participants=participants.height,
        n_days=sum(bucket.n_days for bucket in buckets),
        daily_signals=tuple(name for name in daily if name not in (*DAY_KEYS, "weekday")),
        intraday_signals={
            signal: _resolution([gap for bucket in buckets for gap in bucket.seconds[signal]])
            for signal in signals
        },
        sourced_signals=tuple(name for name in signals if "source" in spill.schemas["intraday", name]),
        declared_signals={name: seen.declared[name] for name in daily if name in seen.declared},
        tasks=tuple(spill.schemas["labels", None])[2:],
        extras=tuple(seen.extras),
        identifiers=dict(sorted(seen.identifiers.items())),
        dropped=dict(sorted(sum((bucket.dropped for bucket in buckets), seen.dropped).items())),
        notes=tuple(seen.notes),
        digest=digest_of(checksums.values()),
    )
    if seen.account:
        (folder / ACCOUNT).write_bytes(TypeAdapter(list[FileAccount]).dump_json(seen.account))
        checksums[ACCOUNT] = checksum_of(folder / ACCOUNT)
    write_manifest(folder, manifest, checksums)


def _plan(
    participants: pl.DataFrame, sizes: pl.DataFrame, bucket_rows: int
) -> list[tuple[int, pl.DataFrame, int]]:
    """Cut the sorted participants into ranges of at most `bucket_rows` rows, or of one person."""
    rows = participants.select("participant").join(sizes, on="participant", how="left", maintain_order="left")
    tasks: list[tuple[int, pl.DataFrame, int]] = []
    start = n_rows = 0
    for place, size in enumerate(rows["size"].fill_null(1)):
        if n_rows and n_rows + size > bucket_rows:
            tasks.append((len(tasks), participants[start:place], n_rows))
            start, n_rows = place, 0
        n_rows += size
    return [*tasks, (len(tasks), participants[start:], n_rows)]


def _resolution(seconds: list[float]) -> int:
    """Readings further apart than an hour are sparse ones on an hourly grid."""
    return min(max(round(median_low(seconds)), 1), 3600) if seconds else 3600
