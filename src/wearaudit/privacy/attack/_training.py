"""Training the attackers, and choosing among them, on training people alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wearaudit.privacy.attack._attacker import Attacker, Expert, Kind, Tower, with_towers
from wearaudit.privacy.attack._descriptors import Matrix
from wearaudit.privacy.attack._ranks import Ranks
from wearaudit.privacy.attack._recordings import Indices, Mask, Recordings, person_means, spread_out
from wearaudit.stats import assign_folds, mean_interval

Role = tuple[str, Kind]

_KINDS: dict[str, tuple[Kind, ...]] = {
    "nearest_mean": ("mean",),
    "features": ("metric", "density"),
    "siamese": ("network",),
    "fusion": ("metric", "density", "network"),
}
# The experts on one track err alike, so they share one vote.
_SHARES: dict[Kind, float] = {"mean": 1.0, "metric": 1.0, "density": 0.7, "network": 0.4}
# A network learns little from few people: with so many, it has half of its share.
_PEOPLE_FOR_A_NETWORK = 30
_INNER_FOLDS = 3
_REHEARSED_DAYS = 30
_LEAST_SEPARATION = 0.05


@dataclass(frozen=True)
class Rehearsal:
    """Experts fitted without some training people, on whom they behave as they will on strangers."""

    strangers: Mask
    experts: dict[Role, Expert]


@dataclass(frozen=True)
class Training:
    """The attackers that some people's days can teach. Each is fitted when first asked for.

    Attributes
    ----------
    taught
        The days that are learned from.
    inner
        Each training person's inner fold, and -1 for everyone else. The towers never saw fold 0.
    """

    recordings: Recordings
    taught: Mask
    inner: Indices
    towers: dict[str, Tower]
    names: tuple[str, ...]

    def roles(self, name: str) -> list[Role]:
        """Return the track and kind of each of an attacker's experts."""
        return [
            (signal, kind)
            for signal, track in self.recordings.tracks.items()
            for kind in _KINDS[name]
            if (kind != "density" or track.columns) and (kind != "network" or signal in self.towers)
        ]

    @cached_property
    def experts(self) -> dict[Role, Expert]:
        """Every expert, fitted on all training people."""
        return self._fit(self.taught)

    def _fit(self, rows: Mask) -> dict[Role, Expert]:
        roles = dict.fromkeys(role for name in self.names for role in self.roles(name))
        return {role: Expert.fit(*role, self.recordings, rows) for role in roles}

    @cached_property
    def rehearsals(self) -> list[Rehearsal]:
        """One rehearsal for each inner fold."""
        folds = [self.inner == fold for fold in range(self.inner.max() + 1)]
        return [Rehearsal(fold, self._fit(self.taught & ~fold[self.recordings.person])) for fold in folds]

    @cached_property
    def _trials(self) -> tuple[Indices, dict[Role, Matrix]]:
        """Whose each rehearsed later day is, and each expert's scores of it against the training people."""
        recordings, members = self.recordings, self.inner >= 0
        later = ~recordings.earlier & members[recordings.person]
        later[later] = spread_out(recordings.person[later], _REHEARSED_DAYS)
        probes = recordings.take(later)
        gallery = recordings.take(recordings.earlier & members[recordings.person])
        scores = {role: np.zeros((later.sum(), members.sum()), np.float32) for role in self.experts}
        for rehearsal in self.rehearsals:
            rows = rehearsal.strangers[probes.person]
            strangers = probes.take(rows)
            for role, expert in rehearsal.experts.items():
                scores[role][rows] = expert.scores(strangers, gallery)[:, members]
        return np.cumsum(members)[probes.person] - 1, scores

    @cached_property
    def _quality(self) -> dict[Role, tuple[float, float]]:
        """Each expert's spread of scores for the wrong people, and how far the right one stands out."""
        owner, trials = self._trials
        quality = {}
        for role, scores in trials.items():
            voted = scores.any(axis=1)
            rivals = scores[voted][:, scores.any(axis=0)]
            spread = float(np.sqrt(rivals.var(axis=1).mean())) if rivals.size else 0.0
            if spread < 1e-6:
                quality[role] = 1.0, _LEAST_SEPARATION
                continue
            lead = (scores[voted, owner[voted]] - rivals.mean(axis=1)).mean()
            quality[role] = spread, max(float(lead) / spread, _LEAST_SEPARATION)
        return quality

    def votes(self, name: str) -> list[float]:
        """Return each expert's say: its share of how well its track tells strangers apart."""
        roles = self.roles(name)
        if len(roles) == 1:
            return [1.0]
        return [self._share(signal, kind) * self._quality[signal, "metric"][1] for signal, kind in roles]

    def _share(self, signal: str, kind: Kind) -> float:
        if kind != "network":
            return _SHARES[kind]
        n_people = len(
            np.unique(self.recordings.person[self.taught & self.recordings.tracks[signal].present])
        )
        return _SHARES[kind] * n_people / (n_people + _PEOPLE_FOR_A_NETWORK)

    def weights(self, name: str) -> tuple[float, ...]:
        """Return what each expert's score is multiplied by."""
        roles = self.roles(name)
        if len(roles) == 1 or name == "nearest_mean":
            return (1.0,) * len(roles)
        return tuple(
            vote / self._quality[role][0] for vote, role in zip(self.votes(name), roles, strict=True)
        )

    def attacker(self, name: str) -> Attacker:
        """Return one of `names`."""
        experts = tuple(self.experts[role] for role in self.roles(name))
        return Attacker(experts, self.weights(name), self.towers if "network" in _KINDS[name] else {})

    def rehearsed_scores(self, name: str) -> tuple[Indices, Matrix]:
        """Return the owner's column for later days of training people, and their out-of-fold scores."""
        owner, trials = self._trials
        return owner, self.combine(name, trials)

    def combine(self, name: str, scores: Mapping[Role, Matrix]) -> Matrix:
        """Return an attacker's scores, given each expert's."""
        weighted = zip(self.weights(name), self.roles(name), strict=True)
        return np.asarray(sum(np.float32(weight) * scores[role] for weight, role in weighted))

    @cached_property
    def best(self) -> str:
        """The last of `names`, unless another clearly beats it on training people whom it never saw."""
        judges = self.inner[self.inner >= 0] == 0 if self.towers else self.inner[self.inner >= 0] >= 0
        merit = {}
        for name in self.names:
            owner, scores = self.rehearsed_scores(name)
            ranks = Ranks.of(scores, owner)
            reciprocal = 1 / (1 + ranks.better + ranks.tied / 2)
            merit[name] = person_means(reciprocal[:, None], owner, len(judges))[judges, 0]
        default = self.names[-1]
        gains = {name: mean_interval(merit[name] - merit[default]).low or 0.0 for name in self.names}
        return max(
            [default, *(name for name in gains if gains[name] > 0)], key=lambda name: merit[name].mean()
        )


def train(
    recordings: Recordings, people: Mask, taught: Mask, *, seed: int, epochs: int = 0, baseline: bool = True
) -> Training:
    """Prepare the attackers that the `taught` days of some `people` give.

    Parameters
    ----------
    epochs
        The most epochs of the Siamese network; 0 leaves it out.
    baseline
        Whether the nearest mean is among the attackers.
    """
    taught = taught & people[recordings.person]
    inner = np.full(recordings.n_people, -1)
    inner[people] = assign_folds(recordings.people.filter(people), _INNER_FOLDS, seed=seed)
    towers: dict[str, Tower] = {}
    for name, track in recordings.tracks.items() if epochs else ():
        from wearaudit.models.siamese import fit_tower

        rows = taught & track.present
        validation = inner[recordings.person[rows]] == 0
        if len(np.unique(recordings.person[rows][~validation])) >= 2:
            towers[name] = fit_tower(
                track.values[rows],
                recordings.person[rows],
                validation,
                layout="daily" if track.columns else "count" if track.count else "level",
                seed=seed,
                epochs=epochs,
            )
    names = ("nearest_mean",) * baseline + ("features",) + ("siamese", "fusion") * bool(towers)
    return Training(with_towers(recordings, towers), taught, inner, towers, names)


def fit_attacker(recordings: Recordings, *, seed: int = 0) -> Attacker:
    """Return the feature attacker that all of these days teach, for use on recordings from elsewhere."""
    everyone, every_day = np.ones(recordings.n_people, bool), np.ones(len(recordings.person), bool)
    return train(recordings, everyone, every_day, seed=seed, baseline=False).attacker("features")
