"""Training on each study and testing on every study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from wearaudit._arrays import Flags, Numbers
from wearaudit._lazy import cached_property
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.models import Learner, cross_fit_each
from wearaudit.performance import Scored
from wearaudit.stats import (
    Band,
    Estimate,
    Statistic,
    average_precision,
    estimate,
    linear_combination,
    ratio,
)
from wearaudit.transfer._days import StudyRows, pooled
from wearaudit.transfer._duplicates import Duplicates
from wearaudit.transfer._learners import BASELINES
from wearaudit.transfer._recipe import Recipe
from wearaudit.transfer._scored import Keys, absolute_error, performance_of, too_few_cases
from wearaudit.transfer._study import StudyDays


@dataclass(frozen=True)
class TransferMatrix:
    """One task in one variant: each study's days, and their scores by model, source and target.

    `sources` are the studies that have the task; the others in `days` are targets without labels.
    Scores within a study are ``[repeat, row]``.
    """

    recipe: Recipe
    config: Config
    studies: Mapping[str, StudyDays]
    sources: Sequence[str]
    days: Mapping[str, StudyRows]
    duplicates: Duplicates
    learners: Sequence[Learner]
    scores: Mapping[tuple[str, str, str], Numbers]

    def without_tables(self) -> Self:
        """Leave the studies' daily tables behind, for work that may be sent to another machine."""
        return replace(self, studies={})

    @property
    def main_learners(self) -> list[Learner]:
        """The models other than the two baselines, or the trained ones if there is no other."""
        trained = [learner for learner in self.learners if learner.training]
        return [learner for learner in trained if learner.name not in BASELINES] or trained

    def unseen(self, target: str, *sources: str) -> Flags:
        """Mark the target's days whose people are in none of the sources."""
        seen = [self.duplicates[source, target] for source in sources if source != target]
        return ~np.isin(self.days[target].participant, np.concatenate([[], *seen]).astype(np.intp))

    def apart(self, target: str, *sources: str) -> StudyRows:
        """Return the target's days without the people who are in any of the sources."""
        return self.days[target].represented_by(self.unseen(target, *sources))

    @cached_property
    def _whole_cells(self) -> dict[tuple[str, str, str], Scored]:
        """Kept, so that each cell's AUROC is found once for all the pairs of studies that it is in."""
        return {key: self.days[key[2]].scored(scores) for key, scores in self.scores.items()}

    def cell(self, model: str, source: str, target: str, apart_from: Sequence[str] | None = None) -> Scored:
        """Return the target as the source's model scores it, without the source's or some studies' people."""
        kept = self.unseen(target, *([source] if apart_from is None else apart_from))
        if kept.all():
            return self._whole_cells[model, source, target]
        days = replace(self.days[target], features={}).represented_by(kept)
        return days.scored(self.scores[model, source, target][..., kept])

    def ends(self, model: str, source: str, target: str) -> tuple[Scored, Scored]:
        """Return the source's model on the source and on the target. People in both count in neither."""
        return self.cell(model, source, source, [target]), self.cell(model, source, target)

    def own(self, model: str, target: str, *sources: str) -> Scored:
        """Return the target's people who are in none of the sources, as its own model scores them."""
        return self.cell(model, target, target, sources)

    @property
    def metric(self) -> str:
        """The name of what models are compared on."""
        return "r2" if self.recipe.task.numeric else "auroc"

    def keys(self, section: str, **more: str | float | None) -> Keys:
        """Return the keys of a row about this matrix."""
        task = self.recipe.task
        variant = None if task.per_participant else self.recipe.variant
        return {"section": f"transfer.{section}", "task": task.name, "variant": variant, **more}

    def performance_row(self, days: Scored, keys: Keys, note: str | None = None) -> Estimate:
        """Return the row of an AUROC or an R2."""
        least = self.config.min_group
        why = " ".join(filter(None, [too_few_cases(least), note]))
        return estimate(
            metric=self.metric, measured=performance_of(days, least), note=note, undefined=why, **keys
        )

    def change_row(
        self, kind: str, first: Scored, second: Scored, keys: Keys, note: str | None = None
    ) -> Estimate:
        """Return the first merit less the second, pairing their people. A gap or drop gets a verdict."""
        least = self.config.min_group
        return estimate(
            metric=f"{self.metric}_{kind}",
            measured=linear_combination(
                (1, performance_of(first, least)), (-1, performance_of(second, least))
            ),
            band=None if kind == "gain" else Band(None, self.config.transfer.max_drop),
            note=note,
            undefined=too_few_cases(least),
            **keys,
        )


@dataclass(frozen=True)
class Job:
    """One fit on the days of some studies together, and the days that it scores."""

    learner: Learner
    studies: Sequence[StudyRows]
    tests: Sequence[StudyRows]

    def run(self, seed: int) -> list[Numbers]:
        """Return the scores of each test."""
        scorer = pooled(self.studies).train(self.learner, seed)
        return [scorer(days.features[self.learner.reads]) for days in self.tests]


def run_jobs(jobs: Sequence[Job], config: Config, runner: Runner, title: str) -> list[list[Numbers]]:
    """Return each job's scores."""
    return runner.map(partial(Job.run, seed=config.seed), jobs, title=title)


def scores_out_of_fold(
    fits: Sequence[tuple[Learner, StudyRows]],
    config: Config,
    runner: Runner,
    title: str,
    allowed: Flags | bool = True,
) -> list[Numbers]:
    """Return ``[repeat, row]``, out of fold, for each model and its days. It trains on those `allowed`."""
    problems = [(partial(days.score_fold, learner, allowed), days.folds) for learner, days in fits]
    return cross_fit_each(problems, seed=config.seed, runner=runner, title=title)


def score_cells(
    learners: Sequence[Learner],
    days: Mapping[str, StudyRows],
    sources: Sequence[str],
    config: Config,
    runner: Runner,
) -> dict[tuple[str, str, str], Numbers]:
    """Score each study out of fold, and every other study with a model of the whole source."""
    pairs = [(learner, source) for learner in learners for source in sources]
    fits = [(learner, days[source]) for learner, source in pairs]
    within = scores_out_of_fold(fits, config, runner, "Training within studies")
    scores = {(learner.name, name, name): score for (learner, name), score in zip(pairs, within, strict=True)}
    if len(days) > 1:
        targets = [[name for name in days if name != source] for _, source in pairs]
        jobs = [
            Job(learner, [source], [days[name] for name in names])
            for (learner, source), names in zip(fits, targets, strict=True)
        ]
        between = run_jobs(jobs, config, runner, "Testing between studies")
        for (learner, source), names, found in zip(pairs, targets, between, strict=True):
            scores |= {(learner.name, source, name): score for name, score in zip(names, found, strict=True)}
    return scores


def matrix_rows(matrix: TransferMatrix) -> Iterator[Estimate]:
    """Yield each cell, its gap to the target's own model, and the paper's summary of each row."""
    for source in matrix.sources:
        yield _outcome_row(matrix, source)
        for learner in matrix.learners:
            row = matrix.keys("matrix", study=source, model=learner.name)
            cells = {target: matrix.cell(learner.name, source, target) for target in matrix.sources}
            for target, cell in cells.items():
                keys = row | {"target": target}
                yield from _cell_rows(matrix, cell, _caveat(matrix, source, target), keys)
                if target != source and learner.training:
                    yield matrix.change_row("gap", matrix.own(learner.name, target, source), cell, keys)
            if len(cells) > 1 and not learner.numeric:
                aurocs = {target: cell.auroc(matrix.config.min_group) for target, cell in cells.items()}
                yield from summary_rows(aurocs.pop(source), list(aurocs.values()), row)


def _outcome_row(matrix: TransferMatrix, source: str) -> Estimate:
    days, recipe = matrix.days[source].scored(), matrix.recipe
    note = f"Models read {', '.join(recipe.signals)}."
    if recipe.task.is_activity:
        note += f" A day is positive from {recipe.cut:,.6g}, the median of all the studies' days."
    metric, value = (
        ("mean_label", days.mean(days.label)) if days.numeric else ("prevalence", days.share(days.label))
    )
    return estimate(metric=metric, measured=value, note=note, **matrix.keys("matrix", study=source))


def _cell_rows(matrix: TransferMatrix, cell: Scored, caveat: str | None, keys: Keys) -> Iterator[Estimate]:
    least = matrix.config.min_group
    yield matrix.performance_row(cell, keys, caveat)
    measures = {"average_precision": _average_precision}
    if cell.numeric:
        measures = {"mean_absolute_error": absolute_error, "mean_error": _signed_error}
    for metric, measure in measures.items():
        found = cell.across(measure) if cell.supports(least) else cell.undefined()
        if cell.numeric and cell.supports(least):
            found = found.among(found)
        yield estimate(metric=metric, measured=found, note=caveat, undefined=too_few_cases(least), **keys)


def _signed_error(rows: Scored) -> Statistic:
    return rows.mean(rows.score - rows.label)


def _average_precision(rows: Scored) -> Statistic:
    return average_precision(rows.label, rows.score, rows.participant, rows.weight)


def summary_rows(within: Statistic, others: Sequence[Statistic], keys: Keys) -> Iterator[Estimate]:
    """Yield the mean AUROC on the other studies, and its shortfall as a percentage of that within."""
    defined = [other for other in others if not np.isnan(other.value)]
    mean = linear_combination(*((1 / len(defined), other) for other in defined)) if defined else others[0]
    note = f"Over {len(defined)} of the {len(others)} other studies." if len(defined) < len(others) else None
    yield estimate(metric="mean_others", measured=mean, **keys, note=note)
    drop = ratio(mean, within).through(lambda share: 100 - 100 * share)
    yield estimate(
        metric="percent_drop", measured=drop, **keys, n_participants=within.n_participants, note=note
    )


def _caveat(matrix: TransferMatrix, source: str, target: str) -> str | None:
    notes = [matrix.studies[name].note for name in dict.fromkeys((source, target))]
    if (matrix.days[target].weight != 1).any():
        notes.append("Measured on a weighted sample of days.")
    if not matrix.unseen(target, source).all():
        notes.append(f"People who are also in {source} are left out.")
    return " ".join(filter(None, notes)) or None
