"""How the matrix under other conditions, and its remedies, are shown."""

from wearaudit.report.views import Chart, Metric, View
from wearaudit.report.views._common import GROUPS, PAIR

METRICS = {
    "auroc_gain": Metric("gain in AUROC"),
    "auroc_difference": Metric("AUROC less the largest group's", harm=0.7),
    "log_loss_gain": Metric("log loss saved per day"),
    "people_to_recover": Metric("labelled people needed"),
    "duplicate_share": Metric("people recorded twice", percent=True, harm=0.6),
}

VIEWS = (
    View(
        "transfer.groups",
        "By group",
        "Each cell of the matrix within groups of the target's people.",
        (
            Chart(
                "intervals",
                "AUROC by group",
                "Each colour is a training study. A group is shown if enough of it had a positive day.",
                metrics=("auroc",),
                rows=GROUPS,
                series=("study",),
                split=("task", "target", "model"),
                guide=0.5,
            ),
        ),
        advice="Report performance for the named group by itself, and enrol more of its people.",
    ),
    View(
        "transfer.pooling",
        "Leaving one study out",
        "A model of all the other studies together, tested on the one left out.",
        (
            Chart(
                "intervals",
                "Shortfall against the study's own model",
                "At or below 0, the other studies together serve as well as the study's own labels.",
                metrics=("auroc_gap",),
                rows=("task", "target"),
                series=("model",),
                guide=0,
            ),
        ),
    ),
    View(
        "transfer.time",
        "Earlier against later",
        "A model of each study's earlier half is tested on other people, in that half and in the later one.",
        (
            Chart(
                "intervals",
                "Drop from the earlier to the later half",
                "Above 0, the model ages.",
                metrics=("auroc_drop",),
                rows=("task", "study"),
                series=("model",),
                guide=0,
            ),
        ),
        advice="Retrain on recent days, and keep measuring performance after release.",
    ),
    View(
        "transfer.signals",
        "The cost of shared signals",
        "The matrix reads only what the studies share. Here each study's model reads all its known signals.",
        (
            Chart(
                "intervals",
                "Gain from the full set of signals",
                "On the same days and folds as the matrix.",
                metrics=("auroc_gain",),
                rows=("task", "study"),
                series=("model",),
                guide=0,
            ),
        ),
    ),
    View(
        "transfer.tuning",
        "Whether tuning carries over",
        "The baseline's window and the trees' size are searched inside the training folds of each study.",
        (
            Chart(
                "intervals",
                "Loss from another study's settings",
                "The target's own model with its own tuned settings, less with those that the source chose.",
                metrics=("auroc_gap",),
                rows=PAIR,
                series=("condition",),
                split=("task",),
                guide=0,
            ),
            Chart(
                "intervals",
                "Gain from tuning",
                "A nested search against the default settings. With few people it is often below 0.",
                metrics=("auroc_gain",),
                rows=("task", "study"),
                series=("condition",),
                guide=0,
            ),
        ),
    ),
    View(
        "transfer.remedies",
        "What helps",
        "Weighting and normalisation use the target's signals alone; pooling and recalibration need its "
        "labels. Each is judged on target people whom it never saw.",
        (
            Chart(
                "intervals",
                "Gain over the unchanged model",
                "A remedy helps where its whole interval lies above 0.",
                metrics=("auroc_gain",),
                rows=PAIR,
                series=("condition",),
                split=("task", "model"),
                guide=0,
            ),
            Chart(
                "intervals",
                "Calibration before and after",
                "At 1, the model expects as many positive days as there are.",
                metrics=("calibration_ratio",),
                rows=PAIR,
                series=("condition",),
                split=("task", "model"),
                guide=1,
            ),
        ),
    ),
    View(
        "transfer.recovery",
        "How many people to label",
        "Labelled people of the target are added to the source's, or used alone.",
        (
            Chart(
                "curve",
                "AUROC by labelled target people",
                "Where a curve levels off, more labels add little. Each fold draws its people once.",
                metrics=("auroc",),
                series=("group",),
                x_title="Labelled people of the target",
            ),
            Chart(
                "table",
                "People needed to recover the loss",
                "Given only where the target's own model is clearly better than the source's.",
                metrics=("people_to_recover",),
                rows=(*PAIR, "group"),
            ),
        ),
    ),
    View(
        "transfer.duplicates",
        "People recorded twice",
        "The same recordings on both sides of a test would make a model look better than it is. They are "
        "sought under any identifier or dates, also when rescaled, and kept out of the test side.",
        (
            Chart(
                "table",
                "Share of the target's people who are also in the source",
                "A study against itself counts second records. Short or heavily altered copies are missed.",
                rows=PAIR,
            ),
        ),
        advice="Keep one record of each such person before pooling, comparing or publishing the studies.",
    ),
)
