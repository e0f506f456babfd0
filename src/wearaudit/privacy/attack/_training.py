"""Training the attackers, and choosing among them, on training people alone."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Flags, Indices, Matrix
from wearaudit._lazy import cached_property
from wearaudit.models import FoldSplit, cross_fit
from wearaudit.privacy.attack._attacker import (
    COSINE,
    DENSITY,
    FEATURES,
    FUSION,
    NEAREST_MEAN,
    NETWORK,
    SIAMESE,
    Attacker,
    FittedAttacker,
    ScoringMethod,
    Tower,
    TrackScorer,
    with_towers,
)
from wearaudit.privacy.attack._ranks import Ranks
from wearaudit.privacy.attack._recordings import Recordings, participant_means, spread_out
from wearaudit.stats import assign_folds, mean_interval

TrackMethod = tuple[str, ScoringMethod]

# A network learns little from few people: with so many, it has half of its share.
_PARTICIPANTS_FOR_A_NETWORK = 30
_INNER_FOLDS = 3
_PARTICIPANTS_TO_CALIBRATE = 12
_CALIBRATION_DAYS = 30
_LEAST_SEPARATION = 0.05


@dataclass(frozen=True)
class CalibrationSplit:
    """Scorers fitted without some training people, on whom they behave as they will on test people."""

    held_out: Flags
    scorers: dict[TrackMethod, TrackScorer]


@dataclass(frozen=True)
class TrainedAttackers:
    """The attackers that some people's days can teach. Each is fitted when first asked for.

    Attributes
    ----------
    inner
        Each training person's inner fold, and -1 for everyone else. The towers never saw fold 0.
    attackers
        By name. The last is used unless another clearly beats it.
    n_splits
        How many of the inner folds are held out in turn, to calibrate on.
    """

    recordings: Recordings
    training_days: Flags
    inner: Indices
    towers: dict[str, Tower]
    attackers: dict[str, Attacker]
    n_splits: int = _INNER_FOLDS

    def n_splits_for(self, n_participants: int = _PARTICIPANTS_TO_CALIBRATE) -> int:
        """Return the fewest splits that hold out so many people: by default enough to weigh scorers."""
        return min(math.ceil(n_participants / max(int((self.inner == 0).sum()), 1)), _INNER_FOLDS)

    def parts(self, name: str) -> list[TrackMethod]:
        """Return the track and method of each of an attacker's scorers."""
        return [
            (signal, method)
            for signal, track in self.recordings.tracks.items()
            for method in self.attackers[name].methods
            if method.inputs(track) is not None
        ]

    @cached_property
    def scorers(self) -> dict[TrackMethod, TrackScorer]:
        """Every scorer, fitted on all training people."""
        return self._fit(self.training_days)

    def _fit(self, rows: Flags) -> dict[TrackMethod, TrackScorer]:
        parts = dict.fromkeys(part for name in self.attackers for part in self.parts(name))
        return {part: TrackScorer.fit(*part, self.recordings, rows) for part in parts}

    @cached_property
    def calibration_splits(self) -> list[CalibrationSplit]:
        """One split for each of the first `n_splits` inner folds."""
        folds = [self.inner == fold for fold in range(min(self.inner.max() + 1, self.n_splits))]
        participant = self.recordings.participant
        return [CalibrationSplit(fold, self._fit(self.training_days & ~fold[participant])) for fold in folds]

    @cached_property
    def _out_of_fold(self) -> tuple[Indices, dict[TrackMethod, Matrix]]:
        """Whose each later day of the training people is, and each scorer's scores of it against them."""
        recordings, members = self.recordings, self.inner >= 0
        later = ~recordings.earlier & (members & (self.inner < self.n_splits))[recordings.participant]
        later[later] = spread_out(recordings.participant[later], _CALIBRATION_DAYS)
        probes = recordings.take(later)
        gallery = recordings.take(recordings.earlier & members[recordings.participant])

        def score_fold(split: FoldSplit) -> Matrix:
            held_out, scorers = probes.take(split.test), self.calibration_splits[split.fold].scorers
            return np.stack([scorer.scores(held_out, gallery)[:, members] for scorer in scorers.values()], 1)

        scores = cross_fit(score_fold, self.inner[probes.participant], seed=0).swapaxes(0, 1)
        return np.cumsum(members)[probes.participant] - 1, dict(zip(self.scorers, scores, strict=True))

    @cached_property
    def _quality(self) -> dict[TrackMethod, tuple[float, float]]:
        """Each scorer's spread of scores for the wrong people, and how far the right one stands out."""
        participant, by_part = self._out_of_fold
        quality = {}
        for part, scores in by_part.items():
            voted = scores.any(axis=1)
            rivals = scores[voted][:, scores.any(axis=0)]
            spread = float(np.sqrt(rivals.var(axis=1).mean())) if rivals.size else 0.0
            if spread < 1e-6:
                quality[part] = 1.0, _LEAST_SEPARATION
                continue
            lead = (scores[voted, participant[voted]] - rivals.mean(axis=1)).mean()
            quality[part] = spread, max(float(lead) / spread, _LEAST_SEPARATION)
        return quality

    def votes(self, name: str) -> list[float]:
        """Return each scorer's say: its share of how well its track tells held-out people apart."""
        parts = self.parts(name)
        return [self._vote(*part) for part in parts] if len(parts) > 1 else [1.0]

    def _vote(self, signal: str, method: ScoringMethod) -> float:
        share, recordings = method.share, self.recordings
        if method == NETWORK:
            n_participants = len(
                set(recordings.participant[self.training_days & recordings.tracks[signal].present])
            )
            share = share * n_participants / (n_participants + _PARTICIPANTS_FOR_A_NETWORK)
        return share * self._quality[signal, COSINE if method in (DENSITY, NETWORK) else method][1]

    def weights(self, name: str) -> tuple[float, ...]:
        """Return what each scorer's score is multiplied by."""
        parts = self.parts(name)
        if len(parts) == 1 or name == NEAREST_MEAN.name:
            return (1.0,) * len(parts)
        return tuple(
            vote / self._quality[part][0] for vote, part in zip(self.votes(name), parts, strict=True)
        )

    def fitted(self, name: str) -> FittedAttacker:
        """Return one of `attackers`."""
        towers = self.towers if NETWORK in self.attackers[name].methods else {}
        return FittedAttacker(
            tuple(map(self.scorers.__getitem__, self.parts(name))), self.weights(name), towers
        )

    def out_of_fold_scores(self, name: str) -> tuple[Indices, Matrix]:
        """Return the owner's column for later days of training people, and their scores."""
        participant, by_part = self._out_of_fold
        return participant, self.combine(name, by_part)

    def combine(self, name: str, scores: Mapping[TrackMethod, Matrix]) -> Matrix:
        """Return an attacker's scores, given each scorer's."""
        weighted = zip(self.weights(name), self.parts(name), strict=True)
        return np.asarray(sum(np.float32(weight) * scores[part] for weight, part in weighted))

    @cached_property
    def best(self) -> str:
        """The last of `attackers`, unless another clearly beats it on training people whom it never saw."""
        *others, default = self.attackers
        if not others:
            return default
        unseen = self.inner[self.inner >= 0] < (1 if self.towers else self.n_splits)
        reciprocal_ranks = {}
        for name in self.attackers:
            participant, scores = self.out_of_fold_scores(name)
            ranks = Ranks.of(scores, participant)
            reciprocal = 1 / (1 + ranks.better + ranks.tied / 2)
            reciprocal_ranks[name] = participant_means(reciprocal[:, None], participant, len(unseen))[
                unseen, 0
            ]
        better = [
            name
            for name in others
            if (mean_interval(reciprocal_ranks[name] - reciprocal_ranks[default]).low or 0) > 0
        ]
        return max([default, *better], key=lambda name: reciprocal_ranks[name].mean())


def train(
    recordings: Recordings,
    participants: Flags,
    days: Flags,
    attackers: Sequence[Attacker] = (),
    *,
    seed: int,
    epochs: int = 0,
) -> TrainedAttackers:
    """Train `attackers`, and the feature attacker, on some `days` of some `participants`.

    `epochs` is the most epochs of the Siamese network; 0 leaves out the attackers that need it.
    """
    days = days & participants[recordings.participant]
    inner = np.full(recordings.n_participants, -1)
    inner[participants] = assign_folds(recordings.participants.filter(participants), _INNER_FOLDS, seed=seed)
    towers: dict[str, Tower] = {}
    for name, track in recordings.tracks.items() if epochs else ():
        from wearaudit.models.siamese import fit_tower

        rows = days & track.present & (inner[recordings.participant] > 0)
        if len(np.unique(recordings.participant[rows])) >= 2:
            towers[name] = fit_tower(
                track.values[rows],
                recordings.participant[rows],
                layout="daily" if track.columns else "count" if track.count else "level",
                seed=seed,
                epochs=epochs,
            )
    everyone = [*attackers, FEATURES, SIAMESE, FUSION] if towers else [*attackers, FEATURES]
    by_name = {attacker.name: attacker for attacker in everyone}
    return TrainedAttackers(with_towers(recordings, towers), days, inner, towers, by_name)


def fit_attacker(
    recordings: Recordings, attackers: Sequence[Attacker] = (), *, seed: int = 0
) -> FittedAttacker:
    """Return the best attacker that all of these days teach, for use on recordings from elsewhere."""
    everyone, every_day = np.ones(recordings.n_participants, bool), np.ones(len(recordings.participant), bool)
    trained = train(recordings, everyone, every_day, attackers, seed=seed)
    return trained.fitted(trained.best)
