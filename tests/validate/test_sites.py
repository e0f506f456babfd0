"""Each site and period, and the range for a new site."""

import datetime

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, ndtri
from scipy.stats import t
from sklearn.metrics import roc_auc_score

from wearaudit.stats import auroc
from wearaudit.transfer import new_site_auroc

WEST = pl.col("site") == "west"


def sites(true_aurocs, rng, n_people=100):
    label = np.arange(n_people) < 0.4 * n_people
    scores = (2**0.5 * ndtri(true) * label + rng.normal(size=n_people) for true in true_aurocs)
    return [auroc(label, score, range(n_people)) for score in scores]


def test_pooling_agrees_with_weighted_least_squares_at_the_reml_variance():
    found = sites([0.6, 0.68, 0.75, 0.8, 0.88, 0.7], np.random.default_rng(0), 1000)
    values = np.array([site.value for site in found])
    variances = np.array([site.variance for site in found]) / (values * (1 - values)) ** 2
    contrasts = np.diff(np.eye(6), axis=0)

    def deviance(between):
        covariance, differences = (
            contrasts @ np.diag(variances + between) @ contrasts.T,
            np.diff(logit(values)),
        )
        return np.linalg.slogdet(covariance)[1] + differences @ np.linalg.solve(covariance, differences)

    between = minimize_scalar(deviance, bounds=(0, 5), method="bounded", options={"xatol": 1e-10}).x
    fit = sm.WLS(logit(values), np.ones(6), 1 / (variances + between)).fit()
    margin = t.ppf(0.975, 4) * np.sqrt(between + fit.bse[0] ** 2 / min(fit.scale, 1))
    assert new_site_auroc(found).interval == pytest.approx(
        expit(fit.params[0] + np.array([0, -margin, margin]))
    )


@pytest.mark.parametrize(("n_sites", "spread"), [(5, 0.5), (20, 0.15)])
def test_the_range_holds_a_new_site_nine_times_in_ten(n_sites, spread):
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        *seen, new = expit(1 + spread * rng.normal(size=n_sites + 1))
        _, low, high = new_site_auroc(sites(seen, rng)).interval
        held.append(low <= new <= high)
    assert np.mean(held) >= 0.9


def test_a_site_where_the_signal_fails_is_found_and_explained(make_days, validate, row):
    days = make_days(300)
    days = days.with_columns(ill=pl.when(WEST).then(pl.col("luck") < 0.7).otherwise("ill"))
    result = validate(days, site="site", features=["pulse", "age", "sex"])
    for (name,), own in days.group_by("site"):
        assert row(result, "auroc", target=name)["value"] == pytest.approx(
            roc_auc_score(own["ill"], own["risk"])
        )
    drop, concept = (row(result, metric, target="west") for metric in ("auroc_drop", "concept_part"))
    assert drop["finding"]
    assert concept["value"] == pytest.approx(drop["value"], abs=0.03)
    assert row(result, "calibration_ratio", target="west")["finding"]
    assert set(
        result.estimates.filter("finding", pl.col("section").str.starts_with("transfer"))["target"]
    ) == {"west"}
    assert row(result, "new_site_auroc")["low"] < 0.5 < row(result, "auroc")["low"]


def words_of(result):
    return " ".join(result.summary().split())


@pytest.mark.parametrize(("part", "change"), [("concept_part", "label"), ("covariate_part", "input")])
def test_the_larger_errors_of_a_number_at_one_site_are_explained(make_days, validate, row, part, change):
    days = make_days(300).filter(pl.col("site").is_in(["east", "west"]))
    days = days.with_columns(
        motion=pl.col("luck").pow(pl.when(WEST & (change == "input")).then(0.4).otherwise(1.5))
    )
    error = pl.col("noise") * pl.col("motion") * pl.when(WEST & (change == "label")).then(2).otherwise(1)
    result = validate(
        days.with_columns(reading=pl.col("pulse") + error),
        label="pulse",
        prediction="reading",
        site="site",
        features="motion",
    )
    whole, own = (row(result, name, target="west", condition="squared error") for name in ("r2_drop", part))
    assert own["value"] == pytest.approx(whole["value"], rel=0.2)
    assert "Not everywhere. At worst, the mean absolute error in west is" in words_of(result)
    assert "of the rise in squared error" in words_of(result) or change == "input"


def test_the_class_that_loses_most_at_a_site_is_explained(make_days, validate, row):
    days = make_days(300).with_columns(
        state=pl.when(pl.col("pulse") > 0.5)
        .then(pl.lit("ill"))
        .when(pl.col("noise") > 0)
        .then(pl.lit("rest"))
        .otherwise(pl.lit("walk")),
        p_ill=pl.when(WEST).then("luck").otherwise("pulse"),
        p_rest=pl.col("noise"),
        p_walk=-pl.col("noise"),
    )
    scores = ["p_ill", "p_rest", "p_walk"]
    result = validate(days, label="state", score=scores, site="site", features=["pulse", "noise"])
    assert row(result, "concept_part", target="west", task="class ill")["value"] == pytest.approx(
        0.5, abs=0.06
    )
    assert "of the drop for class ill, which loses most, is because" in words_of(result)


def test_risks_that_are_off_at_a_site_answer_the_question_of_transfer(days, validate):
    result = validate(
        days.with_columns(risk=pl.when(WEST).then(pl.col("risk") / 3).otherwise("risk")), site="site"
    )
    answer = words_of(result).partition("Transfer:")[2].partition("Privacy:")[0]
    for words in (
        "Not without recalibration. The model underestimates risk in west.",
        "with each other",
        "Confirmed",
    ):
        assert words in answer


def test_sites_that_differ_only_in_who_comes_there_show_no_drop(days, validate):
    """Pooled over sites, the score gains from telling them apart. That gain is no drop at each."""
    moved = days["site"].replace_strict({"east": -2, "north": -1, "south": 1, "west": 2}) + days["pulse"]
    table = days.with_columns(risk=expit(moved.to_numpy())).with_columns(ill=pl.col("luck") < pl.col("risk"))
    drops = validate(table, site="site").estimates.filter(metric="auroc_drop")
    assert drops["value"].abs().max() < 0.05


def test_other_sites_are_set_against_the_test_people_of_the_training_site(make_days, validate, row):
    days = make_days(300).with_columns(split=pl.when(WEST & (pl.col("level") > 0)).then(pl.lit("Train")))
    result = validate(days, site="site", split="split")
    home, away = (row(result, "auroc", target=name)["value"] for name in ("west", "east"))
    assert row(result, "auroc_drop", target="east")["value"] == pytest.approx(home - away)
    assert row(result, "training_membership_auroc")["n_participants"] == days.filter(WEST)["id"].n_unique()


def test_a_site_of_two_people_is_in_no_row(days, validate, row):
    few = pl.col("id") < "person-00002"
    result = validate(
        days.with_columns(site=pl.when(few).then(pl.lit("island")).otherwise("site")), site="site"
    )
    rest = days.filter(~few)
    assert "island" not in result.to_json()
    assert row(result, "auroc")["value"] == pytest.approx(roc_auc_score(rest["ill"], rest["risk"]))


def test_a_model_that_decays_is_found_by_period(days, validate, row):
    late = pl.col("day") >= 15
    table = days.with_columns(
        date=pl.lit(datetime.date(2024, 1, 1)) + pl.duration(days=6 * pl.col("day")),
        risk=pl.when(late).then(pl.col("noise").abs() / 5).otherwise("risk"),
    )
    drops = validate(table, time="date").estimates.filter(metric="auroc_drop_over_time")
    assert drops["condition"].to_list() == ["2024-02", "2024-03", "2024-04"]
    assert drops["finding"].to_list() == [False, False, True]
    for spelling in (pl.col("date").dt.strftime("%d.%m.%Y"), pl.col("date").cast(pl.Int32) + 25_569):
        written = validate(table.with_columns(spelling), time="date")
        assert written.estimates.filter(metric="auroc_drop_over_time").equals(drops)
    assert row(validate(table, time="day"), "auroc_drop_over_time", condition="day 15 to 19")["finding"]


def test_the_people_that_a_validation_needs_give_that_precision(make_days, validate, row):
    needed = row(validate(make_days(1500, 1)), "validation_participants")["value"]
    found = [row(validate(make_days(int(needed), 1, seed)), "auroc") for seed in range(5)]
    assert np.mean([(one["high"] - one["low"]) / 2 for one in found]) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("time", [None, "day"])
def test_a_site_cannot_be_subtracted_from_a_group(make_days, validate, time):
    """The north is the women and three men, who are too many of these people to be left out."""
    days = make_days(24, 10).with_columns(number=pl.col("id").rank("dense"))
    table = days.with_columns(
        sex=pl.when(pl.col("number") <= 10).then(pl.lit("female")).otherwise(pl.lit("male")),
        site=pl.when(pl.col("number") <= 13).then(pl.lit("north")).otherwise(pl.lit("south")),
    )
    found = validate(table, label="pulse", prediction="noise", groups="sex", site="site", time=time).estimates
    shown = found.filter(pl.col("value").is_not_null())
    assert shown["target"].is_null().all() or shown.filter(attribute="sex").is_empty()
    assert shown["target"].count() or len(shown.filter(attribute="sex"))
