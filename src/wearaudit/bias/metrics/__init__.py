"""Group metrics from per-person sums, for our own models and for anyone's predictions."""

from wearaudit.bias.metrics._catalogue import CURVE, DISAGREEMENT, ODDS, RATES, SCORES
from wearaudit.bias.metrics._changes import change_rows
from wearaudit.bias.metrics._comparison import Comparison
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._decoding import Decoded, Value, decode
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._intake import Intake, person_means
from wearaudit.bias.metrics._intersections import intersect, joined
from wearaudit.bias.metrics._outcomes import Kind, Outcomes
from wearaudit.bias.metrics._overall import overall_rows
from wearaudit.bias.metrics._padding import guarded, thinned, with_padding_notes
from wearaudit.bias.metrics._panel import Panel
from wearaudit.bias.metrics._predictions import prediction_rows
from wearaudit.bias.metrics._search import REST, worst_subgroup
from wearaudit.bias.metrics._wording import Claim, called, gap_fields, verdict_fields

__all__ = [
    "CURVE",
    "DISAGREEMENT",
    "ODDS",
    "RATES",
    "REST",
    "SCORES",
    "Claim",
    "Comparison",
    "Criteria",
    "Decoded",
    "Grouping",
    "Intake",
    "Kind",
    "Outcomes",
    "Panel",
    "Value",
    "called",
    "change_rows",
    "decode",
    "gap_fields",
    "guarded",
    "intersect",
    "joined",
    "overall_rows",
    "person_means",
    "prediction_rows",
    "thinned",
    "verdict_fields",
    "with_padding_notes",
    "worst_subgroup",
]
