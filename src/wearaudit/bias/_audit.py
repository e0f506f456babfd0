"""The bias audit of one study: first what the data shows, then what models make of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wearaudit.bias._modelling import MODEL_SECTIONS, model_rows
from wearaudit.bias._names import unmet_names
from wearaudit.bias._sample import Sample, draw_sample
from wearaudit.bias._study import Study
from wearaudit.bias._task import Problem, task_name
from wearaudit.bias._wear import WearSummary, summarise_wear
from wearaudit.bias.metrics import checked_metrics
from wearaudit.bias.sources._attribution import attributed
from wearaudit.bias.sources._historical import historical
from wearaudit.bias.sources._measurement import measurement
from wearaudit.bias.sources._questions import questions
from wearaudit.bias.sources._representation import representation
from wearaudit.catalogue import GroupMetric
from wearaudit.cohort import Cohort, grouped
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.features import enrolment, find_task, flow_rows
from wearaudit.models import check_estimator
from wearaudit.stats import Estimate, Row, Skipped

_SECTIONS = ("bias.historical", "bias.representation", "bias.measurement", *MODEL_SECTIONS)


def run(
    cohort: Cohort,
    config: Config,
    runner: Runner,
    *,
    estimator: Any = None,
    metrics: Iterable[GroupMetric] = (),
) -> Iterator[Row]:
    """Yield the evidence on each of the seven sources of bias, and the cost of mitigating it.

    Parameters
    ----------
    estimator
        An unfitted scikit-learn estimator to audit in place of the boosted trees.
    metrics
        Further group metrics, which are measured on the shared models.
    """
    task = find_task(cohort, name) if (name := task_name(config)) else None
    if estimator is not None:
        check_estimator(estimator, numeric=bool(task and task.numeric))
    outcome = task.column if task and task.per_participant else None
    study = Study.of(grouped(cohort, config, runner, outcome), config, checked_metrics(metrics))
    rows = list(attributed(study, list(_rows(study, runner, estimator))))
    # Each model reports the same obstacle; once is enough.
    skipped = dict.fromkeys(replace(row, study=cohort.name) for row in rows if isinstance(row, Skipped))
    estimates = [replace(row, study=cohort.name) for row in rows if isinstance(row, Estimate)]
    rows = [*estimates, *skipped]
    yield from sorted(rows, key=lambda row: _SECTIONS.index(row.section) if row.section in _SECTIONS else -1)


def _rows(study: Study, runner: Runner, estimator: Any) -> Iterator[Row]:
    cohort, config, task = study.cohort, study.config, study.task
    problem = Problem.of(cohort, task, config) if task else None
    wear = runner.cached(summarise_wear, cohort, problem, config.wear, runner)
    yield from unmet_names(cohort, config)
    yield from historical(study, wear)
    yield from representation(study)
    yield from measurement(study, wear)
    sample = draw_sample(cohort, problem, wear.totals, config, runner) if problem else None
    if problem:
        yield from _flow(study, problem, wear, sample)
    if problem and sample:
        for row in model_rows(study, problem, sample, wear, runner, estimator):
            yield (
                replace(row, task=problem.task.name).noted(sample.note) if isinstance(row, Estimate) else row
            )
    else:
        reason = f"The study has nothing to predict: no value of {task_name(config) or 'steps or a label'}."
        remedy = "Add daily or intraday steps, or name the outcome with `--task`."
        yield from (Skipped(section, reason, remedy) for section in MODEL_SECTIONS)
    yield from questions(config)


def _flow(study: Study, problem: Problem, wear: WearSummary, sample: Sample | None) -> Iterator[Estimate]:
    n_outcomes, n_readable = (int((wear.totals[name] > 0).sum()) for name in ("outcomes", "windows"))
    steps = enrolment(study.cohort) | {"no outcome": n_outcomes, "no signals to read": n_readable}
    if sample and sample.inputs is not None:
        steps["not sampled"] = len(np.unique(sample.participant))
    else:
        steps["too few to model"] = 0
    return flow_rows("bias model", steps, task=problem.task.name)
