"""The matrix within each group of the target."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from wearaudit import groups
from wearaudit.execution import Runner
from wearaudit.performance import Scored
from wearaudit.stats import (
    DIFFERENCE_BAND,
    RATIO_BAND,
    Estimate,
    Row,
    Skipped,
    Statistic,
    Support,
    auroc,
    sides_of,
)
from wearaudit.transfer._matrix import TransferMatrix
from wearaudit.transfer._scored import absolute_error


def group_rows(matrix: TransferMatrix, runner: Runner) -> Iterator[Row]:
    """Yield each cell's AUROC or error within each group of the target, and its gap to the reference's."""
    task = matrix.recipe.task
    for target in matrix.sources:
        study = matrix.studies[target]
        groupings = [
            each for each in study.groupings if not task.per_participant or each.attribute != task.column
        ]
        if not groupings:
            remedy = "Add sex, age or other columns to its participants table."
            yield Skipped("transfer.groups", "No attribute divides the study's people.", remedy, target)
        for grouping, learner, source in product(groupings, matrix.main_learners, matrix.sources):
            keys = matrix.keys("groups", study=source, target=target, model=learner.name)
            yield from _compared(matrix.cell(learner.name, source, target), study.first_code, grouping, keys)


def _compared(
    cell: Scored, first_code: int, grouping: groups.Grouping, keys: dict[str, Any]
) -> Iterator[Estimate]:
    participant = cell.participant - first_code
    sides = sides_of(cell.label, cell.participant, cell.participant.max(initial=0) + 1)

    def measure(name: str) -> Statistic:
        part = cell.take(np.isin(participant, grouping.members[name]))
        if cell.numeric:
            return part.across(absolute_error).among(absolute_error(cell))
        # Without this, an undefined AUROC would say that nobody in the group has the outcome.
        found, of_labels = part.across(_auroc), Support.of(part.participant)._replace(sides=sides)
        return replace(found, supports=(*found.supports, of_labels))

    def wording(higher: str, lower: str) -> str:
        if cell.numeric:
            return f"The model's errors are larger for '{higher}' than for '{lower}'."
        return f"The model tells the outcomes apart less well for '{lower}' than for '{higher}'."

    return groups.group_rows(
        metric="mean_absolute_error" if cell.numeric else "auroc",
        grouping=grouping.counted(lambda participants: int(np.isin(participants, participant).sum())),
        measure=measure,
        bands={"ratio": RATIO_BAND} if cell.numeric else {"difference": DIFFERENCE_BAND},
        wording=wording,
        lacking="only one label, or no scores",
        **keys,
    )


def _auroc(rows: Scored) -> Statistic:
    return auroc(rows.label, rows.score, rows.participant, rows.weight)
