"""Training each model, and handing its scores to the sources that judge them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from wearaudit._arrays import Array
from wearaudit.bias._audited import AuditedModel
from wearaudit.bias._crossfit import Scores, Training, variant_scores
from wearaudit.bias._evidence import beyond_chance
from wearaudit.bias._sample import FEWEST_PARTICIPANTS, Sample
from wearaudit.bias._study import ATTRIBUTES_REMEDY, Study, age_and_sex
from wearaudit.bias._task import Problem
from wearaudit.bias._wear import WearSummary
from wearaudit.bias.metrics import GroupComparison, Outcomes
from wearaudit.bias.sources._aggregation import aggregation, data_ratios, paper_intersections, subgroup_search
from wearaudit.bias.sources._deployment import absent_groups, reweighted, unseen_groups
from wearaudit.bias.sources._evaluation import evaluation
from wearaudit.bias.sources._learning import learning
from wearaudit.bias.sources._representation import step_threshold, uneven_sampling
from wearaudit.cohort import is_device
from wearaudit.execution import Runner
from wearaudit.groups import Grouping
from wearaudit.models import NEURAL_REMEDY, Learner, has_torch
from wearaudit.performance import Scored, Standards, curve_rows, performance_rows
from wearaudit.stats import Estimate, Row, Skipped, participant_codes

MODEL_SECTIONS = (
    "bias.aggregation",
    "bias.learning",
    "bias.evaluation",
    "bias.deployment",
    "bias.mitigation",
)
_FEW_ROWS = 500
# A few thousand people support no more trees, and no larger ones.
_TREES: dict[str, Any] = {"max_iter": 25, "learning_rate": 0.15, "max_leaf_nodes": 8, "max_bins": 31}


def model_rows(
    study: Study, problem: Problem, sample: Sample, wear: WearSummary, runner: Runner, estimator: Any
) -> Iterator[Row]:
    """Yield everything that rests on labelled rows."""
    n_rows = np.bincount(sample.participant, minlength=len(study.everyone)).astype(np.float64)
    weight = study.day_weight(n_rows)[sample.participant]
    data = Outcomes(
        study.everyone,
        sample.participant,
        sample.label,
        weight=None if (weight == 1).all() else weight,
        kind="regression" if sample.task.numeric else "binary",
        own_metrics=study.own_metrics,
    )
    groupings = [grouping.counted(data.n_participants) for grouping in study.groupings]
    comparisons = [GroupComparison(data, grouping, study.criteria) for grouping in groupings]
    yield from uneven_sampling(data, comparisons)
    yield from step_threshold(study, sample, int(np.count_nonzero(n_rows)))
    yield from absent_groups(study, n_rows > 0)
    if sample.inputs is None or data.label.min() == data.label.max():
        reason, remedy = _why_no_model(study, problem, sample)
        yield from (Skipped(section, reason, remedy) for section in MODEL_SECTIONS)
        return
    if not comparisons:
        reason = "No attribute divides the people, so models cannot be compared or fitted by group."
        yield from (
            Skipped(section, reason, ATTRIBUTES_REMEDY)
            for section in MODEL_SECTIONS
            if section != "bias.deployment"
        )
    yield from data_ratios(comparisons)
    codes = np.array([participant_codes(labels) for labels in study.cohort.groups.values()], dtype=np.int16)
    training = Training.of(sample, sample.inputs, codes, study.config)
    rows = list(_learner_rows(study, training, data, groupings, wear, runner, estimator))
    yield from rows
    if study.config.bias.mitigation is not False and comparisons:
        yield from _mitigation(study, training, data.weight, rows, estimator, runner)


def _learners(study: Study, sample: Sample, estimator: Any) -> list[Learner]:
    """Return the models to audit, the main one first."""
    settings, numeric = study.config.bias, sample.task.numeric
    learners = []
    if estimator is not None:
        learners.append(Learner.of(estimator, numeric=numeric))
    elif sample.task.per_participant or (
        "boosted" in settings.models and len(sample.participant) < _FEW_ROWS
    ):
        learners.append(Learner.shallow_trees(numeric=numeric))
    elif "boosted" in settings.models:
        learners.append(Learner.boosted(numeric=numeric, **_TREES))
    if "lstm" in settings.models and has_torch() and not sample.task.per_participant:
        learners.append(Learner.lstm(settings.lstm, numeric=numeric))
    return learners


def _learner_rows(
    study: Study,
    training: Training,
    data: Outcomes,
    groupings: list[Grouping],
    wear: WearSummary,
    runner: Runner,
    estimator: Any,
) -> Iterator[Row]:
    settings, sample = study.config.bias, training.sample
    if "lstm" in settings.models and not has_torch() and not sample.task.per_participant:
        yield Skipped("bias.learning", "The LSTM needs PyTorch, which is not installed.", NEURAL_REMEDY)
    threshold = sample.by_row(_score_thresholds(study, sample))
    for place, learner in enumerate(_learners(study, sample, estimator)):
        scores = runner.cached(variant_scores, training, learner, runner)
        audit = partial(_audited, study, data, threshold, learner.name)
        unaware = audit("unaware", scores.unaware, groupings)
        scored = _scored(sample, data, scores.unaware)
        yield from _performance(study, sample, scored, learner, None if place else wear)
        rows = list(_variants(study, unaware, scores, audit))
        if settings.intersections:
            rows += paper_intersections(study, unaware)
        if place == 0 and settings.intersections:
            rows += subgroup_search(study, unaware, wear.behaviour())
        if place == 0 and learner.reads == "table":
            rows += unseen_groups(study, unaware, training, learner, threshold.mean(axis=0), runner)
        yield from beyond_chance(rows, unaware, scored)


def _scored(sample: Sample, data: Outcomes, scores: Array) -> Scored:
    first, *repeats = scores.astype(np.float64)
    label = data.label if sample.task.numeric else data.label == 1
    return replace(Scored.of(sample.participant, label, first, data.weight), repeats=tuple(repeats))


def _performance(
    study: Study, sample: Sample, scored: Scored, learner: Learner, wear: WearSummary | None
) -> Iterator[Row]:
    """Yield whether a model works, beside age and sex; given `wear`, beside that too, and its curves."""
    task = sample.task
    shortcuts = {}
    if wear is not None:
        devices = [labels for name, labels in study.cohort.groups.items() if is_device(name)]
        shortcuts = {"wear": wear.behaviour().select("valid days", "share of days valid")}
        shortcuts |= {"device": pl.DataFrame(devices)} if devices else {}
    adjust = age_and_sex(study.cohort)
    yield from performance_rows(
        scored,
        adjust=adjust[sorted(adjust.columns)][sample.participant] if adjust.width else None,
        shortcuts={name: columns[sample.participant] for name, columns in shortcuts.items()},
        probabilities=learner.gives_probability,
        reads_past_labels=task.is_recorded,
        min_group=study.config.min_group,
        seed=study.config.seed,
        model=learner.name,
        variant="unaware",
    )
    if wear is not None and not task.numeric:
        standards = Standards.of(
            scored, min_group=study.config.min_group, probabilities=learner.gives_probability
        )
        curves = curve_rows({None: scored}, standards)
        yield from (replace(row, model=learner.name) for row in curves)


def _mitigation(
    study: Study, training: Training, weight: Array | None, found: list[Row], estimator: Any, runner: Runner
) -> Iterator[Row]:
    """Try the mitigations for sex and age, or by default for attributes on which a model has a clear gap."""
    attributes = sorted(study.cohort.groups, key=lambda name: (name != "sex", name != "age"))
    if study.config.bias.mitigation is None:
        gaps = {row.attribute for row in found if isinstance(row, Estimate) and row.p_value is not None}
        attributes = [name for name in attributes if name in gaps]
    if not attributes:
        reason = (
            "No model has a gap between groups that is clearly too large, so there is nothing to mitigate."
        )
        yield Skipped(
            "bias.mitigation", reason, "Set `bias.mitigation = true` to try the mitigations anyway."
        )
        return
    from wearaudit.bias.mitigation import mitigation_rows

    sample, participants = training.sample, study.cohort.participants["participant"]
    yield from mitigation_rows(
        estimator,
        training.features(np.arange(len(sample.participant))),
        np.array([sample.label_from(cut) for cut in sample.cuts[0]]),
        participants.gather(sample.participant),
        sample.folds[0],
        pl.DataFrame([participants, *(study.cohort.groups[name] for name in attributes)]),
        study.criteria,
        runner,
        seed=training.seed,
        threshold=_score_thresholds(study, sample)[0],
        regression=sample.task.numeric,
        weight=weight,
        model="boosted" if estimator is None else "custom",
    )


def _audited(
    study: Study,
    data: Outcomes,
    threshold: Array,
    model: str,
    variant: str,
    scores: Array,
    groupings: list[Grouping],
) -> AuditedModel:
    outcomes = data.scored(scores, threshold)
    return AuditedModel(
        model, variant, outcomes, [GroupComparison(outcomes, each, study.criteria) for each in groupings]
    )


def _variants(
    study: Study, unaware: AuditedModel, scores: Scores, audit: partial[AuditedModel]
) -> Iterator[Row]:
    groupings = [comparison.grouping for comparison in unaware.comparisons]
    aware = [] if scores.aware is None else [audit("aware", scores.aware, groupings)]
    for shared in (unaware, *aware):
        yield from aggregation(study, shared)
        yield from evaluation(study, shared)
        yield from reweighted(study, shared)
    for grouping, comparison, own in zip(groupings, unaware.comparisons, scores.personalised, strict=True):
        personalised = audit("personalised", own, [grouping])
        yield from learning(study, comparison, personalised)
        yield from evaluation(study, personalised)


def _score_thresholds(study: Study, sample: Sample) -> Array:
    """Return ``[repeat, fold]``. A rare label seldom scores 0.5, so its threshold is its rate in training."""
    fixed = study.config.bias.score_threshold
    thresholds = np.full(sample.cuts.shape, fixed or 0.5)
    if not (fixed or sample.task.is_activity or sample.task.numeric):
        for repeat, fold in np.ndindex(thresholds.shape):
            thresholds[repeat, fold] = np.clip(
                sample.label[sample.folds[repeat] != fold].mean(), 1e-4, 1 - 1e-4
            )
    return thresholds


def _why_no_model(study: Study, problem: Problem, sample: Sample) -> tuple[str, str]:
    fewest, task = max(study.config.min_group, FEWEST_PARTICIPANTS), problem.task
    if sample.inputs is not None:
        unit = "participant" if task.per_participant else "day"
        remedy = "Change `bias.step_threshold`." if task.is_activity else f"Add {unit}s with another label."
        return f"Every {unit} has the same label, so no model can be trained.", remedy
    if task.per_participant:
        reason = f"Fewer than {fewest} people have both {task.name} and a valid day of a known signal."
        return reason, "Add their signals, or name those to read in `bias.signals`."
    return (
        f"Fewer than {fewest} people have signals in the {problem.layout.n_days} days before a labelled day.",
        "Add people with consecutive worn days, or change `bias.signals` or `bias.window_days`.",
    )
