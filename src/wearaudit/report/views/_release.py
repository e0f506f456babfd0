"""How defences, uniqueness, identifiers, a protected release and a linkage test are shown."""

from wearaudit.report.views import ANY, Chart, Metric, View

METRICS = {
    "release_risk": Metric("share found under the worse threat", percent=True, harm=0.3),
    "information_kept": Metric("daily information kept", percent=True),
    "daily_value_error": Metric("error in daily values", percent=True),
    "group_mean_error": Metric("largest error in a group's mean", percent=True),
    "task_auroc": Metric("AUROC of the study's task"),
    "unique_share": Metric("share of people who are unique", percent=True),
    "rare_share": Metric("share of people in a small class", percent=True),
    "identifier_columns": Metric("columns that identify people", harm=0.95),
    "matched_share": Metric("share of known people matched", percent=True),
    "expected_top1_accuracy": Metric("expected share found at the first guess", percent=True),
    "shared_identifiers": Metric("identifiers in both tables"),
}

_THREATS = Chart(
    "intervals",
    "People found at the first guess, by threat",
    "In the same period the attacker holds some of the released days. In another, only the person's habits.",
    metrics=("top1_accuracy",),
    rows=("condition",),
    series=("variant",),
    split=("study",),
)
_COSTS = Chart(
    "intervals",
    "What each defence does to the numbers",
    "Errors are relative to the true values of the main signal. A shorter record moves group means alone.",
    metrics=("daily_value_error", "group_mean_error"),
    rows=("condition",),
    series=("metric",),
    split=("study",),
    x_title="Error",
)

VIEWS = (
    View(
        "privacy.identifiers",
        "Direct identifiers",
        "A checklist of the source's columns, by their names and the shape of their values. It cannot see "
        "an identifier hidden in a column that looks ordinary.",
        charts=(Chart("notes", "Checklist", "No value of these columns is shown.", rows=("group",)),),
        advice="Remove the identifying columns from any file that you share.",
    ),
    View(
        "privacy.uniqueness",
        "People who stand alone",
        "Someone who knows a unique person's attributes needs no attack. Usual signals are a person's means, "
        "to the nearest 1,000 steps, 2 bpm and 30 minutes of sleep. Unique in the study is not unique in "
        "the population.",
        charts=(
            Chart(
                "bars",
                "Share of people who are unique or rare",
                "Each pair of bars is one thing that an outsider may know. Everyone was counted.",
                metrics=("unique_share", "rare_share"),
                rows=("variant",),
                series=("metric",),
                split=("study",),
                x_title="Share of people",
            ),
        ),
        advice="Release attributes with `wearaudit protect --keep`, which generalises them.",
    ),
    View(
        "privacy.defences",
        "What would protect people, and at what cost",
        "Each defence is applied to the known signals and attacked afresh. A grain is 1,000 steps, 2 bpm or "
        "30 minutes, and a lower epsilon is more noise. A low figure means that this attack failed.",
        charts=(
            Chart(
                "tradeoff",
                "Risk against utility",
                "Lower is fewer people found. Further right, the released data teaches the task better.",
                metrics=("task_auroc", "release_risk"),
                rows=("condition",),
                split=("study",),
            ),
            _THREATS,
            _COSTS,
        ),
        advice="Run `wearaudit protect` to find the mildest defence that meets your risk.",
        weight=0,
    ),
    View(
        "privacy.release",
        "The protected release",
        "The defence that was applied, the attack on it under each threat, and its cost. A low "
        "figure means that these attacks failed.",
        charts=(
            Chart(
                "table",
                "Risk and what is left",
                "The risk is the worse of the two threats. An AUROC of 0.5 leaves nothing of the task.",
                metrics=("release_risk", "information_kept", "task_auroc"),
            ),
            _THREATS,
            _COSTS,
        ),
    ),
    View(
        "privacy.link",
        "Known recordings in the release",
        "How many known people have a candidate that is probably right. The candidates are in matches.csv, "
        "the only file that names anyone.",
        charts=(
            Chart(
                "intervals",
                "Known people matched, by the evidence",
                "In the same period the known days are themselves in the release. In another, habits match.",
                metrics=("matched_share",),
                where={"variant": ANY},
                rows=("variant",),
            ),
        ),
        advice="If anyone was matched, make the release with a stronger `wearaudit protect`.",
    ),
)
