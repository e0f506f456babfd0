"""Whether a task's main model works in the study where it was trained."""

from collections.abc import Iterator
from dataclasses import replace

from scipy.special import expit

from wearaudit.performance import Standards, curve_rows, default_adjust, performance_rows
from wearaudit.stats import Estimate
from wearaudit.transfer._matrix import TransferMatrix


def within_study_rows(matrix: TransferMatrix) -> Iterator[Estimate]:
    """Yield the performance of the user's estimator, or else of the model that usually does best."""
    usual = "adaptive" if matrix.recipe.inputs == "deviations" else "boosted"
    learners = sorted(matrix.main_learners, key=lambda each: (each.name != "custom", each.name != usual))
    if not learners:
        return
    learner, least = learners[0], matrix.config.min_group
    for name in matrix.sources:
        study, scores = matrix.studies[name], matrix.scores[learner.name, name, name]
        scored = matrix.days[name].scored(scores if learner.numeric else expit(scores))
        adjust = sorted(set(default_adjust(study.participants.columns)) - {matrix.recipe.task.column})
        keys = matrix.keys("", study=name, model=learner.name)
        del keys["section"]
        yield from performance_rows(
            scored,
            adjust=study.participants[adjust][scored.participant - study.first_code] if adjust else None,
            probabilities=learner.gives_probability,
            reads_past_labels=matrix.recipe.task.is_recorded,
            min_group=least,
            seed=matrix.config.seed,
            **keys,
        )
        if learner.name == "adaptive":
            # The bias audit gives the curves of the other models, and they would share their keys.
            standards = Standards.of(scored, min_group=least, probabilities=learner.gives_probability)
            curves = curve_rows({None: scored}, standards)
            yield from (replace(row, study=name, task=keys["task"], model=learner.name) for row in curves)
