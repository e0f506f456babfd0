"""Telling two studies' days apart, which gives the weights of their shared distribution."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from wearaudit._arrays import Flags, Indices, Numbers
from wearaudit.execution import IN_TURN, Runner
from wearaudit.models import Design, Examples, FoldSplit, Learner, Scorer, cross_fit
from wearaudit.performance import Scored, count_participants
from wearaudit.stats import Statistic, assign_folds

_FOLDS = 3
_TRAINING_DAYS = 15_000
_TREES: dict[str, Any] = {
    "max_iter": 20,
    "learning_rate": 0.3,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 40,
    "max_bins": 31,
}
_PENALTY = 10.0
_LEADING_AXES = 3
_CHUNK = 20_000
_LARGEST_LOG_ODDS = 12.0


@dataclass(frozen=True)
class DomainDays:
    """The days of one study, as far as a domain classifier may see them."""

    features: Numbers
    participant: Indices
    weight: Numbers


@dataclass(frozen=True)
class Domains:
    """Each day's out-of-fold log density ratio, target over source, with `label` true in the target."""

    days: Scored

    @property
    def source_ratio(self) -> Numbers:
        """The density ratio on the source's days: their importance weights."""
        return np.asarray(np.exp(self.days.score[~self.days.label]))

    @property
    def shared_weights(self) -> tuple[Numbers, Numbers]:
        """Weights that move the source, and the target, to the density pq / (p + q) of Cai et al. (2023)."""
        in_target = self.days.label
        return expit(self.days.score[~in_target]), expit(-self.days.score[in_target])

    def reversed(self) -> "Domains":
        """Return the same comparison with the target as the source."""
        days = self.days.take(np.argsort(~self.days.label, kind="stable"))
        return Domains(replace(days, label=~days.label, score=-days.score))

    def overlap(self) -> Statistic:
        """Return the mass that the two distributions have in common: 1 less their total variation."""
        return self.days.mean(2 * expit(-np.abs(self.days.score)))


def classify_domains(
    source: DomainDays, target: DomainDays, *, seed: int, runner: Runner = IN_TURN
) -> Domains | None:
    """Estimate density ratios, cross-fitted by participant; None with too few people for that.

    Trees and a quadratic logistic model are fitted on a sample of days. Their out-of-fold scores are
    then combined by a logistic model, which calibrates them: one person's days are alike, so a
    classifier is far too sure of itself on people that it has not met.
    """
    if min(count_participants(source.participant), count_participants(target.participant)) < _FOLDS:
        return None
    # A column that one study lacks would separate the two perfectly, and hide every other shift.
    usable = ~np.isnan(source.features).all(axis=0) & ~np.isnan(target.features).all(axis=0)
    features = np.concatenate([source.features, target.features])
    features = features if usable.all() else features[:, usable]
    participant = np.concatenate([source.participant, target.participant])
    in_target = np.arange(len(participant)) >= len(source.participant)
    days = _balanced(
        Examples(features, in_target, participant, np.concatenate([source.weight, target.weight]))
    )
    log_ratio: Numbers = np.zeros(len(participant))
    if usable.any():
        folds = assign_folds(participant, _FOLDS, seed=seed, strata=in_target)
        log_ratio = _log_ratio(days, folds, seed, runner)
    return Domains(Scored(participant, in_target, log_ratio, days.weights))


def _log_ratio(days: Examples, folds: Indices, seed: int, runner: Runner) -> Numbers:
    in_target = days.label
    luck = np.random.default_rng(seed).random(len(folds))
    sampled = luck * np.bincount(in_target)[in_target.astype(np.intp)] < _TRAINING_DAYS
    scores = cross_fit(partial(_score_fold, days, sampled), folds, seed=seed, runner=runner)
    # A score that is worse than chance out of fold holds noise, not a reversed signal.
    informative = (days.weights * (in_target - 0.5)) @ scores > 0
    if not informative.any():
        return np.zeros(len(folds))
    days = days._replace(features=scores[:, informative])
    combine = Learner.linear().fit(_balanced(days.take(sampled)), seed=seed)
    return np.clip(combine(days.features), -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)


def _score_fold(days: Examples, sampled: Flags, split: FoldSplit) -> Numbers:
    training = days.take(sampled & split.train)
    if len(np.unique(training.label)) < 2:
        return np.zeros((int(split.test.sum()), 2))
    return _fit_both(_balanced(training), split.seed)(days.features[split.test])


def _fit_both(training: Examples, seed: int) -> Scorer:
    """Fit the trees and the logistic model, along the axes on which the two studies' spreads differ most.

    Such an axis often mixes several features, which neither kind of model would find by itself.
    """
    features, in_target, weight = training.features, training.label, training.weights
    design = Design.of(features)
    standard = design(features)[:, 1:]
    change, axes = np.linalg.eigh((standard.T * np.where(in_target, weight, -weight)) @ standard)
    axes = axes[:, np.argsort(-np.abs(change), kind="stable")]

    def expand(days: Numbers) -> tuple[Numbers, Numbers]:
        rotated = design(days)[:, 1:] @ axes
        leading = rotated[:, :_LEADING_AXES]
        return np.hstack([days, leading]), np.hstack([rotated, rotated**2, np.abs(leading)])

    for_trees, curved = expand(features)
    trees = Learner.boosted(**_TREES).fit(training._replace(features=for_trees), seed=seed)
    logistic = Learner.linear(penalty=_PENALTY).fit(training._replace(features=curved), seed=seed)

    def score(days: Numbers) -> Numbers:
        parts = map(expand, np.array_split(days, len(days) // _CHUNK + 1))
        return np.vstack([np.column_stack([trees(first), logistic(second)]) for first, second in parts])

    return score


def _balanced(days: Examples) -> Examples:
    """Give each study half the weight, so that odds are density ratios whatever the studies' sizes."""
    side, weight = days.label.astype(np.intp), days.weights
    return days._replace(weight=weight / np.bincount(side, weight)[side] * (len(weight) / 2))
