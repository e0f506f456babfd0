"""A model's tests across studies."""

from wearaudit.catalogue import Condition, Metric, Section, Term

SECTIONS = (
    Section(
        "transfer.matrix",
        "Study by study",
        "Each study's model is tested on its own held-out people and on every other study.",
        advice="Train on the study where the model will be used, or pool labelled people from it.",
    ),
    Section(
        "transfer.shift",
        "Why performance changes",
        "A drop from source to target is split into a part due to different inputs (covariate shift) and "
        "a part due to the same inputs meaning something else (concept shift). A cause that no input "
        "records counts as concept shift.",
        advice="Collect outcomes where the model will be used, and train it again on them. Reweighting helps "
        "only where the inputs differ and their relation to the outcome does not.",
    ),
    Section(
        "transfer.drivers",
        "What drives the shift",
        "Which inputs moved, which changed their relation to the label, and where in their range the drop "
        "gathers. These describe the data; they do not establish a cause.",
        advice="Check how the named input is recorded in each study.",
    ),
    Section(
        "transfer.alerts",
        "Alerts",
        "What the models would do in use, at a threshold fixed in the source. An episode is caught by an "
        "alert on any of its days, so a model that alerts often catches many by chance.",
    ),
)

METRICS = (
    Metric(
        "auroc_drop",
        "drop in AUROC",
        "The AUROC where the model was trained less that where it is applied; above 0, it does worse there.",
        "model",
        harm=0.9,
        above="The model does worse in {target} than in {study}.",
    ),
    Metric(
        "r2_drop",
        "drop in R²",
        "The R² where the model was trained less that where it is applied; above 0, it does worse there.",
        "model",
        harm=0.9,
        above="The model does worse in {target} than in {study}.",
    ),
    Metric(
        "r2_gap",
        "R² lost against a local model",
        "The R² of the target study's own model less that of this model, on the same people.",
        "model",
        harm=0.7,
        above="In {target}, the model from {study} falls short of one trained there.",
    ),
    Metric(
        "prevalence_ratio",
        "ratio of prevalences",
        "The share of positive cases in the target over that in the source.",
        "data",
        ratio=True,
        harm=0.35,
        above="The outcome is more common in {target} than in {study}, "
        "so risks predicted there may be too low.",
        below="The outcome is less common in {target} than in {study}, "
        "so risks predicted there may be too high.",
        advice="Recalibrate the model on people from where it will be used, before you quote its risks.",
    ),
    Metric(
        "accuracy_drop",
        "drop in accuracy",
        "The accuracy where the model was trained less that where it is applied.",
        "model",
        above="The model is right less often in {target} than in {study}.",
    ),
    Metric(
        "auroc_gap",
        "AUROC lost against a local model",
        "The AUROC of the target study's own model less that of this model, on the same people.",
        "model",
        harm=0.7,
        above="In {target}, the model from {study} falls short of one trained there.",
    ),
    Metric(
        "mean_others",
        "mean AUROC on the other studies",
        "The model's mean AUROC on the studies that it was not trained on.",
        "model",
        chance=0.5,
    ),
    Metric(
        "percent_drop",
        "drop in AUROC, per cent",
        "How far the mean AUROC on other studies falls short of the AUROC at home, as a percentage of the "
        "latter.",
        "model",
    ),
    Metric(
        "covariate_part",
        "part of the drop due to different inputs",
        "The part of a drop that arises because the target's inputs differ (covariate shift).",
        "model",
        harm=0.3,
    ),
    Metric(
        "concept_part",
        "part of the drop due to a different relation",
        "The part of a drop that arises because the same inputs mean something else in the target "
        "(concept shift).",
        "model",
        harm=0.3,
    ),
    Metric(
        "concept_share",
        "share of the drop due to a different relation",
        "The share of a drop that arises because the same inputs mean something else in the target.",
        "model",
        percent=True,
        harm=0.2,
    ),
    Metric(
        "prevalence",
        "prevalence",
        "The share of cases in which the true outcome is positive, in a whole study.",
        "data",
        percent=True,
        harm=0.35,
    ),
    Metric(
        "calibration_ratio",
        "ratio of observed to expected cases",
        "The number of positive cases divided by the number that the model's risks add up to; above 1, it "
        "underestimates risk.",
        "model",
        ratio=True,
        above="The model underestimates risk.",
        below="The model overestimates risk.",
        advice="Recalibrate the model on labelled people of the place where it will be used.",
    ),
    Metric(
        "domain_auroc",
        "AUROC of telling the studies apart",
        "How well the inputs tell one study's days from the other's; at 0.5 they look alike.",
        "data",
        chance=0.5,
    ),
    Metric(
        "overlap",
        "overlap of the inputs",
        "How much of the range of inputs two studies share.",
        "data",
        percent=True,
    ),
    Metric(
        "signal_mean_shift",
        "change of mean, in typical deviations",
        "The signal's mean in the target less that in the source, in mean absolute deviations.",
        "data",
    ),
    Metric(
        "signal_spread_shift",
        "change of spread, in typical deviations",
        "The signal's spread in the target less that in the source, in mean absolute deviations.",
        "data",
    ),
    Metric(
        "signal_auroc_change",
        "drop in the signal's own AUROC",
        "How much less well the signal alone tells the outcome in the target than in the source.",
        "data",
    ),
    Metric(
        "region_covariate_part",
        "drop due to different inputs",
        "The drop due to different inputs, within one range of the inputs.",
        "model",
    ),
    Metric(
        "region_concept_part",
        "drop due to a different relation",
        "The drop due to the same inputs meaning something else, within one range of the inputs.",
        "model",
    ),
    Metric(
        "alert_rate",
        "days with an alert",
        "The share of days on which the model raises an alert.",
        "model",
        percent=True,
    ),
    Metric(
        "false_alerts_per_month",
        "false alert days per healthy person-month",
        "The days with an alert in a month of a healthy person.",
        "model",
    ),
    Metric(
        "episodes_caught",
        "episodes caught",
        "The share of episodes with an alert on at least one of their days.",
        "model",
        percent=True,
    ),
    Metric(
        "episodes_caught_by_chance",
        "episodes that chance would catch",
        "The share of equally long healthy spells that hold an alert.",
        "model",
        percent=True,
    ),
    Metric(
        "episodes_caught_above_chance",
        "episodes caught beyond chance",
        "The share of episodes caught, less the share that so many alerts would catch by chance.",
        "model",
        percent=True,
    ),
)

CONDITIONS = (
    Condition(
        "squared error",
        "in squared error",
        "The rise in squared error is split, as a share of the outcome's variance in the source.",
        sections=("transfer.shift",),
    ),
    Condition(
        "accuracy",
        "in accuracy",
        "The drop in accuracy is split, and not that in AUROC.",
        sections=("transfer.shift",),
    ),
)

TERMS = (
    Term("task", "activity", "a day of high activity", "Whether a day's movement reaches the median day's."),
    Term("variant", "prediction", "prediction", "The model reads signals up to the morning of the day."),
    Term("variant", "detection", "detection", "The model reads signals up to the morning after the day."),
    Term("model", "linear", "linear", "Linear regression, a simple baseline.", baseline=True),
    Term("model", "boosted", "boosted trees", "Gradient-boosted decision trees."),
    Term(
        "model",
        "adaptive",
        "adaptive",
        "A linear model that tunes its own penalty. For illness it reads deviations from earlier days.",
    ),
    Term(
        "model",
        "lstm",
        "LSTM",
        "A recurrent neural network (long short-term memory) that reads a sequence of readings.",
    ),
    Term("model", "logistic", "logistic", "Logistic regression, a simple baseline.", baseline=True),
    Term(
        "model",
        "nightsignal",
        "NightSignal",
        "A published rule on resting heart rate, which serves as a baseline.",
        baseline=True,
    ),
)
