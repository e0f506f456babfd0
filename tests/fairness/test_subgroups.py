"""The search for the worst-served subgroup."""

import re

import numpy as np
import polars as pl

import wearaudit


def spoiled(table, where):
    """Toss a coin for the predictions of some rows."""
    coin = np.random.default_rng(0).integers(2, size=len(table))
    return table.with_columns(p=pl.when(where).then(coin).otherwise("p"))


def worst(estimates):
    return estimates.filter(section="bias.subgroups", metric="error_rate_ratio").row(0, named=True)


def test_a_planted_intersection_is_found_and_confirmed(make_days, audit):
    table = spoiled(make_days(500), (pl.col("sex") == "female") & (pl.col("site") == "west"))
    row = worst(audit(table, groups=["sex", "site", "age"], intersections=True))
    assert (row["group"], row["verdict"]) == ("sex female and site west", "outside")


def test_wear_defines_the_subgroup_where_there_are_no_attributes(make_days, audit):
    row = worst(audit(spoiled(make_days(400), pl.col("hours") < 9), groups=None, features="hours"))
    assert row["group"].startswith("mean hours under")
    assert row["verdict"] == "outside"


def test_two_bounds_on_one_feature_read_as_one_range(make_days, audit):
    table = spoiled(make_days(400), pl.col("hours").is_between(9, 14))
    row = worst(audit(table, groups=None, features="hours"))
    assert re.fullmatch(r"mean hours at least \d+ and under \d+", row["group"])


def test_without_an_effect_the_confirmed_gap_averages_zero(make_days, audit):
    gaps = []
    for seed in range(20):
        found = audit(make_days(100, seed=seed), groups=None, features=["hours", "age", "w"], seed=seed)
        assert worst(found)["verdict"] != "outside"
        gaps.append(found.filter(metric="error_rate_difference")["value"][0])
    gaps = pl.Series(gaps).drop_nulls()
    assert abs(gaps.mean()) < 2.5 * gaps.std() / len(gaps) ** 0.5


def test_only_people_who_were_not_searched_are_counted(make_days, audit):
    found = audit(make_days(200), groups=None, features="hours")
    assert found.filter(section="bias.subgroups", metric="error_rate")["n_participants"].sum() == 100


def test_a_small_study_is_told_what_a_search_needs(make_days):
    options = {"participant": "id", "label": "y", "prediction": "p", "groups": "sex", "features": "hours"}
    (skipped,) = wearaudit.fairness(make_days(20), **options).skipped
    assert "32 people" in skipped.remedy
