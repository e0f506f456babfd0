import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.stats import assign_folds, sample_participants


@given(st.lists(st.text("abc", max_size=3), min_size=1), st.integers(2, 5), st.integers(0, 99))
def test_a_person_has_one_fold_whatever_the_order_of_rows(names, n_folds, seed):
    def folds(rows):
        return set(zip(rows, assign_folds(pl.Series(rows), n_folds, seed=seed), strict=True))

    assert folds(names) == folds(names[::-1])
    assert len(folds(names)) == len(set(names))
    assert np.ptp(np.bincount([fold for _, fold in folds(names)], minlength=n_folds)) <= 1


def test_people_with_a_positive_day_are_spread_evenly():
    people = pl.Series(np.repeat(np.arange(100), 3)).cast(pl.String)
    label = np.zeros(300)
    label[1:30:3] = 1
    assert np.bincount(assign_folds(people, 5, seed=3, strata=label)[label == 1]).tolist() == [2] * 5


def test_a_sample_is_of_people_and_follows_its_seed():
    people = pl.Series(np.repeat(np.arange(50), 4)).cast(pl.String)
    first, again, other = (
        sample_participants(rows, 10, seed=seed).to_list()
        for rows, seed in [(people, 1), (people[::-1], 1), (people, 2)]
    )
    assert first == again != other
    assert len(set(first)) == 10
