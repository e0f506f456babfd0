import datetime as dt

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit import Effects
from wearaudit.cohort import Piece, build_cohort
from wearaudit.config import Config, Defence, load_config
from wearaudit.execution import Runner
from wearaudit.privacy import release
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._trial import Trial
from wearaudit.privacy.release._utility import utility_rows
from wearaudit.stats import Estimate, tabulate


def audit(cohort, **settings):
    rows = release.run(cohort, load_config({"privacy": {"release": settings}, "min_group": 1}), Runner())
    return tabulate((row for row in rows if isinstance(row, Estimate)), min_group=1)


def trial_of(cohort, **defence):
    config = Config()
    return Trial.of(cohort, config, 500), Plan.of(cohort, config.privacy.release).defended(Defence(**defence))


def costs(cohort, **defence):
    return {row.metric: row for row in utility_rows(*trial_of(cohort, **defence), "privacy.defences")}


@pytest.fixture(scope="module")
def walkers():
    effects = Effects(activity_ratio=0.5, prevalence=0)
    return wearaudit.simulate(participants=100, days=28, resolution="day", signals=["steps"], effects=effects)


def test_stronger_defences_lower_both_the_risk_and_the_utility(walkers):
    table = audit(walkers, max_people=60).filter(section="privacy.defences")
    risk, auroc = (table.filter(metric=metric) for metric in ("release_risk", "task_auroc"))
    assert risk["condition"][0] == "new identifiers and dates alone"
    assert risk["condition"][-1] == "epsilon 2 a person-day, 7 unbroken days"
    assert risk["verdict"][0] == "outside"
    assert risk["value"][-1] < risk["band_high"][-1]
    assert auroc["low"][0] > auroc["high"][-1]
    assert risk["note"].str.contains("sample of 60 of 100 people").all()
    worse = table.filter(metric="top1_accuracy").group_by("condition", maintain_order=True).max()
    assert worse["high"].equals(risk["high"])


def test_the_results_do_not_depend_on_buckets(walkers):
    cut = build_cohort(walkers.parts(), name=walkers.name, bucket_rows=1000)
    assert len(cut.buckets) > 2
    first, second = (trial_of(cohort, epsilon=5, max_days=9) for cohort in (walkers, cut))
    whole, bucketed = (trial.attack(plan, "same_period").top1.interval for trial, plan in (first, second))
    assert whole == bucketed


def test_under_noise_the_attacker_is_as_good_as_the_likelihood_rule():
    effects = Effects(non_wear=0)
    cohort = wearaudit.simulate(
        participants=300, days=7, resolution="day", signals=["steps"], effects=effects
    )
    trial, plan = trial_of(cohort, epsilon=20)
    true = cohort.daily()["steps"].to_numpy().reshape(300, 1, 7)
    noisy = (true[:, 0] + np.random.default_rng(0).laplace(0, 1500, (300, 7))).clip(0)
    likelihood = np.exp(-np.abs(true - noisy).sum(axis=2) / 1500)
    best = np.mean((likelihood / likelihood.sum(axis=0)).argmax(axis=1) == np.arange(300))
    assert trial.risk(plan, "same_period").top1.value == pytest.approx(best, abs=0.1)
    assert best > 0.3


def drowned(days, *others, keep=(), **defence):
    """Return the same-period risk of a release whose noise leaves nothing of the values."""
    cohort = build_cohort([Piece("daily", days), *others], name="study")
    plan = Plan.of(cohort, Config().privacy.release, keep).defended(Defence(epsilon=0.001, **defence))
    return Trial.of(cohort, Config(), 500).attack(plan, "same_period").top1.value


def records(n_people, n_days):
    person, day = np.indices((n_people, n_days)).reshape(2, -1)
    steps = np.random.default_rng(0).integers(2000, 15_000, len(day))
    return pl.DataFrame({"participant": person.astype(str), "day": day, "steps": steps}), person, day


def test_the_attacker_uses_the_days_and_values_that_are_missing():
    days, person, day = records(28, 9)
    gap = day == 1 + person % 7
    assert drowned(days) < 0.1
    # Records that have every known day differ only in having one more.
    assert drowned(days.filter(~gap & (day < 8) | (person >= 7))) > 7 / 28
    asleep = days.filter(day < 7).with_columns(sleep_minutes=400.0)
    lacking = pl.Series(day[day < 7] == person[day < 7] % 7)
    assert drowned(asleep.with_columns(asleep["sleep_minutes"].set(lacking, None))) > 0.2


def test_the_attacker_uses_answers_on_days_without_signals():
    days, person, day = records(32, 12)
    answers = days.select("participant", "day", ill=(person >> (day % 7)) % 2).filter(day >= 7)
    assert drowned(days.filter(day < 7), Piece("labels", answers), keep=["ill"]) > 0.4


def test_the_weekday_of_a_run_counts_and_unbroken_runs_hide_it():
    days, person, day = records(70, 14)
    days = days.with_columns(weekday=1 + (person + day) % 7)
    assert drowned(days.filter(day < 7)) > 4 / 70 > drowned(days, max_days=7, unbroken=True)


@pytest.mark.parametrize("defence", [{"rounding": 3}, {"epsilon": 10}, {"max_days": 5}], ids=str)
def test_without_traits_another_period_is_at_chance(defence):
    alike = wearaudit.simulate(participants=100, days=28, resolution="day", effects=Effects(traits=False))
    trial, plan = trial_of(alike, **defence)
    risk = trial.risk(plan, "other_period")
    assert risk.top1.interval.low < 0.01 < risk.top1.interval.high < 0.06


def test_errors_agree_with_a_calculation_by_hand(walkers):
    found = costs(walkers, rounding=10)
    table = walkers.daily().join(walkers.participants, on="participant").to_pandas()
    table["shown"] = (table["steps"] / 10_000).round() * 10_000
    assert found["daily_value_error"].value == pytest.approx(
        (table["shown"] - table["steps"]).abs().sum() / table["steps"].sum()
    )
    assert found["information_kept"].value == pytest.approx(table["shown"].corr(table["steps"]) ** 2)
    women = table[table["sex"] == "female"].groupby("participant")[["shown", "steps"]].mean().mean()
    assert found["group_mean_error"].value >= abs(women["shown"] / women["steps"] - 1) - 1e-9 > 0.1
    untouched = costs(walkers)
    assert [untouched[name].value for name in ("daily_value_error", "group_mean_error")] == [0, 0]


def test_the_task_is_the_study_s_label_when_it_has_one():
    ill = wearaudit.simulate(participants=80, days=50, resolution="day", effects=Effects(prevalence=0.1))
    plain, noisy = costs(ill)["task_auroc"], costs(ill, epsilon=1)["task_auroc"]
    assert plain.task == "illness"
    assert plain.low > 0.6 > noisy.value > 0.4


def test_uniqueness_and_the_checklist_on_a_small_table():
    people = pl.DataFrame(
        {
            "participant": ["Ann Example", "b", "c", "d"],
            "sex": ["female", "female", "female", "male"],
            "age": [31, 31, 32, 93],
            "surname": ["Hidden", "x", "y", "z"],
        }
    )
    days = people.select("participant", date=dt.date(2024, 1, 1), steps=pl.Series([4100, 9000, 3900, 4000]))
    table = audit(
        build_cohort([Piece("participants", people), Piece("daily", days)], name="few"), compare=False
    )
    unique = dict(table.filter(metric="unique_share").select("variant", "value").rows())
    assert unique == {
        "attributes as recorded": 0.5,
        "attributes in bands": 0.25,
        "usual signals": 0.25,
        "attributes as recorded, with usual signals": 1,
        "attributes in bands, with usual signals": 0.5,
    }
    checklist = table.filter(section="privacy.identifiers")
    assert set(checklist.filter(verdict="outside")["group"]) == {"names", "names or e-mail as identifiers"}
    assert set(checklist.filter(pl.col("band_high").is_null(), value=1)["group"]) == {
        "calendar dates",
        "exact ages over 89",
    }
    assert not any(word in table.write_csv() for word in ("Hidden", "Example"))


def test_a_study_that_forbids_linkage_is_refused(walkers):
    with pytest.raises(wearaudit.InputError, match="forbid"):
        audit(build_cohort(walkers.parts(), name="closed", allow_linkage=False))
