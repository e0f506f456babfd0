"""What an attacker sees of a cohort: valid days of signals, with no date or attribute among them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Flags, Floats, Indices, Matrix
from wearaudit._lazy import cached_property
from wearaudit.privacy.attack._descriptors import coarsen

DAILY = "daily"
COMBINED = "combined"


@dataclass(frozen=True)
class Track:
    """One intraday signal, or the daily signals side by side, with a row for each day.

    Attributes
    ----------
    values
        Bins of a minute or more, or a column for each of `columns`. NaN marks what is absent.
    descriptors, learned
        What `describe` and a Siamese tower make of each day.
    """

    values: Matrix
    descriptors: Matrix
    count: bool = False
    columns: tuple[str, ...] = ()
    learned: Matrix | None = None

    @classmethod
    def joined(cls, pieces: Sequence[Track]) -> Track:
        """Put the days of several pieces one after another."""
        return replace(
            pieces[0],
            values=np.concatenate([piece.values for piece in pieces]),
            descriptors=np.concatenate([piece.descriptors for piece in pieces]),
        )

    @cached_property
    def present(self) -> Flags:
        """Which days have this track."""
        return np.asarray(np.isfinite(self.values).any(axis=1))

    @cached_property
    def hourly(self) -> Matrix:
        """Each day's hours, with counts on a log scale; or the daily signals as they are."""
        if self.columns:
            return self.values
        hours = coarsen(self.values, 24, count=self.count)
        return np.log1p(np.maximum(hours, 0)) if self.count else hours

    def take(self, rows: Indices) -> Track:
        """Return some of the days."""
        learned = None if self.learned is None else self.learned[rows]
        return replace(self, values=self.values[rows], descriptors=self.descriptors[rows], learned=learned)


@dataclass(frozen=True)
class Recordings:
    """Days of several people, sorted by person and day.

    Attributes
    ----------
    participants
        The participants, whom `participant` numbers from 0.
    earlier
        Whether a day is in the first half of its person's record, which stands for the release.
    """

    participants: pl.Series
    participant: Indices
    day: NDArray[np.int32]
    earlier: Flags
    tracks: dict[str, Track]

    @property
    def n_participants(self) -> int:
        """The number of participants."""
        return self.participants.len()

    def take(self, chosen: Flags) -> Recordings:
        """Return some of the days. People keep their numbers, and days their halves."""
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        tracks = {name: track.take(rows) for name, track in self.tracks.items()}
        return Recordings(
            self.participants, self.participant[rows], self.day[rows], self.earlier[rows], tracks
        )

    def only(self, signal: str, *, min_days: int = 1) -> Recordings:
        """Return one of `signal_sets`, for the people with `min_days` days of it, halved afresh."""
        kept = replace(self, tracks=self._tracks_of(signal)).take(self._days_of(signal, min_days))
        codes, participant = np.unique(kept.participant, return_inverse=True)
        return Recordings(
            self.participants.gather(codes), participant, kept.day, first_halves(participant), kept.tracks
        )

    def participants_with(self, signal: str, min_days: int) -> pl.Series:
        """Return the people whom `only` would keep."""
        return self.participants.gather(np.unique(self.participant[self._days_of(signal, min_days)]))

    def _tracks_of(self, signal: str) -> dict[str, Track]:
        if signal == COMBINED:
            return self.tracks
        if signal in self.tracks:
            return {signal: self.tracks[signal]}
        daily = self.tracks[DAILY]
        column = daily.values[:, [daily.columns.index(signal)]]
        return {DAILY: Track(column, daily.descriptors, columns=(signal,))}

    def _days_of(self, signal: str, min_days: int) -> Flags:
        present: Flags = np.logical_or.reduce([track.present for track in self._tracks_of(signal).values()])
        n_days = np.bincount(self.participant[present], minlength=self.n_participants)
        return present & (n_days >= min_days)[self.participant]


def windows_of(participant: Indices, length: int, *, most: int) -> Indices:
    """Return the rows of each run of `length` successive rows of one person, at `most` a person."""
    runs = np.arange(max(len(participant) - length + 1, 0))[:, None] + np.arange(length)
    runs = runs[participant[runs[:, 0]] == participant[runs[:, -1]]]
    return np.compress(spread_out(participant[runs[:, 0]], most), runs, axis=0)


def places(participant: Indices) -> tuple[Indices, Indices]:
    """Return each row's place among its person's rows, from 0, and how many those are."""
    return np.arange(len(participant)) - np.searchsorted(participant, participant), np.bincount(participant)[
        participant
    ]


def participant_weights(participant: Indices) -> Floats:
    """Return a weight for each row, such that each person's add up to 1."""
    return 1 / np.bincount(participant)[participant]


def first_halves(participant: Indices) -> Flags:
    """Mark the first half of each person's rows. An odd row goes to the second."""
    place, total = places(participant)
    return place < total // 2


def spread_out(participant: Indices, most: int) -> Flags:
    """Mark at `most` evenly spaced rows of each person."""
    place, total = places(participant)
    return np.asarray((place * most + total // 2) % total + most >= total)


def participant_means(
    values: NDArray[np.floating | np.bool_], participant: Indices, n_participants: int
) -> Matrix:
    """Average the rows of each person, which must be adjacent. Someone without rows gets zeros."""
    codes, starts, counts = np.unique(participant, return_index=True, return_counts=True)
    means = np.zeros((n_participants, values.shape[1]), np.float32)
    for code, start, count in zip(codes, starts, counts, strict=True):
        means[code] = values[start : start + count].sum(axis=0) / count
    return means


def concatenate(pieces: Sequence[Recordings]) -> Recordings:
    """Join the recordings of successive buckets."""
    if len(pieces) == 1:
        return pieces[0]
    offsets = np.cumsum([0, *(piece.n_participants for piece in pieces[:-1])])
    tracks = {name: Track.joined([piece.tracks[name] for piece in pieces]) for name in pieces[0].tracks}
    return Recordings(
        pl.concat([piece.participants for piece in pieces]),
        np.concatenate([piece.participant + offset for piece, offset in zip(pieces, offsets, strict=True)]),
        np.concatenate([piece.day for piece in pieces]),
        np.concatenate([piece.earlier for piece in pieces]),
        tracks,
    )


def signal_sets(intraday: Iterable[str], daily: Iterable[str]) -> list[str]:
    """Name what can be attacked: each signal at its finest, the daily ones together, and lastly all.

    Examples
    --------
    >>> signal_sets(["steps"], ["steps", "sleep_minutes"])
    ['steps', 'sleep_minutes', 'daily', 'combined']
    >>> signal_sets([], ["steps"])
    ['steps']
    """
    intraday, daily = list(intraday), list(daily)
    singles = list(dict.fromkeys([*intraday, *daily]))
    names = [name for name in singles if name not in (DAILY, COMBINED)]
    # An intraday signal is not everything even when it is alone: some days may have only its total.
    if not intraday and len(singles) == len(names) <= 1:
        return names
    return [*names, *([DAILY] if intraday and len(daily) > 1 else []), COMBINED]
