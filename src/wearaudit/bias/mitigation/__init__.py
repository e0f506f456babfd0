"""Mitigations, each shown on held-out people as accuracy against disparity."""

from wearaudit.bias.mitigation._methods import Mitigator
from wearaudit.bias.mitigation._model import MitigatedModel, feature_matrix, known_groups
from wearaudit.bias.mitigation._problem import (
    METHODS,
    UNMITIGATED,
    Constraint,
    MitigationSettings,
    TrainingRows,
)
from wearaudit.bias.mitigation._trial import (
    constrained_groups,
    group_codes,
    mitigation_rows,
    rows_of_a_sample,
)
from wearaudit.bias.mitigation._weights import resampled_rows, reweighing_weights

__all__ = [
    "METHODS",
    "UNMITIGATED",
    "Constraint",
    "MitigatedModel",
    "MitigationSettings",
    "Mitigator",
    "TrainingRows",
    "constrained_groups",
    "feature_matrix",
    "group_codes",
    "known_groups",
    "mitigation_rows",
    "resampled_rows",
    "reweighing_weights",
    "rows_of_a_sample",
]
