"""People's recordings, merged across vendors and turned into parts of a cohort."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date

import numpy as np
import polars as pl

from wearaudit.cohort import Dropped, Note, Part, Piece
from wearaudit.readers._file import File
from wearaudit.readers.devices._recording import OVERLAPPED, IntradayRows, Recording

_PIECE_ROWS = 500_000
# Trips to the bathroom come to a few hundredths of a day's steps, and a clock that is hours out to far more.
_MOST_SHARE_ASLEEP = 0.1
_MOST_STEPS_ASLEEP = 300


def merge(into: Recording, other: Recording, file: File) -> None:
    """Add a later vendor's recording, on the days for which the earlier ones lack a signal."""
    into.add_birth(other.born, file)
    into.dropped += other.dropped
    into.asleep += other.asleep
    into.attributes = other.attributes | {k: v for k, v in into.attributes.items() if v is not None}
    covered = {signal: into.days(signal).implode() for signal in into.intraday}
    into.daily += [
        frame.with_columns(
            pl.when(~pl.col("date").is_in(days)).then(signal)
            for signal, days in covered.items()
            if signal in frame.columns
        )
        for frame in other.daily
    ]
    for signal, parts in other.intraday.items():
        for part in parts:
            if signal in covered:
                rows = part.rows.lazy().filter(~pl.col("time").dt.date().is_in(covered[signal]))
                n_rows = rows.select(pl.len()).collect().item()
                into.dropped[OVERLAPPED] += part.n_rows - n_rows
                part = IntradayRows(rows, n_rows, part.days)
            into.add_readings(signal, part)


def walks_in_sleep(recording: Recording) -> bool:
    """Tell whether so many steps fall in logged sleep that one of the two must be on the wrong clock."""
    if not recording.asleep or "steps" not in recording.intraday:
        return False
    bouts = pl.concat(recording.asleep).sort("start").with_columns(pl.col("end").cum_max())
    steps = pl.concat(part.rows.lazy().select("time", "value") for part in recording.intraday["steps"])
    since_bedtime = (
        steps.sort("time").collect().join_asof(bouts, left_on="time", right_on="start", tolerance="24h")
    )
    counted = since_bedtime.drop_nulls("start")
    asleep = counted.filter(pl.col("time") < pl.col("end"))["value"].sum()
    return asleep > max(_MOST_STEPS_ASLEEP, _MOST_SHARE_ASLEEP * float(counted["value"].sum()))


class PieceJoiner:
    """Joins the rows of many people into pieces, since a piece costs nearly as much for one as for fifty."""

    def __init__(self) -> None:
        self._participants: list[dict[str, str | float | None]] = []
        self._daily: list[pl.DataFrame] = []
        self._readings: defaultdict[str, list[tuple[str, pl.DataFrame]]] = defaultdict(list)
        self._n_rows = 0
        self._n_counted = Counter[str]()
        self.dropped = Counter[str]()

    def add(self, participant: str, recording: Recording, given: Collection[str]) -> Iterator[Part]:
        """Take a person's rows, without the attributes that the study's own tables have `given`."""
        self.dropped += recording.dropped
        if not (recording.daily or recording.intraday):
            self.dropped["exports without any readings"] += 1
            return
        attributes = recording.attributes
        if recording.born:
            dates = [*(days["date"] for days in recording.daily), *map(recording.days, recording.intraday)]
            attributes = attributes | {"age": _age(recording.born, pl.concat(dates).unique().sort())}
        known = {name: value for name, value in attributes.items() if value is not None and name not in given}
        self._participants.append({"participant": participant, **known})
        self._n_counted.update(signal for signal in recording.intraday if signal.endswith("_counts"))
        for days in recording.daily:
            self._daily.append(days.hstack([pl.Series("participant", [participant] * days.height)]))
            self._n_rows += days.height * days.width
        for signal, parts in recording.intraday.items():
            for part in parts:
                rows = part.rows.collect() if isinstance(part.rows, pl.LazyFrame) else part.rows
                self._readings[signal].append((participant, rows))
                self._n_rows += part.n_rows
                if self._n_rows >= _PIECE_ROWS:
                    yield from self._pieces()
        if self._n_rows >= _PIECE_ROWS:
            yield from self._pieces()

    def finish(self) -> Iterator[Part]:
        """Yield what is left."""
        yield from self._pieces()
        if self._participants:
            yield Piece("participants", pl.DataFrame(self._participants, infer_schema_length=None))
        yield from (Dropped(reason, count) for reason, count in self.dropped.items())
        if len(self._n_counted) > 1:
            yield Note(
                "Counts from different makes or places on the body cannot be compared, so they are separate "
                f"signals: {', '.join(sorted(self._n_counted))}. An analysis of one covers only the "
                "participants who have it."
            )

    def _pieces(self) -> Iterator[Piece]:
        if self._daily:
            days = pl.concat(self._daily, how="diagonal_relaxed")
            days = days.group_by("participant", "date", maintain_order=True).first(ignore_nulls=True)
            days = days.select(column for column in days if column.count())
            if days.width > 2:
                filled = pl.any_horizontal(pl.exclude("participant", "date").is_not_null())
                yield Piece("daily", days.filter(filled))
        for signal, parts in self._readings.items():
            participants, frames = zip(*parts, strict=True)
            participant = np.repeat(
                np.arange(len(parts), dtype=np.uint32), [frame.height for frame in frames]
            )
            rows = pl.concat(frames, how="diagonal_relaxed", rechunk=True)
            rows = rows.hstack([pl.Series("participant", participants).gather(participant)])
            yield from (Piece("intraday", piece, signal) for piece in rows.iter_slices(2 * _PIECE_ROWS))
        self._daily, self._readings, self._n_rows = [], defaultdict(list), 0


def _age(born: date, days: pl.Series) -> float | None:
    """Return the age in whole years on the middle day of the record."""
    days = days.filter(days.dt.year().is_between(1900, 2200))
    if days.is_empty():
        return None
    day: date = days[(len(days) - 1) // 2]
    return float(day.year - born.year - ((day.month, day.day) < (born.month, born.day)))
