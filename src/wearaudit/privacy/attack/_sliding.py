"""The same-period attack: known days are slid along every released record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wearaudit._arrays import Floats, Indices, Matrix
from wearaudit.privacy.attack._descriptors import coarsen
from wearaudit.privacy.attack._recordings import Recordings, Track, windows_of
from wearaudit.privacy.attack._scorers import Standardiser

_BINS = 288
_CELLS_A_BLOCK = 2_000_000
_PROBES = 600
_OFFSETS_KEPT = 32
_ROUNDING_ERROR = 1e-12
_KEY_STEP = 2**34
_WORST_SCORE = -1e9
# Two unrelated z-scores are this far apart on average, squared.
_ABSENT_DAY = 2.0


@dataclass(frozen=True)
class KnownWindows:
    """Known windows of days, ready to be compared with any release that has their tracks.

    Attributes
    ----------
    vectors, days
        Of each known day: its vector and its day number.
    windows
        The rows of those that make each window. One that is shorter than the rest ends in -1.
    """

    scales: dict[str, tuple[Matrix, Matrix]]
    vectors: Matrix
    days: Indices
    windows: Indices

    @classmethod
    def of(cls, known: Recordings, windows: Indices) -> KnownWindows:
        """Prepare windows of rows of `known`, which also sets the scale of each signal."""
        scales = {name: _scale(track) for name, track in known.tracks.items()}
        used = np.isin(np.arange(len(known.day)), windows)
        known, windows = known.take(used), np.where(windows < 0, -1, used.cumsum()[windows] - 1)
        return cls(scales, _vectors(known, scales), known.day.astype(np.intp), windows)

    def blocks(self, release: Recordings) -> Iterator[tuple[slice, Floats]]:
        """Yield ranges of windows with their scores, by window and by the released day on which it is placed.

        A score is minus the squared distance, and 0 for an exact copy.
        Only the gaps between days are used, so a shift of a person's dates changes nothing.
        """
        targets = self._targets(_vectors(release, self.scales))
        keys = release.participant * _KEY_STEP + release.day
        offsets = self.days[self.windows] - self.days[self.windows[:, :1]]
        onward = lru_cache(_OFFSETS_KEPT)(lambda offset: _rows_of(keys, keys + offset))
        for rows in self._ranges(len(targets)):
            total = np.zeros((rows.stop - rows.start, len(keys)))
            for known, offset in zip(self.windows[rows].T, offsets[rows].T, strict=True):
                closeness = self._closeness(known, targets)
                for window in np.flatnonzero(known >= 0):
                    total[window] += closeness[window].take(onward(offset[window]))
            yield rows, np.where(total > -_ROUNDING_ERROR, 0.0, total)

    def pruned_blocks(
        self, release: Recordings, lengths: Sequence[int], *, n_followed: int = 16
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield each person's best score for each length of window, in a release that was not blurred.

        An exact copy matches from its first day on, so only such placements and the `n_followed` nearest on
        that day are followed. Other records may score lower than they do in `blocks`.
        """
        vectors = np.vstack([_vectors(release, self.scales), np.zeros_like(self.vectors[:1])])
        targets, keys = self._targets(vectors[:-1]), release.participant * _KEY_STEP + release.day
        for rows in self._ranges(len(targets)):
            windows = self.windows[rows]
            first = self._closeness(windows[:, 0], targets)[:, :-1]
            scores = np.full((len(lengths), len(windows), release.n_participants), _WORST_SCORE)
            if 1 in lengths:
                scores[lengths.index(1)] = _best_by_participant(first, release)
            followed = min(n_followed, len(keys))
            least = np.partition(first, -followed, axis=1)[:, -followed, None] if followed else 0
            window, placement = np.nonzero(first >= np.minimum(least, -_ROUNDING_ERROR))
            total = first[window, placement]
            for place in range(1, max(lengths)):
                known = windows[window, place]
                found = _rows_of(keys, keys[placement] + self.days[known] - self.days[windows[window, 0]])
                for part in np.array_split(
                    np.flatnonzero(known >= 0), 1 + known.size * vectors.shape[1] // _CELLS_A_BLOCK
                ):
                    apart = self.vectors[known[part]] - vectors[found[part]]
                    total[part] -= np.vecdot(apart, apart) + (found[part] == len(keys)) * self._absent_day
                if place + 1 in lengths:
                    np.maximum.at(
                        scores[lengths.index(place + 1)], (window, release.participant[placement]), total
                    )
            yield rows, np.where(scores > -_ROUNDING_ERROR, 0.0, scores)

    @property
    def _absent_day(self) -> float:
        return _ABSENT_DAY * len(self.scales)

    def _ranges(self, n_days: int) -> Iterator[slice]:
        at_once, n_windows = max(_CELLS_A_BLOCK // n_days, 1), len(self.windows)
        return (slice(start, min(start + at_once, n_windows)) for start in range(0, n_windows, at_once))

    def _targets(self, vectors: Matrix) -> Floats:
        """Return the released days in the form that `_closeness` needs."""
        released = vectors.astype(np.float64)
        # The extra day, which no window resembles, stands for any that the release lacks.
        targets = np.zeros((len(released) + 1, released.shape[1] + 2))
        targets[:-1, :-2], targets[:, -2] = 2 * released, -1
        targets[:, -1] = np.append(-np.vecdot(released, released), -self._absent_day)
        return targets

    def _closeness(self, known: Indices, targets: Floats) -> Floats:
        """Return minus the squared distance of some known days from each released one, as one product."""
        day = self.vectors[known].astype(np.float64)
        return np.asarray(np.column_stack([day, np.vecdot(day, day), np.ones(len(day))]) @ targets.T)


def _best_by_participant(by_placement: Floats, release: Recordings) -> Floats:
    scores = np.full((len(by_placement), release.n_participants), _WORST_SCORE)
    participants, starts = np.unique(release.participant, return_index=True)
    if len(participants):
        scores[:, participants] = np.maximum.reduceat(by_placement, starts, axis=1)
    return scores


def _rows_of(keys: Indices, wanted: Indices) -> Indices:
    found = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -(2**62))[found] == wanted, found, len(keys))


def _bins(track: Track) -> Matrix:
    return track.values if track.columns else coarsen(track.values, _BINS, count=track.count)


def _scale(track: Track) -> tuple[Matrix, Matrix]:
    """Return a centre and a divisor that give each track the same weight, however many bins it has."""
    bins = _bins(track)
    columns = bins if track.columns else bins.reshape(-1, 1)
    fitted = Standardiser.fit(columns)
    centre = np.fmax.reduce(columns, axis=0, initial=0)
    scale = np.ones(len(centre), np.float32)
    centre[fitted.columns], scale[fitted.columns] = fitted.centre, fitted.scale
    return centre, scale * np.float32(bins.shape[1] ** 0.5)


def _vectors(recordings: Recordings, scales: dict[str, tuple[Matrix, Matrix]]) -> Matrix:
    scaled = [(_bins(recordings.tracks[name]) - centre) / scale for name, (centre, scale) in scales.items()]
    return np.asarray(np.nan_to_num(np.hstack(scaled), posinf=0, neginf=0))


def known_windows(known: Recordings, length: int) -> Indices:
    """Return a few windows of each person. Someone with too few days has one short window, ending in -1."""
    windows = windows_of(known.participant, length, most=max(_PROBES // max(known.n_participants, 1), 1))
    _, starts, counts = np.unique(known.participant, return_index=True, return_counts=True)
    places, short = np.arange(length), counts < length
    stubs = np.where(places < counts[short, None], starts[short, None] + places, -1)
    windows = np.concatenate([windows, stubs])
    return windows[windows[:, 0].argsort()]
