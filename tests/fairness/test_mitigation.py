"""Mitigations on a study in which one feature stands in for sex."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import wearaudit
from wearaudit import InputError
from wearaudit.bias.metrics import Criteria
from wearaudit.bias.mitigation import (
    METHODS,
    MitigationSettings,
    Mitigator,
    TrainingRows,
    mitigation_rows,
    resampled_rows,
    reweighing_weights,
)
from wearaudit.execution import Runner


def study(n_people=200, seed=0):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), 6)
    male = person % 5 < 3
    signal, noise, blur = rng.normal(size=(3, len(person)))
    columns = {
        "id": person,
        "sex": np.where(male, "male", "female"),
        "signal": signal,
        "stride": male + blur / 4,
    }
    return pl.DataFrame(columns | {"y": signal + 1.2 * male + noise * 0.8 > 0.7, "noise": noise})


def mitigate(table, **options):
    usual = {"participant": "id", "label": "y", "features": ["signal", "stride"], "group": "sex"}
    return wearaudit.mitigate(table, **usual | {"estimator": LogisticRegression()} | options)


@pytest.fixture(scope="module")
def trial():
    return mitigate(study(), benefit=True)


def test_reweighing_gives_the_german_credit_weights():
    counts = [110, 80, 590, 220]
    weights = reweighing_weights(np.repeat([1, 0, 1, 0], counts), np.repeat(list("yyoo"), counts))
    assert weights[np.cumsum(counts) - 1] == pytest.approx([1.209091, 0.7125, 0.961017, 1.104545], abs=1e-6)


def test_resampling_draws_each_row_as_its_weight_says():
    weights = np.tile([0, 0.5, 1, 2.5], 100)
    copies = np.bincount(resampled_rows(weights, seed=0), minlength=400)
    assert copies.sum() == 400
    assert abs(copies - weights).max() < 1


@pytest.mark.parametrize("method", METHODS)
def test_each_method_narrows_the_gap_and_shows_its_cost(trial, pick, method):
    found = trial.result.estimates
    before, after = (pick(found, "disparity", condition=name) for name in ("unmitigated", method))
    assert after["high"] < before["low"]
    assert pick(found, "accuracy_change", condition=method)["high"] < 0
    assert pick(found, "levelling_down", condition=method)["value"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_the_fitted_model_serves_new_people_and_repeats_itself(trial, method):
    new, model = study(600, seed=1), trial.models[method]
    predicted = model.predict(new)
    plain, women = trial.models["unmitigated"].predict(new), (new["sex"] == "female").to_numpy()
    before, after = (abs(p[women].mean() - p[~women].mean()) for p in (plain, predicted))
    assert after < before / (2 if method in ("reweighing", "resampling") else 5)
    assert (predicted == new["y"].to_numpy()).mean() > 0.68
    assert (model.predict(new) == predicted).all()
    assert (model.predict(new.reverse().head(500)) == predicted[::-1][:500]).all()


@pytest.mark.parametrize("constraint", ["demographic_parity", "equalized_odds"])
def test_the_chances_of_group_thresholds_are_those_that_fairlearn_draws_from(constraint):
    table = study(60)
    features, group = table["signal", "stride"].to_numpy(), (table["sex"] == "male").cast(int).to_numpy()
    sample = TrainingRows(features, table["y"].cast(int).to_numpy(), table["id"].to_numpy(), group)
    model = Mitigator(sample, MitigationSettings(LogisticRegression(), constraint)).fit("thresholds", group)
    scores = np.tile(model.estimator.predict_proba(features)[:, 1:], (400, 1))
    drawn = model.optimizer.predict(scores, sensitive_features=np.tile(group, 400), random_state=0)
    chances = model.expected(features, group)
    tossed = (chances > 1e-9) & (chances < 1 - 1e-9)
    shares = drawn.reshape(400, -1).mean(axis=0)
    assert tossed.any()
    assert chances[~tossed] == pytest.approx(shares[~tossed])
    for chance in np.unique(chances[tossed]):
        assert (
            binomtest(
                round(400 * shares[chances == chance].sum()), 400 * (chances == chance).sum(), chance
            ).pvalue
            > 1e-3
        )


def test_a_new_group_is_refused_or_gets_the_stated_fallback(trial):
    new = study(20).with_columns(sex=pl.lit("diverse"))
    with pytest.raises(InputError, match="fallback=True"):
        trial.models["thresholds"].predict(new)
    expected = trial.models["unmitigated"].predict(new)
    assert expected.any()
    assert (trial.models["thresholds"].predict(new, fallback=True) == expected).all()


def test_thresholds_place_new_numbers_in_their_bands():
    table = study().with_columns(age=pl.when(sex="male").then(30).otherwise(70) + pl.col("id") % 10)
    model = mitigate(table, group="age", cuts=[50], methods="thresholds").models["thresholds"]
    assert (model.predict(table.with_columns(pl.col("age") + 0.5)) == model.predict(table)).all()


def test_parity_by_spoiling_the_better_served_group_is_flagged(pick):
    truth = pl.col("signal") + pl.when(sex="female").then(2 * pl.col("noise")).otherwise(0) > 0
    table = study().with_columns(y=truth)
    found = mitigate(table, methods="thresholds", constraint="equalized_odds").result.estimates
    flag = pick(found, "levelling_down", condition="thresholds")
    assert flag["value"] == 1
    assert "harms 'male'" in flag["note"]


def test_a_reduction_lowers_the_worse_error_of_a_regression(pick):
    slope = pl.when(pl.col("id") % 5 == 0).then(-1).otherwise(1)
    table = study().with_columns(y=1000 * (slope * pl.col("signal") + pl.col("noise") / 4), group=slope)
    trial = mitigate(table, group="group", features="signal", estimator=LinearRegression())
    found = trial.result.estimates
    assert pick(found, "root_mean_squared_error_change", "-1", condition="reduction")["high"] < -200
    assert "thresholds" not in trial.models
    assert "no threshold" in trial.result.skipped[0].reason
    assert abs(trial.models["reweighing"].predict(table)).max() > 500


def test_a_model_that_memorises_people_gains_nothing(pick):
    rng = np.random.default_rng(0)
    table = study().with_columns(
        y=np.repeat(rng.integers(2, size=200), 6), signal=np.repeat(rng.random(200), 6)
    )
    result = mitigate(table, features="signal", estimator=KNeighborsClassifier(1)).result
    assert result.estimates.filter(metric="accuracy")["value"].max() < 0.62
    assert sum("takes no sample weights" in skipped.reason for skipped in result.skipped) == 2


def test_an_audit_samples_people_reads_missing_values_and_gives_no_verdicts():
    table = study(400)
    features = table.select("signal", "stride").to_numpy().astype(np.float32)
    features[::7, 0] = np.nan
    groups = table.select("sex", participant="id").unique()
    arguments = (
        features,
        np.stack([table["y"].to_numpy()] * 2),
        table["id"],
        table["id"].to_numpy() % 2,
        groups,
    )
    options = {"seed": 0, "methods": ["reweighing"], "max_rows": 1200}
    rows = list(mitigation_rows(None, *arguments, Criteria(), Runner(), **options))
    assert {row.condition for row in rows} == {"unmitigated", "reweighing"}
    assert all(row.band is None and "200 of the 400 participants" in row.note for row in rows)


def test_the_default_reduction_narrows_the_gap_for_new_people():
    table, new = study(), study(600, seed=1)
    columns = (pl.col("sex") == "male").cast(int), pl.col("y").cast(int)
    (group, label), features = table.select(columns).to_numpy().T, table["signal", "stride"].to_numpy()
    sample = TrainingRows(features, label, table["id"].to_numpy(), group)
    mitigator = Mitigator(sample, MitigationSettings())
    male = (new["sex"] == "male").to_numpy()
    before, after = (
        model.predict(new["signal", "stride"].to_numpy(), male)
        for model in (mitigator.plain, mitigator.fit("reduction", group))
    )
    assert abs(after[male].mean() - after[~male].mean()) < (before[male].mean() - before[~male].mean()) / 4
    assert (after == new["y"].to_numpy()).mean() > 0.68


def test_a_group_with_one_label_is_skipped_not_crashed_on():
    trial = mitigate(study(40).with_columns(y=pl.col("y") & (pl.col("sex") == "male")))
    assert list(trial.models) == ["unmitigated"]
    assert len(trial.result.skipped) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"methods": "magic"},
        {"constraint": "none"},
        {"features": ["y"]},
        {"group": "signal"},
        {"threshold": 2},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        mitigate(study(20), **options)
