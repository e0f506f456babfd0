import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import wearaudit
from wearaudit.features import baseline_features
from wearaudit.performance import Scored
from wearaudit.transfer._alerts import episode_rows

AB = {"study": "a", "target": "b"}


@pytest.fixture(scope="module")
def mayer(shared):
    return [wearaudit.read(shared / "mayer" / name) for name in ("interns", "stanford", "students")]


@pytest.fixture(scope="module")
def on_mayer(audit, mayer):
    return audit(*mayer, models=["boosted", "adaptive"])


def test_adaptive_beats_the_papers_model_on_real_studies(on_mayer):
    paper, ours = (on_mayer.rows("matrix", "auroc", model=model) for model in ("boosted", "adaptive"))
    assert paper.height == 9
    assert ours["n_participants"].equals(paper["n_participants"])
    assert ours["value"].mean() - paper["value"].mean() >= 0.04


def test_one_intern_is_recorded_twice_and_nobody_is_in_two_real_studies(on_mayer):
    shares = on_mayer.rows("duplicates", "duplicate_share")
    assert shares.height == 7
    assert shares.filter(pl.col("value") > 0).select("study", "target", "value").rows() == [
        ("interns", "interns", 1 / 31)
    ]


def test_a_cell_is_the_papers_recipe_in_scikit_learn(on_mayer, mayer):
    source, target = (
        baseline_features(study.daily(), ["resting_heart_rate", "steps"])
        .join(study.labels(), on=["participant", "day"], maintain_order="left")
        .drop_nulls()
        .drop("participant", "day")
        .to_numpy()
        for study in mayer[1:]
    )
    model = HistGradientBoostingClassifier(l2_regularization=0.2, early_stopping=False)
    score = model.fit(source[:, :-1], source[:, -1]).decision_function(target[:, :-1])
    for metric, peer in (("auroc", roc_auc_score), ("average_precision", average_precision_score)):
        ours = on_mayer.value("matrix", metric, study="stanford", target="students", model="boosted")
        assert ours == pytest.approx(peer(target[:, -1], score), abs=0.02)


def test_mean_others_and_percent_drop_are_those_of_the_paper(on_mayer):
    row = {"study": "stanford", "model": "boosted"}
    within, *others = (
        on_mayer.value("matrix", "auroc", target=target, **row)
        for target in ("stanford", "interns", "students")
    )
    assert on_mayer.value("matrix", "mean_others", **row) == pytest.approx(np.mean(others))
    drop = on_mayer.row("matrix", "percent_drop", **row)
    assert drop["value"] == pytest.approx(100 * (within - np.mean(others)) / within)
    assert drop["low"] < drop["value"] < drop["high"]


def test_planted_shifts_are_told_apart_in_a_whole_audit(audit, study):
    size = {"participants": 1000, "days": 60, "prevalence": 0.2}
    source = study("a", 1, **size)
    for seed, planted, share in ((2, {"covariate_shift": 1.0}, 0), (3, {"concept_shift": 0.6}, 1)):
        found = audit(source, study("b", seed, **size, **planted), analyses=["shift"])
        assert found.row("shift", "auroc_drop", **AB)["low"] > 0
        assert found.value("shift", "concept_share", **AB) == pytest.approx(share, abs=0.15)


def test_a_reversed_illness_is_a_gap_and_a_harder_study_is_not(audit, study):
    reversed_, harder = (audit(study("a", 1), study("b", 2, illness_effect=size)) for size in (-1.5, 0.5))
    assert reversed_.row("matrix", "auroc_gap", **AB)["finding"]
    assert harder.row("shift", "auroc_drop", **AB)["low"] > 0
    assert harder.value("matrix", "auroc_gap", **AB) < 0.02


def test_a_model_that_memorises_gains_nothing_on_unrelated_labels(audit, study):
    found = audit(study("a", 1, concept_shift=1.0), estimator=KNeighborsClassifier(1))
    assert found.value("matrix", "auroc", model="custom") == pytest.approx(0.5, abs=0.04)


def test_an_estimator_without_probabilities_gets_no_calibration(audit, study):
    found = audit(study("a", 1), study("b", 2), estimator=LinearSVC(), analyses=["shift"])
    assert found.value("matrix", "auroc", model="custom", **AB) > 0.8
    assert set(found.rows("shift", "calibration_ratio")["model"]) == {"logistic"}


def test_an_unknown_column_cannot_leak_the_label(audit, study, remade):
    plain = study("a", 1)
    leak = plain.labels().select(
        "participant", date=pl.col("day").cast(pl.Date), copy=pl.col("illness") + 0.0
    )
    leak = leak.with_columns(pl.col("copy") + np.random.default_rng(0).normal(0, 0.01, leak.height))
    leaky = remade(plain, daily=lambda daily: daily.join(leak, on=["participant", "date"]))
    assert_frame_equal(audit(leaky, analyses=["signals"]).table, audit(plain, analyses=["signals"]).table)
    assert audit(leaky, signals=["copy"]).value("matrix", "auroc") > 0.7


def test_days_not_asked_are_left_out(audit, study, remade):
    unasked = pl.when((pl.col("illness") == 1) | (pl.col("date").dt.day() % 2 == 0)).then("illness")
    half = remade(study("a", 1), labels=lambda labels: labels.with_columns(unasked))
    ratio = audit(half).value("matrix", "prevalence") / audit(study("a", 1)).value("matrix", "prevalence")
    assert ratio == pytest.approx(1.85, abs=0.15)


def test_sampled_days_and_people_give_the_same_answer_and_say_so(audit, study):
    large = study("a", 1, participants=1000, days=60, prevalence=0.2)
    whole, sampled = audit(large), audit(large, max_rows=4000, max_days=40_000)
    for metric in ("auroc", "average_precision", "prevalence"):
        row = sampled.row("matrix", metric)
        assert row["low"] < whole.value("matrix", metric) < row["high"]
    assert sampled.value("matrix", "auroc") == pytest.approx(whole.value("matrix", "auroc"), abs=0.02)
    assert "of the 1,000 participants" in sampled.row("matrix", "auroc")["note"]
    assert whole.row("matrix", "auroc")["note"] is None


def test_buckets_do_not_change_the_estimates(audit, study, remade):
    one, many = (remade(study("a", 1), bucket_rows=rows) for rows in (10**6, 1500))
    assert len(many.buckets) > 2
    options = {"analyses": ["compare", "alerts", "groups"], "max_days": 3000, "max_rows": 1000}
    assert_frame_equal(audit(one, **options).table, audit(many, **options).table)


def test_alerts_keep_their_rate_at_home_and_beat_chance_only_with_a_signal(audit, study):
    found = audit(study("a", 1), study("b", 2, illness_effect=0), analyses=["alerts"])
    home = {"study": "a", "target": "a"}
    assert found.value("alerts", "false_alerts_per_month", **home) == pytest.approx(0.05 * 30.4, abs=0.2)
    assert found.row("alerts", "episodes_caught_above_chance", **home)["low"] > 0.3
    away = found.row("alerts", "episodes_caught_above_chance", **AB)
    assert away["low"] < 0 < away["high"]


def test_episodes_and_chance_by_hand():
    label = np.array([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1, 1], dtype=bool)
    alerts = np.array([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0], dtype=bool)
    days = Scored(np.repeat([0, 1], [8, 5]), label, np.zeros(13), np.ones(13))
    day = np.array([1, 2, 3, 4, 5, 6, 30, 31, 1, 2, 3, 4, 5])
    found = {row.metric: row.value for row in episode_rows(days, day, alerts, {"section": "transfer.alerts"})}
    assert found["false_alerts_per_month"] == pytest.approx(30.4375 / 7)
    assert found["episodes_caught"] == pytest.approx(1 / 3)
    assert found["episodes_caught_by_chance"] == pytest.approx(1 / 5)


def test_an_unlabelled_target_gets_its_covariate_shift_and_alert_rate(audit, study):
    found = audit(study("a", 1), study("b", 2, prevalence=0), analyses=["shift", "alerts"])
    assert found.value("alerts", "alert_rate", **AB) < found.value(
        "alerts", "alert_rate", study="a", target="a"
    )
    assert found.value("shift", "overlap", **AB) > 0.7
    assert found.rows("matrix", "auroc", target="b").is_empty()


@pytest.mark.parametrize(
    "odd", [{"days": 10}, {"participants": 2}, {"participants": 7, "days": 22}, {"prevalence": 0.0001}]
)
def test_a_thin_study_stops_no_other(audit, study, odd):
    every = wearaudit.Config().transfer.analyses
    models = ["adaptive", "nightsignal"]
    found = audit(study("a", 1, 20), study("b", 2, **odd), analyses=every, models=models, search_windows=[])
    assert found.value("matrix", "auroc", study="a", target="a", model="adaptive") > 0.7
    assert found.rows("matrix", "auroc", target="b")["value"].count() == 0


def test_studies_without_a_common_signal_are_each_modelled(audit, study, remade):
    first = remade(study("a", 1), daily=lambda daily: daily.select("participant", "date", "steps"))
    second = remade(study("b", 2), daily=lambda daily: daily.drop("steps"))
    found = audit(first, second, models=["logistic", "nightsignal"])
    assert found.rows("matrix", "auroc", model="logistic").select("study", "target").rows() == [
        ("a", "a"),
        ("b", "b"),
    ]
    assert any("NightSignal" in skip.reason for skip in found.skipped)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": ["flu"]}, "Found: activity, illness"),
        ({"signals": ["pulse"]}, "no study has"),
        ({"window": 4}, "min_baseline_days"),
        ({"models": ["boosted", "boosted"]}, "twice"),
        ({"limits": {"steps": [5, 1]}}, "Swap"),
    ],
)
def test_bad_settings_are_refused(audit, study, settings, message):
    with pytest.raises(wearaudit.InputError, match=message):
        audit(study("a", 1), **settings)
