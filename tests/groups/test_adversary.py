"""Someone who knows everyone's attributes, and reads all of the results, learns no small set's value."""

import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog

import wearaudit
from wearaudit.cohort import grouped
from wearaudit.execution import Runner
from wearaudit.groups import exposed_participants
from wearaudit.stats import KEYS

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
    return isolated(np.array([np.isin(np.arange(n_people), people) for people in sets], float), fewer_than)


def isolated(table, fewer_than):
    """Do the same for weighted sums, given each one's weight for each person."""
    n_people = table.shape[1]
    unknown = np.eye(n_people) - np.linalg.pinv(table, 1e-5) @ table
    for size in range(1, fewer_than):
        chosen = np.array(list(combinations(range(n_people), size)))
        found = np.linalg.eigvalsh(unknown[chosen[:, :, None], chosen[:, None, :]])[:, 0] < 1e-8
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


def sums_in(run, n_people):
    """Return the weights of each number in `results.json` that is a weighted sum of one secret a person.

    No row is named. The weights are measured by changing each person's secret in turn.
    """
    rng = np.random.default_rng(0)
    secrets, trial = rng.normal(size=n_people), rng.normal(0, 0.05, n_people)

    def numbers(change):
        return {
            (field, *map(row.get, KEYS)): row[field]
            for row in json.loads(run(secrets + change).to_json())["estimates"]
            for field in ("value", "low", "high", "position")
            if row[field] is not None
        }

    before = numbers(0)
    afterwards = map(numbers, [*np.eye(n_people) / 1000, trial])
    *moves, moved = np.array(
        [[after.get(key, np.nan) - before[key] for key in before] for after in afterwards]
    )
    weights = 1000 * np.transpose(moves)
    sizes = np.linalg.norm(weights, axis=1)
    linear = (sizes > 1e-9) & (abs(moved - weights @ trial) < 1e-6 * sizes)
    return weights[linear] / sizes[linear, None]


def table_of(secrets, seed):
    """Return a row for each of 24 people, one of whom is alone in their sex and three at their site."""
    rng = np.random.default_rng(seed)
    sex, site = rng.permutation([*"f" * 12, *"m" * 11, "x"]), rng.permutation([*"a" * 11, *"b" * 10, *"ccc"])
    guess, day = rng.normal(100, 10, 24), pl.Series(rng.choice([19000, 19400], 24)).cast(pl.Date)
    columns = {"sex": sex, "site": site, "age": rng.integers(20, 80, 24), "day": day, "guess": guess}
    return pl.DataFrame({"id": range(24), "secret": secrets, "y": guess + 3 * secrets - 20} | columns)


def whole_fairness(table, **options):
    options |= {"participant": "id", "label": "y", "prediction": "guess", "intersections": True}
    return wearaudit.fairness(table, groups=["sex", "site", "age"], **options)


def whole_validation(table):
    options = {"participant": "id", "label": "y", "prediction": "guess", "site": "site", "time": "day"}
    return wearaudit.validate(table, groups=["sex", "age"], **options)


def whole_shift(table):
    table = table.with_columns(y=pl.col("id") % 2, score=pl.col("guess") / 200 + pl.col("secret") / 20)
    options = {"participant": "id", "label": "y", "score": "score", "features": ["secret", "sex", "site"]}
    return wearaudit.shift(table[:12], table[12:], **options)


def whole_audit(table):
    table = table.rename({"id": "participant"}).drop("day")
    days = table.join(pl.DataFrame({"day": range(7)}), how="cross").select(
        "participant", "day", steps=7000 + 100 * pl.col("day") + 1000 * pl.col("secret")
    )
    cohort = wearaudit.read({"participants": table["participant", "sex", "site", "age"], "daily": days})
    no_model = {"bias": {"step_threshold": 1}}
    return wearaudit.audit(cohort, only=["bias", "transfer"], config=no_model, cache=False)


@pytest.mark.parametrize(
    "command, seed",
    [(whole_fairness, 0), (whole_fairness, 1), (whole_validation, 2), (whole_audit, 4)],
)
def test_no_sums_anywhere_in_the_results_isolate_a_few_people(command, seed):
    weights = sums_in(lambda secrets: command(table_of(secrets, seed)), 24)
    assert len(weights) >= 2
    assert isolated(weights, 5) is None


def test_shift_publishes_no_sum_of_a_feature_or_a_score():
    assert whole_shift(table_of(np.arange(24) / 24, 3)).estimates["value"].count() > 5
    assert not len(sums_in(lambda secrets: whole_shift(table_of(secrets, 3)), 24))


def test_that_attack_succeeds_when_nothing_is_hidden():
    weights = sums_in(lambda secrets: whole_fairness(table_of(secrets, 0), min_group=1), 24)
    assert len(isolated(weights, 5)) == 1


def cases_by_site(n_at_c, seed=0):
    """Return 90 people at three sites. A third have the outcome, but at site c only so many."""
    rng = np.random.default_rng(seed)
    ill = np.concatenate([np.arange(70) % 3 == 0, np.arange(20) < n_at_c])
    site, sex = [*"a" * 40, *"b" * 30, *"c" * 20], ["female", "male"] * 45
    return pl.DataFrame({"id": range(90), "site": site, "sex": sex, "ill": ill, "score": rng.random(90)})


def fairness_of(table):
    options = {"participant": "id", "label": "ill", "score": "score", "threshold": 0.5}
    return wearaudit.fairness(table, groups=["site", "sex"], **options)


def validation_of(table):
    options = {"participant": "id", "label": "ill", "score": "score", "threshold": 0.5}
    return wearaudit.validate(table, groups=["site", "sex"], site="site", **options)


def audit_of(table):
    cohort, _, _ = study_of(table.select("site", "sex", "ill").to_dict())
    return wearaudit.audit(cohort, task="ill", only=["bias", "transfer"], config=LIGHT, cache=False)


@pytest.mark.parametrize("command", [fairness_of, validation_of, audit_of])
def test_a_group_without_cases_looks_like_a_group_with_one(command):
    def visible(n_at_c):
        rows = command(cases_by_site(n_at_c)).estimates
        rows = rows.filter((pl.col("attribute") == "site") | pl.col("target").is_in([*"abc"]))
        hidden = rows.filter(pl.col("value").is_null())
        assert not rows.filter(pl.col("metric").str.contains("base_rate|affected"), group="c")[
            "value"
        ].count()
        return set(hidden.select("section", "metric", "group", "target", "n_participants", "note").rows())

    assert visible(0) == visible(1)


@pytest.mark.parametrize("n_at_c, expected", [(0, {"a"}), (20, {"a"}), (2, {"a", "b", "c"})])
def test_nor_does_subtraction_show_that_a_group_is_all_alike(n_at_c, expected):
    rows = fairness_of(cases_by_site(n_at_c)).estimates.drop_nulls("value")
    assert set(rows.filter(metric="base_rate", attribute="site")["group"]) == expected
    assert rows.filter(metric="selection_rate", attribute="site").height == 3


def test_a_group_without_cases_looks_like_the_one_that_is_hidden_for_its_sake():
    table = cases_by_site(0).with_columns(ill=pl.col("ill") & (pl.col("id") < 46))
    rows = fairness_of(table).estimates.filter(pl.col("value").is_null(), attribute="site")
    with_two, with_none = (rows.filter(group=site)["metric", "n_participants", "note"] for site in "bc")
    assert with_none.height > 10
    assert with_none.equals(with_two)


@pytest.mark.parametrize("seed", range(6))
def test_the_base_rates_shown_leave_everyones_outcome_open(seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame({name: rng.choice(["x", "y"], 48) for name in "abcd"})
    # The cases are those who are x in both a and b, and a few others.
    both = ((table["a"] == "x") & (table["b"] == "x")).to_numpy()
    ill = rng.random(48) < np.where(both, 0.8, 0.03 * seed)
    table = table.with_columns(id=pl.int_range(48), ill=ill, flagged=rng.random(48) < 0.5)
    options = {"participant": "id", "label": "ill", "prediction": "flagged", "intersections": True}
    rows = shown(wearaudit.fairness(table, groups=[*"abcd"], **options), "base_rate")
    sets = np.ones((len(rows), 48))
    for members, row in zip(sets, rows, strict=True):
        for name, group in zip(
            *((row[key] or "").split(" & ") for key in ("attribute", "group")), strict=True
        ):
            members *= (table[name] == group).to_numpy() if name else 1
    totals = [row["value"] * row["n_participants"] for row in rows]
    assert len(rows) >= 4
    assert totals == pytest.approx(sets @ ill)
    for person, sign in enumerate(np.where(ill, 1, -1)):
        furthest = linprog(sign * np.eye(48)[person], A_eq=sets, b_eq=totals, bounds=(0, 1)).x[person]
        assert abs(furthest - ill[person]) > 1e-6
