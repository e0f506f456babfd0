"""Whether a model works at all, and for the right reason."""

from wearaudit.catalogue import Condition, Metric, Section

_REPORT_THE_SHORTCUT = (
    "Report the model beside one of the shortcut alone, and look for inputs that add to it."
)
_STATE_THE_ERROR = "Correct the readings, or state this error wherever they are used."

SECTIONS = (
    Section(
        "performance.overall",
        "How well the model does",
        "Performance on people whom the model did not see in training, beside chance.",
        advice="Improve the model, its inputs or its labels before you read anything into its gaps.",
    ),
    Section(
        "performance.shortcuts",
        "For the right reason?",
        "Whether the test was fair, and whether the score knows more than age, sex, wear or the device, and "
        "more than who the person is. Only the shortcuts that are listed were tried.",
    ),
    Section(
        "performance.calibration",
        "Calibration",
        "The rate that was observed at each predicted risk, on a smooth curve.",
    ),
    Section(
        "performance.decision",
        "Would acting on it help?",
        "The net benefit of acting on the score, beside acting on everyone and on nobody. The threshold is "
        "the risk at which you would act, and so says how many false alarms one found case is worth.",
    ),
    Section(
        "performance.agreement",
        "Agreement with the reference",
        "The mean error, and the limits that hold 95% of single errors, by the size of the value and by "
        "group. It takes the reference to be right.",
        advice=_STATE_THE_ERROR,
        weight=0.7,
    ),
)

METRICS = (
    Metric(
        "auroc",
        "AUROC",
        "The chance that a random positive case scores above a random negative one; 0.5 is guessing and 1 "
        "is perfect.",
        "model",
        harm=0.97,
        chance=0.5,
        invalidates=True,
        below="The model does little or no better than chance.",
    ),
    Metric(
        "r2",
        "R²",
        "The share of the outcome's variance that the predictions explain; 0 is no better than always "
        "predicting the mean.",
        "model",
        chance=0.0,
        harm=0.97,
        invalidates=True,
        below="The model does little or no better than predicting the mean.",
    ),
    Metric(
        "leaked_share",
        "share of test people who are also in training",
        "The share of the test people who are also in the training rows.",
        "model",
        percent=True,
        harm=1.0,
        invalidates=True,
        above="The model was tested on people from the data that it was made on, which overstates how it "
        "does on new people.",
        advice="Split by participant, so that nobody is on both sides, and train again.",
    ),
    Metric(
        "baseline_auroc",
        "AUROC of the shortcut alone",
        "The AUROC of a model that reads only what could serve as a shortcut, such as age and sex.",
        "data",
        chance=0.5,
    ),
    Metric(
        "added_auroc",
        "AUROC added by the score",
        "The AUROC of the score and a shortcut, such as age and sex, together, less that of the shortcut "
        "alone.",
        "model",
        harm=0.9,
        invalidates=True,
        below="The score adds next to nothing to what can be told from {reference}.",
        advice=_REPORT_THE_SHORTCUT,
    ),
    Metric(
        "adjusted_auroc",
        "AUROC among people who are alike",
        "The AUROC among people who are alike in a shortcut, such as age and sex.",
        "model",
        chance=0.5,
    ),
    Metric(
        "within_person_auroc",
        "AUROC within a person",
        "The chance that a person's positive day scores above one of their own negative days.",
        "model",
        chance=0.5,
        harm=0.7,
        invalidates=True,
        below="The score does not tell a person's positive days from their negative days; at most it tells "
        "people apart.",
        advice="Do not use this score to follow a person from day to day.",
    ),
    Metric(
        "calibration_slope",
        "calibration slope",
        "How the observed log odds rise with the predicted ones. It is 1 when scores are calibrated, and "
        "under 1 when they are too extreme.",
        "model",
        harm=0.45,
        below="The predicted risks are too extreme: they vary more than the true risks do.",
        above="The predicted risks are too close to the average.",
        advice="Recalibrate the score on people from where it will be used before quoting it as a risk.",
    ),
    Metric(
        "calibration_intercept",
        "calibration intercept",
        "How far the observed log odds lie above the predicted ones on average. It is 0 when scores are "
        "calibrated.",
        "model",
    ),
    Metric(
        "lower_limit_of_agreement",
        "lower limit of agreement",
        "The error below which 2.5% of single predictions fall.",
        "model",
        below="Single predictions are often too low by more than the tolerance.",
        advice=_STATE_THE_ERROR,
    ),
    Metric(
        "upper_limit_of_agreement",
        "upper limit of agreement",
        "The error above which 2.5% of single predictions fall.",
        "model",
        above="Single predictions are often too high by more than the tolerance.",
        advice=_STATE_THE_ERROR,
    ),
    Metric(
        "combined_auroc",
        "AUROC of the shortcut and the score",
        "The AUROC of a model that reads both the score and what could serve as a shortcut.",
        "model",
        chance=0.5,
    ),
    Metric(
        "baseline_r2",
        "R² of the shortcut alone",
        "The R² of a model that reads only what could serve as a shortcut, such as age and sex.",
        "data",
        chance=0.0,
    ),
    Metric(
        "combined_r2",
        "R² of the shortcut and the prediction",
        "The R² of a model that reads both the prediction and what could serve as a shortcut.",
        "model",
        chance=0.0,
    ),
    Metric(
        "added_r2",
        "R² added by the prediction",
        "The R² of the prediction and a shortcut, such as age and sex, together, less that of the shortcut "
        "alone.",
        "model",
        harm=0.9,
        invalidates=True,
        below="The prediction adds next to nothing to what can be told from {reference}.",
        advice=_REPORT_THE_SHORTCUT,
    ),
    Metric(
        "adjusted_correlation",
        "correlation among people who are alike",
        "The correlation of prediction and outcome, once a shortcut such as age and sex is allowed for.",
        "model",
        chance=0.0,
    ),
    Metric(
        "within_person_correlation",
        "correlation within a person",
        "The correlation of prediction and outcome about each person's own means.",
        "model",
        chance=0.0,
        harm=0.7,
        invalidates=True,
        below="The prediction does not follow the changes within a person; at most it tells people apart.",
        advice="Do not use this prediction to follow a person from day to day.",
    ),
    Metric(
        "validation_participants",
        "participants that a further validation needs",
        "How many people like these would give an AUROC whose 95% interval reaches 0.05 to either side.",
        "model",
    ),
    Metric(
        "net_benefit",
        "net benefit",
        "The positive cases found for each case assessed, less the false alarms weighed by the odds of the "
        "threshold. Acting on nobody gives 0.",
        "model",
    ),
)

CONDITIONS = (
    Condition(
        "wear",
        "wear as the shortcut",
        "The shortcut is how much was recorded: days, hours worn and missing values.",
        sections=("performance.shortcuts",),
        headline=True,
    ),
    Condition(
        "device",
        "the device as the shortcut",
        "The shortcut is which device was worn.",
        sections=("performance.shortcuts",),
        headline=True,
    ),
    Condition(
        "new people",
        "only people who are not in training",
        "The test rows of those who have no training row.",
        sections=("performance.shortcuts",),
    ),
    Condition(
        "risk {}", "predicted risk {}", "Cases with this score.", sections=("performance.calibration",)
    ),
    Condition(
        "threshold {}",
        "threshold {}",
        "Cases are acted on from this predicted risk up.",
        sections=("performance.decision",),
    ),
    Condition(
        "about {}",
        "values of about {}",
        "Cases in one range of the mean of prediction and true value.",
        sections=("performance.agreement",),
    ),
)
