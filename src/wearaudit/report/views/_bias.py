"""How the seven sources of bias are shown."""

from collections.abc import Mapping
from typing import Any

from wearaudit.report.views import ANY, Chart, Metric, View
from wearaudit.report.views._common import AGAINST_THE_BAND, CALIBRATION, DISAGREEMENTS, GROUPS

METRICS = {
    "mean_steps": Metric("mean daily steps", harm=0.55),
    "gini": Metric("activity inequality (Gini)", harm=0.3),
    "affected_share": Metric("share of people with the outcome", percent=True, harm=0.45),
    "open_question": Metric("open question", harm=0),
    "answered_question": Metric("answered question", harm=0),
    "participants": Metric("participants", harm=0),
    "representation_ratio": Metric("share of the study over share of the population", harm=0.6),
    "detectable_gap": Metric("smallest gap in base rate that could be detected", harm=0),
    "step_threshold": Metric("steps that make a high-activity day", harm=0),
    "valid_day_share": Metric("share of days that meet the wear rule", percent=True, harm=0.55),
    "valid_days": Metric("valid days a person", harm=0.45),
    "wear_hours": Metric("hours a day with a reading", harm=0.5),
    "missing_share": Metric("share of days without the signal", percent=True, harm=0.45),
    "excluded_people": Metric("share of people left out of the model", percent=True, harm=0.6),
    "device_share": Metric("share of people on the device", percent=True, harm=0.5),
    "device_association": Metric("association with the device (Cramér's V)", harm=0.3),
    "amplification_ratio": Metric("amplification (model's ratio over the data's)", harm=0.75),
    "personalisation_ratio": Metric("personalised ratio over the shared model's", harm=1.0),
    "hidden_gap_ratio": Metric("ratio on a random test set over that at parity", harm=0.55),
    "error_rate_change": Metric("change in error rate", harm=0.7),
    "absent_share": Metric("share of the population absent from training", percent=True, harm=0.8),
}

_MODELS = ("model", "variant")
_HEADLINE = {"condition": None, "attribute": ANY}


def _by_group(
    title: str,
    reading: str,
    *metrics: str,
    where: Mapping[str, Any] = _HEADLINE,
    series: tuple[str, ...] = (),
    split: tuple[str, ...] = ("metric",),
    guide: float | None = 1,
) -> Chart:
    """Return a chart of intervals with a line a group."""
    return Chart("intervals", title, reading, metrics, where, GROUPS, series, split, guide=guide)


_QUESTIONS = Chart(
    "notes",
    "Questions for the study team",
    "No data can answer these, and they are never scored.",
    metrics=("open_question", "answered_question"),
    rows=("condition",),
)

VIEWS = (
    View(
        "bias.historical",
        "Historical bias",
        "Gaps that are in the outcome before any model is trained. The data shows that they exist, not why.",
        charts=(
            _by_group(
                "The outcome against the reference group",
                f"Left of 1 the group has less than its reference. {AGAINST_THE_BAND}",
                "mean_steps_ratio",
                "affected_share_ratio",
            ),
            _by_group(
                "Inequality of activity",
                "0 means that everyone's usual day has as many steps; higher is more unequal.",
                "gini",
                guide=None,
            ),
            _QUESTIONS,
        ),
        advice="Decide whether a model should reproduce these gaps, and say so where you report it.",
    ),
    View(
        "bias.representation",
        "Representation bias",
        "Whether the people resemble a population, whether each group has enough of them, and whether the "
        "outcome is evenly spread. Shares get a verdict only when a population is named.",
        charts=(
            _by_group(
                "Share of the study against share of the population",
                "At 1 a group is as common in the study as in the population; left of it, rarer.",
                "representation_ratio",
                series=("reference",),
            ),
            Chart(
                "bars",
                "People in each group",
                "A short bar is a group about which the study can say little.",
                metrics=("participants",),
                where={"attribute": ANY},
                rows=GROUPS,
            ),
            _by_group(
                "Positive days against the reference group",
                f"The ratio of base rates, before any model. {AGAINST_THE_BAND}",
                "base_rate_ratio",
            ),
            Chart(
                "bars",
                "Smallest gap that so many people could detect",
                "A true gap in base rate below this would be missed more than one time in five.",
                metrics=("detectable_gap",),
                rows=GROUPS,
            ),
        ),
        advice="Recruit more people from the thin groups, or limit your claims to those who were enrolled.",
    ),
    View(
        "bias.measurement",
        "Measurement bias",
        "Whether groups wear other devices, wear them less, or lose more data. An hour without steps may be "
        "rest or a device on the table, so hours with steps follow activity as well as wear.",
        charts=(
            _by_group(
                "Wear against the reference group",
                f"Left of 1 the group gives fewer valid days, or fewer hours a day. {AGAINST_THE_BAND}",
                "valid_days_ratio",
                "wear_hours_ratio",
                series=("signal",),
            ),
            _by_group(
                "Days worn and days missing, less the reference group's",
                f"Right of 0 the group has a larger share of such days. {AGAINST_THE_BAND}",
                "valid_day_share_difference",
                "missing_share_difference",
                where={"signal": ("steps", "heart_rate", "resting_heart_rate", "sleep_minutes")},
                series=("signal",),
                guide=0,
            ),
            _by_group(
                "Use of each device, less the reference group's",
                f"Right of 0 the group uses the device more often. {AGAINST_THE_BAND}",
                "device_share_difference",
                where={},
                series=("condition",),
                guide=0,
            ),
            _by_group(
                "Steps by device",
                "A gap may come from the device or from who wears it; only a validation study can tell.",
                "mean_steps_ratio",
            ),
        ),
        advice="Find out why groups are recorded differently, and repeat the analysis within one device.",
    ),
    View(
        "bias.aggregation",
        "Aggregation bias",
        "What one model for everyone does to each group. An unaware model reads signals alone; an aware one "
        "also reads the attributes. Every prediction comes from a model that never saw that person.",
        charts=(
            _by_group(
                "Positive predictions against the reference group",
                f"A model further from 1 than the data's base rates widens their gap. {AGAINST_THE_BAND}",
                "base_rate_ratio",
                "selection_rate_ratio",
                where={"condition": (None, "data")},
                series=("condition", *_MODELS),
                split=(),
            ),
            _by_group(
                "Amplification",
                "At 1 the model keeps the data's ratio; left of it, the group is predicted positive less.",
                "amplification_ratio",
                series=_MODELS,
            ),
            _by_group(
                "Errors against the reference group",
                "Right of 1 the model errs more often for the group. A worst-served subgroup was sought "
                "among half of the people and measured on the others.",
                "error_rate_ratio",
                "false_negative_rate_ratio",
                where=_HEADLINE | {"variant": "unaware"},
                series=("model",),
            ),
            _by_group(
                "Intersections",
                "People in the minority, or the majority, of two attributes at once, against everyone else.",
                "selection_rate_ratio",
                where={"condition": "intersection"},
                series=("model",),
            ),
        ),
        advice="Decide which error matters most for these groups, then compare the mitigations' costs.",
    ),
    View(
        "bias.learning",
        "Learning bias",
        "What changes when the unaware model is frozen and its last layer is refitted for each group.",
        charts=(
            _by_group(
                "What personalising does to a group's ratio",
                f"Left of 1 the group loses positive predictions to its reference. {AGAINST_THE_BAND}",
                "personalisation_ratio",
                series=("model",),
            ),
            _by_group(
                "What personalising does to a group's errors",
                "Left of 0 the personalised model errs less than the shared one, on the same people.",
                "error_rate_change",
                series=("model",),
                guide=0,
            ),
            _by_group(
                "Positive predictions of the personalised model",
                f"Each group against its reference. {AGAINST_THE_BAND}",
                "selection_rate_ratio",
                series=("model",),
            ),
        ),
        advice="Keep the shared model unless personalising lowers the errors of the groups concerned.",
        # Most of its rates restate the shared model's, whose gaps entered earlier.
        weight=0.6,
    ),
    View(
        "bias.evaluation",
        "Evaluation bias",
        "What a convenient test would hide: one whose groups are thinned to equal base rates, or one metric.",
        charts=(
            _by_group(
                "A random test set and one at parity",
                "Where the ratio at parity is nearer 1, such a benchmark would flatter the model.",
                "selection_rate_ratio",
                where={"condition": ("random", "parity"), "variant": "unaware"},
                series=("model", "condition"),
            ),
            _by_group(
                "Ranking and calibration by group",
                "An AUROC of 0.5 is chance. Where scores are calibrated, their mean is the observed rate.",
                "auroc",
                "calibration_gap",
                where=_HEADLINE | {"variant": "unaware"},
                series=("model",),
                guide=None,
            ),
            CALIBRATION,
            DISAGREEMENTS,
        ),
        advice="Report each group's errors on a random test set, with more than one metric.",
    ),
    View(
        "bias.deployment",
        "Deployment bias",
        "How the model would do beyond this study. Reweighting cannot speak for people who are absent.",
        charts=(
            Chart(
                "intervals",
                "Performance lost in the target population",
                "People were reweighted to the population's shares. Right of 0 is worse than in the study.",
                metrics=("auroc_drop", "error_rate_change"),
                where={"attribute": None},
                rows=("metric", "reference"),
                series=_MODELS,
                guide=0,
            ),
            _by_group(
                "What a group loses when it is left out of training",
                "Right of 0 a model that never saw the group ranks its days worse.",
                "auroc_drop",
                where={"attribute": ANY},
                guide=0,
            ),
            Chart(
                "table",
                "Population absent from training",
                "The share of the population in groups of which the study has nobody.",
                metrics=("absent_share",),
                rows=("attribute", "reference"),
            ),
            _QUESTIONS,
        ),
        advice="Test the model on the missing people before it is used for them.",
    ),
)
