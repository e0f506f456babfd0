"""Groups, time, pooling, further signals, tuning and remedies, each with an effect planted and without."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

AB = {"study": "a", "target": "b"}


def unrelated(where):
    """Shuffle the labels of some rows, which leaves them no relation to the signals."""
    shuffled = pl.col("illness").shuffle(seed=0)
    return lambda labels: labels.with_columns(illness=pl.when(where).then(shuffled).otherwise("illness"))


def test_a_group_that_the_model_fails_is_found(audit, study, remade):
    plain = study("a", 1, 120)
    men = plain.participants.filter(sex="male")["participant"].implode()
    planted = remade(plain, labels=unrelated(pl.col("participant").is_in(men)))
    found, clean = (audit(cohort, analyses=["groups"]) for cohort in (planted, plain))
    gap = found.row("groups", "auroc_difference", attribute="sex")
    assert gap["finding"]
    assert gap["note"].endswith("less well for 'male' than for 'female'.")
    assert not clean.table["finding"].any()


def test_a_model_that_ages_is_found(audit, study, remade):
    plain = study("a", 1, 120)
    planted = remade(plain, labels=unrelated(pl.col("date") > dt.date(2023, 2, 15)))
    found, clean = (audit(cohort, analyses=["time"]).row("time", "auroc_drop") for cohort in (planted, plain))
    assert found["low"] > 0.2
    assert clean["low"] < 0 < clean["high"]


def test_day_numbers_never_define_a_split_in_time(audit, study, remade):
    def numbered(frame):
        return frame.with_columns(day=pl.col("date").cast(pl.Int32)).drop("date")

    found = audit(remade(study("a", 1), daily=numbered, labels=numbered), analyses=["time"])
    assert found.rows("time", "auroc").is_empty()
    assert "transfer.time" in {skip.section for skip in found.skipped}


def test_the_study_left_out_is_not_trained_on(audit, study):
    found = audit(study("a", 1), study("c", 3), study("b", 2, 120, illness_effect=-1.5), analyses=["pooling"])
    assert found.value("pooling", "auroc", target="b") < 0.25
    assert found.row("pooling", "auroc_gap", target="b")["low"] > 0.4


def test_a_signal_that_only_one_study_has_counts_in_its_full_set(audit, study, remade):
    poorer = remade(
        study("b", 2), daily=lambda daily: daily.with_columns(resting_heart_rate=None, heart_rate=None)
    )
    found = audit(study("a", 1), poorer, analyses=["signals"])
    gain = found.row("signals", "auroc_gain", study="a")
    assert gain["low"] > 0.03
    assert "resting_heart_rate" in gain["note"]


def test_the_search_leaves_a_baseline_that_the_illness_contaminates(audit, study):
    poor = {"window": 3, "offset": 1, "min_baseline_days": 2, "search_windows": [14], "search_offsets": [7]}
    found = audit(study("a", 1), study("b", 2), analyses=["tuning"], **poor)
    gain = found.row("tuning", "auroc_gain", study="a")
    assert gain["low"] > 0.03
    assert "window 14, offset 7" in gain["note"]
    assert found.value("tuning", "auroc_gap", **AB) == pytest.approx(0)


def test_a_nested_search_does_not_credit_itself_with_the_luckiest_setting(audit, study):
    searches = [audit(study("a", seed, 30, concept_shift=1.0), analyses=["tuning"]) for seed in range(3)]
    nested = [found.value("tuning", "auroc", group=None) for found in searches]
    luckiest = [found.rows("tuning", "auroc").drop_nulls("group")["value"].max() for found in searches]
    assert np.mean(nested) < np.mean(luckiest) - 0.01


@pytest.fixture(scope="module")
def reversed_target(audit, study):
    return audit(study("a", 1, 30), study("b", 2, 90, illness_effect=-1.5), analyses=["remedies"])


def test_only_labels_mend_concept_shift(reversed_target):
    def gain(remedy):
        return reversed_target.value("remedies", "auroc_gain", condition=remedy, **AB)

    assert gain("pooling") > 0.4
    assert max(abs(gain("importance weighting")), abs(gain("normalisation"))) < 0.05


def test_the_curve_says_how_many_people_recover_the_loss(reversed_target):
    curve = reversed_target.rows("recovery", "auroc", group="with the source", **AB)
    assert curve["position"].to_list() == [0, 5, 11, 26, 60]
    assert curve["value"][0] < 0.25 < 0.75 < curve["value"][-1]
    assert reversed_target.value("recovery", "people_to_recover", group="target alone", **AB) <= 26


def test_recalibration_mends_a_change_of_prevalence_where_there_is_no_loss_to_recover(audit, study):
    found = audit(study("a", 1, prevalence=0.04), study("b", 2, prevalence=0.2), analyses=["remedies"])
    assert found.row("remedies", "calibration_ratio", condition="no remedy", **AB)["low"] > 2
    assert found.value("remedies", "calibration_ratio", condition="recalibration", **AB) == pytest.approx(
        1, abs=0.1
    )
    assert found.row("remedies", "log_loss_gain", **AB)["low"] > 0
    assert found.rows("recovery", "people_to_recover", **AB)["value"].count() == 0


def test_weighting_and_normalisation_mend_the_shifts_that_they_are_for():
    from wearaudit.models import Learner
    from wearaudit.transfer._days import StudyRows
    from wearaudit.transfer._remedies import _fold_mean, _Trial

    def days(seed, centre, scale=1.0):
        rng = np.random.default_rng(seed)
        x, person = rng.normal([centre, 0], 1, (3000, 2)), np.arange(3000) // 20 + 1000 * seed
        label = x[:, 0] ** 2 + x[:, 1] + rng.logistic(size=3000) > 3
        return StudyRows(person, person, label, np.ones(3000), person[None] % 3, {"table": x * [1, scale]})

    for target, remedy in ((days(1, 1.0), "importance weighting"), (days(1, -1.0, 20), "normalisation")):
        scores = _Trial(Learner.linear(), days(0, -1.0), target, [], 0).run()
        assert _fold_mean(target, scores[remedy]).value > _fold_mean(target, scores["none"]).value + 0.1


def test_by_default_a_model_gets_the_remedies_that_its_fault_calls_for(audit, study):
    def tried(target):
        found = audit(study("a", 1, 120), target, analyses=["shift", "needed_remedies"])
        return set(found.table.filter(section="transfer.remedies", **AB)["condition"])

    assert tried(study("b", 2, 120)) == set()
    assert tried(study("b", 2, 120, prevalence=0.04)) == {"no remedy", "recalibration"}
    assert tried(study("b", 2, 120, concept_shift=1.0)) > {"no remedy", "pooling", "normalisation"}
