"""Someone who knows everyone's attributes, and reads all of the results, learns no small set's value."""

import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.cohort import grouped
from wearaudit.execution import Runner
from wearaudit.groups import exposed_participants

LIGHT = {
    "bias": {"models": ["boosted"], "folds": 2, "mitigation": False, "step_threshold": 8000},
    "repeats": 1,
}
LABELS = {
    "sex": ["female", "male", "nonbinary"],
    "ethnicity": ["White", "Black", "Asian"],
    "site": list("abc"),
}


def solvable(sets, n_people, fewer_than):
    """Return a smallest set of people on whom alone some combination of the sums depends, by trying all."""
    table = np.array([np.isin(np.arange(n_people), people) for people in sets], float)
    unknown = np.eye(n_people) - np.linalg.pinv(table) @ table
    for size in range(1, fewer_than):
        chosen = np.array(list(combinations(range(n_people), size)))
        found = np.abs(np.linalg.det(unknown[chosen[:, :, None], chosen[:, None, :]])) < 1e-9
        if found.any():
            return chosen[found.argmax()].tolist()
    return None


@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_trying_every_small_set(seed):
    rng, outcomes = np.random.default_rng(seed), []
    for _ in range(40):
        sets = [np.flatnonzero(rng.random(20) < 0.5) for _ in range(rng.integers(4, 14))]
        found = exposed_participants(sets, 5)
        outcomes.append(len(found) > 0)
        assert outcomes[-1] == (solvable(sets, 20, 5) is not None)
        assert len(found) < 5
    assert 5 < sum(outcomes) < 35


def study_of(attributes, seed=0):
    """Return a study in which everyone has the same number of days, so that every mean is a plain sum."""
    n_people = len(next(iter(attributes.values())))
    rng = np.random.default_rng(seed)
    people = pl.DataFrame({"participant": [f"p{at:02}" for at in range(n_people)]} | attributes)
    steps = rng.integers(2000, 14000, (n_people, 6))
    resting = rng.integers(50, 90, (n_people, 6))
    days = people.select("participant").join(pl.DataFrame({"day": range(6)}), how="cross")
    days = days.sort("participant", "day").with_columns(
        steps=steps.ravel(), resting_heart_rate=resting.ravel()
    )
    return wearaudit.read({"participants": people, "daily": days}), steps, resting


def published_sets(cohort, rows, values):
    """Return the people behind each mean, having checked that it is exact for the set that its row names."""
    counted = grouped(cohort, wearaudit.Config(), Runner())
    codes = counted.participants["participant"].str.slice(1).cast(int).to_numpy()
    sets = []
    for row in rows:
        inside = np.ones(len(codes), bool)
        if row["attribute"]:
            for attribute, group in zip(
                row["attribute"].split(" & "), row["group"].split(" & "), strict=True
            ):
                inside &= (counted.groups[attribute] == group).to_numpy()
        assert row["n_participants"] == inside.sum()
        assert row["value"] == pytest.approx(values[codes[inside]].mean())
        sets.append(codes[inside])
    return sets


def shown(result, *metrics, signal=None):
    rows = json.loads(result.to_json())["estimates"]
    return [
        row
        for row in rows
        if row["metric"] in metrics and row["signal"] == signal and row["value"] is not None
    ]


def test_one_nonbinary_person_is_in_no_total_of_any_audit():
    cohort, steps, _ = study_of({"sex": ["female"] * 20 + ["male"] * 20 + ["nonbinary"]})
    result = wearaudit.audit(cohort, only=["bias", "transfer"], config=LIGHT, cache=False)
    totals = [
        row for row in shown(result, "mean_steps", "daily_mean", signal="steps") if not row["attribute"]
    ]
    assert [row["value"] for row in totals] == pytest.approx([steps[:40].mean()] * 2)
    assert result.estimates["n_participants"].max() == 40
    assert list(result.run["inputs"][0]["left_out"].values()) == [1]


@pytest.mark.parametrize("seed", range(8))
def test_no_combination_of_the_rows_of_an_audit_isolates_a_few_people(seed):
    rng, n_people = np.random.default_rng(seed), 42
    rare = rng.choice([0.02, 0.1, 0.2])
    attributes = {
        name: rng.choice(labels, n_people, p=[0.55 - rare, 0.45, rare]) for name, labels in LABELS.items()
    }
    # An attribute that nearly repeats another singles out those by whom they differ.
    attributes["smoker"] = np.where(
        (attributes["site"] == "a") ^ (np.arange(n_people) < seed % 3), "yes", "no"
    )
    cohort, steps, resting = study_of(attributes, seed)
    result = wearaudit.audit(cohort, only=["bias", "transfer"], config=LIGHT, cache=False)
    families = [
        (shown(result, "mean_steps", "daily_mean", signal="steps"), steps),
        (shown(result, "daily_mean", signal="resting_heart_rate"), resting),
        (shown(result, "base_rate"), steps[:, 2:] >= 8000),
    ]
    for rows, values in families:
        sets = published_sets(cohort, rows, values)
        assert len(sets) >= 3
        assert solvable(sets, n_people, 5) is None


def test_a_group_that_was_left_out_is_not_called_absent():
    cohort, _, _ = study_of(
        {"ethnicity": ["White"] * 30 + ["Black"] * 20 + ["Hispanic"] * 10 + ["Asian"] * 2}
    )
    found = wearaudit.audit(cohort, only="bias", population="us", config=LIGHT, cache=False).estimates
    asian = found.filter(pl.col("group").str.to_lowercase() == "asian", metric="representation_ratio")
    assert asian["value"].to_list() == [None]
    assert "sian" not in found.filter(metric="absent_share")["note"].item()
