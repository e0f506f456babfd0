"""The seven sources of bias."""

from wearaudit.catalogue import Condition, Metric, Section, Term

SECTIONS = (
    Section(
        "bias.historical",
        "Historical bias",
        "Gaps that are in the outcome before any model is trained. The data shows that they exist, not why.",
        advice="Decide whether a model should reproduce these gaps, and say so where you report it.",
    ),
    Section(
        "bias.representation",
        "Representation bias",
        "Whether the people resemble a population, whether each group has enough of them, and whether the "
        "outcome is evenly spread. Shares get a verdict only when a population is named.",
        advice="Recruit more people from the thin groups, or limit your claims to those who were enrolled.",
    ),
    Section(
        "bias.measurement",
        "Measurement bias",
        "Whether groups wear other devices, wear them less, or lose more data. An hour without steps may "
        "be rest or a device on the table, so hours with steps follow activity as well as wear.",
        advice="Find out why groups are recorded differently, and repeat the analysis within one device.",
    ),
    Section(
        "bias.aggregation",
        "Aggregation bias",
        "What one model for everyone does to each group. An unaware model reads signals alone; an aware "
        "one also reads the attributes. Every prediction comes from a model that never saw that person.",
        advice="Decide which error matters most for these groups, then try `wearaudit.mitigate`.",
    ),
    Section(
        "bias.learning",
        "Learning bias",
        "What changes when the unaware model is frozen and its last layer is refitted for each group.",
        advice="Keep the shared model unless personalising lowers the errors of the groups concerned.",
        weight=0.6,
    ),
    Section(
        "bias.evaluation",
        "Evaluation bias",
        "What a convenient test would hide: one whose groups are thinned to equal base rates, or one metric.",
        advice="Report each group's errors on a random test set, with more than one metric.",
    ),
    Section(
        "bias.deployment",
        "Deployment bias",
        "How the model would do beyond this study. Reweighting cannot speak for people who are absent.",
        advice="Test the model on the missing people before it is used for them.",
    ),
)

METRICS = (
    Metric(
        "mean_steps",
        "mean daily steps",
        "The mean number of steps on a day that meets the wear rule.",
        "data",
        harm=0.55,
    ),
    Metric(
        "mean_movement",
        "mean daily movement",
        "The mean activity count or acceleration on a day that meets the wear rule.",
        "data",
        harm=0.55,
    ),
    Metric(
        "standardised_outcome",
        "mean outcome, in standard deviations",
        "How far the mean outcome lies above everyone's, in standard deviations of the outcome.",
        "data",
        harm=0.5,
    ),
    Metric(
        "gini",
        "activity inequality (Gini)",
        "How unequal people's usual steps are: 0 when all are equal, and 1 when one person takes them all.",
        "data",
        harm=0.3,
    ),
    Metric(
        "affected_share",
        "share of people with the outcome",
        "The share of people who have the outcome on at least one day.",
        "data",
        percent=True,
        harm=0.45,
    ),
    Metric(
        "open_question",
        "open question",
        "A question that no data can answer, and that the study team has yet to.",
        "data",
        harm=0,
    ),
    Metric(
        "answered_question",
        "answered question",
        "A question that no data can answer, with the study team's answer.",
        "data",
        harm=0,
    ),
    Metric("participants", "participants", "The number of people in the group.", "data", harm=0),
    Metric(
        "representation_ratio",
        "representation ratio",
        "The group's share of the study divided by its share of the population; under 1, the study has "
        "too few of them.",
        "data",
        ratio=True,
        harm=0.6,
    ),
    Metric(
        "detectable_gap",
        "smallest gap in base rate that could be detected",
        "The smallest gap in base rate that so many people would show four times in five.",
        "data",
        harm=0,
    ),
    Metric(
        "step_threshold",
        "steps that make a high-activity day",
        "The steps from which a day counts as one of high activity.",
        "data",
        harm=0,
    ),
    Metric(
        "valid_day_share",
        "share of days that meet the wear rule",
        "The share of a person's days on which the device was worn enough to be used.",
        "data",
        percent=True,
        harm=0.55,
    ),
    Metric(
        "valid_days",
        "valid days a person",
        "The number of days on which a person wore the device enough for them to be used.",
        "data",
        harm=0.45,
    ),
    Metric(
        "wear_hours",
        "hours a day with a reading",
        "The hours of a day in which the device recorded something.",
        "data",
    ),
    Metric(
        "nonwear_share",
        "share of the time not worn",
        "The share of the recorded minutes in which the device was off.",
        "data",
        percent=True,
        harm=0.45,
    ),
    Metric(
        "missing_share",
        "share of days without the signal",
        "The share of recorded days on which the signal is absent.",
        "data",
        percent=True,
        harm=0.45,
    ),
    Metric(
        "excluded_people",
        "share of people left out of the model",
        "The share of people who had too little data to enter the model.",
        "data",
        percent=True,
        harm=0.6,
    ),
    Metric(
        "device_share",
        "share of people on the device",
        "The share of people who use the device.",
        "data",
        percent=True,
    ),
    Metric(
        "device_association",
        "association with the device (Cramér's V)",
        "How strongly the attribute and the device go together, from 0 (not at all) to 1 (wholly).",
        "data",
        harm=0.3,
    ),
    Metric(
        "amplification_ratio",
        "amplification ratio",
        "The ratio between groups in the model's positive predictions, divided by that in the true "
        "outcomes. At 1 the model only mirrors the data.",
        "model",
        ratio=True,
        harm=0.95,
    ),
    Metric(
        "personalisation_ratio",
        "personalisation ratio",
        "The ratio between groups in the personalised model's positive predictions, divided by that in "
        "the shared model's.",
        "model",
        ratio=True,
        harm=1.0,
    ),
    Metric(
        "hidden_gap_ratio",
        "gap hidden by a balanced test set",
        "The ratio between groups in positive predictions on a random test set, divided by that on one "
        "where the groups have equal base rates.",
        "either",
        ratio=True,
        harm=0.55,
    ),
    Metric(
        "absent_share",
        "share of the population absent from training",
        "The share of the population in groups of which nobody is in the training data.",
        "data",
        percent=True,
        harm=0.8,
    ),
)

CONDITIONS = (
    Condition(
        "adjusted",
        "standardised",
        "The gap that remains when the groups are given the same mix of ages and sexes, or of whatever was "
        "named to adjust for.",
    ),
    Condition(
        "data",
        "the data",
        "The true outcomes, shown beside the models' predictions.",
        sections=("bias.aggregation",),
    ),
    Condition(
        "intersection",
        "intersection",
        "People who belong to a group of each of two attributes at once.",
        sections=("bias.aggregation",),
    ),
    Condition(
        "random",
        "random test set",
        "A test set in which each group has its own base rate.",
        sections=("bias.evaluation",),
    ),
    Condition(
        "parity",
        "balanced test set",
        "A test set thinned so that the groups have equal base rates.",
        sections=("bias.evaluation",),
    ),
    Condition(
        "reweighted",
        "reweighted to the population",
        "People count as much as their group does in the population.",
        sections=("bias.deployment",),
    ),
    Condition(
        "left out of training",
        "left out of training",
        "The model was trained again without anyone of the group.",
        sections=("bias.deployment",),
    ),
    Condition(
        "{}", "{}", "The device or source, or the column that names it.", sections=("bias.measurement",)
    ),
    Condition("recruitment", "recruitment", "A question for the study team.", sections=("bias.historical",)),
    Condition("own_device", "own device", "A question for the study team.", sections=("bias.historical",)),
    Condition("known_gaps", "known gaps", "A question for the study team.", sections=("bias.historical",)),
    Condition(
        "intended_use", "intended use", "A question for the study team.", sections=("bias.deployment",)
    ),
    Condition(
        "costlier_error", "costlier error", "A question for the study team.", sections=("bias.deployment",)
    ),
    Condition("oversight", "oversight", "A question for the study team.", sections=("bias.deployment",)),
    Condition("monitoring", "monitoring", "A question for the study team.", sections=("bias.deployment",)),
)

TERMS = (
    Term("variant", "unaware", "unaware", "A model that reads the signals alone."),
    Term(
        "variant",
        "aware",
        "aware",
        "A model that reads the attributes, such as age and sex, as well as the signals.",
    ),
    Term(
        "variant",
        "personalised",
        "personalised",
        "The unaware model, with its last layer refitted for each group.",
    ),
    Term("reference", "us", "US"),
    Term("attribute", "bmi", "BMI"),
)
