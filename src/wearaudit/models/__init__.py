"""Models: one `Learner` for trees, linear models, networks and users' estimators, and one cross-fitting loop.

Modules that import PyTorch, such as `training` and `lstm`, are imported by name, after `has_torch`.
"""

from wearaudit.models._crossfit import (
    FoldSplit,
    cross_fit,
    cross_fit_each,
    n_repeats,
    repeated_folds,
    seed_of_repeat,
)
from wearaudit.models._estimators import (
    boosted_trees,
    check_estimator,
    fit_estimator,
    positive_scores,
    takes_weights,
)
from wearaudit.models._examples import BinnedRows, Examples, Scorer
from wearaudit.models._learner import Learner
from wearaudit.models._linear import Design, head_change, with_constant
from wearaudit.models._logistic import log_loss, logistic_coefficients
from wearaudit.models._neural import NEURAL_REMEDY, has_torch

__all__ = [
    "NEURAL_REMEDY",
    "BinnedRows",
    "Design",
    "Examples",
    "FoldSplit",
    "Learner",
    "Scorer",
    "boosted_trees",
    "check_estimator",
    "cross_fit",
    "cross_fit_each",
    "fit_estimator",
    "has_torch",
    "head_change",
    "log_loss",
    "logistic_coefficients",
    "n_repeats",
    "positive_scores",
    "repeated_folds",
    "seed_of_repeat",
    "takes_weights",
    "with_constant",
]
