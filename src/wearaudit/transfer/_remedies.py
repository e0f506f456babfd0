"""What recovers a model's performance in another study.

The target's people are dealt into folds. Each remedy may use the other folds, and is judged on the one
held out, so that not even the features of a test person shape the model.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, product

import numpy as np
from scipy.special import expit

from wearaudit._arrays import Numbers
from wearaudit.execution import Runner
from wearaudit.models import Design, Examples, FoldSplit, Learner, Scorer, cross_fit, log_loss
from wearaudit.performance import Scored, count_participants
from wearaudit.stats import Estimate, Limits, Row, Skipped, Statistic, estimate, linear_combination
from wearaudit.transfer._days import StudyRows, pooled
from wearaudit.transfer._decomposition import calibration_row, overlap_obstacle
from wearaudit.transfer._domain import classify_domains
from wearaudit.transfer._matrix import TransferMatrix
from wearaudit.transfer._scored import Keys, performance_of

_FOLDS = 3
_FEWEST_PARTICIPANTS, _CURVE_POINTS = 5, 4
# Larger importance weights would let a handful of days decide the model.
_LARGEST_WEIGHT = 10.0
_RECOVERED = 0.9
_TRY_ALL = 'Add "remedies" to transfer.analyses to try them all anyway.'
_WITH_SOURCE, _ALONE = "with the source", "target alone"


@dataclass(frozen=True)
class _Trial:
    learner: Learner
    source: StudyRows
    target: StudyRows
    sizes: Sequence[int]
    seed: int
    ranks_worse: bool = True

    def run(self) -> dict[str, Numbers]:
        """Return the target's scores under each remedy. A model that ranks as well is only recalibrated."""
        learner = self.learner
        names = ["none", *["recalibration"] * learner.gives_probability]
        if self.ranks_worse:
            names += ["normalisation", "pooling", *["importance weighting"] * learner.takes_weights]
            names += [f"{size} {strategy}" for size in self.sizes for strategy in (_WITH_SOURCE, _ALONE)]
        score_fold = partial(self._score_fold, self.source.train(learner, self.seed), names)
        return dict(zip(names, cross_fit(score_fold, self.target.fold, seed=self.seed).T, strict=True))

    def _score_fold(self, plain: Scorer, names: Sequence[str], split: FoldSplit) -> Numbers:
        learner, source, seed = self.learner, self.source, split.seed
        known, test = self.target.take(split.train), self.target.features[learner.reads][split.test]
        seen, own = known.features[learner.reads], source.features[learner.reads]
        found = {"none": plain(test)}
        if "recalibration" in names:
            scored = Examples(plain(seen)[:, None], known.label, known.participant, known.weight)
            found["recalibration"] = Learner.linear().fit(scored, seed=seed)(found["none"][:, None])
        if not self.ranks_worse:
            return np.column_stack([found[name] for name in names])
        found["normalisation"] = plain(_matched(test, seen, own))
        domains = learner.takes_weights and classify_domains(source.side(own), known.side(seen), seed=seed)
        if domains and not overlap_obstacle(domains):
            weight = source.weight * np.minimum(domains.source_ratio, _LARGEST_WEIGHT)
            found["importance weighting"] = replace(source, weight=weight).train(learner, seed)(test)
        found["pooling"] = pooled([source, known]).train(learner, seed)(test)
        order = np.random.default_rng([seed, split.fold]).permutation(np.unique(known.participant))
        for size in self.sizes:
            few = known.take(np.isin(known.participant, order[:size]))
            found[f"{size} {_WITH_SOURCE}"] = pooled([source, few]).train(learner, seed)(test)
            found[f"{size} {_ALONE}"] = few.train(learner, seed)(test)
        return np.column_stack([found.get(name, np.full(len(test), np.nan)) for name in names])


def _matched(features: Numbers, target: Numbers, source: Numbers) -> Numbers:
    """Give features that have the target's means and spreads those of the source."""
    have, want = Design.of(target), Design.of(source)
    return np.asarray((features - have.centre) / have.scale * want.scale + want.centre, dtype=np.float32)


def remedy_rows(
    matrix: TransferMatrix, runner: Runner, faults: Collection[Estimate] | None = None
) -> Iterator[Row]:
    """Yield what each remedy gains over the unchanged model, and the curve over labelled target people.

    Given `faults`, only the pairs of source and target that have one are tried.
    """
    every = list(permutations(matrix.sources, 2))
    failing = every if faults is None else {(row.study, row.target) for row in faults}
    losing = (
        every if faults is None else {(r.study, r.target) for r in faults if r.metric != "calibration_ratio"}
    )
    pairs = [pair for pair in every if pair in failing]
    if len(pairs) < len(every):
        reason = (
            f"In {len(every) - len(pairs)} of {len(every)} pairs of studies the model of "
            f"{matrix.recipe.task.name} has no clear loss or miscalibration, so no remedy was tried."
        )
        yield Skipped("transfer.remedies", reason, _TRY_ALL)
    if n_miscalibrated := sum(pair not in losing for pair in pairs):
        reason = (
            f"In {n_miscalibrated} of {len(every)} pairs of studies the model of {matrix.recipe.task.name} "
            "is miscalibrated but has no clear loss, so only recalibration was tried."
        )
        yield Skipped("transfer.remedies", reason, _TRY_ALL)
    config = matrix.config
    wanted = (*config.transfer.remedy_models, "custom")
    learners = [each for each in matrix.learners if each.name in wanted and each.training]
    cases, trials = [], []
    for (source, target), learner in product(pairs, learners or matrix.main_learners):
        days = matrix.apart(target, source).refolded(_FOLDS, config.seed)
        if not days.supports(max(config.min_group, _FOLDS)):
            reason = f"Remedies for {matrix.recipe.task.name} from {source} need more participants."
            yield Skipped("transfer.remedies", reason, study=target)
            continue
        available = min(count_participants(days.participant[days.fold != fold]) for fold in range(_FOLDS))
        sizes = (
            np.geomspace(min(_FEWEST_PARTICIPANTS, available), available, _CURVE_POINTS).round().astype(int)
        )
        keys = matrix.keys("remedies", study=source, target=target, model=learner.name)
        cases.append((keys, matrix.own(learner.name, target, source).score))
        reads = [
            replace(side, features={learner.reads: side.features[learner.reads]})
            for side in (matrix.days[source], days)
        ]
        curve = sorted(set(sizes.tolist()))
        trials.append(_Trial(learner, reads[0], reads[1], curve, config.seed, (source, target) in losing))
    results = runner.map(_Trial.run, trials, title="Trying remedies")
    for (keys, own), trial, scores in zip(cases, trials, results, strict=True):
        yield from _rows(trial, scores, own, keys)


def _rows(trial: _Trial, scores: dict[str, Numbers], own: Numbers, keys: Keys) -> Iterator[Estimate]:
    days = trial.target
    metric = "r2" if days.numeric else "auroc"
    merits = {remedy: _fold_mean(days, score) for remedy, score in scores.items()}

    def gain(found: Statistic) -> Statistic:
        return linear_combination((1, found), (-1, merits["none"]))

    named: Keys
    yield estimate(metric=metric, measured=merits["none"], condition="no remedy", **keys)
    for remedy in ("importance weighting", "normalisation", "pooling"):
        if remedy in merits:
            named, why = (
                keys | {"condition": remedy},
                "The features hardly overlap, or too few people have them.",
            )
            yield estimate(metric=metric, measured=merits[remedy], **named, undefined=why)
            yield estimate(metric=f"{metric}_gain", measured=gain(merits[remedy]), **named, undefined=why)
    if "recalibration" in scores:
        yield from _recalibration_rows(days.scored(scores["none"]), scores["recalibration"], keys)
    if not trial.ranks_worse:
        return
    loss = gain(_fold_mean(days, own))
    for strategy in (_WITH_SOURCE, _ALONE):
        curve = {size: merits[f"{size} {strategy}"] for size in trial.sizes}
        named = keys | {"section": "transfer.recovery", "group": strategy}
        for size, found in (({0: merits["none"]} if strategy == _WITH_SOURCE else {}) | curve).items():
            point: Keys = named | {"condition": f"{size} people", "position": size}
            yield estimate(
                metric=metric,
                measured=found,
                **point,
                undefined="So few people did not always include a case.",
            )
        gains = {size: gain(found).value for size, found in curve.items()}
        yield _recovery_row(gains, loss, named | {"condition": "labelled people"})


def _fold_mean(days: StudyRows, score: Numbers) -> Statistic:
    """Average the folds' merits, since models of a few people differ too much in scale to be pooled."""
    folds = [performance_of(days.scored(score).take(days.fold == fold), 1) for fold in range(_FOLDS)]
    mean = linear_combination(*((1 / _FOLDS, fold) for fold in folds))
    effective, supports = (
        sum(fold.effective for fold in folds),
        performance_of(days.scored(score), 1).supports,
    )
    return replace(mean, effective=effective, scale="real" if days.numeric else "share", supports=supports)


def _recalibration_rows(days: Scored, recalibrated: Numbers, keys: Keys) -> Iterator[Estimate]:
    named: Keys = keys | {"condition": "recalibration"}
    yield calibration_row(days, expit(days.score), keys | {"condition": "no remedy"})
    yield calibration_row(days, expit(recalibrated), named)
    saved = days.mean(log_loss(days.label, days.score) - log_loss(days.label, recalibrated))
    yield estimate(
        metric="log_loss_gain",
        measured=saved,
        **named,
        note="Recalibration mends probabilities; it is not meant to rank better.",
    )


def _recovery_row(gains: dict[int, float], loss: Statistic, keys: Keys) -> Estimate:
    """Return the fewest people from whom on the curve makes up most of the gap to the target's own model."""
    enough = [
        size
        for size in gains
        if all(gains[more] >= _RECOVERED * loss.value for more in gains if more >= size)
    ]
    if not loss.limits.low[0] > 0:
        enough, why = [], "The target's own model is not clearly better, so there is no loss to recover."
    else:
        why = f"{max(gains)} people, the most that were tried, did not recover {_RECOVERED:.0%} of the loss."
    return estimate(
        metric="people_to_recover",
        measured=Limits.unknown(min(enough, default=np.nan)),
        **keys,
        n_participants=loss.n_participants,
        note=f"The fewest of {', '.join(map(str, gains))} people to recover {_RECOVERED:.0%} of the loss.",
        undefined=why,
    )
