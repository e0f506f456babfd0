"""Attackers: each is declared once, as the methods by which it scores days against a person's record."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from wearaudit._arrays import Flags, Indices, Matrix
from wearaudit.errors import InputError
from wearaudit.privacy.attack._recordings import Recordings, Track, participant_means
from wearaudit.privacy.attack._scorers import Density, Embedder, NearestMean, RankedCosine, WhitenedCosine

Tower = Callable[[Matrix], Matrix]
Fit = Callable[[Matrix, Indices], Callable[[Matrix], ArrayLike]]

_CELLS_A_BLOCK = 4_000_000


@dataclass(frozen=True)
class ScoringMethod:
    """One way to score a track.

    Attributes
    ----------
    inputs
        What it reads of a track, or None for a track that it cannot read.
    share
        Its part of the track's vote, which the methods share because they err alike.
    """

    name: str
    fit_daily: Callable[[Matrix, Indices], Embedder] = field(compare=False)
    fit_intraday: Callable[[Matrix, Indices], Embedder] = field(compare=False)
    inputs: Callable[[Track], Matrix | None] = field(compare=False)
    share: float = 1.0


def _described(track: Track) -> Matrix:
    return track.values if track.columns else track.descriptors


def _daily_only(track: Track) -> Matrix | None:
    return track.values if track.columns else None


MEAN = ScoringMethod("mean", NearestMean.fit, NearestMean.fit, attrgetter("hourly"))
COSINE = ScoringMethod("cosine", RankedCosine.fit, WhitenedCosine.fit, _described)
DENSITY = ScoringMethod("density", Density.fit, Density.fit, _daily_only, share=0.7)
NETWORK = ScoringMethod("network", WhitenedCosine.fit, WhitenedCosine.fit, attrgetter("learned"), share=0.4)


@dataclass(frozen=True)
class Attacker:
    """A way to recognise people from their days, for `audit`, `protect` and `link`.

    Parameters
    ----------
    name
        The `model` of its rows.
    fit
        ``fit(days, participants)`` returns a function from days to vectors, in which one person's days lie
        close together. Known days then match the record with the nearest mean vector. `days` has a row for
        each day of the training people, with NaN for what is absent, and `participants` numbers their
        owners. It is called for the daily signals side by side, and for each intraday signal in equal bins.

    Examples
    --------
    >>> wear_pattern = Attacker("wear_pattern", lambda days, participants: np.isnan)
    """

    name: str
    fit: Fit | tuple[ScoringMethod, ...]

    @property
    def methods(self) -> tuple[ScoringMethod, ...]:
        """The methods whose scores it adds up."""
        if isinstance(self.fit, tuple):
            return self.fit
        fit = partial(_fit_embedding, self.name, self.fit)
        return (ScoringMethod(f"{self.name}'s own", fit, fit, attrgetter("values")),)


NEAREST_MEAN = Attacker("nearest_mean", (MEAN,))
FEATURES = Attacker("features", (COSINE, DENSITY))
SIAMESE = Attacker("siamese", (NETWORK,))
FUSION = Attacker("fusion", (COSINE, DENSITY, NETWORK))


def checked_attackers(attackers: Attacker | Iterable[Attacker]) -> tuple[Attacker, ...]:
    """Return a user's attackers, or raise `InputError` if their rows could not be told apart."""
    attackers = tuple(attackers) if isinstance(attackers, Iterable) else (attackers,)
    taken = ["best", "chance", "likelihood", *(own.name for own in (NEAREST_MEAN, FEATURES, SIAMESE, FUSION))]
    for attacker in attackers:
        if not isinstance(attacker, Attacker) or not callable(attacker.fit):
            raise InputError(f"An attacker is wearaudit.Attacker(name, fit), but got {attacker!r}.")
        if attacker.name in taken:
            raise InputError(f"There is already an attacker named '{attacker.name}'. Choose another name.")
        taken.append(attacker.name)
    return attackers


def _fit_embedding(name: str, fit: Fit, days: Matrix, participant: Indices) -> Embedder:
    embed = fit(days, participant) if len(days) else np.zeros_like
    return NearestMean(partial(_embedded, name, embed, np.size(embed(days[:1])) or days.shape[1]))


def _embedded(name: str, embed: Callable[[Matrix], ArrayLike], width: int, days: Matrix) -> Matrix:
    vectors = np.asarray(embed(days) if len(days) else [], np.float32)
    if vectors.size != len(days) * width or not np.isfinite(vectors).all():
        raise InputError(f"Attacker '{name}' must give one vector of finite numbers for each day.")
    return vectors.reshape(len(days), width)


@dataclass(frozen=True)
class TrackScorer:
    """One method, fitted to one track."""

    track: str
    method: ScoringMethod
    scorer: Embedder

    @classmethod
    def fit(cls, name: str, method: ScoringMethod, recordings: Recordings, rows: Flags) -> TrackScorer:
        """Fit the method on some days."""
        track = recordings.tracks[name]
        rows, fit = rows & track.present, method.fit_daily if track.columns else method.fit_intraday
        return cls(name, method, fit(np.asarray(method.inputs(track))[rows], recordings.participant[rows]))

    def _vectors(self, track: Track) -> Matrix:
        return self.scorer.embed(np.asarray(self.method.inputs(track))[track.present])

    def embed(self, recordings: Recordings) -> Matrix:
        """Return a vector for each day: zeros, and so no vote, where the track is absent."""
        track = recordings.tracks[self.track]
        vectors = self._vectors(track)
        if track.present.all():
            return vectors
        embedded = np.zeros((len(track.present), vectors.shape[1]), np.float32)
        embedded[track.present] = vectors
        return embedded

    def templates(self, release: Recordings) -> Matrix:
        """Return each person's template: zeros for someone without the track."""
        track = release.tracks[self.track]
        participant = release.participant[track.present]
        means = participant_means(self._vectors(track), participant, release.n_participants)
        return self.scorer.enrol(means, np.bincount(participant, minlength=release.n_participants))

    def scores(self, known: Recordings, release: Recordings) -> Matrix:
        """Return the score of each known day against each released person."""
        return self.embed(known) @ self.templates(release).T


@dataclass(frozen=True)
class FittedAttacker:
    """Scores known days against released records. A higher score is a closer match.

    Attributes
    ----------
    weights
        What each scorer's score is multiplied by.
    towers
        The Siamese tower of each track that has one.
    """

    scorers: tuple[TrackScorer, ...]
    weights: tuple[float, ...]
    towers: Mapping[str, Tower] = field(default_factory=dict)

    def embed(self, recordings: Recordings) -> Matrix:
        """Return a vector for each day."""
        recordings = with_towers(recordings, self.towers)
        return np.hstack([scorer.embed(recordings) for scorer in self.scorers])

    def probes(self, recordings: Recordings) -> Matrix:
        """Return a vector for each person, from all of their known days."""
        return participant_means(self.embed(recordings), recordings.participant, recordings.n_participants)

    def templates(self, recordings: Recordings) -> Matrix:
        """Return a template for each person, from all of their released days."""
        recordings = with_towers(recordings, self.towers)
        return np.hstack(
            [
                np.float32(weight) * scorer.templates(recordings)
                for scorer, weight in zip(self.scorers, self.weights, strict=True)
            ]
        )


def with_towers(recordings: Recordings, towers: Mapping[str, Tower]) -> Recordings:
    """Add what the towers make of each day, to the tracks that lack it."""
    tracks = dict(recordings.tracks)
    for name, tower in towers.items():
        track = tracks[name]
        if track.learned is None:
            seen = tower(track.values[track.present])
            learned = np.zeros((len(track.values), seen.shape[1]), np.float32)
            learned[track.present] = seen
            tracks[name] = replace(track, learned=learned)
    return replace(recordings, tracks=tracks)


def window_means(embedded: Matrix, windows: Indices) -> Matrix:
    """Return the probe of each window of days."""
    total = embedded[windows[:, 0]]
    for rows in windows.T[1:]:
        total += embedded[rows]
    return total / np.float32(windows.shape[1])


def score_blocks(probes: Matrix, templates: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """Yield successive ranges of probes, each with its scores against every template.

    Examples
    --------
    >>> [(rows, scores.tolist()) for rows, scores in score_blocks(np.eye(2), np.array([[3.0, 1.0]]))]
    [(slice(0, 2, None), [[3.0], [1.0]])]
    """
    at_once = max(_CELLS_A_BLOCK // max(len(templates), 1), 1)
    for start in range(0, len(probes), at_once):
        rows = slice(start, min(start + at_once, len(probes)))
        yield rows, probes[rows] @ templates.T
