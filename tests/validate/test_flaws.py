"""Each planted flaw is found, and comes first; a sound model has none."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

GROUPS = ["sex", "age"]
TRAIN, TEST = pl.lit("train"), pl.lit("test")
BY_PERSON = pl.when(pl.col("id") < "person-00100").then(TRAIN).otherwise(TEST).alias("split")


def first_finding(result):
    return " ".join(re.search(r"\n  1\. (.*?)\[", result.summary(), re.S)[1].split())


def flaws(result):
    return result.estimates.filter("finding", section="performance.shortcuts")["metric"].to_list()


def relabelled(days, log_odds):
    """Make the label follow some log odds, and the score know those alone."""
    risk = expit(np.asarray(log_odds, float))
    return days.with_columns(risk=risk, ill=days["luck"] < risk)


def test_people_on_both_sides_of_the_split_come_first(days, validate, row):
    both = (pl.col("day") < 5) & (pl.col("id") < "person-00050")
    leaked = days.with_columns(split=pl.when(both).then(TRAIN).otherwise(TEST))
    result = validate(leaked, split="split", groups=GROUPS, threshold=0.3)
    assert row(result, "leaked_share")["value"] == 0.25
    assert row(result, "auroc", condition="new people")["n_participants"] == 150
    assert "also in training" in first_finding(result)


def test_a_score_of_age_and_sex_comes_first(days, validate):
    result = validate(days, score="demographic", groups=GROUPS, threshold=0)
    assert "told from age and sex" in first_finding(result)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_study_shows_that_a_regression_or_a_forest_knows_only_age_and_sex(make_days, validate, seed):
    few = make_days(20, 10, seed).with_columns(risk=pl.col("demographic").map_batches(expit).round(3))
    assert "added_auroc" in flaws(validate(few, adjust=GROUPS))
    table = make_days(60, 10, seed).with_columns(female=pl.col("sex") == "female")
    inputs = table["age", "female"].to_numpy()
    forest = RandomForestClassifier(10, random_state=0).fit(inputs, table["ill"])
    assert "added_auroc" in flaws(validate(table, model=forest, features=["age", "female"], adjust=GROUPS))


def test_a_rare_alarm_or_a_few_people_are_not_taken_for_a_score_of_age(make_days, validate, row):
    table = make_days(40, 1).with_columns(risk=(pl.col("pulse").rank() > 37).cast(pl.Float64))
    assert row(validate(table, adjust=GROUPS), "added_auroc")["high"] > 0.01
    table = make_days(20, 10).with_columns(risk=pl.col("level"), ward=pl.col("id"))
    assert row(validate(table, adjust="ward"), "added_auroc")["high"] > 0.01


def test_a_score_of_the_device_comes_first(days, validate):
    ring = days["level"] > 0
    table = relabelled(days, np.where(ring, 1, -1)).with_columns(device=np.where(ring, "ring", "watch"))
    assert "told from device" in first_finding(validate(table, groups=GROUPS))


def test_a_score_of_the_days_recorded_comes_first(make_days, validate):
    days = make_days(400, 30)
    n_days = (15 + 6 * days["level"]).clip(2, 30).round()
    table = relabelled(days, (15 - n_days) / 5).filter(days["day"] < n_days)
    assert "told from rows recorded" in first_finding(validate(table, groups=GROUPS))


def test_a_score_of_the_hours_worn_comes_first(days, validate):
    table = relabelled(days, days["noise"] - 1).with_columns(wear_hours=16 - 2 * pl.col("noise"))
    assert "told from wear hours" in first_finding(validate(table, groups=GROUPS))


def test_a_score_that_knows_the_person_and_not_the_day_comes_first(days, validate, row):
    table = relabelled(days, 1.5 * days["level"]).with_columns(
        pl.col("risk") * (1 - pl.col("noise").abs() / 50)
    )
    result = validate(table, groups=GROUPS)
    assert row(result, "auroc")["low"] > 0.7
    assert "does not tell a person's positive days" in first_finding(result)


def test_a_few_people_show_that_a_score_never_moves_within_them(make_days, validate):
    days = make_days(20)
    result = validate(relabelled(days, 1.5 * days["level"]))
    assert "does not tell a person's positive days" in first_finding(result)


def test_a_sound_model_has_no_flaw(make_days, validate):
    for seed in range(20):
        assert not flaws(validate(make_days(30 + 5 * seed, 12, seed), adjust=GROUPS))


def test_a_device_that_reads_too_high_for_everyone_fails(days, validate, row):
    readings = days.with_columns(true=100 + 40 * pl.col("pulse")).with_columns(
        device_reading=pl.col("true") + 25 + 3 * pl.col("noise") * (1 + (pl.col("sex") == "female"))
    )
    result = validate(readings, label="true", prediction="device_reading", groups=["sex"])
    assert row(result, "r2")["verdict"] == "within"
    assert row(result, "mean_error")["finding"]
    assert "too high" in first_finding(result)
    for group, spread in (("female", 6), ("male", 3)):
        upper = row(result, "upper_limit_of_agreement", attribute="sex", group=group)
        assert upper["value"] == pytest.approx(25 + 1.96 * spread, abs=0.6)
    tolerant = validate(readings, label="true", prediction="device_reading", tolerance=30)
    assert "Its mean error is 25." in " ".join(tolerant.summary().split())
    assert row(tolerant, "mean_error")["verdict"] == "within"
    assert row(tolerant, "upper_limit_of_agreement")["verdict"] == "outside"


def test_an_overfitted_forest_gives_away_its_training_set(days, validate, row):
    table, features = days.with_columns(BY_PERSON), ["age", "pulse", "noise"]
    train = table.filter(split="train")
    forest = RandomForestClassifier(20, random_state=0).fit(train[features].to_numpy(), train["ill"])
    result = validate(table, model=forest, features=features, split="split")
    assert row(result, "training_membership_auroc")["finding"]
    assert row(result, "training_people_found")["value"] > 0.9


def test_a_model_that_ignores_its_training_set_is_at_chance(make_days, validate, row):
    tables = [make_days(n_days=10, seed=seed).with_columns(BY_PERSON) for seed in range(8)]
    found = [row(validate(table, split="split"), "training_membership_auroc") for table in tables]
    assert np.mean([one["value"] for one in found]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("embeddings", [None, "noise"])
def test_a_model_that_only_suits_its_own_site_is_not_said_to_remember(days, validate, row, embeddings):
    home = pl.col("site") == "west"
    table = days.with_columns(
        split=pl.when(home).then(TRAIN), ill=pl.when(home).then("ill").otherwise(~pl.col("ill"))
    )
    result = validate(table, split="split", site="site", embeddings=embeddings)
    attack = row(result, "training_membership_auroc")
    assert attack["low"] > 0.8
    assert attack["verdict"] is None
    answer = " ".join(result.summary().split()).partition("Privacy:")[2].partition("Findings:")[0]
    assert "may reflect the sites" in answer
    assert not re.search("Within range|Confirmed", answer)


def test_a_lower_base_rate_in_training_is_not_taken_for_memory(make_days, validate, row):
    table = make_days(600, 10).with_columns(
        split=pl.when(pl.col("id") < "person-00300").then(TRAIN), risk=expit(pl.col("noise") / 4 - 2)
    )
    table = table.with_columns(
        ill=pl.col("luck") < pl.when(pl.col("split") == "train").then(0.1).otherwise(0.3)
    )
    assert row(validate(table, split="split"), "training_membership_auroc")["value"] == pytest.approx(
        0.5, abs=0.06
    )


def embedded(days, *, personal):
    rng = np.random.default_rng(1)
    vectors = rng.normal(size=(len(days), 12))
    if personal:
        vectors += np.repeat(rng.normal(size=(200, 12)), 20, axis=0)
        vectors[:, 0] += 4 * (days["sex"] == "female").to_numpy()
        vectors[:, 1] += 2 * days["ill"].to_numpy()
    return days.with_columns(
        **{f"e{at}": column for at, column in enumerate(vectors.T)}, email=pl.lit("none")
    )


@pytest.mark.parametrize("personal", [True, False])
def test_embeddings_are_attacked_for_the_person_and_their_attributes(days, validate, row, personal):
    result = validate(embedded(days, personal=personal), embeddings="e*", groups=["sex"])
    recognised = row(result, "top1_accuracy", model="best", variant="7 known rows")
    assert recognised["verdict"] == ("outside" if personal else "within")
    assert row(result, "inference_auroc", attribute="sex")["verdict"] == recognised["verdict"]
    assert (row(result, "inference_auroc", attribute="ill (the label)")["low"] > 0.6) == personal


def test_terms_that_forbid_linkage_stop_every_attack(days, validate, tmp_path):
    import wearaudit

    table = embedded(days, personal=True).with_columns(BY_PERSON)
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "study.toml").write_text("allow_linkage = false\n")
    days.select(participant="id", day="day", steps=5000 + pl.col("luck") * 900).write_csv(
        tmp_path / "study" / "daily.csv"
    )
    study = wearaudit.read(tmp_path / "study")
    table.write_parquet(tmp_path / "study" / "scores.parquet")
    for source, options in ((table, {"study": study}), (tmp_path / "study" / "scores.parquet", {})):
        result = validate(source, embeddings="e*", split="split", **options)
        assert not result.estimates["section"].str.starts_with("privacy").any()
        assert any("forbid" in skip.reason for skip in result.skipped)
