"""How the seven sources of bias are shown."""

from collections.abc import Mapping
from typing import Any

from wearaudit.catalogue import SUBGROUP
from wearaudit.report.views import ANY, Chart, Method, View
from wearaudit.report.views._common import AGAINST_THE_BAND, CALIBRATION, DISAGREEMENTS, GROUPS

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
        methods=(
            Method(
                "Mean daily steps and their Gini coefficient were compared between groups by {attribute}, "
                "following the stages of bias of Yfantidou et al. [@yfantidou2023].",
                {"metric": "mean_steps_ratio"},
            ),
            Method(
                "The share of people with the outcome was compared between groups by {attribute}, following "
                "the stages of bias of Yfantidou et al. [@yfantidou2023].",
                {"metric": "affected_share_ratio"},
            ),
        ),
    ),
    View(
        "bias.representation",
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
        methods=(
            Method(
                "Shares by {attribute} were compared with reference figures ({reference}).",
                {"metric": "representation_ratio"},
            ),
            Method("Base rates were compared between groups.", {"metric": "base_rate_ratio"}),
        ),
    ),
    View(
        "bias.measurement",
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
        methods=(
            Method("Wear and missing days were compared between groups.", {"metric": "valid_days_ratio"}),
            Method(
                "The use of each device was compared between groups.", {"metric": "device_share_difference"}
            ),
        ),
    ),
    View(
        "bias.aggregation",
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
        methods=(
            Method(
                "Models ({model}) of {task} were cross-fitted by participant, so that each prediction was "
                "for a person whom the model had not seen.",
                {"metric": "error_rate"},
            ),
            Method(
                "Each group's selection and error rates were compared with those of a reference group, and "
                "the ratio of selection rates with the data's ratio of base rates.",
                {"metric": "amplification_ratio"},
            ),
            Method("The models were fitted with and without the attributes.", {"variant": "aware"}),
            Method(
                "People in the minority, or the majority, of two attributes at once were compared with "
                "everyone else.",
                {"condition": "intersection"},
            ),
            Method(
                "The worst-served subgroup was sought among half of the participants and measured on the "
                "others.",
                {"attribute": SUBGROUP},
            ),
        ),
    ),
    View(
        "bias.learning",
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
        methods=(Method("The shared model was frozen, and its last layer was refitted for each group."),),
    ),
    View(
        "bias.evaluation",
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
        methods=(
            Method("Ranking and calibration were compared between groups.", {"metric": "auroc_difference"}),
            Method(
                "Selection rates on all test days were compared with those on days thinned to equal base "
                "rates.",
                {"metric": "hidden_gap_ratio"},
            ),
        ),
    ),
    View(
        "bias.deployment",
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
        methods=(
            Method(
                "Performance was reweighted to the reference figures ({reference}) by raking.",
                {"condition": "reweighted"},
            ),
            Method(
                "Performance on a group was measured again after training without it.",
                {"condition": "left out of training"},
            ),
        ),
    ),
)

REFERENCES = {
    "yfantidou2023": "Yfantidou S, Sermpezis P, Vakali A, Baeza-Yates R (2023). Uncovering bias in personal "
    "informatics. Proc. ACM Interact. Mob. Wearable Ubiquitous Technol. doi:10.1145/3610914",
}
