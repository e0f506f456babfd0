"""Group metrics from per-person sums, for our own models and for anyone's predictions."""

from wearaudit.bias.metrics._catalogue import CURVE, DISAGREEMENT, ODDS, RATES, SCORES, checked_metrics
from wearaudit.bias.metrics._checked_table import CheckedTable
from wearaudit.bias.metrics._comparison import GroupComparison, overall_rows
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._decoding import Value, decode
from wearaudit.bias.metrics._intersections import joined
from wearaudit.bias.metrics._outcomes import OutcomeKind, Outcomes
from wearaudit.bias.metrics._outputs import Outputs
from wearaudit.bias.metrics._participants import refuse_respelled
from wearaudit.bias.metrics._predictions import prediction_rows
from wearaudit.bias.metrics._search import REST, worst_subgroup
from wearaudit.bias.metrics._segmentation import Segmentation
from wearaudit.bias.metrics._wording import Claim

__all__ = [
    "CURVE",
    "DISAGREEMENT",
    "ODDS",
    "RATES",
    "REST",
    "SCORES",
    "CheckedTable",
    "Claim",
    "Criteria",
    "GroupComparison",
    "OutcomeKind",
    "Outcomes",
    "Outputs",
    "Segmentation",
    "Value",
    "checked_metrics",
    "decode",
    "joined",
    "overall_rows",
    "prediction_rows",
    "refuse_respelled",
    "worst_subgroup",
]
