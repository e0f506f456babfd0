from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wearaudit
from wearaudit.cohort import Piece, build_cohort
from wearaudit.groups import POOLED, parse_band
from wearaudit.privacy.release._anonymity import k_anonymous
from wearaudit.privacy.release._trial import _smallest_classes

PERSON = st.tuples(
    st.none() | st.integers(18, 105).map(float),
    st.sampled_from(["female", "male", "other", None]),
    st.sampled_from(["<19", "21", "24", ">=25", ">=30", None]),
    st.none() | st.floats(-5, 5, width=16),
)
SCHEMA = {"age": pl.Float64, "sex": pl.String, "bmi": pl.String, "score": pl.Float64}


@given(st.lists(PERSON, min_size=6, max_size=60), st.integers(1, 6), st.integers(1, 30))
def test_every_stored_row_is_shared_by_k_people_and_none_is_false(rows, k, most):
    people = (
        pl.DataFrame(rows, SCHEMA, orient="row")
        .with_row_index("participant")
        .cast({"participant": pl.String})
    )
    people = people.sort("participant")
    shown = k_anonymous(people, k, most_classes=most)
    stored = build_cohort([Piece("participants", shown)], name="release").participants
    for table in (shown, stored):
        sizes = Counter(row[1:] for row in table.rows())
        assert min(sizes.values()) >= k
    for true, label in zip(people["age"], shown["age"], strict=True):
        if label not in (None, POOLED):
            low, high = parse_band(label)
            assert low <= true < high or low == true
    assert all(label in (true, None, POOLED) for true, label in zip(people["sex"], shown["sex"], strict=True))


@given(
    st.lists(
        st.tuples(st.sampled_from("abcd"), st.sampled_from("xy"), st.booleans()), min_size=6, max_size=60
    )
)
def test_no_class_shares_an_answer_that_is_not_nearly_everyone_s(rows):
    table = pl.DataFrame(rows, ["site", "arm", "ill"], orient="row").with_row_index("participant")
    shown = k_anonymous(table.drop("ill"), 3, answers=[table["ill"]]).with_columns(table["ill"])
    for *_, size, share in shown.group_by("site", "arm").agg(pl.len(), pl.mean("ill")).rows():
        assert size >= 3
        assert 0 < share < 1 or (table["ill"] == bool(share)).mean() >= 0.9


def test_a_large_cohort_keeps_narrow_bands_and_few_blanks():
    people = wearaudit.simulate(participants=3000, days=1, resolution="day").participants
    shown = k_anonymous(people.select("participant", "sex", "age", "diabetes"), 5)
    assert "40-44" in shown["age"]
    assert shown["age"].null_count() < 60
    assert shown["sex"].null_count() < 10
    fewest = k_anonymous(people.select("participant", "sex", "age"), 5, most_classes=3)
    assert fewest.select(pl.col("sex", "age").n_unique()).row(0) == (2, 2)


def test_too_few_people_are_refused():
    with pytest.raises(wearaudit.InputError, match="2 people cannot hide in groups of 5"):
        k_anonymous(pl.DataFrame({"participant": ["a", "b"], "sex": "male"}), 5)


def test_a_sample_for_the_attack_keeps_small_classes_whole():
    sites = ["rare"] * 7 + [f"site {number % 20}" for number in range(4000)]
    people = pl.DataFrame({"participant": [f"{number:04}" for number in range(4007)], "site": sites})
    sizes = _smallest_classes(people, 200, seed=0).join(people, on="participant")["site"].value_counts()
    assert sorted(sizes["count"]) == [7, 60, 60, 60]
