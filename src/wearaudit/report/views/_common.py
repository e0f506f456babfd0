"""What several sections share."""

from wearaudit.report.views import Chart, Metric

# A rate's ratio and difference take its name and harm.
METRICS = {
    "base_rate": Metric("base rate", percent=True, harm=0.5),
    "selection_rate": Metric("selection rate", percent=True, harm=0.8),
    "true_positive_rate": Metric("true positive rate", percent=True, harm=0.85),
    "false_positive_rate": Metric("false positive rate", percent=True, harm=0.6),
    "false_negative_rate": Metric("false negative rate", percent=True, harm=0.85),
    "false_omission_rate": Metric("false omission rate", percent=True, harm=0.4),
    "error_rate": Metric("error rate", percent=True, harm=0.7),
    "average_odds_difference": Metric("average odds difference", harm=0.4),
    "average_absolute_odds_difference": Metric("average absolute odds difference", harm=0.4),
    "accuracy": Metric("accuracy", percent=True),
    "auroc": Metric("AUROC", harm=0.8),
    "average_precision": Metric("average precision", harm=0.6),
    "auroc_drop": Metric("drop in AUROC", harm=0.9),
    "covariate_part": Metric("part of the drop due to different inputs", harm=0.3),
    "concept_part": Metric("part of the drop due to a different relation", harm=0.3),
    "concept_share": Metric("share of the drop due to a different relation", percent=True, harm=0.2),
    "top1_accuracy": Metric("people recognised at the first guess", percent=True, harm=1.0),
    "top5_accuracy": Metric("people recognised within five guesses", percent=True, harm=0.4),
    "pair_accuracy": Metric("accuracy on pairs of days", percent=True, harm=0.4),
    "equal_error_rate": Metric("equal error rate", percent=True, harm=0.2),
}

# Models that are there to be beaten. They decide no answer, and their findings rank lower.
BASELINES = frozenset({"logistic", "nightsignal", "chance", "nearest_mean"})

# Values of a key that do not explain themselves.
NAMES = {
    ("signal", "combined"): "all signals",
    ("signal", "daily"): "all daily signals",
    ("model", "best"): "best attacker",
    ("model", "lstm"): "LSTM",
    ("reference", "us"): "US",
    ("attribute", "bmi"): "BMI",
}

GROUPS = ("attribute", "group")
PAIR = ("study", "target")
AGAINST_THE_BAND = (
    "A line wholly outside the shaded band is a gap; one that crosses its edge is inconclusive."
)

CALIBRATION = Chart(
    "curve",
    "Calibration",
    "Calibrated scores follow the dashed line, on which the observed rate equals the mean score.",
    metrics=("observed_rate",),
    series=("group",),
    split=("attribute", "model"),
    x_title="Mean score",
    diagonal=True,
)
DISAGREEMENTS = Chart(
    "notes",
    "Metrics that disagree",
    "A ratio within the band can hide a gap in one kind of error.",
    metrics=("metric_disagreement",),
    where={"variant": ("unaware", None)},
    rows=GROUPS,
)
