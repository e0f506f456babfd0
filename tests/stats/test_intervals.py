import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from wearaudit.stats import (
    Band,
    Interval,
    change,
    difference,
    linear_combination,
    logarithm,
    mean_interval,
    participants_needed,
    ratio,
    ratio_of_sums,
    wilson_interval,
)

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.normal(5, 1, (2, 15))
counts = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).filter(any), min_size=1, max_size=8)


def rate_interval(hits, days):
    return ratio_of_sums(hits, days).interval


def share(pairs, offset=0):
    hits, misses = np.array(pairs).T
    return ratio_of_sums(hits, hits + misses, np.arange(len(pairs)) + offset)


def mean(values):
    return ratio_of_sums(values, np.ones(len(values)), scale="real")


@pytest.mark.parametrize(("k", "n"), [(1, 4), (0, 9), (9, 9), (37, 120)])
def test_wilson_agrees_with_statsmodels(k, n):
    assert wilson_interval(k, n)[1:] == pytest.approx(proportion_confint(k, n, method="wilson"))


def test_a_mean_gets_students_interval():
    expected = stats.ttest_1samp(FIRST, 0).confidence_interval()
    assert mean_interval([*FIRST, np.nan])[1:] == pytest.approx(tuple(expected))


def test_a_paired_change_gets_the_paired_t_interval():
    expected = tuple(stats.ttest_rel(FIRST, SECOND).confidence_interval())
    assert linear_combination((1, mean(FIRST)), (-1, mean(SECOND))).interval[1:] == pytest.approx(expected)
    assert difference(mean(FIRST), mean(SECOND)).interval[1:] == pytest.approx(expected)


def test_the_variance_is_that_of_leaving_each_person_out():
    days = np.arange(1, 16)
    hits = np.random.default_rng(1).binomial(days, 0.4)
    without = (hits.sum() - hits) / (days.sum() - days)
    assert ratio_of_sums(hits, days).variance == pytest.approx(14 * without.var())


def test_the_variance_is_close_to_a_cluster_robust_regressions():
    rng = np.random.default_rng(2)
    person = np.repeat(np.arange(400), rng.integers(5, 30, 400))
    hit = (rng.random(len(person)) < rng.random(400)[person]) * 1.0
    peer = sm.OLS(hit, np.ones(len(hit))).fit(cov_type="cluster", cov_kwds={"groups": person})
    ours = ratio_of_sums(np.bincount(person, hit), np.bincount(person))
    assert ours.variance == pytest.approx(peer.bse[0] ** 2, rel=0.01)


def test_with_one_row_a_person_gaps_approach_the_textbook_intervals():
    a, b = share([(1, 0)] * 300 + [(0, 1)] * 700), share([(1, 0)] * 450 + [(0, 1)] * 450, 1000)
    for ours, compare, method in [(difference, "diff", "newcomb"), (ratio, "ratio", "score")]:
        expected = confint_proportions_2indep(300, 1000, 450, 900, compare=compare, method=method)
        assert ours(a, b).interval[1:] == pytest.approx(expected, abs=1e-3)


@given(counts)
def test_a_rate_never_has_an_interval_without_width(pairs):
    value, low, high = share(pairs).interval
    assert 0 <= low <= value + 1e-12 <= high + 2e-12 <= 1 + 2e-12
    assert high > low


@given(counts, counts)
def test_swapping_groups_mirrors_the_gaps(first, second):
    a, b = share(first), share(second, 100)
    value, low, high = difference(a, b).interval
    assert -1 - 1e-9 <= low < high <= 1 + 1e-9
    assert difference(b, a).interval == pytest.approx((-value, -high, -low))
    if a.value and b.value:
        value, low, high = ratio(a, b).interval
        assert low <= value <= high
        assert ratio(b, a).interval == pytest.approx((1 / value, 1 / high, 1 / low))


def test_unanimous_people_count_as_one_trial_each():
    assert rate_interval([0] * 20, [100] * 20) == rate_interval([0] * 20, [1] * 20)
    assert 0.15 < rate_interval([0] * 20, [100] * 20).high < 0.2
    assert mean_interval([10] * 20, bounds=(0, 10)).low == pytest.approx(8.2, abs=0.01)


@pytest.mark.parametrize("usual", [0.995, 0.98])
@pytest.mark.parametrize("n_people", [30, 70])
def test_a_share_near_one_leaves_room_for_people_the_sample_missed(n_people, usual):
    rng = np.random.default_rng(0)
    chances = np.where(rng.random((400, n_people)) < 0.03, 0, usual)
    found = [rate_interval(hits, [20] * n_people) for hits in rng.binomial(20, chances)]
    assert np.mean([low <= 0.97 * usual <= high for _, low, high in found]) > 0.93


def test_a_lower_share_never_has_a_higher_lower_limit():
    lows = [rate_interval(100 - misses * (np.arange(71) % 3), [100] * 71).low for misses in range(12)]
    assert lows == sorted(lows, reverse=True)


def test_a_gap_between_rare_events_is_still_found():
    rng = np.random.default_rng(0)
    rare, common = (ratio_of_sums(rng.binomial(100, p, 100), [100] * 100) for p in (0.01, 0.03))
    assert ratio(rare, common, disjoint=True).interval.high < 0.5


def test_no_change_in_a_few_people_leaves_room_for_others():
    errors = share([(1, 3), (2, 2), (0, 4), (3, 1), (1, 3)])
    room = rate_interval([0] * 5, [4] * 5).high
    assert change(errors, errors).interval == pytest.approx((0, -room, room))


def test_nothing_over_nothing_is_undefined():
    assert np.isnan(rate_interval([0, 0], [0, 0])).all()
    assert np.isnan(logarithm(share([(0, 3)])).value)


def test_the_p_value_is_that_of_a_t_test_against_the_edge():
    expected = stats.ttest_1samp(FIRST, 4).pvalue
    assert mean(FIRST).limits.p_value(Band(0, 4)) == pytest.approx(expected, rel=0.1)
    assert mean(FIRST).limits.p_value(Band(0, 5)) is None


def test_people_needed_matches_a_power_calculation():
    # With SD 1, a mean 0.2 beyond the edge takes (2.8 / 0.2) ** 2 = 196 people; 25 are there.
    half = 1.96 / 5
    assert participants_needed(Interval(0.3, 0.3 - half, 0.3 + half), Band(-0.1, 0.1), 25) == 180
    assert participants_needed(Interval(0.1, 0, 0.2), Band(-0.1, 0.1), 25) == np.inf
