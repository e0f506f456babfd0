"""What a mitigation is given: training rows, and the terms of the task."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.errors import InputError
from wearaudit.models import BinnedRows, boosted_trees, fit_estimator, positive_scores

MitigationMethod = Literal["reweighing", "resampling", "reduction", "thresholds"]
Constraint = Literal["demographic_parity", "equalized_odds", "true_positive_rate_parity"]

METHODS: tuple[MitigationMethod, ...] = ("reweighing", "resampling", "reduction", "thresholds")
UNMITIGATED = "unmitigated"
# The rates that each constraint makes equal.
CONSTRAINTS: dict[str, tuple[str, ...]] = {
    "demographic_parity": ("selection_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
    "true_positive_rate_parity": ("true_positive_rate",),
}
# A trial fits about fifty models an attribute, so the default trees are few and small.
_SMALL_TREES: dict[str, Any] = {"max_iter": 20, "learning_rate": 0.3, "max_leaf_nodes": 8, "max_bins": 31}


class TrainingRows(NamedTuple):
    """Rows to learn from. ``group`` is a code, or -1 for people in no group large enough to constrain."""

    features: NDArray[Any]
    label: NDArray[Any]
    participant: Codes
    group: Codes
    weight: Floats | None = None
    binned: BinnedRows | None = None

    def take(self, rows: NDArray[Any]) -> TrainingRows:
        """Return some of the rows, in their order."""
        return TrainingRows(
            self.features[rows],
            self.label[rows],
            self.participant[rows],
            self.group[rows],
            None if self.weight is None else self.weight[rows],
            self.binned and self.binned.take(rows),
        )


@dataclass(frozen=True)
class MitigationSettings:
    """The task, the estimator and what is to be made equal.

    Parameters
    ----------
    estimator
        An unfitted scikit-learn estimator. None stands for small boosted trees.
    constraint
        What the reduction and the thresholds make equal. A regression bounds each group's
        squared error instead.
    threshold
        The score from which a prediction is positive. It also sets the cost of a false positive
        against a false negative.
    """

    estimator: Any = None
    constraint: Constraint = "demographic_parity"
    regression: bool = False
    threshold: float = 0.5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.constraint not in CONSTRAINTS:
            raise InputError(f"The constraint is {self.constraint!r}. Use one of: {', '.join(CONSTRAINTS)}.")
        if not 0 < self.threshold < 1:
            raise InputError(f"The threshold is {self.threshold}. Give a probability between 0 and 1.")

    @property
    def equalised(self) -> tuple[str, ...]:
        """The metrics whose gaps are the disparity."""
        return ("root_mean_squared_error",) if self.regression else CONSTRAINTS[self.constraint]

    @property
    def learner(self) -> Any:
        """The estimator, unfitted."""
        if self.estimator is not None:
            return self.estimator
        return boosted_trees(seed=self.seed, numeric=self.regression, **_SMALL_TREES)

    def fit(
        self, features: NDArray[Any], label: Any, weight: Any = None, binned: BinnedRows | None = None
    ) -> Any:
        """Return a fitted copy of the estimator."""
        return fit_estimator(
            self.learner,
            features,
            label,
            seed=self.seed,
            weight=weight,
            numeric=self.regression,
            binned=binned,
        )

    def output(self, model: Any, features: NDArray[Any]) -> Floats:
        """Return a fitted estimator's scores, or for a regression its predictions."""
        if self.regression:
            return np.asarray(model.predict(features), np.float64)
        return positive_scores(model, features)
