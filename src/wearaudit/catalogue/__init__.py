"""Every section, metric and condition of the results, declared once with its label and definition."""

from wearaudit.catalogue._declarations import (
    OTHER_SITES,
    QUESTIONS,
    SAME_PERIOD,
    SUBGROUP,
    Condition,
    Metric,
    Origin,
    Section,
    Term,
)
from wearaudit.catalogue._group_metric import GroupMetric, Summand
from wearaudit.catalogue._lookup import (
    check_declared,
    conditions,
    find_condition,
    find_metric,
    metrics,
    question_of,
    sections,
    terms,
)

__all__ = [
    "OTHER_SITES",
    "QUESTIONS",
    "SAME_PERIOD",
    "SUBGROUP",
    "Condition",
    "GroupMetric",
    "Metric",
    "Origin",
    "Section",
    "Summand",
    "Term",
    "check_declared",
    "conditions",
    "find_condition",
    "find_metric",
    "metrics",
    "question_of",
    "sections",
    "terms",
]
