"""How the audit of someone's predictions, and the trial of mitigations, are shown."""

from wearaudit.report.views import ANY, Chart, Metric, View
from wearaudit.report.views._common import AGAINST_THE_BAND, CALIBRATION, DISAGREEMENTS, GROUPS

METRICS = {
    "calibration_gap": Metric("mean score less observed rate", harm=0.5),
    "brier_score": Metric("Brier score", harm=0.3),
    "observed_rate": Metric("observed rate", percent=True, harm=0.2),
    "mean_label": Metric("mean outcome", harm=0.4),
    "mean_prediction": Metric("mean prediction", harm=0.4),
    "mean_error": Metric("mean signed error", harm=0.7),
    "mean_absolute_error": Metric("mean absolute error", harm=0.8),
    "root_mean_squared_error": Metric("root mean squared error", harm=0.6),
    "excluded_share": Metric("share of rows left out", percent=True, harm=0.4),
    "metric_disagreement": Metric("error ratios outside the band that a summary hides", harm=0.5),
    "disparity": Metric("largest gap between groups"),
    "levelling_down": Metric("levelling down (1 is yes)"),
}

_HEADLINE = {"condition": None}
_ERRORS = ("error_rate", "mean_absolute_error")
_RATIOS = tuple(
    f"{name}_ratio" for name in ("selection_rate", "false_negative_rate", "false_positive_rate", *_ERRORS)
)
_READING = f"Each line is a group against its reference. {AGAINST_THE_BAND}"

VIEWS = (
    View(
        "bias.predictions",
        "Predictions by group",
        "How often each group is selected, missed and wrongly flagged, against a reference group. It shows "
        "gaps in these predictions, not where they come from, and takes the labels to be right.",
        charts=(
            Chart(
                "intervals",
                "Ratios to the reference group",
                _READING,
                metrics=_RATIOS,
                where=_HEADLINE,
                rows=GROUPS,
                series=("model",),
                split=("metric",),
                guide=1,
            ),
            DISAGREEMENTS,
            Chart(
                "intervals",
                "Each group's own values",
                "Each line is one group's value with its 95% interval.",
                metrics=("selection_rate", *_ERRORS, "mean_error", "auroc"),
                where=_HEADLINE | {"group": ANY},
                rows=GROUPS,
                series=("model",),
                split=("metric",),
            ),
            CALIBRATION,
            Chart(
                "intervals",
                "Positives found in each class",
                "Each class is set against all the others. " + _READING,
                metrics=("true_positive_rate_ratio",),
                where={"condition": ANY},
                rows=(*GROUPS, "condition"),
                series=("model",),
                guide=1,
            ),
            Chart(
                "intervals",
                "Change in error from the first model",
                "Both models are measured on the same people. Left of the line is fewer errors.",
                metrics=tuple(f"{name}_change" for name in _ERRORS),
                rows=GROUPS,
                series=("model",),
                guide=0,
            ),
        ),
        advice="Decide which error matters most here, then compare mitigations with `wearaudit.mitigate`.",
    ),
    View(
        "bias.intersections",
        "Intersections",
        "The same comparisons for people who share a group of each of two attributes. Some large cells are "
        "withheld too, where they would let a small one be worked out.",
        charts=(
            Chart(
                "intervals",
                "Ratios to the reference cell",
                _READING,
                metrics=tuple(f"{name}_ratio" for name in ("selection_rate", *_ERRORS)),
                rows=("group",),
                series=("model",),
                split=("attribute", "metric"),
                guide=1,
            ),
        ),
        advice="Recruit more people like those in the worst-served cell, and check their labels.",
    ),
    View(
        "bias.subgroups",
        "Worst-served subgroup",
        "Half of the people were searched for the subgroup with the most error. Only the others measure it, "
        "so the search cannot make the gap look larger than it is.",
        charts=(
            Chart(
                "intervals",
                "The subgroup's error against everyone else's",
                _READING,
                metrics=tuple(f"{name}_ratio" for name in _ERRORS),
                rows=("group",),
                series=("model",),
                guide=1,
            ),
        ),
        advice="Look at how this subgroup's data were recorded before relying on its predictions.",
    ),
    View(
        "bias.mitigation",
        "Mitigation and its cost",
        "Each method was fitted on some people and judged on others, beside the same model without it. "
        "Closing one gap can open another, so read the group rates too.",
        charts=(
            Chart(
                "tradeoff",
                "Accuracy against disparity",
                "Further left is a smaller gap between groups, and higher is more accurate.",
                metrics=("disparity", "accuracy"),
                rows=("condition",),
                split=("study", "attribute"),
            ),
            Chart(
                "intervals",
                "Error of each group",
                "A method helps if it lowers the larger error, not if it only raises the smaller.",
                metrics=("root_mean_squared_error",),
                rows=("condition",),
                series=("group",),
                split=("study", "attribute"),
            ),
            Chart(
                "notes",
                "Who gains and who loses",
                "Levelling down narrows a gap by making one group worse off and none better off.",
                metrics=("levelling_down",),
                rows=("attribute", "condition"),
                split=("study",),
            ),
            Chart(
                "intervals",
                "Change in each group's positives found",
                "Each line is the change from the unmitigated model, on the same people.",
                metrics=("true_positive_rate_change",),
                rows=("condition",),
                series=("group",),
                split=("study", "attribute"),
                guide=0,
            ),
        ),
        advice="Choose the method whose cost is acceptable, and avoid any that only levels down.",
    ),
)
