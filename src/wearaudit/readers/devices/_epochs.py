"""What all files of epochs share: non-wear, sleep, and recordings that overlap.

An epoch is a fixed stretch of time, such as a minute, for which a device gives one value of each signal.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Flags
from wearaudit.cohort import DAY_SECONDS
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers._sleep import daily_sleep, sleep_bouts
from wearaudit.readers._source import Source
from wearaudit.readers.devices._nonwear import NONWEAR_MINUTES, still_minutes
from wearaudit.readers.devices._placement import placement_in_path, signal_at
from wearaudit.readers.devices._recording import REPEATED, IntradayRows, Recording, two_participants
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with, warn_of_cut
from wearaudit.tables import DAY_MS, MINUTE_MS

UNWORN_BY_FILE = "epochs that their file marks as not worn, imputed or empty"
UNWORN_BY_CHOI = "epochs of non-wear by Choi's rule"

# Sleep scores take stillness for sleep, so they are not believed of a device that never moves for this long.
_LONGEST_STILL_SLEEP_MINUTES = 12 * 60


@dataclass
class Epochs:
    """One recording, in order of time.

    Attributes
    ----------
    time
        The start of each epoch on the local clock, in milliseconds since 1970.
    seconds
        The length of an epoch.
    signals
        The values of each signal, with NaN for none. Non-wear is detected from one named `*_counts`.
    unworn, asleep
        The epochs that the file marks so.
    placement
        Where on the body it was worn, if that is known.
    """

    time: NDArray[np.int64]
    seconds: float
    signals: dict[str, NDArray[np.float32]]
    unworn: Flags | None = None
    asleep: Flags | None = None
    utc_offset: NDArray[np.int16] | None = None
    placement: str | None = None
    attributes: dict[str, str | float | None] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        rows: pl.DataFrame,
        seconds: float | None = None,
        placement: str | None = None,
        /,
        **attributes: str | float | None,
    ) -> "Epochs":
        """Take `time`, perhaps `utc_offset`, `unworn` and `asleep`, and any other column as a signal."""
        if rows["time"].has_nulls():
            raise DamagedFileError("an epoch has no time")
        time = rows["time"].dt.epoch("ms").to_numpy()
        offset = rows["utc_offset"].fill_null(0).to_numpy() if "utc_offset" in rows else None
        gaps = np.diff(time if offset is None else time - offset.astype(np.int64) * MINUTE_MS)
        # A clock that is put back repeats an hour, and no more.
        if (gaps <= 0).mean() > 0.01 if gaps.size else False:
            raise DamagedFileError("its times repeat or run backwards, perhaps rounded by a spreadsheet")
        flags = {
            name: rows[name].fill_null(False).to_numpy() for name in ("unworn", "asleep") if name in rows
        }
        signals = rows.drop("time", "utc_offset", *flags, strict=False).cast(pl.Float32)
        return cls(
            time,
            seconds or (float(np.median(gaps)) / 1000 if gaps.size else 60),
            {column.name: column.to_numpy() for column in signals},
            utc_offset=offset,
            placement=placement,
            attributes=attributes,
            **flags,
        )


def epoch_times(start_ms: int, seconds: float, n_epochs: int) -> NDArray[np.int64]:
    """Return the times of epochs that follow one another without a gap."""
    return start_ms + np.arange(n_epochs, dtype=np.int64) * round(seconds * 1000)


def epoch_vendor(
    name: str, parse: Callable[[Export, File], Epochs], *starts: bytes, suffix: str = ""
) -> Vendor:
    """Declare a format in which each file is one recording.

    Its files are those that `begins_with` finds by the patterns in `starts`, and any with its own `suffix`.
    """

    def checked(export: Export, file: File) -> tuple[File, Epochs]:
        epochs = parse(export, file)
        if not epochs.time.size:
            raise DamagedFileError("it holds no epochs, or is cut short")
        warn_of_cut(file)
        stated = export.placement or epochs.placement
        epochs.placement = stated or placement_in_path(export.source.name, file)
        return file, epochs

    def read(export: Export) -> Iterator[Recording]:
        yield recording_of([*export.each(partial(checked, export), export.source.files, f"{name} epochs")])

    def claim(source: Source) -> list[File]:
        return source.named(rf".*\.{suffix}") if suffix else []

    return Vendor(name, read, claim, begins_with(*starts), standalone=lambda file: True, epochs=True)


def recording_of(files: Sequence[tuple[File, Epochs]]) -> Recording:
    """Join one person's recordings.

    Of two that cover the same time, the one from the hip counts, or else the one with shorter epochs. The
    other adds only the signals that it alone has.
    """
    recording = Recording()
    _place([epochs for _, epochs in files])
    days, earlier = [], list[Epochs]()
    for file, epochs in sorted(
        files, key=lambda pair: (pair[1].placement not in (None, "hip"), pair[1].seconds)
    ):
        stated = epochs.attributes | {"placement": epochs.placement}
        recording.attributes = {k: v for k, v in stated.items() if v is not None} | recording.attributes
        shared = [(other, _repeats(epochs, other, file)) for other in earlier]
        earlier.append(epochs)
        new = _outside(epochs, (flags for _, flags in shared))
        marked, still = _nonwear(epochs)
        recording.dropped[UNWORN_BY_FILE] += int(np.count_nonzero(new & marked))
        recording.dropped[UNWORN_BY_CHOI] += int(np.count_nonzero(new & still))
        worn, used = ~marked & ~still, new
        days.append(_wear_by_day(epochs, new & worn, new & ~worn))
        for signal in epochs.signals:
            own = _outside(epochs, (flags for other, flags in shared if signal in other.signals))
            rows, used = _readings(epochs, signal, own & worn), used | own
            recording.add_readings(signal, IntradayRows(rows, rows.height, days[-1]["date"]))
        recording.dropped[REPEATED] += int(np.count_nonzero(~used))
        if epochs.asleep is not None:
            own = _outside(epochs, (flags for other, flags in shared if other.asleep is not None))
            if (asleep := own & worn & epochs.asleep).any():
                recording.add_days(nights_of(epochs.time[asleep], epochs.seconds))
    if days:
        recording.daily.append(days[0] if len(days) == 1 else pl.concat(days).group_by("date").sum())
    return recording


def _place(recordings: Sequence[Epochs]) -> None:
    """Name counts after their place. An export may lack the place that its own database states."""
    placed = [epochs for epochs in recordings if epochs.placement]
    for epochs in recordings:
        if not epochs.placement:
            epochs.placement = next((other.placement for other in placed if _same(epochs, other)), None)
    for epochs in recordings:
        epochs.signals = {signal_at(name, epochs.placement): each for name, each in epochs.signals.items()}


def _same(epochs: Epochs, other: Epochs) -> bool:
    totals = [float(np.nansum(next(iter(each.signals.values())))) for each in (epochs, other)]
    return abs(int(epochs.time[0] - other.time[0])) <= MINUTE_MS and math.isclose(*totals, rel_tol=0.01)


def _outside(epochs: Epochs, stretches: Iterable[Flags]) -> Flags:
    return ~reduce(np.logical_or, stretches, np.zeros(epochs.time.size, dtype=bool))


def nights_of(asleep: NDArray[np.int64], seconds: float) -> pl.DataFrame:
    """Return the sleep of each day of waking, given the local starts of the epochs that were slept."""
    start = pl.Series(asleep).cast(pl.Datetime("ms"))
    end = pl.Series(asleep + round(seconds * 1000)).cast(pl.Datetime("ms"))
    bouts = sleep_bouts(pl.DataFrame({"start": start, "end": end, "source": ""}))
    return daily_sleep(bouts.with_columns(date=pl.col("woke").dt.date()))


def _repeats(epochs: Epochs, other: Epochs, file: File) -> Flags:
    """Mark the epochs that another file covers, which must then be a copy of the same recording."""
    shared, theirs = (
        (ours.time >= beside.time[0]) & (ours.time <= beside.time[-1])
        for ours, beside in ((epochs, other), (other, epochs))
    )
    signal = next(iter(epochs.signals))
    if shared.sum() * epochs.seconds > DAY_SECONDS / 2 and signal in other.signals:
        total = np.nansum if signal.endswith("_counts") else np.nanmean
        if not np.isclose(total(epochs.signals[signal][shared]), total(other.signals[signal][theirs]), 0.01):
            raise two_participants(file, "other readings for the same time")
    repeats: Flags = shared
    return repeats


def _nonwear(epochs: Epochs) -> tuple[Flags, Flags]:
    """Return the epochs that the file itself marks, and those that Choi's rule adds."""
    marked = np.logical_and.reduce([np.isnan(values) for values in epochs.signals.values()])
    if epochs.unworn is not None:
        marked |= epochs.unworn
    counts = next((values for name, values in epochs.signals.items() if name.endswith("_counts")), None)
    if counts is None:
        return marked, np.zeros_like(marked)
    moved = np.where(marked, 0, np.fmax(counts, 0))
    if epochs.seconds >= 60:
        still = still_minutes(moved, epochs.seconds / 60)
    else:
        minute = epochs.time // MINUTE_MS
        row = np.cumsum(np.diff(minute, prepend=minute[0]) != 0)
        still = still_minutes(np.bincount(row, moved))[row]
    unworn = still >= NONWEAR_MINUTES
    if epochs.asleep is not None:
        unworn &= ~epochs.asleep | (still > _LONGEST_STILL_SLEEP_MINUTES)
    return marked, unworn & ~marked


def _wear_by_day(epochs: Epochs, worn: Flags, unworn: Flags) -> pl.DataFrame:
    day = epochs.time // DAY_MS
    starts = np.concatenate([[0], np.flatnonzero(day[1:] != day[:-1]) + 1])
    minutes = [
        pl.Series(name, np.add.reduceat(flags, starts, dtype=np.int64) * epochs.seconds / 60)
        for name, flags in (("wear_minutes", worn), ("nonwear_minutes", unworn))
    ]
    return pl.Series("date", day[starts]).cast(pl.Date).to_frame().hstack(minutes)


def _readings(epochs: Epochs, signal: str, worn: Flags) -> pl.DataFrame:
    kept = worn & ~np.isnan(epochs.signals[signal])
    columns = [pl.Series("time", epochs.time[kept]).cast(pl.Datetime("ms"))]
    if epochs.utc_offset is not None:
        columns.append(pl.Series("utc_offset", epochs.utc_offset[kept]))
    return pl.DataFrame([*columns, pl.Series("value", epochs.signals[signal][kept])])
