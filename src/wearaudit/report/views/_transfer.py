"""How the tests of a model across studies are shown."""

from wearaudit.report.views import Chart, Metric, View
from wearaudit.report.views._common import PAIR

_MAIN = ("boosted", "adaptive", "custom", None)

METRICS = {
    "accuracy_drop": Metric("drop in accuracy", harm=0.5),
    "auroc_gap": Metric("AUROC short of the target's own", harm=0.7),
    "mean_others": Metric("mean AUROC on the other studies"),
    "percent_drop": Metric("drop in AUROC, per cent"),
    "prevalence": Metric("prevalence", percent=True, harm=0.35),
    "calibration_ratio": Metric("positive days observed over expected"),
    "domain_auroc": Metric("AUROC of telling the studies apart"),
    "overlap": Metric("overlap of the inputs", percent=True),
    "signal_mean_shift": Metric("change of mean, in typical deviations"),
    "signal_spread_shift": Metric("change of spread, in typical deviations"),
    "signal_auroc_change": Metric("drop in the signal's own AUROC"),
    "region_covariate_part": Metric("drop due to different inputs"),
    "region_concept_part": Metric("drop due to a different relation"),
    "alert_rate": Metric("days with an alert", percent=True),
    "false_alerts_per_month": Metric("false alert days per healthy person-month"),
    "episodes_caught": Metric("episodes caught", percent=True),
    "episodes_caught_by_chance": Metric("episodes that chance would catch", percent=True),
    "episodes_caught_above_chance": Metric("episodes caught beyond chance", percent=True),
}

VIEWS = (
    View(
        "transfer.matrix",
        "Study by study",
        "Each study's model is tested on its own held-out people and on every other study. The model "
        "boosted is the paper's, adaptive is wearaudit's own, and logistic and nightsignal are baselines.",
        (
            Chart(
                "matrix",
                "AUROC by training and test study",
                "Rows are where a model was trained and columns where it was tested; 0.5 is chance. "
                "Compare down a column, since some studies are harder for every model.",
                metrics=("auroc",),
                where={"model": _MAIN},
                guide=0.5,
            ),
            Chart(
                "intervals",
                "Every model, with intervals",
                "A model earns its complexity only where it lies clearly right of the baselines.",
                metrics=("auroc",),
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=0.5,
            ),
            Chart(
                "intervals",
                "Which study to train on",
                "Each study's mean AUROC on the others, or how far that falls short of its AUROC at home.",
                metrics=("mean_others", "percent_drop"),
                rows=("study",),
                series=("model",),
                split=("task", "variant", "metric"),
            ),
            Chart(
                "intervals",
                "Shortfall against the target's own model",
                "Both models meet the same people, so a harder target does not count against the source.",
                metrics=("auroc_gap",),
                where={"model": _MAIN},
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=0,
            ),
        ),
        advice="Train on the study where the model will be used, or pool labelled people from it.",
    ),
    View(
        "transfer.shift",
        "Why performance changes",
        "A drop from source to target is split into a part due to different inputs (covariate shift) and a "
        "part due to the same inputs meaning something else (concept shift). A cause that no input records "
        "counts as concept shift.",
        (
            Chart(
                "intervals",
                "The drop and its two parts",
                "The two parts add up to the drop. Below 0, the model does better in the target.",
                metrics=("auroc_drop", "accuracy_drop", "covariate_part", "concept_part"),
                where={"model": _MAIN},
                rows=PAIR,
                series=("metric",),
                split=("task", "variant", "model", "condition"),
                x_title="Source less target",
                guide=0,
            ),
            Chart(
                "table",
                "The share of the drop that is concept shift",
                "Given only for a drop distinct from 0. Parts of opposite sign put it outside 0 to 100%.",
                metrics=("concept_share",),
                where={"model": _MAIN},
                rows=PAIR,
                split=("task", "variant", "model"),
            ),
            Chart(
                "intervals",
                "Prevalence, target over source",
                "Away from 1, the model's probabilities and precision will be off even if its AUROC holds.",
                metrics=("prevalence_ratio",),
                rows=PAIR,
                split=("task",),
                guide=1,
            ),
            Chart(
                "intervals",
                "How far apart the inputs lie",
                "At 0.5 the studies' days cannot be told apart; at 1 they have nothing in common.",
                metrics=("domain_auroc",),
                rows=PAIR,
                split=("task", "variant"),
                guide=0.5,
            ),
            Chart(
                "table",
                "Overlap of the inputs",
                "Under 10%, no drop is split.",
                metrics=("overlap",),
                split=("task", "variant"),
            ),
            Chart(
                "intervals",
                "Calibration",
                "Above 1, there are more positive days than the model's probabilities expect.",
                metrics=("calibration_ratio",),
                where={"model": _MAIN},
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=1,
            ),
        ),
        advice="Label some people of the target and retrain; reweighting can help only with the part due to "
        "different inputs.",
    ),
    View(
        "transfer.drivers",
        "What drives the shift",
        "Which inputs moved, which changed their relation to the label, and where in their range the drop "
        "gathers. These describe the data; they do not establish a cause.",
        (
            Chart(
                "intervals",
                "Signals whose relation to the label changed",
                "Each signal is used as a score by itself, on inputs that both studies share. Away from 0, "
                "it means something else in the target.",
                metrics=("signal_auroc_change",),
                rows=(*PAIR, "signal"),
                split=("task",),
                guide=0,
            ),
            Chart(
                "intervals",
                "Signals whose values moved",
                "Target less source, in mean absolute deviations.",
                metrics=("signal_mean_shift", "signal_spread_shift"),
                rows=(*PAIR, "signal"),
                series=("metric",),
                split=("task",),
                x_title="Change, in typical deviations",
                guide=0,
            ),
            Chart(
                "table",
                "Regions in which the drop gathers",
                "Regions were found on half the people and measured on the other half.",
                metrics=("region_concept_part", "region_covariate_part"),
                rows=(*PAIR, "model", "group"),
            ),
        ),
        advice="Check how the named input is recorded in each study.",
    ),
    View(
        "transfer.alerts",
        "Alerts",
        "What the models would do in use, at a threshold fixed in the source. An episode is caught by an "
        "alert on any of its days, so a model that alerts often catches many by chance.",
        (
            Chart(
                "intervals",
                "Episodes caught beyond chance",
                "The share caught, less the share of equally long healthy spells that hold an alert.",
                metrics=("episodes_caught_above_chance",),
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=0,
            ),
            Chart(
                "intervals",
                "False alerts",
                "A value far from that of the source on itself means that the threshold did not carry over.",
                metrics=("false_alerts_per_month",),
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
            ),
        ),
    ),
)
