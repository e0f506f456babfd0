"""The sentences of the methods paragraph, each with the rows that show that its procedure ran.

An entry is a section, a filter on its rows and the text. ``[@key]`` cites one of `REFERENCES`, and the name
of a key in braces stands for its values among those rows.
"""

from wearaudit.report._declarations import ANY, Filter

REFERENCES = {
    "yfantidou2023": "Yfantidou S, Sermpezis P, Vakali A, Baeza-Yates R (2023). Uncovering bias in personal "
    "informatics. Proc. ACM Interact. Mob. Wearable Ubiquitous Technol. doi:10.1145/3610914",
    "kasl2024": "Kasl P, et al. (2024). A cross-study analysis of wearable datasets and the generalizability "
    "of acute illness monitoring models. Proceedings of Machine Learning Research 248.",
    "svensen2020": "Svensen MK (2020). Reidentifying anonymised data using machine learning. "
    "Master's thesis, University of Oslo.",
    "cai2023": "Cai T, Namkoong H, Yadlowsky S (2023). Diagnosing model performance under distribution "
    "shift. arXiv:2303.02011",
    "benjamini1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J. R. Stat. Soc. B 57(1), 289-300. doi:10.2307/2346101",
}

_SUBGROUP = "The worst-served subgroup was sought among half of the participants and measured on the others."
_DEFENCE = (
    "Defended data were attacked by a feature attacker who knew the defence and was retrained on them. The "
    "risk of a defence was the worse of the top-1 accuracies in the same and in another period."
)

PROCEDURES: tuple[tuple[str, dict[str, Filter], str], ...] = (
    (
        "bias.historical",
        {"metric": "mean_steps_ratio"},
        "Mean daily steps and their Gini coefficient were compared between groups by {attribute}, following "
        "the stages of bias of Yfantidou et al. [@yfantidou2023].",
    ),
    (
        "bias.historical",
        {"metric": "affected_share_ratio"},
        "The share of people with the outcome was compared between groups by {attribute}, following the "
        "stages of bias of Yfantidou et al. [@yfantidou2023].",
    ),
    (
        "bias.representation",
        {"metric": "representation_ratio"},
        "Shares by {attribute} were compared with reference figures ({reference}).",
    ),
    ("bias.representation", {"metric": "base_rate_ratio"}, "Base rates were compared between groups."),
    (
        "bias.measurement",
        {"metric": "valid_days_ratio"},
        "Wear and missing days were compared between groups.",
    ),
    (
        "bias.measurement",
        {"metric": "device_share_difference"},
        "The use of each device was compared between groups.",
    ),
    (
        "bias.aggregation",
        {"metric": "error_rate"},
        "Models ({model}) of {task} were cross-fitted by participant, so that each prediction was for a "
        "person whom the model had not seen.",
    ),
    (
        "bias.aggregation",
        {"metric": "amplification_ratio"},
        "Each group's selection and error rates were compared with those of a reference group, and the ratio "
        "of selection rates with the data's ratio of base rates.",
    ),
    ("bias.aggregation", {"variant": "aware"}, "The models were fitted with and without the attributes."),
    (
        "bias.aggregation",
        {"condition": "intersection"},
        "People in the minority, or the majority, of two attributes at once were compared with everyone "
        "else.",
    ),
    ("bias.aggregation", {"attribute": "worst-served subgroup"}, _SUBGROUP),
    ("bias.learning", {}, "The shared model was frozen, and its last layer was refitted for each group."),
    (
        "bias.evaluation",
        {"metric": "auroc_difference"},
        "Ranking and calibration were compared between groups.",
    ),
    (
        "bias.evaluation",
        {"metric": "hidden_gap_ratio"},
        "Selection rates on all test days were compared with those on days thinned to equal base rates.",
    ),
    (
        "bias.deployment",
        {"condition": "reweighted"},
        "Performance was reweighted to the reference figures ({reference}) by raking.",
    ),
    (
        "bias.deployment",
        {"condition": "left out of training"},
        "Performance on a group was measured again after training without it.",
    ),
    (
        "bias.predictions",
        {"reference": ANY},
        "Predictions were compared between groups by {attribute}, with intervals from "
        "leave-one-participant-out variances.",
    ),
    ("bias.intersections", {}, "Pairs of attributes were crossed and compared in the same way."),
    ("bias.subgroups", {}, _SUBGROUP),
    (
        "bias.mitigation",
        {"metric": "disparity"},
        "Mitigations ({condition}) were cross-fitted by participant, and compared with the unmitigated model "
        "on held-out people.",
    ),
    (
        "transfer.demographics",
        {"metric": "population_share"},
        "Each study's shares by {attribute} were set beside reference figures ({reference}).",
    ),
    (
        "transfer.regression",
        {"attribute": ANY, "condition": None},
        "Within each study, participants' mean resting heart rate was regressed on {attribute} by ordinary "
        "least squares [@kasl2024].",
    ),
    (
        "transfer.regression",
        {"condition": "pooled"},
        "Mean resting heart rate was regressed over all studies together, with a term for the study "
        "[@kasl2024].",
    ),
    (
        "transfer.profiles",
        {"metric": ("weekly_mean", "weekend_difference", "time_of_day_mean")},
        "Profiles over time were means of participants' own means.",
    ),
    (
        "transfer.duplicates",
        {},
        "Recordings that occur twice, within or between studies and also when rescaled, were sought and kept "
        "out of the tests of transfer.",
    ),
    (
        "transfer.matrix",
        {"metric": "auroc"},
        "Following Kasl et al. [@kasl2024], models ({model}) of {task} read signals as deviations from the "
        "participant's own earlier days. Within a study they were cross-validated over participants.",
    ),
    (
        "transfer.matrix",
        {"metric": "mean_others"},
        "Between studies they were trained on the whole of one and tested on another.",
    ),
    ("transfer.alerts", {}, "Alert thresholds were fixed without the people on whom they were tested."),
    (
        "transfer.shift",
        {"metric": "domain_auroc"},
        "A calibrated classifier, cross-fitted by participant, told the source's days from the target's.",
    ),
    (
        "transfer.shift",
        {"metric": "concept_part"},
        "With its weights, changes in performance were decomposed into covariate and concept shift on a "
        "shared distribution [@cai2023].",
    ),
    ("transfer.pooling", {}, "Each study was also left out of a model of all the others."),
    ("transfer.time", {}, "A model of each study's earlier half was tested on other people in both halves."),
    ("transfer.tuning", {}, "Searches over settings were nested in the training folds."),
    (
        "transfer.remedies",
        {},
        "Remedies ({condition}) were judged on people of the target whom they had not used.",
    ),
    (
        "privacy.risk",
        {"metric": "top1_accuracy", "condition": None},
        "Re-identification risk was measured by matching held-out participants' later days to every "
        "participant's earlier days, extending Svensen [@svensen2020]. The attacker that is reported as best "
        "was chosen among the training people.",
    ),
    (
        "privacy.risk",
        {"metric": "top1_accuracy", "condition": "same_period"},
        "Against an attacker who holds released days, known days were slid along each record.",
    ),
    (
        "privacy.gallery_size",
        {"metric": "extrapolated_top1_accuracy"},
        "Risks in larger releases were extrapolated, not measured.",
    ),
    (
        "privacy.thesis",
        {"metric": "pair_accuracy"},
        "Siamese networks of Svensen [@svensen2020] were trained on pairs of recordings.",
    ),
    (
        "privacy.thesis",
        {"condition": "seen_people"},
        "As in that thesis, and unlike every other analysis here, they were tested on later recordings of "
        "the people on whom they were trained.",
    ),
    (
        "privacy.inference",
        {},
        "Attributes ({attribute}) were inferred from the signals by ridge regression on other participants.",
    ),
    ("privacy.uniqueness", {}, "People who were unique or rare in the study were counted."),
    ("privacy.defences", {"metric": "release_risk"}, _DEFENCE),
    ("privacy.release", {"metric": "release_risk"}, _DEFENCE),
    (
        "privacy.link",
        {"metric": "matched_share"},
        "Known recordings were sought in the release by their signals alone, allowing for their owners to be "
        "absent.",
    ),
)
