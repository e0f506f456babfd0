import re
import subprocess
import sys
from dataclasses import replace

import pytest

import wearaudit
from wearaudit.stats import RATIO_BAND, Band, Estimate, Skipped

ACCEPTED_DROP = Band(None, 0.05)
TWO = [{"name": "a", "n_participants": 60}, {"name": "b", "n_participants": 60}]


@pytest.fixture
def summary(result_of):
    return lambda rows, **run: " ".join(result_of(rows, **{"command": "validate"} | run).summary().split())


def gap(*interval, metric="false_negative_rate_ratio", section="bias.aggregation", **keys):
    keys = {"attribute": "sex", "group": "female", "n_participants": 200, "band": RATIO_BAND} | keys
    return Estimate(section, metric, *interval, **keys)


def fact(*interval, **keys):
    return gap(*interval, metric="mean_steps_ratio", section="bias.historical", **keys)


def drop(*interval, metric="auroc_drop", band=ACCEPTED_DROP, section="transfer.shift", **keys):
    keys = {"study": "a", "target": "b", "model": "boosted", "n_participants": 60} | keys
    return Estimate(section, metric, *interval, band=band, **keys)


def cell(value, **keys):
    return drop(value, value - 0.1, value + 0.1, metric="auroc", band=None, section="transfer.matrix", **keys)


def attack(*interval, **keys):
    keys = {
        "signal": "steps",
        "days": 7,
        "model": "best",
        "n_participants": 60,
        "band": Band(None, 0.1),
    } | keys
    return Estimate("privacy.risk", "top1_accuracy", *interval, **keys)


def quality(*interval, metric="auroc", section="performance.overall", floor=0.55, **keys):
    keys = {"task": "flu", "n_participants": 90, "band": floor and Band(floor, None)} | keys
    return Estimate(section, metric, *interval, **keys)


def shortcut(metric, *interval, floor=None):
    return quality(
        *interval, metric=metric, section="performance.shortcuts", floor=floor, reference="age and sex"
    )


def embedded(metric, *interval, **keys):
    return Estimate("privacy.embeddings", metric, *interval, n_participants=60, band=Band(None, 0.6), **keys)


def linked(metric, *interval):
    return Estimate("privacy.link", metric, *interval, n_participants=60)


@pytest.mark.parametrize(
    ("rows", "strength", "words"),
    [
        ([gap(0.5, 0.45, 0.55)], "Confirmed", "The model adds gaps by sex."),
        (
            [gap(0.7, 0.6, 0.799), *(gap(1, 0.5, 2, group=str(k)) for k in range(20))],
            "Unconfirmed",
            "chance could",
        ),
        (
            [gap(1, 0.9, 1.1), gap(1, 0.5, 2, attribute="age")],
            "Inconclusive",
            "too wide to rule one out by age",
        ),
        ([gap(1, 0.9, 1.1)], "Within", "No gap was detected"),
        ([gap(1, 0.9, 1.1), gap(None, group="other")], "Inconclusive", "1 comparison could not be made"),
        (
            [gap(1, 0.9, 1.1), gap(0.3, 0.2, 0.4, condition="intersection")],
            "Within",
            "But see finding 1",
        ),
        (
            [gap(1, 0.9, 1.1), fact(0.5, 0.4, 0.6)],
            "Confirmed",
            "errors by sex. The data themselves have gaps by sex.",
        ),
        ([fact(1, 0.9, 1.1)], "No verdict", "cannot be answered"),
        (
            [gap(1, 0.9, 1.1, study="a"), Skipped("bias.historical", "No sex.", study="a")],
            "No verdict",
            "No sex.",
        ),
        (
            [gap(1, 0.9, 1.1, study="a"), Skipped("bias", "No.", study="b")],
            "Inconclusive",
            "Not tested: b. No.",
        ),
        ([gap(1, 0.9, 1.1, band=None)], "No verdict", "None of the estimates"),
        ([gap(0.5, 0.4, 0.6, n_participants=3)], "Not assessed", "Fewer than 5"),
        ([drop(0.3, 0.2, 0.4), drop(0, -0.02, 0.02, study="c")], "Confirmed", "Not everywhere."),
        (
            [drop(0.3, 0.2, 0.4), cell(0.9, target="a"), cell(0.6)],
            "Confirmed",
            "from 0.90 in a to 0.60 in b: a drop of 0.30",
        ),
        ([drop(0.3, 0.2, 0.4, model="nightsignal"), drop(0, -0.02, 0.02)], "Within", "But see finding 1"),
        ([drop(0.3, 0.2, 0.4, target="a")], "No verdict", "no other study"),
        ([drop(0, -0.02, 0.02), cell(0.7)], "Within", "the AUROC is 0.70; chance is 0.50"),
        ([drop(0, -0.02, 0.02), cell(0.5)], "Inconclusive", "a small drop says nothing"),
        (
            [gap(1, 0.9, 1.1), quality(0.5, 0.47, 0.53, section="bias.predictions", floor=None)],
            "Inconclusive",
            "one that only guesses",
        ),
        (
            [gap(1, 0.9, 1.1), quality(0.7, 0.67, 0.73, section="bias.predictions", floor=None)],
            "Within",
            "No gap was detected",
        ),
        (
            [drop(0.3, 0.2, 0.4), drop(0.9, 0.7, 1.1, metric="concept_share", band=None)],
            "Confirmed",
            "90% (70% to",
        ),
        ([drop(0.1, -0.1, 0.3)], "Inconclusive", "cannot tell"),
        (
            [drop(0, -0.02, 0.02), Skipped("transfer.matrix", "It has no cases.", study="c")],
            "Inconclusive",
            "Not tested: c. It has no cases.",
        ),
        (
            [attack(0.5, 0.4, 0.6), attack(0.9, 0.8, 0.95, model="features", band=None)],
            "Confirmed",
            "out 50%",
        ),
        (
            [attack(0.02, 0.01, 0.05), attack(0.9, 0.8, 0.95, condition="same_period")],
            "Confirmed",
            "Not by their habits",
        ),
        ([attack(0.5, 0.4, 0.6, study="a"), attack(0.2, 0.1, 0.3, study="b")], "Confirmed", "found 20% in b"),
        (
            [attack(0.08, 0.01, 0.3), attack(0.9, 0.8, 0.95, condition="same_period")],
            "Confirmed",
            "Perhaps by their habits",
        ),
        ([attack(0.02, 0.01, 0.05)], "Within", "a stronger one may"),
        ([attack(0.08, 0.01, 0.3)], "Inconclusive", "too few people"),
        ([linked("matched_share", 0, 0, 0.1), linked("expected_top1_accuracy", 0.24)], "No verdict", "24%"),
        ([Skipped("privacy", "Its terms forbid it.")], "Not assessed", "Its terms forbid it."),
        (
            [embedded("inference_auroc", 0.9, 0.85, 0.95, attribute="age")],
            "Confirmed",
            "embeddings give away age",
        ),
        ([embedded("membership_auroc", 0.5, 0.45, 0.55)], "Within", "a stronger one may. The AUROC for"),
        ([quality(0.56, 0.45, 0.67)], "Inconclusive", "not shown to do better than guessing"),
        ([quality(0.56, 0.52, 0.6)], "Inconclusive", "beats guessing, but perhaps by too little"),
        (
            [quality(0.3, 0.2, 0.4, metric="r2", floor=0.02)],
            "Within",
            "always predicting the mean gives 0.00",
        ),
    ],
)
def test_an_answer_says_no_more_than_the_verdicts(summary, rows, strength, words):
    text = summary(rows, inputs=TWO)
    assert re.findall("Confirmed|Unconfirmed|Inconclusive|Within|No verdict|Not assessed", text) == [strength]
    assert words in text
    assert not re.search(r"\b(fair|anonymous|safe|unbiased)\b", text, re.I)


def test_the_first_answer_says_what_is_predicted_for_whom_and_beside_what(summary):
    rows = [
        gap(1, 0.9, 1.1),
        quality(0.66, 0.63, 0.69),
        shortcut("baseline_auroc", 0.76, 0.73, 0.79),
        shortcut("combined_auroc", 0.78, 0.75, 0.81),
        shortcut("added_auroc", 0.02, 0.005, 0.03, floor=0.01),
    ]
    study = {"name": "s", "n_participants": 97, "n_enrolled": 100, "left_out": {"recorded twice": 3}}
    text = summary(rows, inputs=[study])
    assert (
        "The model predicts “flu” for 90 of the 100 people enrolled, with an AUROC of 0.66 (95% interval "
        "0.63 to 0.69); chance is 0.50. Age and sex alone do better, with 0.76 (0.73 to 0.79). Adding the "
        "model to that gives 0.78, a gain of 0.020 (0.005 to 0.030), which may be too little to matter."
    ) in text.partition("Bias:")[0]


@pytest.mark.parametrize(("seconds", "words"), [(3600, "hourly"), (300, "every 5 minutes"), (None, "daily")])
def test_an_attack_names_the_resolution_of_its_signal(summary, seconds, words):
    study = {
        "name": "a",
        "daily_signals": ["steps"],
        "intraday_signals": {"steps": seconds} if seconds else {},
    }
    assert f"7 days of steps ({words})" in summary([attack(0.5, 0.4, 0.6, study="a")], inputs=[study])


def test_several_studies_share_a_sentence_and_a_failing_model_is_named(summary):
    rows = [
        quality(0.8, 0.75, 0.85, study="a", n_participants=50),
        quality(0.4, 0.35, 0.45, study="b", n_participants=60),
    ]
    rows.append(replace(shortcut("baseline_auroc", 0.6, 0.5, 0.7), study="b"))
    assert (
        "predicts “flu” for 110 of the 120 people enrolled, with an AUROC of 0.80 (0.75 to 0.85) in a and "
        "0.40 (0.35 to 0.45) in b; chance is 0.50. The model does little or no better than chance in b. "
        "Age and sex alone do better, with 0.60 (0.50 to 0.70) in b."
    ) in summary(rows, inputs=[*TWO, {"name": "untested", "n_participants": 500}])


def test_people_left_out_are_counted_at_the_top_and_in_the_methods(result_of):
    study = {"name": "s", "n_participants": 97, "n_enrolled": 100, "left_out": {"recorded twice": 3}}
    page = result_of([], inputs=[study]).to_html()
    assert page.count("Left out of every estimate: recorded twice (3).") == 2
    assert "We audited s (100 participants)" in page


def test_a_coin_flip_is_the_first_finding_and_is_no_all_clear(result_of, summary):
    rows = [attack(0.9, 0.85, 0.95), fact(0.2, 0.15, 0.25), gap(1, 0.9, 1.1), quality(0.5, 0.48, 0.52)]
    assert "1. The model does little or no better than chance." in summary(rows)
    assert "one that only guesses treats everyone alike" in summary(rows)
    assert "No gap" not in summary(rows)
    assert "Within range." not in summary(rows[2:])
    assert result_of(rows[2:]).gate("finding") == ["1 finding"]


def test_a_small_leak_comes_before_a_large_shortcut_and_both_before_any_gap(summary):
    leak = quality(
        0.05, 0.05, 0.05, metric="leaked_share", section="performance.shortcuts", band=Band(None, 0)
    )
    rows = [
        gap(0.1, 0.09, 0.11),
        quality(0.8, 0.75, 0.85),
        shortcut("added_auroc", -0.3, -0.31, -0.29, floor=0.01),
        leak,
    ]
    assert re.search(
        r" 1\. The model was tested on people .* 2\. The score adds .* 3\. .*false negative", summary(rows)
    )


def test_what_the_model_adds_stands_before_and_apart_from_a_larger_gap_in_the_data(summary):
    rows = [
        fact(0.2, 0.19, 0.21, note="In the data."),
        fact(0.9, 0.85, 0.95, condition="adjusted"),
        gap(0.75, 0.72, 0.78, metric="amplification_ratio", note="Added."),
    ]
    text = summary(rows, config={"adjust": ["sex", "site"]})
    assert re.search(r"what the model adds 1\. .*amplification.*Findings: in the data.* 2\. ", text)
    assert "Standardised for site, it is 0.90 (0.85 to 0.95)." in text


@pytest.mark.parametrize(
    ("baseline", "words"),
    [
        ((0.68, 0.6, 0.75), "do as well, with 0.68"),
        ((0.6, 0.55, 0.65), "reach 0.60"),
        ((0.44, 0.38, 0.6), "do no better than guessing. Within"),
    ],
)
def test_the_shortcut_does_better_only_when_the_intervals_are_apart(summary, baseline, words):
    rows = [quality(0.66, 0.63, 0.69), shortcut("baseline_auroc", *baseline)]
    assert f"Age and sex alone {words}" in summary([*rows, shortcut("added_auroc", 0.2, 0.1, 0.3)])


def test_a_gap_comes_with_the_value_in_each_group(summary):
    level = {"metric": "false_negative_rate", "band": None}
    rows = [
        gap(0.2, 0.15, 0.25, **level),
        gap(0.4, 0.35, 0.45, group="male", **level),
        gap(0.5, 0.4, 0.6, reference="male"),
    ]
    assert (
        "1. The false negative rate is lower for female than for male. The false negative rate by sex is 20% "
        "for 'female' and 40% for 'male': a ratio of 0.50 (95% interval 0.40 to 0.60)"
    ) in summary(rows)


def test_a_widened_gap_is_told_before_the_gaps_in_the_data_and_never_alone_when_unsettled(summary):
    widened = gap(0.74, 0.68, 0.81, metric="amplification_ratio", attribute="mobility", model="lstm")
    true = gap(0.5, 0.4, 0.6, metric="base_rate_ratio", attribute="mobility", condition="data", band=None)
    rows = [fact(0.5, 0.4, 0.6), widened, true]
    assert "widens" not in summary(rows)
    narrowed = [widened, replace(true, value=2, low=1.5, high=2.5), gap(0.5, 0.45, 0.55)]
    assert "widens" not in summary(narrowed)
    assert re.search(
        r"\(LSTM\) widens the gap by mobility, .* 0.50 in the data to 0.37: .* 0.74 "
        r".* not confirmed .*\. The data themselves",
        summary([*rows, gap(0.5, 0.45, 0.55)]),
    )


def test_the_gaps_of_a_model_that_guesses_are_not_sent_to_mitigation(summary):
    ours = {"task": "flu", "model": "boosted"}
    other = quality(0.8, 0.75, 0.85, model="adaptive")
    text = summary([quality(0.5, 0.48, 0.52, **ours), other, gap(0.5, 0.45, 0.55, **ours)])
    assert "its gaps may be noise" in text
    assert "mitigate" not in text


def test_a_lone_study_is_told_to_find_another_and_a_shared_reason_is_given_once(summary):
    alone = summary([Skipped("transfer.matrix", "No label.", "Add one.")], command="audit", inputs=TWO[:1])
    assert "no other study to test on" in alone
    assert "Add one." not in alone
    skips = [
        Skipped(f"bias.{part}", f"No {part}.", study=s)
        for s in "ab"
        for part in ("historical", "aggregation")
    ]
    assert "Not tested" not in summary(skips, inputs=TWO)
    assert "here. Not tested: a. No historical. Not tested: b. No aggregation." in summary(
        skips[::3], inputs=TWO
    )


@pytest.mark.parametrize(
    ("best", "words"), [(0.62, "No study's model does clearly"), (0.8, "One study's model")]
)
def test_a_study_is_called_the_best_source_only_when_it_stands_apart(summary, best, words):
    keys = {"metric": "mean_others", "band": None, "section": "transfer.matrix", "target": None}
    means = [
        drop(x, x - 0.05, x + 0.05, study=study, **keys)
        for study, x in {"a": best, "b": 0.6, "c": 0.5}.items()
    ]
    assert words in summary([drop(0.3, 0.2, 0.4), *means])


def test_an_unequal_outcome_is_not_answered_with_advice_to_recruit(summary):
    text = summary([gap(0.5, 0.4, 0.6, metric="base_rate_ratio", section="bias.representation")])
    assert "Next: Decide whether a model should reproduce" in text


def test_findings_on_two_sources_read_differently(summary):
    rows = [drop(5, 4, 6, metric="calibration_ratio", band=RATIO_BAND, study=study) for study in "ac"]
    assert all(f"underestimates risk in b, when trained in {study}." in summary(rows) for study in "ac")


def test_a_model_tested_on_its_own_people_is_not_said_to_hold(summary):
    leak = drop(0.4, 0.4, 0.4, metric="leaked_share", band=Band(None, 0))
    text = summary([drop(0, -0.02, 0.02), leak], command="shift", inputs=TWO)
    assert "This is no test on new people: 40% of those in b are also in a" in text
    assert "Findings: whether the model works 1." in text
    assert not re.search("It held|Within range", text)


def test_no_two_findings_read_the_same(summary):
    rows = [gap(0.5, 0.45, 0.55, study=study, note="It misses women.") for study in "ab"]
    rows.append(gap(0.5, 0.45, 0.55, study="b", section="bias.learning", note="It misses women."))
    assert re.findall(r"\d\. It misses women \((.*?)\)\.", summary(rows)) == [
        "a",
        "b, Aggregation bias",
        "b, Learning bias",
    ]


def test_a_shortcut_that_guesses_is_not_said_to_match_a_worse_model(summary):
    rows = [quality(0.8, 0.75, 0.85, study="a"), quality(0.4, 0.35, 0.45, study="b")]
    rows += [
        replace(shortcut("baseline_auroc", x, x - 0.1, x + 0.1), study=s)
        for s, x in (("a", 0.6), ("b", 0.45))
    ]
    assert "Age and sex alone reach at best 0.60" in summary(rows, inputs=TWO)


@pytest.mark.parametrize(("value", "told"), [(0.65, True), (0.58, False)])
def test_wear_is_named_when_it_alone_comes_close_to_the_model(summary, value, told):
    wear = replace(shortcut("baseline_auroc", value, value - 0.03, value + 0.03), condition="wear")
    assert ("How much was recorded" in summary([quality(0.66, 0.63, 0.69), wear])) == told


@pytest.mark.parametrize(
    ("linkage", "words"),
    [
        ((0.01, 0, 0.02), "The release passed.* Within range"),
        ((0.05, 0, 0.2), "a leak through linkage is not ruled out.* Inconclusive"),
        ((0.12, 0.08, 0.2), "through linkage, by an amount that is not settled.* Inconclusive"),
        ((0.5, 0.4, 0.6), "The release failed.* real days can be found.* Confirmed"),
        (None, "could not be tried.* Inconclusive"),
    ],
)
def test_the_report_of_an_assessment_opens_with_its_verdict(summary, linkage, words):
    keys = {"n_participants": 200, "band": Band(None, 0.09)}
    rows = [
        Estimate("privacy.singling_out", "singled_out_share", 0.01, 0, 0.02, **keys),
        Estimate("privacy.linkage", "linked_share", *linkage, **keys)
        if linkage
        else Skipped("privacy.linkage", "No signal is shared."),
    ]
    text = summary(rows, command="assess", inputs=[TWO[0], TWO[1] | {"release": {"kind": "synthetic"}}])
    assert re.search(words, text)
    assert "synthesize" not in text


def test_the_first_screen_of_a_trial_says_what_each_mitigation_did(summary):
    cost = Estimate("bias.mitigation", "levelling_down", 0, condition="reweighing", note="The gap halves.")
    assert "Reweighing: The gap halves." in summary([gap(0.5, 0.4, 0.6), cost], command="mitigate")


@pytest.mark.parametrize(("models", "words"), [("a", "For one model (a)"), ("ab", "For several models")])
def test_a_fault_is_put_down_to_one_model_only_if_no_other_has_it(summary, models, words):
    rows = [quality(0.8, 0.75, 0.85, model=model) for model in "ab"]
    rows += [quality(0.5, 0.48, 0.52, metric="within_person_auroc", model=model) for model in models]
    assert words in summary(rows)


def test_that_a_day_matches_itself_is_said_once(summary):
    text = summary([attack(0.5, 0.4, 0.6), attack(0.99, 0.98, 1, condition="same_period")])
    assert text.count("as in almost any") == 1


def test_attacks_on_invented_people_are_not_taken_for_a_risk_to_real_ones(summary):
    study = {"name": "a", "release": {"kind": "synthetic"}}
    text = summary([attack(0.5, 0.4, 0.6, study="a")], command="audit", inputs=[study])
    assert "say nothing of the risk to real ones" in text
    assert re.findall(r"`wearaudit (\w+)", text) == ["assess"]


def test_near_duplicates_do_not_bury_the_other_findings(summary):
    repeats = [gap(0.2, 0.15, 0.25, model=str(model)) for model in range(50)]
    crossed = [gap(0.2, 0.15, 0.25, attribute=f"sex & a{k}", condition="intersection") for k in range(30)]
    others = [gap(0.6, 0.55, 0.65, attribute="age", group="65+"), drop(0.2, 0.15, 0.25)]
    others += [attack(0.5, 0.4, 0.6, study=study) for study in "abcd"]
    head, _, findings = summary(repeats + crossed + others).partition("Findings:")
    assert "5 findings" in head
    assert all(words in findings for words in ("(sex: female)", "(age: 65+)", "a → b", "can be recognised"))


def test_a_certain_gap_outranks_a_larger_uncertain_one_and_a_side_experiment(summary):
    rows = [
        gap(0.2, 0.06, 0.7, attribute="uncertain"),
        gap(0.5, 0.48, 0.52, attribute="side", condition="intersection"),
        gap(0.5, 0.48, 0.52, attribute="certain"),
        gap(0.9, 0.3, 2.7, attribute="wide"),
    ]
    assert re.findall(r"\((\w+): female", summary(rows)) == ["certain", "uncertain", "side"]


@pytest.mark.parametrize(("risk", "advice"), [(0.02, "wearaudit protect"), (0.4, "None of the defences")])
def test_advice_does_not_point_to_defences_that_all_failed(summary, risk, advice):
    keys = {"condition": "noise", "n_participants": 60, "band": Band(None, 0.1)}
    tried = Estimate("privacy.defences", "release_risk", risk, risk - 0.01, risk + 0.01, **keys)
    assert re.findall("wearaudit protect|None of the defences", summary([attack(0.5, 0.4, 0.6), tried])) == [
        advice
    ]


def test_a_study_whose_signals_are_all_empty_gets_no_all_clear(tmp_path):
    days = [
        (person, f"2024-01-{day + 1:02}", (person + day) % 4 == 0)
        for person in range(60)
        for day in range(20)
    ]
    tables = {
        "daily": ["participant,date,steps,resting_heart_rate", *(f"p{k},{date},," for k, date, _ in days)],
        "labels": ["participant,date,ill", *(f"p{k},{date},{ill:d}" for k, date, ill in days)],
        "participants": ["participant,sex", *(f"p{k},{'FM'[k % 2]}" for k in range(60))],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    text = wearaudit.audit(tmp_path, only="bias", cache=False).summary()
    assert "cannot be answered" in text
    assert "No gap" not in text


def test_simulated_data_are_named_as_such(summary):
    real, made = {"name": "real", "simulated": False}, {"name": "made", "simulated": True}
    assert "simulated" not in summary([], inputs=[real])
    assert "The data of made are simulated" in summary([], inputs=[real, made])
    assert "These data are synthetic" in summary([], inputs=[real | {"release": {"kind": "synthetic"}}])


def test_escaping_text_loads_no_templates():
    code = "import sys; from wearaudit.report import for_terminal; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
