import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.groups import (
    POOLED,
    Grouping,
    groups_of,
    in_display_order,
    parse_band,
    parse_bands,
    usable_cuts,
)


def grouped(values, name="x", min_group=1, **options):
    return groups_of(pl.Series(name, values), min_group=min_group, **options).to_list()


@pytest.mark.parametrize(
    ("label", "span"),
    [
        (">=25", (25, math.inf)),
        ("<=29", (-math.inf, 30)),
        ("18.5-24.9", (18.5, 25)),
        ("[20, 30)", (20, 30)),
        ("65 and over", (65, math.inf)),
        ("-5 to -1", (-5, 0)),
        ("18-29 years", (18, 30)),
        ("65 years or older", (65, math.inf)),
        ("over 89 yrs", (90, math.inf)),
        ("female", None),
        ("2024-01", None),
    ],
)
def test_band_labels_are_read(label, span):
    assert parse_band(label) == span


def test_a_shared_end_belongs_to_the_later_band():
    assert parse_bands(["20-30", "30-40"])["20-30"] == (20, 30)


def test_blanks_are_unknown_and_rare_labels_are_pooled():
    assert grouped(["a", " a", "b", "c", "", None], min_group=2) == [
        "a",
        "a",
        POOLED,
        POOLED,
        "unknown",
        "unknown",
    ]


def test_a_label_is_rare_by_its_people_not_its_rows():
    assert grouped(list("aabb"), min_group=2, participants=pl.Series([1, 1, 2, 3])) == [
        POOLED,
        POOLED,
        "b",
        "b",
    ]


def test_a_few_numbers_are_codes():
    assert grouped([1.0, 2.0, math.nan]) == ["1", "2", "unknown"]


def test_exact_values_fold_into_the_studys_bands():
    assert grouped(["<19", "21.0", "24.0", "27.0", ">=25", ">=30"]) == [
        "<19",
        "19-24",
        "19-24",
        ">=25",
        ">=25",
        ">=30",
    ]


def test_a_cut_inside_a_band_is_not_made():
    ages = ["<30", ">=30", "41"]
    assert usable_cuts(pl.Series(ages), [65]) == []
    assert grouped(ages, cuts=[65]) == ["<30", ">=30", ">=30"]
    assert grouped(["20-29", "30-39", "40+", "45"], cuts=[40]) == ["<40", "<40", "40+", "40+"]


def test_customary_bands_merge_until_none_is_too_small():
    assert set(grouped([*range(20, 60), 70], "age", min_group=5)) == {"<30", "30-44", "45+"}


@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=30, max_size=60, unique=True))
def test_every_number_lies_in_the_band_that_names_it(numbers):
    labels = grouped(numbers, min_group=3)
    for number, label in zip(numbers, labels, strict=True):
        if label != POOLED:
            low, high = parse_band(label)
            assert low <= number < high


def test_a_measure_that_is_mostly_zero_is_still_divided():
    assert len(set(grouped([0.0] * 200 + list(np.linspace(1, 9, 20)), min_group=5))) == 2


def test_groups_are_shown_in_their_natural_order():
    order = ["<5", "5-9", "10+", "apple", POOLED, "unknown"]
    assert in_display_order(reversed(order)) == order


AGES = [str(age) for age in range(18, 88)] * 3


@pytest.mark.parametrize(
    ("odd", "group"),
    [
        ("90+", "65+"),
        (">89", "65+"),
        ("<18", "<30"),
        ("60+", "unknown"),
        ("adult", "unknown"),
        ("999", "unknown"),
    ],
)
def test_one_odd_age_changes_nobody_elses_band(odd, group):
    assert grouped([*AGES, odd], "age", min_group=5) == [*grouped(AGES, "age", min_group=5), group]


def test_a_common_open_band_leaves_the_other_ages_their_bands():
    ages = [*map(str, range(18, 60)), *["60+"] * 20]
    assert set(grouped(ages, "age", min_group=5)) == {"<30", "30-44", "45-59", "60+"}


@pytest.mark.parametrize(
    ("attribute", "labels", "reference"),
    [
        ("bmi", ["30+"] * 9 + ["18.5-24.9"] * 5, "18.5-24.9"),
        ("bmi", ["Obese"] * 9 + ["Normal weight"] * 5, "Normal weight"),
        ("bmi", ["30+"] * 9 + ["25-29.9"] * 6 + ["18.5-24.9"] * 2, "30+"),
        ("BMI category", ["Obese"] * 9 + ["Healthy"] * 5, "Healthy"),
        ("bmi_z", ["<0"] * 9 + ["0+"] * 5, "<0"),
        ("smoking", ["former"] * 9 + ["Never"] * 5, "Never"),
        ("hypertension", ["yes"] * 9 + ["no"] * 5, "no"),
        ("site", ["unknown"] * 9 + ["north"] * 6 + ["south"] * 5, "north"),
    ],
)
def test_the_reference_is_the_conventional_group_or_else_the_largest(attribute, labels, reference):
    assert Grouping.of(pl.Series(attribute, labels), min_group=5).reference == reference
