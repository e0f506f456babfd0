"""How the risks of re-identification are shown."""

from wearaudit.catalogue import SAME_PERIOD
from wearaudit.report.views import Chart, Method, View
from wearaudit.report.views._common import GROUPS

_TOP1 = ("top1_accuracy",)

VIEWS = (
    View(
        "privacy.risk",
        charts=(
            Chart(
                "intervals",
                "Found at the first guess, with days from another period",
                "The share of held-out people whose later days point to their own earlier record.",
                metrics=_TOP1,
                where={"condition": None, "model": "best"},
                rows=("study", "signal"),
                series=("days",),
            ),
            Chart(
                "intervals",
                "Found at the first guess, with the very days that are released",
                "The known days are slid along each record, so removing or shifting dates does not help.",
                metrics=_TOP1,
                where={"condition": SAME_PERIOD, "model": "best"},
                rows=("study", "signal"),
                series=("days",),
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
        methods=(
            Method(
                "Re-identification risk was measured by matching held-out participants' later days to every "
                "participant's earlier days, extending Svensen [@svensen2020]. The attacker that is reported "
                "as best was chosen among the training people.",
                {"metric": "top1_accuracy", "condition": None},
            ),
            Method(
                "Against an attacker who holds released days, known days were slid along each record.",
                {"metric": "top1_accuracy", "condition": SAME_PERIOD},
            ),
        ),
    ),
    View(
        "privacy.gallery_size",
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
                rows=("study",),
            ),
        ),
        methods=(
            Method(
                "Risks in larger releases were extrapolated, not measured.",
                {"metric": "extrapolated_top1_accuracy"},
            ),
        ),
    ),
    View(
        "privacy.time_gap",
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
        charts=(
            Chart(
                "intervals",
                "Telling each group from the rest, on held-out people",
                "0.5 is guessing. An interval wholly above it means that the signals reveal the attribute.",
                rows=("study", *GROUPS),
                guide=0.5,
            ),
        ),
        methods=(
            Method(
                "Attributes ({attribute}) were inferred from the signals by ridge regression on other "
                "participants."
            ),
        ),
    ),
    View(
        "privacy.thesis",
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
        methods=(
            Method(
                "Siamese networks of Svensen [@svensen2020] were trained on pairs of recordings.",
                {"metric": "pair_accuracy"},
            ),
            Method(
                "As in that thesis, and unlike every other analysis here, they were tested on later "
                "recordings of the people on whom they were trained.",
                {"condition": "seen_people"},
            ),
        ),
    ),
)

REFERENCES = {
    "svensen2020": "Svensen MK (2020). Reidentifying anonymised data using machine learning. Master's "
    "thesis, University of Oslo.",
}
