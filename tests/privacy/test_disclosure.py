from itertools import combinations

import numpy as np
import pytest

from wearaudit.config import Config
from wearaudit.privacy._disclosure import kept_in_bins, kept_in_groups

PERSON = np.arange(60)


def kept(*attributes, min_group=5):
    codes = [np.asarray(groups, np.intp) for groups in attributes]
    return kept_in_groups(codes, np.ones(len(codes[0]), bool), Config(min_group=min_group))


def test_attributes_that_cross_freely_lose_nobody():
    assert kept(PERSON % 2, PERSON % 3, PERSON // 12).all()


@pytest.mark.parametrize(
    ("attributes", "exposed"),
    [
        ((PERSON < 20, PERSON < 21), [20]),
        ((PERSON < 20, (PERSON > 0) & (PERSON < 21)), [0, 20]),
        ((PERSON < 20, (PERSON > 17) & (PERSON < 40), PERSON < 40), [18, 19]),
    ],
    ids=["one more", "one swapped", "either of two conditions"],
)
def test_people_by_whom_attributes_differ_are_left_out_among_others(attributes, exposed):
    measured = kept(*attributes)
    assert not measured[exposed].any()
    assert measured.sum() == 55


def test_no_combination_of_two_attributes_rows_and_the_headline_rests_on_a_few():
    n_kept = []
    for rng in map(np.random.default_rng, range(20)):
        first = rng.integers(3, size=18)
        second = np.where(rng.random(18) < 0.4, rng.integers(3, size=18), first)
        measured = kept(first, second, min_group=3)
        rows = [measured & (groups == group) for groups in (first, second) for group in range(3)]
        design = np.column_stack([np.ones(18), *rows])
        ranks = {np.linalg.matrix_rank(np.delete(design, few, axis=0)) for few in combinations(range(18), 2)}
        assert ranks == {np.linalg.matrix_rank(design)}
        n_kept.append(measured.sum())
    assert np.mean(n_kept) > 9


def test_one_person_whose_probes_are_spread_unlike_the_rest_is_hidden_among_others():
    person, bins = PERSON.repeat(2), np.tile([0, 1], 60)
    assert kept_in_bins(person, bins, Config()).all()
    bins[0] = 1
    assert len(set(person[~kept_in_bins(person, bins, Config())]) - {0}) == 4
