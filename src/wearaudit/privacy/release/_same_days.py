"""Evidence that known days are themselves in a release.

A window of known days has a distance from every place in every record. The nearest places that match by
chance thin out as a power law, like any lower tail. The owner's distance follows the release's blur instead.
The evidence is the ratio of the two densities, at each of several blurs. A blur is a typical log squared
distance a day.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.special import gammaincc, gammaln, polygamma

from wearaudit._arrays import Floats, Indices
from wearaudit.privacy.attack import (
    DAILY,
    KnownWindows,
    Recordings,
    concatenate,
    known_windows,
    participant_weights,
    windows_of,
)

_RIVALS = 40
_FRONT = 3
# A short window fits into a short record, and a long one stands out from heavier noise.
_SHORT_WINDOW, _LONG_WINDOW = 7, 28
# Days of all windows times released days, beyond one window a person.
_PLACEMENTS = 100_000_000
_LARGEST_LOG_RATIO = 60


def inverse_chance_density(
    logs: Floats, *, n_values: int, n_days: Floats | int = 0, by_habit: Floats | float = 0
) -> Floats:
    """Return 1 over the density of chance matches, at all but the last of each row's ascending log distances.

    In a power-law tail the gaps to the last are exponential. The power and the tail's height are integrated
    out, given the row's other distances. For squared distances over `n_values` values the power is at most
    `n_values` / 2, which keeps tied rivals from flattering the winner. Matching habits bring a record no
    nearer than `by_habit`. Below that each day must be near by luck, so among the nearest few the power is
    at least `n_days` / 2.

    Examples
    --------
    >>> logs = np.log([[1, 1, 2, 3, 4], [0.001, 9, 9.2, 9.3, 9.5]])
    >>> inverse_chance_density(logs, n_values=7)[:, 0].round().tolist()
    [1.0, 1332.0]
    """
    behind = logs[:, -1:] - logs[:, :-1]
    count = behind.shape[1]
    others = np.maximum(behind.sum(axis=1, keepdims=True) - behind, 2 * (count - 1) / n_values)
    surprise = (count - 1) * np.log1p(behind / others)
    power = (count - 1) / others[:, 0]
    by_luck = np.minimum(logs[:, min(_FRONT, count)], by_habit) - logs[:, 0]
    steepening = np.where(by_luck > 0, np.maximum(n_days / 2 / power, 1), 1)
    surprise[:, 0] += (steepening - 1) * power * by_luck - np.log(steepening)
    return np.asarray(
        np.exp(np.minimum(surprise, _LARGEST_LOG_RATIO)) * (others + behind) / (count * (count - 1))
    )


@dataclass(frozen=True)
class SameDays:
    """The nearest records of known windows of one length.

    Attributes
    ----------
    logs
        The log squared distance a day of each of `records`, and lastly of the nearest that is not listed.
    rarity
        What `inverse_chance_density` gives.
    n_days
        The length of a window, and the degrees of freedom of the owner's squared distance.
    """

    participant: Indices
    records: Indices
    logs: Floats
    rarity: Floats
    blurs: Floats
    n_days: int

    def _ratios(self, blur: float) -> Floats:
        """Return the likelihood ratio of each listed record's being the owner's, at one blur."""
        shape, above = self.n_days / 2, np.minimum(self.logs[:, :-1] - blur, 30)
        return np.asarray(
            self.rarity * np.exp(shape * (np.log(shape) + above - np.exp(above)) - gammaln(shape))
        )

    def totals(self) -> Floats:
        """Return, by person and blur, the likelihood ratio of one of their windows' being released."""
        weight, columns = participant_weights(self.participant), []
        for blur in self.blurs:
            unlisted = gammaincc(self.n_days / 2, self.n_days / 2 * np.exp(self.logs[:, -1] - blur))
            columns.append(
                np.bincount(self.participant, weight * (self._ratios(blur).sum(axis=1) + unlisted))
            )
        return np.column_stack(columns)

    def pairs(self, shares: Floats) -> pl.DataFrame:
        """Return `listed` with each pair's ratio as `same`, given each person's prior over the blurs."""
        priors = shares[self.participant] * participant_weights(self.participant)[:, None]
        ratios = sum(self._ratios(blur) * priors[:, [at]] for at, blur in enumerate(self.blurs))
        return self.listed.with_columns(same=np.ravel(ratios))

    @property
    def listed(self) -> pl.DataFrame:
        """The `participant` and `record` of each pair that has a ratio, once for each window."""
        participant = self.participant.repeat(self.records.shape[1])
        return pl.DataFrame({"participant": participant, "record": self.records.ravel()})


def window_lengths(known: Recordings, sample: Recordings) -> list[int]:
    """Return the length of a short window, and of a long one if records are long enough for that."""
    n_known, n_released = (int(np.median(np.bincount(side.participant))) for side in (known, sample))
    short, long = min(_SHORT_WINDOW, n_released), min(_LONG_WINDOW, n_known, n_released)
    return [short, long] if long >= 1.5 * short else [short]


def same_days_evidence(
    known: Recordings, release: Iterable[Recordings], sample: Recordings, n_days: int, length: int
) -> SameDays:
    """Slide windows of known days along a release.

    Parameters
    ----------
    release
        Successive pieces, whose people are numbered on from each other.
    sample
        Some of the release, which sets the scale of each signal.
    n_days, length
        The days in the whole release, and in a window.
    """
    stubs = known_windows(known, length)
    # A shortened record may hold any part of what is known, so there are as many windows as time allows.
    most = max(_PLACEMENTS // (max(length, _SHORT_WINDOW) * max(n_days, 300) * known.n_participants), 1)
    windows = np.concatenate([windows_of(known.participant, length, most=most), stubs[stubs[:, -1] < 0]])
    slider = KnownWindows.of(concatenate([known, sample]), windows)
    distances, records = _nearest(slider, release)
    least = _rounding_error(sample, slider)
    logs = np.log(distances / (windows >= 0).sum(axis=1, keepdims=True) + least)
    variances = _variances(slider)
    n_values, by_habit = length * slider.vectors.shape[1], np.log(variances + least)
    rarity = inverse_chance_density(
        logs, n_values=n_values, n_days=_independent_days(slider, variances), by_habit=by_habit
    )
    # Ties show that the values are coarse enough to match exactly by chance.
    rarity /= np.maximum((logs == logs[:, :1]).sum(axis=1, keepdims=True) - 1, 1)
    # A device that lies in a drawer gives the same days for anyone.
    rarity[(variances <= least) & ((windows >= 0).sum(axis=1) > 2)] = 0
    # The spread of the log of a chi-squared value. Blurs lie close enough for their densities to merge.
    spread = float(np.sqrt(polygamma(1, length / 2)))
    # At a heavier blur the owner is seldom near the front, and habits tell more.
    heaviest = max(np.median(logs[:, -1]), np.log(least) + 1)
    blurs = np.arange(np.log(least), heaviest, spread / 2)
    return SameDays(known.participant[windows[:, 0]], records[:, :-1], logs, rarity, blurs, length)


def _variances(slider: KnownWindows) -> Floats:
    """Return each window's squared distance a day from its own mean day."""
    vectors = np.vstack([slider.vectors, np.zeros_like(slider.vectors[:1])]).astype(np.float64)
    n_days = (slider.windows >= 0).sum(axis=1)
    means = np.asarray(sum(vectors[rows] for rows in slider.windows.T)) / n_days[:, None]
    squares = np.vecdot(vectors, vectors)[slider.windows].sum(axis=1) / n_days
    return np.asarray(np.maximum(squares - np.vecdot(means, means), 0))


def _independent_days(slider: KnownWindows, variances: Floats) -> Floats:
    """Return how many independent days each window is worth, which is few for a signal that drifts."""
    used, changes = slider.windows >= 0, np.zeros(len(slider.windows))
    for before, rows in pairwise(slider.windows.T):
        changes += ((slider.vectors[rows] - slider.vectors[before]) ** 2).sum(axis=1) * (rows >= 0)
    n_days = used.sum(axis=1)
    lag = np.clip(1 - changes / np.maximum(2 * n_days * variances, 1e-12), 0, 1) * (n_days > 2)
    return np.asarray(n_days * (1 - lag) / (1 + lag))


def _nearest(slider: KnownWindows, release: Iterable[Recordings]) -> tuple[Floats, Indices]:
    """Return the squared distances of each window's nearest placements, in order, and their records."""
    distances = np.full((len(slider.windows), _RIVALS), np.inf)
    records, n_records, n_placements = np.zeros(distances.shape, np.intp), 0, 0
    for piece in release:
        for rows, scores in slider.blocks(piece):
            merged = np.hstack([distances[rows], -scores])
            best = np.argpartition(merged, _RIVALS - 1, axis=1)[:, :_RIVALS]
            earlier = np.take_along_axis(records[rows], best.clip(max=_RIVALS - 1), axis=1)
            records[rows] = np.where(
                best < _RIVALS, earlier, n_records + piece.participant[(best - _RIVALS).clip(0)]
            )
            distances[rows] = np.take_along_axis(merged, best, axis=1)
        n_records += piece.n_participants
        n_placements += np.maximum(np.bincount(piece.participant) - slider.windows.shape[1] + 1, 1).sum()
    # Only the nearest few of a small release count as a tail.
    order = distances.argsort(axis=1, kind="stable")[:, : max(n_placements // 10, min(n_placements, 8))]
    return np.take_along_axis(distances, order, axis=1), np.take_along_axis(records, order, axis=1)


def _rounding_error(sample: Recordings, slider: KnownWindows) -> float:
    """Return the squared distance that rounding hides in a day, within which an exact match may be luck."""
    columns = zip(sample.tracks[DAILY].values.T, slider.scales[DAILY][1], strict=True)
    steps = [np.diff(np.unique(values[np.isfinite(values)])) / scale for values, scale in columns]
    return max(min((float(step.min()) for step in steps if step.size), default=1.0) ** 2 / 4, 1e-10)
