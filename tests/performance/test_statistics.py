"""Values against scikit-learn, statsmodels and dcurves, and against effects that were planted."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import r2_score, roc_auc_score

from wearaudit.performance import Scored, calibration_curve, net_benefit, performance_rows


def days(seed, n_people=120, n_days=15, slope=1.0, intercept=0.0):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), rng.integers(1, 2 * n_days, n_people))
    log_odds = rng.normal(size=n_people)[person] + rng.normal(size=len(person)) - 1
    label = rng.random(len(person)) < expit(intercept + slope * log_odds)
    return Scored.of(person, label, expit(log_odds))


def readings(seed, n_people=40, bias=0.0):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), rng.integers(1, 20, n_people))
    truth = 70 + 10 * rng.normal(size=n_people)[person] + 8 * rng.normal(size=len(person))
    error = bias + 3 * rng.normal(size=n_people)[person] + 4 * rng.normal(size=len(person))
    return Scored.of(person, truth, truth + error)


def rows_of(scored, **options):
    rows = performance_rows(scored, min_group=5, seed=0, **options)
    return {row.metric if row.condition is None else (row.metric, row.condition): row for row in rows}


@pytest.mark.parametrize("seed", range(3))
def test_discrimination_and_calibration_agree_with_peers(seed):
    scored = days(seed, slope=0.6, intercept=0.5)
    rows, label, log_odds = rows_of(scored), scored.label * 1.0, logit(scored.score)
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": scored.participant}}
    slope = sm.GLM(label, sm.add_constant(log_odds), sm.families.Binomial()).fit(**clustered)
    intercept = sm.GLM(label, np.ones(len(label)), sm.families.Binomial(), offset=log_odds).fit(**clustered)
    assert rows["auroc"].value == pytest.approx(roc_auc_score(label, scored.score), abs=1e-12)
    assert rows["calibration_ratio"].value == pytest.approx(label.sum() / scored.score.sum())
    for row, fit in ((rows["calibration_slope"], slope), (rows["calibration_intercept"], intercept)):
        assert row.value == pytest.approx(fit.params[-1], abs=1e-7)
        assert row.high - row.low == pytest.approx(2 * 1.96 * fit.bse[-1], rel=0.08)


def test_weights_act_as_repeated_rows():
    scored = days(0, n_people=60)
    times = np.random.default_rng(1).integers(1, 4, len(scored.label))
    repeated = rows_of(scored.take(np.repeat(np.arange(len(times)), times)))
    for metric, row in rows_of(scored.reweighted(times * 0.3)).items():
        assert (row.value, row.low) == pytest.approx((repeated[metric].value, repeated[metric].low)), metric


def test_the_smooth_curve_follows_a_planted_miscalibration():
    curve = list(calibration_curve(days(1, n_people=1500, slope=0.5, intercept=1)))
    assert len(curve) > 10
    for score, rate in curve:
        assert rate.value == pytest.approx(expit(1 + 0.5 * logit(score)), abs=0.025)


@pytest.mark.filterwarnings("ignore")
def test_net_benefit_agrees_with_dcurves():
    from dcurves import dca

    scored, thresholds = days(2), [0.05, 0.2, 0.5, 0.8]
    peer = dca(pd.DataFrame({"y": scored.label * 1, "p": scored.score}), "y", ["p"], thresholds=thresholds)
    ours = [net_benefit(scored, threshold).value for threshold in thresholds]
    assert ours == pytest.approx(peer[peer["model"] == "p"]["net_benefit"].tolist(), abs=1e-12)


def test_a_score_that_separates_the_labels_has_no_slope():
    label = np.arange(40) % 2 == 0
    rows = rows_of(Scored.of(range(40), label, np.where(label, 1.0, 0.0)))
    assert (rows["auroc"].value, rows["calibration_slope"].value) == (1, None)


def test_a_forests_scores_of_exactly_zero_do_not_decide_the_slope():
    scored = days(4, 600, intercept=-3)
    risk = expit(logit(scored.score) - 3)
    votes = Scored.of(scored.participant, scored.label, np.round(risk * 50) / 50)
    assert (votes.score == 0).mean() > 0.2
    assert rows_of(votes)["calibration_slope"].value == pytest.approx(1, abs=0.2)


def test_few_positive_participants_give_no_value():
    rows = rows_of(Scored.of(range(40), np.arange(40) < 4, np.linspace(0.9, 0.1, 40)))
    assert {row.value for row in rows.values()} == {None}


@pytest.mark.parametrize("seed", range(3))
def test_r2_and_limits_of_agreement_agree_with_peers(seed):
    scored = readings(seed, bias=2)
    rows, error = rows_of(scored), scored.score - scored.label
    anova = sm.stats.anova_lm(
        sm.formula.ols("e ~ C(p)", pd.DataFrame({"e": error, "p": scored.participant})).fit()
    )
    (between, within), counts = anova["mean_sq"], np.bincount(scored.participant)
    divisor = (counts.sum() ** 2 - counts @ counts) / ((len(counts) - 1) * counts.sum())
    spread = np.sqrt((between - within) / divisor + within)
    assert rows["r2"].value == pytest.approx(r2_score(scored.label, scored.score))
    assert rows["lower_limit_of_agreement"].value == pytest.approx(error.mean() - 1.96 * spread)
    assert rows["upper_limit_of_agreement"].value == pytest.approx(error.mean() + 1.96 * spread)


def test_one_reading_a_person_gives_the_classical_limits():
    error = np.random.default_rng(0).normal(size=50)
    rows = rows_of(Scored.of(range(50), np.arange(50.0), np.arange(50.0) + error))
    assert rows["upper_limit_of_agreement"].value == pytest.approx(error.mean() + 1.96 * error.std(ddof=1))
    assert "within_person_correlation" not in rows


def test_within_person_auroc_is_the_mean_of_each_participants_own():
    scored = days(3)
    own = [scored.take(scored.participant == code) for code in np.unique(scored.participant)]
    each = [roc_auc_score(rows.label, rows.score) for rows in own if 0 < rows.label.mean() < 1]
    row = rows_of(scored)["within_person_auroc"]
    assert (row.value, row.n_participants) == (pytest.approx(np.mean(each)), len(each))


def people(seed, n_people=600):
    rng = np.random.default_rng(seed)
    age, female, pulse = rng.uniform(20, 80, n_people), rng.random(n_people) < 0.5, rng.normal(size=n_people)
    demographic = (age - 50) / 15 - 0.7 * female
    label = rng.random(n_people) < expit(demographic + pulse - 0.5)
    return pl.DataFrame({"age": age, "sex": np.where(female, "f", "m")}), demographic, pulse, label


def test_adjusted_auroc_weighs_each_stratum_by_its_positives():
    adjust, demographic, pulse, label = people(0)
    stratum = (adjust["age"].to_numpy() // 5) * 2 + (adjust["sex"] == "f").to_numpy()
    mixed = [rows for code in np.unique(stratum) if 0 < label[rows := stratum == code].mean() < 1]
    each = [roc_auc_score(label[rows], (demographic + pulse)[rows]) for rows in mixed]
    found = rows_of(Scored.of(range(600), label, demographic + pulse), adjust=adjust)["adjusted_auroc"]
    assert found.value == pytest.approx(np.average(each, weights=[label[rows].sum() for rows in mixed]))


@pytest.mark.parametrize("seed", range(4))
def test_a_score_of_age_and_sex_adds_nothing_and_a_sound_one_does(seed):
    adjust, demographic, pulse, label = people(seed)
    shortcut = rows_of(Scored.of(range(600), label, expit(demographic)), adjust=adjust)
    sound = rows_of(Scored.of(range(600), label, expit(demographic + pulse)), adjust=adjust)
    assert shortcut["added_auroc"].high < 0.01 < sound["added_auroc"].low
    assert sound["baseline_auroc"].value == pytest.approx(roc_auc_score(label, demographic), abs=0.02)
    assert sound["combined_auroc"].value == pytest.approx(sound["auroc"].value, abs=0.02)


def test_a_predicted_number_that_only_knows_age_adds_nothing():
    adjust, demographic, pulse, _ = people(1)
    label = demographic + pulse + np.random.default_rng(9).normal(size=600)
    shortcut = rows_of(Scored.of(range(600), label, demographic), adjust=adjust)
    sound = rows_of(Scored.of(range(600), label, demographic + pulse), adjust=adjust)
    assert shortcut["added_r2"].high < 0.01 < sound["added_r2"].low
    assert sound["adjusted_correlation"].low < 0.5**0.5 < sound["adjusted_correlation"].high


def test_a_device_that_tells_nothing_is_no_shortcut():
    adjust, _, _, label = people(2)
    noise = Scored.of(range(600), label, np.random.default_rng(5).random(600))
    device = pl.DataFrame({"device": ["ring", "watch"] * 300})
    rows = rows_of(noise, adjust=adjust, shortcuts={"device": device})
    assert rows["added_auroc", "device"].band is None
    assert rows["added_auroc"].band is not None


def test_a_baseline_under_chance_adds_nothing_to_the_gain():
    gains = []
    for seed in range(6):
        scored = days(seed, n_people=30)
        age = np.random.default_rng(seed).uniform(20, 80, 30)[scored.participant]
        rows = rows_of(scored, adjust=pl.DataFrame({"age": age}))
        baseline = rows["baseline_auroc"].value
        assert rows["added_auroc"].value == pytest.approx(rows["combined_auroc"].value - max(baseline, 0.5))
        gains.append(baseline < 0.5)
    assert any(gains)


def test_a_score_of_earlier_outcomes_is_under_chance_within_short_records():
    rng = np.random.default_rng(0)
    outcomes = rng.random((800, 7)) < rng.uniform(0.1, 0.9, (800, 1))
    so_far = outcomes.cumsum(axis=1)[:, :-1] / np.arange(1, 7)
    scored = Scored.of(np.repeat(np.arange(800), 6), outcomes[:, 1:].ravel(), so_far.ravel())
    assert "earlier days" in rows_of(scored)["within_person_auroc"].note
    assert "within_person_auroc" not in rows_of(scored, reads_past_labels=True)
