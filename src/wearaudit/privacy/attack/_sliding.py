"""The same-period attack: known days are slid along every released record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np

from wearaudit.privacy.attack._descriptors import Matrix, coarsen
from wearaudit.privacy.attack._recordings import Indices, Recordings, Track, windows_of
from wearaudit.privacy.attack._scorers import Standardiser
from wearaudit.stats import Floats

_BINS = 288
_CELLS_A_BLOCK = 2_000_000
_PROBES = 600
_OFFSETS_KEPT = 32
_KEY_STEP = 2**34
_WORST_SCORE = -1e9
# Two unrelated z-scores are this far apart on average, squared.
_ABSENT_DAY = 2.0


@dataclass(frozen=True)
class Slider:
    """Known windows of days, ready to be compared with any release that has their tracks.

    Attributes
    ----------
    vectors, days, missing
        Of each known day: its vector, its day number, and a code for which of its values are absent.
    windows
        The rows of those that make each window. One that is shorter than the rest ends in -1.
    """

    scales: dict[str, tuple[Matrix, Matrix]]
    vectors: Matrix
    days: Indices
    missing: Indices
    windows: Indices

    @classmethod
    def of(cls, known: Recordings, windows: Indices) -> Slider:
        """Prepare windows of rows of `known`, which also sets the scale of each signal."""
        scales = {name: _scale(track) for name, track in known.tracks.items()}
        used = np.isin(np.arange(len(known.day)), windows)
        known, windows = known.take(used), np.where(windows < 0, -1, used.cumsum()[windows] - 1)
        return cls(scales, _vectors(known, scales), known.day.astype(np.intp), _missing(known), windows)

    def blocks(
        self, release: Recordings, lengths: Sequence[int], *, aligned: bool = False, gaps: bool = False
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield ranges of windows with their scores, by length, window and released person.

        A score is minus the least squared distance over all placements, and 0 for an exact copy.
        Only the gaps between days are used, so a shift of a person's dates changes nothing.

        Parameters
        ----------
        aligned
            There is one placement: on the same day numbers.
        gaps
            What a window lacks, its owner's record lacks too. So a placement is ruled out unless the
            same days and values are missing.
        """
        released = _vectors(release, self.scales).astype(np.float64)
        # The extra day, which no window resembles, stands for any that the release lacks.
        targets = np.zeros((len(released) + 1, released.shape[1] + 2))
        targets[:-1, :-2], targets[:, -2] = 2 * released, -1
        targets[:, -1] = np.append(-np.vecdot(released, released), -_ABSENT_DAY * len(self.scales))
        keys = release.person * _KEY_STEP + release.day
        anchors = np.unique(release.person) * _KEY_STEP if aligned else keys
        people, starts = np.unique(anchors // _KEY_STEP if aligned else release.person, return_index=True)
        days = self.days[self.windows]
        offsets = days if aligned else days - days[:, :1]
        onward = lru_cache(_OFFSETS_KEPT)(lambda offset: _rows_of(keys, anchors + offset))
        if gaps:
            missing, skipped = np.append(_missing(release), -1), np.append(np.diff(keys, prepend=0), -1)
        at_once = max(_CELLS_A_BLOCK // len(targets), 1)
        for start in range(0, len(offsets), at_once):
            rows = slice(start, min(start + at_once, len(offsets)))
            total = np.zeros((rows.stop - start, len(anchors)))
            scores = np.full((len(lengths), len(total), release.n_people), _WORST_SCORE)
            for place in range(max(lengths)):
                known = self.windows[rows, place]
                day = self.vectors[known].astype(np.float64)
                closeness = np.column_stack([day, np.vecdot(day, day), np.ones(len(day))]) @ targets.T
                if gaps:
                    unlike = self.missing[known, None] != missing
                    if place:
                        unlike |= (days[rows, place] - days[rows, place - 1])[:, None] != skipped
                    np.putmask(closeness, unlike, _WORST_SCORE)
                for window in np.flatnonzero(known >= 0):
                    total[window] += closeness[window].take(onward(offsets[start + window, place]))
                if place + 1 in lengths and len(keys):
                    scores[lengths.index(place + 1)][:, people] = np.maximum.reduceat(total, starts, axis=1)
            yield rows, np.where(scores > -1e-12, 0.0, scores)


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


def _missing(recordings: Recordings) -> Indices:
    absent = np.hstack([np.isnan(track.values) for track in recordings.tracks.values()])
    return np.fromiter(map(crc32, np.ascontiguousarray(absent)), np.intp, len(absent))


def known_windows(known: Recordings, length: int) -> Indices:
    """Return a few windows of each person. Someone with too few days has one short window, ending in -1."""
    windows = windows_of(known.person, length, most=max(_PROBES // max(known.n_people, 1), 1))
    _, starts, counts = np.unique(known.person, return_index=True, return_counts=True)
    places, short = np.arange(length), counts < length
    stubs = np.where(places < counts[short, None], starts[short, None] + places, -1)
    windows = np.concatenate([windows, stubs])
    return windows[windows[:, 0].argsort()]
