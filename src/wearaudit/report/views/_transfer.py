"""How the tests of a model across studies are shown."""

from wearaudit.report.views import Chart, Method, View
from wearaudit.report.views._common import PAIR

_MAIN = ("boosted", "adaptive", "custom", None)


VIEWS = (
    View(
        "transfer.matrix",
        charts=(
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
                "R² by training and test study",
                "At 0 a model does no better than predicting the test study's own mean.",
                metrics=("r2",),
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=0,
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
                metrics=("auroc_gap", "r2_gap"),
                where={"model": _MAIN},
                rows=PAIR,
                series=("model",),
                split=("task", "variant"),
                guide=0,
            ),
        ),
        methods=(
            Method(
                "Following Kasl et al. [@kasl2024], models ({model}) of {task} were cross-validated over "
                "participants within each study.",
                {"metric": ("auroc", "r2")},
            ),
            Method(
                "Between studies they were trained on the whole of one and tested on another.",
                {"metric": ("mean_others", "r2_gap")},
            ),
        ),
    ),
    View(
        "transfer.shift",
        charts=(
            Chart(
                "intervals",
                "The drop and its two parts",
                "The two parts add up to the drop. Below 0, the model does better in the target.",
                metrics=("auroc_drop", "accuracy_drop", "r2_drop", "covariate_part", "concept_part"),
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
                rows=PAIR,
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
        methods=(
            Method(
                "A calibrated classifier, cross-fitted by participant, told the source's days from the "
                "target's.",
                {"metric": "domain_auroc"},
            ),
            Method(
                "With its weights, changes in performance were decomposed into covariate and concept shift "
                "on a shared distribution [@cai2023].",
                {"metric": "concept_part"},
            ),
        ),
    ),
    View(
        "transfer.drivers",
        charts=(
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
    ),
    View(
        "transfer.alerts",
        charts=(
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
        methods=(
            Method("The models read signals as deviations from the participant's own earlier days."),
            Method("Alert thresholds were fixed without the people on whom they were tested."),
        ),
    ),
)

REFERENCES = {
    "kasl2024": "Kasl P, et al. (2024). A cross-study analysis of wearable datasets and the generalizability "
    "of acute illness monitoring models. Proceedings of Machine Learning Research 248.",
    "cai2023": "Cai T, Namkoong H, Yadlowsky S (2023). Diagnosing model performance under distribution "
    "shift. arXiv:2303.02011",
}
