"""The rows on which one task is modelled, with their features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from wearaudit._arrays import Array, Flags, Indices, Numbers
from wearaudit.config import Config
from wearaudit.models import Examples, FoldSplit, Learner, Scorer, n_repeats, repeated_folds
from wearaudit.performance import Scored
from wearaudit.transfer._domain import DomainDays
from wearaudit.transfer._recipe import Recipe
from wearaudit.transfer._study import StudyDays

# Healthy days are sampled in runs, which keeps the way in which false alerts cluster.
_RUN_DAYS = 28


@dataclass(frozen=True)
class StudyRows:
    """Rows of one study in order of person and day, or for an outcome of the participant one row each.

    In a study without the task every label is false. `folds` is ``[repeat, row]``.
    """

    rows: Indices
    participant: Indices
    label: Array
    weight: Numbers
    folds: Indices
    features: Mapping[str, Numbers] = field(default_factory=dict)

    @property
    def fold(self) -> Indices:
        """Each row's fold in the first repeat."""
        return np.asarray(self.folds[0])

    @property
    def numeric(self) -> bool:
        """Whether the label is a number."""
        return bool(self.label.dtype != np.bool_)

    def take(self, kept: Flags) -> Self:
        """Keep some rows."""
        features = {kind: values[kept] for kind, values in self.features.items()}
        columns: list[Array] = [
            values[kept] for values in (self.rows, self.participant, self.label, self.weight)
        ]
        rows, participant, label, weight = columns
        return type(self)(rows, participant, label, weight, self.folds[:, kept], features)

    def represented_by(self, kept: Flags) -> Self:
        """Keep some rows, weighted to the whole's prevalence, which leaving out controls must not move."""
        if kept.all():
            return self
        part = self.take(kept)
        if self.numeric:
            return part
        whole, left = (np.bincount(days.label, days.weight, 2) for days in (self, part))
        side = part.label.astype(np.intp)
        return replace(part, weight=part.weight * whole[side] / left[side])

    def refolded(self, n_folds: int, seed: int, repeats: int = 1) -> Self:
        """Deal the people into folds, spreading those with a positive label evenly."""
        strata = None if self.numeric else self.label
        return replace(
            self, folds=repeated_folds(self.participant, n_folds, repeats, seed=seed, strata=strata)
        )

    def scored(self, scores: Numbers | None = None) -> Scored:
        """Attach scores, as one line or one a repeat; or none where only labels and weights are of use."""
        first, *repeats = np.atleast_2d(np.zeros(len(self.rows)) if scores is None else scores)
        return Scored(self.participant, self.label, first, self.weight, tuple(repeats))

    def supports(self, min_group: int) -> bool:
        """Tell whether there are enough people, with labels that differ, to train or test a model."""
        return self.scored().supports(min_group) and bool(self.label.min() < self.label.max())

    def side(self, features: Numbers) -> DomainDays:
        """Return what a domain classifier may see."""
        return DomainDays(features, self.participant, self.weight)

    def train(self, learner: Learner, seed: int) -> Scorer:
        """Fit a model on these days. Unless their labels differ it scores NaN."""
        if learner.training and not (self.label != self.label[:1]).any():
            return lambda new: np.full(len(new), np.nan)
        examples = Examples(self.features[learner.reads], self.label, self.participant, self.weight)
        return learner.fit(examples, seed=seed)

    def score_fold(self, learner: Learner, allowed: Flags | bool, split: FoldSplit) -> Numbers:
        """Score the held-out days with a model of the other days that are allowed."""
        scorer = self.take(allowed & split.train).train(learner, split.seed)
        return scorer(self.features[learner.reads][split.test])


def pooled(parts: Sequence[StudyRows]) -> StudyRows:
    """Join the days of several studies, for training."""
    if len(parts) == 1:
        return parts[0]
    return StudyRows(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.participant for part in parts]),
        np.concatenate([part.label for part in parts]),
        np.concatenate([part.weight for part in parts]),
        np.concatenate([part.fold for part in parts])[None],
        {kind: np.vstack([part.features[kind] for part in parts]) for kind in parts[0].features},
    )


def task_days(recipe: Recipe, kinds: Collection[str], config: Config, study: StudyDays) -> StudyRows:
    """Return the rows that have an outcome and the usual features: the same for every model."""
    task, table = recipe.task, study.table(recipe.task)
    labelled = task.name in study.tasks
    outcomes = study.outcomes(task).to_numpy() if labelled else np.full(table.height, -np.inf)
    rows = np.flatnonzero(~np.isnan(outcomes))
    participant = table["participant"].to_numpy()[rows].astype(np.intp)
    positive = (outcomes[rows] >= recipe.cut) & (not task.numeric)
    label = outcomes[rows] if task.numeric and labelled else positive
    weight = _sampling_weights(
        participant - study.first_code, positive, config.transfer.max_rows, config.seed
    )
    days = StudyRows(rows, participant, label, weight, np.zeros((1, len(rows)), np.intp)).take(weight > 0)

    usual = recipe.features(study, days.rows, "table")
    days = replace(days, features={"table": usual}).take(recipe.complete(usual))
    others = {kind: recipe.features(study, days.rows, kind) for kind in kinds if kind != "table"}
    repeats = config.repeats or n_repeats(len(days.rows))
    days = replace(days, features={**days.features, **others})
    return days.refolded(config.transfer.folds, config.seed, repeats)


def _sampling_weights(participant: Indices, label: Flags, max_rows: int, seed: int) -> Numbers:
    """Return the days that each stands for, or 0. Positive days are drawn by person, healthy ones by run."""
    rng = np.random.default_rng(seed)
    chance = np.minimum(max_rows / np.maximum(np.bincount(label, minlength=2), 1), 1)[label.astype(np.intp)]
    run = np.arange(len(participant)) // _RUN_DAYS
    draws = np.where(
        label,
        rng.random(participant.max(initial=0) + 1)[participant],
        rng.random(run.max(initial=0) + 1)[run],
    )
    kept = draws < chance
    weights = np.bincount(label, minlength=2) / np.maximum(np.bincount(label[kept], minlength=2), 1)
    return np.asarray(kept * weights[label.astype(np.intp)])
