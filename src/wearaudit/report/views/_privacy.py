"""How the risks of re-identification are shown."""

from wearaudit.report.views import Chart, Metric, View
from wearaudit.report.views._common import GROUPS

METRICS = {
    "extrapolated_top1_accuracy": Metric("top-1 accuracy, extrapolated", percent=True, harm=0.2),
    "top1_accuracy_difference": Metric("difference in top-1 accuracy", percent=True, harm=0.3),
    "true_match_rate": Metric("released people named correctly", percent=True, harm=0.6),
    "false_match_rate": Metric("absent people taken for someone else", percent=True, harm=0.2),
    "membership_auroc": Metric("AUROC for being in the release", harm=0.5),
    "inference_auroc": Metric("AUROC for belonging to the group", harm=0.5),
    "training_loss": Metric("training loss", harm=0),
    "validation_loss": Metric("validation loss", harm=0),
}

_TOP1 = ("top1_accuracy",)

VIEWS = (
    View(
        "privacy.risk",
        "Risk of re-identification",
        "An attacker who holds a few days of someone's signals looks for them in the release. The risk is "
        "the worse of two threats, and a lower bound: a stronger attacker may exist.",
        charts=(
            Chart(
                "intervals",
                "Found at the first guess, with days from another period",
                "The share of held-out people whose later days point to their own earlier record. The band "
                "ends a little above chance.",
                metrics=_TOP1,
                where={"condition": None, "model": "best"},
                rows=("signal",),
                series=("days",),
                split=("study",),
            ),
            Chart(
                "intervals",
                "Found at the first guess, with the very days that are released",
                "The known days are slid along each record, so removing or shifting dates does not help.",
                metrics=_TOP1,
                where={"condition": "same_period", "model": "best"},
                rows=("signal",),
                series=("days",),
                split=("study",),
            ),
            Chart(
                "intervals",
                "Same person or not, from two single days",
                "Each attacker's balanced accuracy on an earlier and a later day, which it may set against "
                "the whole release. Guessing gives 50%.",
                metrics=("pair_accuracy",),
                where={"condition": None, "model": ("nearest_mean", "features", "siamese", "fusion")},
                rows=("signal",),
                series=("model",),
                split=("study",),
                guide=0.5,
            ),
        ),
        advice="Do not release these signals as they are: run `wearaudit protect` first.",
    ),
    View(
        "privacy.gallery_size",
        "Does a larger release hide people?",
        "The more people are released, the harder each is to find. Sizes beyond the cohort's are "
        "extrapolated, and shown only where the same extrapolation held within the cohort.",
        charts=(
            Chart(
                "curve",
                "Top-1 accuracy against the number of people released",
                "Each point is the mean over all releases of that size, with days from another period.",
                metrics=_TOP1,
                where={"variant": "other_period"},
                series=("model",),
                split=("study", "signal"),
                x_title="People released",
            ),
            Chart(
                "table",
                "Extrapolated to larger releases",
                "These figures were not measured. They assume further people like those in the study.",
                metrics=("extrapolated_top1_accuracy",),
            ),
        ),
    ),
    View(
        "privacy.time_gap",
        "Does the risk fade with time?",
        "Only people with long records reach the long gaps, so the points rest on different people.",
        charts=(
            Chart(
                "curve",
                "Top-1 accuracy against the time since the released record ended",
                "A flat curve means that waiting before a release protects nobody.",
                metrics=_TOP1,
                where={"model": "best"},
                series=("signal",),
                split=("study",),
                x_title="Days since the last released day",
            ),
        ),
    ),
    View(
        "privacy.open_set",
        "When the person may not be in the release",
        "The attacker may answer 'no match'. Each probe is tried with its owner in the release, and without.",
        charts=(
            Chart(
                "intervals",
                "Right and false matches, with days from another period",
                "An attack is dangerous when it names many released people and few absent ones.",
                metrics=("true_match_rate", "false_match_rate"),
                where={"variant": "other_period"},
                rows=("signal", "days"),
                series=("metric",),
                split=("study",),
            ),
        ),
    ),
    View(
        "privacy.groups",
        "Who is most exposed?",
        "Each group's risk in the whole release. The attacker does not know anyone's group.",
        charts=(
            Chart(
                "intervals",
                "Top-1 accuracy by group, with days from another period",
                "Groups whose intervals overlap widely are not shown to differ.",
                metrics=_TOP1,
                where={"variant": "other_period"},
                rows=GROUPS,
                series=("days",),
                split=("study", "signal"),
            ),
        ),
    ),
    View(
        "privacy.inference",
        "What the signals give away",
        "Leaving an attribute out of a release does not hide it if the signals predict it.",
        charts=(
            Chart(
                "intervals",
                "Telling each group from the rest, on held-out people",
                "0.5 is guessing. An interval wholly above it means that the signals reveal the attribute.",
                rows=GROUPS,
                split=("study",),
                guide=0.5,
            ),
        ),
    ),
    View(
        "privacy.thesis",
        "The networks of Svensen (2020)",
        "Same-or-different accuracy. On people seen in training it shows nothing about anyone else.",
        charts=(
            Chart(
                "intervals",
                "Pair accuracy",
                "Guessing gives 50%.",
                metrics=("pair_accuracy",),
                rows=("signal", "model"),
                series=("condition",),
                split=("study",),
                guide=0.5,
            ),
            Chart(
                "curve",
                "Learning curves",
                "The epoch with the lowest validation loss is the one tested.",
                metrics=("training_loss", "validation_loss"),
                series=("metric",),
                split=("study", "signal", "model", "variant"),
                x_title="Epoch",
                y_title="Cross-entropy",
            ),
        ),
    ),
)
