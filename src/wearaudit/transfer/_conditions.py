"""The matrix under other conditions: pooled, later in time, and with every signal."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from wearaudit.execution import Runner
from wearaudit.stats import Estimate, Row, Skipped
from wearaudit.transfer._matrix import Job, TransferMatrix, run_jobs, scores_out_of_fold

ALL_OTHERS = "all others"


def leave_one_out_rows(matrix: TransferMatrix, runner: Runner) -> Iterator[Row]:
    """Yield each study's AUROC under a model of all the others, and the gap to its own model."""
    if len(matrix.sources) < 3:
        reason = "Leaving one study out needs three studies with the same label."
        yield Skipped("transfer.pooling", reason, "Audit three or more labelled studies together.")
        return
    others = {target: [name for name in matrix.sources if name != target] for target in matrix.sources}
    tests = {target: matrix.apart(target, *others[target]) for target in others}
    cases = list(product(matrix.sources, matrix.main_learners))
    jobs = [
        Job(learner, [matrix.days[name] for name in others[target]], [tests[target]])
        for target, learner in cases
    ]
    scores = run_jobs(jobs, matrix.config, runner, "Pooling studies")
    for (target, learner), (score,) in zip(cases, scores, strict=True):
        keys = matrix.keys("pooling", target=target, model=learner.name, condition=ALL_OTHERS)
        scored = tests[target].scored(score)
        yield matrix.performance_row(scored, keys)
        yield matrix.change_row("gap", matrix.own(learner.name, target, *others[target]), scored, keys)


def time_rows(matrix: TransferMatrix, runner: Runner) -> Iterator[Row]:
    """Yield how a model of a study's earlier half does on other people, in that half and in the later one."""
    for name in () if matrix.recipe.task.per_participant else matrix.sources:
        study, days = matrix.studies[name], matrix.days[name]
        if not study.calendar:
            reason = "The study has no calendar, so its days cannot be put in order of time."
            yield Skipped("transfer.time", reason, "Give each daily row its date.", name)
            continue
        day = study.days["day"].to_numpy()[days.rows]
        earlier = day < np.median(day)
        allowed = earlier & days.take(earlier).supports(matrix.config.min_group)
        fits = [(learner, days) for learner in matrix.main_learners]
        scores = scores_out_of_fold(fits, matrix.config, runner, "Training on earlier days", allowed)
        for learner, score in zip(matrix.main_learners, scores, strict=True):
            keys = matrix.keys("time", study=name, target=name, model=learner.name)
            before, after = days.scored(score).take(earlier), days.scored(score).take(~earlier)
            yield matrix.performance_row(before, keys | {"condition": "earlier"})
            yield matrix.performance_row(after, keys | {"condition": "later"})
            yield matrix.change_row("drop", before, after, keys | {"condition": "later"})


def full_set_rows(matrix: TransferMatrix, runner: Runner) -> Iterator[Estimate]:
    """Yield what a study's further signals add to the shared ones, on the same days."""
    for name in matrix.sources:
        study, days = matrix.studies[name], matrix.days[name]
        further = [
            s
            for s in study.signals
            if s not in (*matrix.recipe.signals, matrix.recipe.task.column) and study.coverage(s)
        ]
        if not further:
            continue
        recipe = replace(matrix.recipe, signals=(*matrix.recipe.signals, *further))
        recipe = replace(recipe, counts=study.counts, summaries=tuple(study.summaries(recipe.signals)))
        kinds = {learner.reads for learner in matrix.main_learners}
        full = replace(days, features={kind: recipe.features(study, days.rows, kind) for kind in kinds})
        fits = [(learner, full) for learner in matrix.main_learners]
        scores = scores_out_of_fold(fits, matrix.config, runner, "Training on every signal")
        for learner, score in zip(matrix.main_learners, scores, strict=True):
            keys = matrix.keys(
                "signals", study=name, target=name, model=learner.name, condition="all signals"
            )
            shared = matrix.cell(learner.name, name, name)
            yield matrix.performance_row(days.scored(score), keys)
            yield matrix.change_row(
                "gain", days.scored(score), shared, keys, f"From adding {', '.join(further)}."
            )
