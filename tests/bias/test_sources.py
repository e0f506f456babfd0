"""The statistics behind the seven sources, against independent implementations."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency, fisher_exact
from scipy.stats.contingency import association

from wearaudit.groups import paper_groups, rake
from wearaudit.stats import cramers_v, gini


def pairwise_gini(values, weights):
    pairs = np.outer(weights, weights) * (1 - np.eye(len(values)))
    return np.average(abs(values[:, None] - values), weights=pairs) / 2 / np.average(values, weights=weights)


def test_gini_and_its_influences_agree_with_all_pairs():
    rng = np.random.default_rng(0)
    values, weights = rng.integers(1, 9, 25) * 1000.0, rng.uniform(0.5, 2, 25)
    found = gini(values, weights, np.arange(25))
    without = [pairwise_gini(np.delete(values, at), np.delete(weights, at)) for at in range(25)]
    assert found.value == pytest.approx(pairwise_gini(values, weights))
    np.testing.assert_allclose(found.value - found.influence, without)


def test_gini_intervals_cover_the_truth_in_small_groups():
    # Draws from a gamma distribution of shape 2 have a Gini coefficient of exactly 3/8.
    draws = np.random.default_rng(1).gamma(2, size=(400, 25))
    intervals = np.array([gini(values, np.ones(25), np.arange(25)).interval for values in draws])
    assert intervals[:, 0].mean() == pytest.approx(0.375, abs=0.01)
    assert 0.92 <= np.mean((intervals[:, 1] < 0.375) & (intervals[:, 2] > 0.375)) <= 0.98


def test_device_association_agrees_with_scipy_on_a_large_table():
    table = np.array([[4000, 2000, 900], [2500, 3000, 1500]])
    interval, _ = cramers_v(table, seed=0)
    assert interval.low < interval.value == pytest.approx(association(table), abs=1e-3)
    assert interval.value < interval.high
    assert cramers_v(table // 100, seed=0)[1] == chi2_contingency(table // 100).pvalue


def test_a_sparse_table_gets_the_exact_test():
    table = np.array([[6, 1], [2, 5]])
    assert cramers_v(table, seed=0)[1] == pytest.approx(fisher_exact(table).pvalue, abs=0.01)
    assert cramers_v(np.array([[6, 0], [2, 0]]), seed=0)[0].value is None


def test_raking_meets_every_margin_and_leaves_unplaced_people_alone():
    rng = np.random.default_rng(2)
    sex = rng.integers(2, size=300)
    age = np.where(rng.random(300) < 0.5, sex, rng.integers(3, size=300))
    sex[0] = age[0] = -1
    margins = [(sex, np.array([0.2, 0.8])), (age, np.array([0.3, 0.3, 0.4]))]
    weight = rake(np.ones(300), margins)
    assert weight[0] == 1
    for codes, shares in margins:
        np.testing.assert_allclose(np.bincount(codes[1:], weight[1:]) / 299, shares, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "values", "groups"),
    [
        ("age", [64.9, 65.0], ["<65", "65+"]),
        ("age", ["18-64", "65-74", "75+"], ["<65", "65+", "65+"]),
        ("ethnicity", ["White", "Asian", "Declined"], ["white", "non-white", "unknown"]),
        ("sex", ["female", "male", "non-binary"], ["female", "male", "unknown"]),
        ("age", ["<30", ">=30"], None),
        ("bmi", ["<19", "21.0", ">=25"], None),
        ("ethnicity", ["1", "2"], None),
    ],
)
def test_the_papers_splits_are_made_only_where_the_values_allow(name, values, groups):
    found = paper_groups(pl.Series(name, values))
    assert (found if found is None else found.to_list()) == groups
