"""Planning and running every model-based analysis, a task at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wearaudit.cohort import RESTING
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.features import Baseline, Task, flow_rows
from wearaudit.performance import count_participants
from wearaudit.stats import Row, Skipped
from wearaudit.transfer._alerts import alert_rows
from wearaudit.transfer._conditions import full_set_rows, leave_one_out_rows, time_rows
from wearaudit.transfer._days import StudyRows, task_days
from wearaudit.transfer._duplicates import Duplicates
from wearaudit.transfer._explain import shift_rows
from wearaudit.transfer._groups import group_rows
from wearaudit.transfer._learners import learners
from wearaudit.transfer._matrix import TransferMatrix, matrix_rows, score_cells
from wearaudit.transfer._performance import within_study_rows
from wearaudit.transfer._recipe import Recipe, inputs_for
from wearaudit.transfer._remedies import remedy_rows
from wearaudit.transfer._study import StudyDays
from wearaudit.transfer._tuning import tuning_rows

SECTION = "transfer.matrix"
# A rarer signal would cost most of a study's days, so it counts only towards that study's full set.
_SHARED_COVERAGE = 0.5

_FURTHER: dict[str, Callable[[TransferMatrix, Runner], Iterator[Row]]] = {
    "groups": group_rows,
    "pooling": leave_one_out_rows,
    "time": time_rows,
    "signals": full_set_rows,
    "tuning": tuning_rows,
}


def model_rows(
    studies: Sequence[StudyDays], duplicates: Duplicates, config: Config, runner: Runner, estimator: Any
) -> Iterator[Row]:
    """Yield the rows of every task."""
    for name in dict.fromkeys(name for study in studies for name in study.tasks):
        for comparable in _comparable_sets([study for study in studies if name in study.tasks], name, config):
            task, signals = comparable[0].tasks[name], _shared_signals(comparable, name, config)
            if not signals:
                reason = f"No known signal is present on half the days, so {name} is not modelled."
                yield Skipped(SECTION, reason, "Name the signals in transfer.signals.", comparable[0].name)
                continue
            if len(comparable) == 1:
                reason = f"No other study has {name} and shares a signal with this one."
                remedy = "Audit it with another study that has the same outcome, or use `--split-by`."
                yield Skipped("transfer.shift", reason, remedy, comparable[0].name)
            recipe, targets = _recipe(task, comparable, signals, config), list(comparable)
            for study in (study for study in studies if name not in study.tasks):
                if lacks := _lacking(study, recipe):
                    reason = f"It lacks {', '.join(lacks)}, which the models of {name} read."
                    remedy = "Add them, or name signals that it has in transfer.signals."
                    yield Skipped(SECTION, reason, remedy, study.name)
                else:
                    targets.append(study)
            yield from _task_rows(recipe, targets, duplicates, config, runner, estimator)


def _shared_signals(studies: Sequence[StudyDays], name: str, config: Config) -> tuple[str, ...]:
    named, tasks = config.transfer.signals, [study.tasks[name] for study in studies]
    if tasks[0].is_activity and len({task.column for task in tasks}) > 1:
        # Counts of one make and steps have no common threshold.
        return ()
    offered = named or ([tasks[0].column] if tasks[0].is_activity else sorted(studies[0].signals))
    least = {
        signal: min(study.coverage(signal) for study in studies)
        for signal in offered
        if signal != tasks[0].column or tasks[0].is_recorded
    }
    return tuple(signal for signal, share in least.items() if share >= _SHARED_COVERAGE or (named and share))


def _comparable_sets(studies: Sequence[StudyDays], name: str, config: Config) -> list[list[StudyDays]]:
    """Put each study with the first that share a signal with it, so that one odd study stops no other."""
    sets: list[list[StudyDays]] = []
    for study in studies:
        joined = next((each for each in sets if _shared_signals([*each, study], name, config)), None)
        if joined is None:
            sets.append([study])
        else:
            joined.append(study)
    return sets


def _recipe(task: Task, comparable: Sequence[StudyDays], signals: tuple[str, ...], config: Config) -> Recipe:
    settings = config.transfer
    baseline = Baseline(settings.window, settings.offset, settings.min_baseline_days)
    recipe = Recipe(task, signals, settings.variants[0], baseline, weekday=False, counts=comparable[0].counts)
    if task.per_participant:
        shared = (
            name
            for name in comparable[0].summaries(signals)
            if all(name in each.records.columns for each in comparable)
        )
        return replace(recipe, summaries=tuple(shared))
    recipe = replace(recipe, weekday=all("weekday" in study.days.columns for study in comparable))
    if task.is_activity:
        # One threshold for all, or the label would mean something else in each study.
        days = np.concatenate([study.outcomes(task).drop_nulls() for study in comparable])
        recipe = replace(recipe, cut=float(np.median(days)) if len(days) else np.inf)
    return replace(recipe, variant="prediction") if task.is_recorded else recipe


def _lacking(study: StudyDays, recipe: Recipe) -> list[str]:
    lacks = [signal for signal in recipe.signals if not study.coverage(signal)]
    if recipe.weekday and "weekday" not in study.days.columns:
        lacks.append("weekdays")
    return lacks or ([] if set(recipe.summaries) <= set(study.records.columns) else ["hourly readings"])


def _task_rows(
    first: Recipe,
    studies: Sequence[StudyDays],
    duplicates: Duplicates,
    config: Config,
    runner: Runner,
    estimator: Any,
) -> Iterator[Row]:
    settings, task = config.transfer, first.task
    models = learners(task, settings.models, estimator)
    if any(learner.training is None for learner in models) and RESTING not in first.signals:
        reason = f"NightSignal needs resting heart rate in every study with the label {task.name}."
        yield Skipped(SECTION, reason, "Add resting_heart_rate, or choose other transfer.models.")
        models = [learner for learner in models if learner.training]
    later = () if task.per_participant or task.is_recorded else settings.variants[1:]
    for recipe in (first, *(replace(first, variant=variant) for variant in later)):
        select = partial(task_days, recipe, {learner.reads for learner in models}, config)
        days = {}
        for study, found in zip(studies, runner.map(select, studies, title="Making features"), strict=True):
            obstacle = _obstacle(study, found, recipe, config)
            if obstacle is None:
                days[study.name] = found
            elif recipe is first:
                yield obstacle
            if recipe is first and task.name in study.tasks:
                yield from _flow(study, task, found, obstacle is None)
        by_name = {study.name: study for study in studies}
        sources = [name for name in days if task.name in by_name[name].tasks]
        scores = score_cells(models, days, sources, config, runner)
        matrix = TransferMatrix(recipe, config, by_name, sources, days, duplicates, models, scores)
        yield from _analyses(matrix, runner, further=recipe is first and bool(sources))


def _analyses(matrix: TransferMatrix, runner: Runner, *, further: bool) -> Iterator[Row]:
    analyses = matrix.config.transfer.analyses
    judged = [*matrix_rows(matrix), *shift_rows(matrix, runner, with_drivers=further)]
    yield from judged
    if "alerts" in analyses and inputs_for(matrix.recipe.task) == "deviations":
        yield from alert_rows(matrix)
    if not further:
        return
    yield from within_study_rows(matrix)
    for name, analysis in _FURTHER.items():
        if name in analyses:
            yield from analysis(matrix, runner)
    if "remedies" in analyses:
        yield from remedy_rows(matrix, runner)
    elif "needed_remedies" in analyses:
        models = [learner.name for learner in matrix.main_learners]
        faults = [row for row in judged if row.p_value is not None and row.model in models]
        yield from remedy_rows(matrix, runner, faults)


def _obstacle(study: StudyDays, days: StudyRows, recipe: Recipe, config: Config) -> Skipped | None:
    """Say why a study cannot be tested. It then takes no part, so that it adds to no other's numbers."""
    name, least, settings = recipe.task.name, config.min_group, config.transfer
    if not len(days.rows) and recipe.inputs == "deviations":
        reason = f"No day can be scored for {name}: none has a baseline of the person's earlier days."
        span = settings.offset + settings.min_baseline_days + 3
        remedy = f"Add records of at least {span} days, or lower transfer.offset and transfer.window."
    elif not len(days.rows):
        reason, remedy = f"Nobody has both {name} and signals to predict it from.", "Add their signals."
    elif name in study.tasks and not days.supports(least):
        lack = "values of it that differ" if recipe.task.numeric else "a positive label, or a negative one"
        reason = f"Too few people to model {name}: fewer than {least} have {lack}."
        remedy = "Add participants, or merge this study with another."
    else:
        return None
    return Skipped(SECTION, reason, remedy, study.name)


def _flow(study: StudyDays, task: Task, days: StudyRows, tested: bool) -> Iterator[Row]:
    n_scored = count_participants(days.participant)
    steps = study.enrolment | {
        "no outcome": study.n_answered(task),
        "no signals to read": n_scored,
        "too few to model": n_scored if tested else 0,
    }
    return flow_rows("transfer model", steps, study=study.name, task=task.name)
