"""Gaps that remain when groups are given the same mix of ages and sexes."""

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.groups import Standardisation

DATA_ONLY = {"bias": {"models": [], "mitigation": False, "intersections": False}}


def steps_ratios(seed, own_effect):
    """Return the crude and the standardised ratio of a condition that comes with age, as fewer steps do."""
    rng, n_people = np.random.default_rng(seed), 1500
    age = rng.uniform(20, 85, n_people).round()
    ill = rng.random(n_people) < 1 / (1 + np.exp((62 - age) / 9))
    usual = 12_000 * np.exp(-(((age - 20) / 55) ** 2)) * np.where(ill, own_effect, 1)
    names = np.arange(n_people).astype(str)
    people = {"participant": names, "age": age, "sex": rng.choice(["f", "m"], n_people), "diabetes": ill}
    days = {"participant": names.repeat(3), "day": np.tile(range(3), n_people)}
    days["steps"] = (usual.repeat(3) * rng.lognormal(0, 0.2, 3 * n_people)).round()
    study = {"participants": pl.DataFrame(people), "daily": pl.DataFrame(days)}
    found = wearaudit.audit(study, only="bias", config=DATA_ONLY, cache=False).estimates
    rows = found.filter(metric="mean_steps_ratio", attribute="diabetes")
    return [rows.row(by_predicate=pl.col("condition").eq_missing(c), named=True) for c in (None, "adjusted")]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("own_effect", "verdict"), [(1.0, "within"), (0.6, "outside")])
def test_standardising_leaves_the_conditions_own_effect(seed, own_effect, verdict):
    crude, standardised = steps_ratios(seed, own_effect)
    assert crude["verdict"] == "outside"
    assert "harm" not in crude["note"]
    assert standardised["value"] == pytest.approx(own_effect, abs=0.04)
    assert standardised["verdict"] == verdict


def test_with_categories_alone_it_is_direct_standardisation():
    sex = pl.DataFrame({"sex": [*"f" * 30, *"m" * 10, *"f" * 15, *"m" * 45]})
    weights = Standardisation(sex).weights("site", np.arange(40), np.arange(40, 100), 5)
    assert weights[[0, 40, 99]] == pytest.approx([1, 0.75 / 0.25, 0.25 / 0.75], rel=1e-3)


def test_groups_of_different_ages_are_not_standardised():
    ages = pl.DataFrame({"age": np.r_[70:90, 20:60]})
    assert Standardisation(ages).weights("site", np.arange(20), np.arange(20, 60), 5) is None


def test_nhanes_gives_the_known_standardised_ratios(shared):
    config = {"bias": DATA_ONLY["bias"] | {"attributes": ["age", "sex", "heart_condition", "diabetes"]}}
    found = wearaudit.audit(shared / "nhanes", only="bias", config=config, cache=False).estimates
    found = found.filter(metric="mean_steps_ratio", group="yes")
    ratios = {
        (name, bool(how)): value for name, how, value in found["attribute", "condition", "value"].rows()
    }
    expected = {("heart_condition", False): 0.70, ("heart_condition", True): 0.80}
    assert ratios == pytest.approx(expected | {("diabetes", False): 0.82, ("diabetes", True): 0.86}, abs=0.03)
