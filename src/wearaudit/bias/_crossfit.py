"""Out-of-fold scores: unaware, aware, personalised, and for groups left out of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from wearaudit._arrays import Array
from wearaudit.bias._sample import Sample
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.features import Windows
from wearaudit.models import (
    Examples,
    FoldSplit,
    Learner,
    Scorer,
    cross_fit,
    cross_fit_each,
    head_change,
    seed_of_repeat,
)

_ROWS_AT_ONCE = 20_000
_LARGEST_LOG_ODDS = float(logit(1 - 1e-6))


class Scores(NamedTuple):
    """``[repeat, row]``: chances or numbers from models that never saw the row's participant.

    `personalised` has such an array for each attribute.
    """

    unaware: Array
    aware: Array | None
    personalised: list[Array]


@dataclass(frozen=True)
class Training:
    """What every fit shares. `codes` numbers each person's group, with a row an attribute."""

    sample: Sample
    inputs: Windows | Array
    codes: Array
    most_rows: int
    hours_per_step: int
    seed: int

    @classmethod
    def of(cls, sample: Sample, inputs: Windows | Array, codes: Array, config: Config) -> "Training":
        """Take from the settings only what the fits depend on, so that their cache outlasts the others."""
        settings = config.bias
        return cls(
            sample, inputs, codes, settings.max_training_windows, settings.lstm.hours_per_step, config.seed
        )

    def features(self, rows: Array, kind: str = "table", *, aware: bool = False) -> Array:
        """Return what a model reads in some rows. An aware one reads the groups too, at every step."""
        inputs, participant = self.inputs[rows], self.sample.participant[rows]
        if isinstance(inputs, Windows):
            inputs = inputs.sequences(self.hours_per_step) if kind == "sequences" else inputs.table()
        if not aware:
            return inputs
        groups = np.hstack([codes[participant, None] == np.arange(codes.max() + 1) for codes in self.codes])
        if inputs.ndim == 3:
            groups = np.repeat(groups[:, None], inputs.shape[1], axis=1)
        return np.concatenate([inputs, groups], axis=-1, dtype=np.float32)

    def thinned(self, allowed: Array, seed: int) -> Array:
        """Return the allowed rows, or a random choice of them beyond the limit."""
        return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(allowed))[: self.most_rows])

    def fit(self, learner: Learner, rows: Array, label: Array, seed: int, *, aware: bool = False) -> Scorer:
        """Train on some rows. The result gives other rows their score, followed by what a last layer reads.

        That is a network's state, or else the score again.
        """
        features = partial(self.features, kind=learner.reads, aware=aware)
        scorer = learner.fit(Examples(features(rows), label[rows], self.sample.participant[rows]), seed=seed)

        def score(others: Array) -> Array:
            blocks = np.split(others, range(_ROWS_AT_ONCE, len(others), _ROWS_AT_ONCE))
            found = np.concatenate([scorer(features(block)) for block in blocks])
            if found.ndim > 1:
                return found
            found = found if learner.numeric else found.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
            return np.column_stack([found, found])

        return score


def variant_scores(training: Training, learner: Learner, runner: Runner) -> Scores:
    """Score every row with each variant of one model. Without attributes only the unaware one exists."""
    variants = [False, True] if len(training.codes) else [False]
    problems = [(partial(_score_fold, training, learner, aware), training.sample.folds) for aware in variants]
    unaware, *aware = cross_fit_each(
        problems, seed=training.seed, runner=runner, title=f"Training {learner.name}"
    )
    shared, *personalised = np.moveaxis(unaware, -1, 0)
    return Scores(shared, aware[0][..., 0] if aware else None, personalised)


def _score_fold(training: Training, learner: Learner, aware: bool, split: FoldSplit) -> Array:
    """Return the held-out rows' scores: the model's own, then if unaware those of each attribute's heads."""
    sample = training.sample
    train, test = training.thinned(split.train, split.seed), np.flatnonzero(split.test)
    label = sample.label_from(sample.cuts[split.repeat, split.fold])
    model = training.fit(learner, train, label, split.seed, aware=aware)
    tested = model(test)
    scores = [tested[:, 0]]
    if not aware and len(training.codes):
        network = learner.reads == "sequences"
        trained = model(train) if network else _unseen_output(training, learner, train, label, split.seed)
        for codes in training.codes:
            seen, met = codes[sample.participant[train]], codes[sample.participant[test]]
            scores.append(_personalise(trained, label[train], seen, tested, met, learner.numeric))
    return _outcome_scale(np.column_stack(scores), learner)


def _outcome_scale(scores: Array, learner: Learner) -> Array:
    return scores if learner.numeric else np.asarray(expit(scores), dtype=np.float32)


def _unseen_output(training: Training, learner: Learner, rows: Array, label: Array, seed: int) -> Array:
    """Score each half of the training people with a model of the other half, calibrated on everyone.

    A forest can reproduce its training labels, which would leave a group's layer nothing to learn.
    """

    def score_half(split: FoldSplit) -> Array:
        if not split.train.any():
            return np.zeros(len(rows))
        return training.fit(learner, rows[split.train], label, seed)(rows[split.test])[:, 0]

    participant = np.unique(training.sample.participant[rows], return_inverse=True)[1]
    half = np.random.default_rng(seed).permutation(participant.max() + 1)[participant] % 2
    scores = cross_fit(score_half, half, seed=seed)
    offset, slope = head_change(scores[:, None], scores, label[rows], numeric=learner.numeric)
    scores += offset + slope * scores
    return np.column_stack([scores, scores])


def _personalise(
    trained: Array, label: Array, seen: Array, tested: Array, met: Array, numeric: bool
) -> Array:
    """Refit the last layer on each group. A group absent from training keeps the shared one."""
    scores = tested[:, 0].astype(np.float64)
    for group in np.intersect1d(seen, met):
        ours, theirs = seen == group, met == group
        change = head_change(trained[ours, 1:], trained[ours, 0], label[ours], numeric=numeric)
        scores[theirs] += change[0] + tested[theirs, 1:] @ change[1:]
    return scores


def scores_unseen(
    training: Training, learner: Learner, groups: Sequence[Array], runner: Runner
) -> list[Array]:
    """For each group of people, give ``[repeat, row of theirs]`` from unaware models of everyone else."""
    return runner.map(partial(_fit_without, training, learner), groups, title="Leaving groups out")


def _fit_without(training: Training, learner: Learner, participants: Array) -> Array:
    sample, scores = training.sample, []
    inside = np.isin(sample.participant, participants)
    for repeat, cuts in enumerate(sample.by_row(sample.cuts)):
        seed = seed_of_repeat(training.seed, repeat)
        model = training.fit(learner, training.thinned(~inside, seed), sample.label_from(cuts), seed)
        scores.append(model(np.flatnonzero(inside))[:, 0])
    return _outcome_scale(np.array(scores), learner)
