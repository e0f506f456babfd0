import datetime as dt

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from wearaudit import InputError, simulate
from wearaudit.cli import app
from wearaudit.cohort import open_cohort
from wearaudit.simulation import SIMULATED_SIGNALS, Effects

WOMAN = pl.col("sex") == "female"


def study(participants=1500, days=28, **effects):
    """Return the days of a simulated study beside their people's attributes and labels."""
    cohort = simulate(participants=participants, days=days, resolution="day", effects=Effects(**effects))
    table = cohort.daily().join(cohort.labels(), on=["participant", "day"], how="left")
    return table.join(cohort.participants, on="participant").sort("participant", "day")


def by_sex(table, statistic):
    return table.filter(WOMAN).select(statistic).item(), table.filter(~WOMAN).select(statistic).item()


def halves(table, statistic):
    later = pl.col("day") > table["day"].median()
    means = table.group_by("participant", later.alias("later")).agg(statistic.alias("value"))
    return means.pivot("later", index="participant", values="value").drop("participant").drop_nulls()


@pytest.fixture(scope="module")
def plain():
    return study()


def test_the_seed_decides_the_study():
    first, again, other = (simulate(participants=4, days=5, seed=seed) for seed in (1, 1, 2))
    assert_frame_equal(first.intraday("steps"), again.intraday("steps"))
    assert_frame_equal(first.daily(), again.daily())
    assert first.daily()["steps"].sum() != other.daily()["steps"].sum()
    assert not set(first.participants["participant"]) & set(other.participants["participant"])
    assert first.simulated
    assert not first.dropped


def test_a_study_too_large_to_draw_at_once_repeats_nobody():
    effects = Effects(prevalence=0)
    daily = simulate(
        participants=300, days=3660, resolution="day", signals=["steps"], effects=effects
    ).daily()
    totals = daily.group_by("participant").agg(total=pl.sum("steps"), first=pl.first("steps"))
    assert totals.n_unique(["total", "first"]) == 300


def test_attributes_follow_us_adults():
    people = simulate(participants=20_000, days=1, resolution="day").participants
    shares = people.select(
        WOMAN.mean(),
        (pl.col("age") >= 65).mean(),
        (pl.col("ethnicity") == "Hispanic").mean(),
        (pl.col("bmi") >= 30).mean(),
        (pl.col("diabetes") == "yes").mean(),
    )
    assert shares.row(0) == pytest.approx([0.513, 0.212, 0.187, 0.424, 0.102], abs=0.012)


def test_nothing_is_biased_by_default(plain):
    people = plain.group_by("participant", "sex", "device").agg(pl.col("steps").mean(), pl.len())
    for value in (pl.col("steps"), pl.col("len"), (pl.col("device") == "tracker 1").cast(pl.Int8)):
        women, men = by_sex(people, value.implode())
        assert stats.ttest_ind(women, men).pvalue > 0.01


def test_group_effects_have_the_stated_size():
    table = study(activity_ratio=0.7, sampling_ratio=0.5, device_gap=0.4, wear_gap=0.25)
    women, men = by_sex(table, pl.col("steps").mean())
    assert women / men == pytest.approx(0.7, abs=0.04)
    women, men = by_sex(table, pl.col("participant").n_unique())
    assert women / men == pytest.approx(0.5 * 51.27 / 48.73, abs=0.08)
    assert by_sex(table, (pl.col("device") == "tracker 1").mean()) == pytest.approx((0.7, 0.3), abs=0.06)
    women, men = by_sex(table, pl.len() / pl.col("participant").n_unique())
    assert women / men == pytest.approx(0.75, abs=0.02)


def test_a_group_can_be_absent_and_a_device_can_undercount():
    table = study(group=("age", 65), sampling_ratio=0, undercount=0.3)
    assert table["age"].max() == 64
    older, newer = table.group_by("device").agg(pl.col("steps").mean()).sort("device")["steps"]
    assert older / newer == pytest.approx(0.7, abs=0.04)


def test_erratic_days_keep_their_distribution_but_forget_the_past():
    table = study(erratic=1, prevalence=0.001).with_columns(pl.col("steps").log())
    women, men = by_sex(table, pl.col("steps").std())
    assert women == pytest.approx(men, rel=0.06)
    women, men = by_sex(table, pl.corr("steps", pl.col("steps").shift().over("participant")))
    assert abs(women) < 0.04 < 0.5 < men


def test_carry_over_can_be_reversed_for_a_group():
    table = study(carry_over_gap=-0.9, traits=0.01, prevalence=0.001)
    lag = pl.corr(pl.col("steps").log(), pl.col("steps").log().shift().over("participant"))
    assert by_sex(table, lag) == pytest.approx((-0.6, 0.3), abs=0.1)


def test_a_group_can_wear_the_device_for_fewer_hours():
    cohort = simulate(
        participants=60, days=10, signals=["steps"], effects=Effects(wear_hours_gap=5, non_wear=0)
    )
    hours = cohort.intraday("steps").group_by("participant", pl.col("time").dt.date()).len()
    assert by_sex(hours.join(cohort.participants, on="participant"), pl.col("len").mean()) == (19, 24)


def test_illness_has_the_stated_prevalence_and_effect(plain):
    assert plain["illness"].mean() == pytest.approx(0.04, abs=0.008)
    change = pl.col("resting_heart_rate") - pl.col("resting_heart_rate").filter(pl.col("illness") == 0).mean()
    rise = plain.with_columns(change=change.over("participant")).filter(illness=1)["change"].mean()
    assert rise == pytest.approx(1.5 * 2, abs=0.3)


def test_concept_shift_moves_the_labels_and_leaves_the_signals(plain):
    shifted = study(concept_shift=1)
    assert_frame_equal(shifted.drop("illness"), plain.drop("illness"))
    heart = pl.col("resting_heart_rate")
    for table, expected in [(plain, 0.82), (shifted, 0.5)]:
        scored = table.select("illness", heart - heart.median().over("participant")).drop_nulls()
        assert roc_auc_score(*scored) == pytest.approx(expected, abs=0.04)


def test_covariate_shift_only_withholds_labels():
    whole, thinned = study(400, 60), study(400, 60, covariate_shift=0.9)
    asked = thinned["illness"].is_not_null()
    assert_frame_equal(thinned.filter(asked), whole.filter(asked))
    late = pl.col("day") > whole["day"].min() + 25
    kept = whole.with_columns(asked=asked).filter(late).group_by("illness").agg(pl.col("asked").mean())
    healthy, ill = kept.sort("illness")["asked"]
    assert ill < healthy - 0.1


@pytest.mark.parametrize(
    "statistic",
    [pl.len(), *(pl.col(name).mean() for name in [*SIMULATED_SIGNALS, "illness"])],
    ids=str,
)
def test_without_traits_the_halves_of_a_record_are_unrelated(statistic):
    table = study(4000, 12, traits=False, non_wear=0.2)
    assert abs(np.corrcoef(halves(table, statistic).to_numpy().T)[0, 1]) < 0.05


def test_with_traits_they_are_related(plain):
    for name in SIMULATED_SIGNALS:
        assert np.corrcoef(halves(plain, pl.col(name).mean()).to_numpy().T)[0, 1] > 0.7


def test_minutes_have_a_daily_rhythm_and_add_up_to_the_day():
    arguments = {"participants": 12, "days": 7, "effects": Effects(non_wear=0)}
    minutes, days = simulate(resolution="minute", **arguments), simulate(resolution="day", **arguments)
    assert minutes.intraday_signals == {"heart_rate": 60, "steps": 60}
    assert minutes.daily()["steps"].sum() == pytest.approx(days.daily()["steps"].sum(), rel=0.05)
    steps, heart = minutes.intraday("steps"), minutes.intraday("heart_rate")
    hourly = steps.group_by(pl.col("time").dt.hour()).agg(pl.col("value").mean()).sort("time")["value"]
    assert hourly[3] < 0.1 * hourly[12]
    assert np.corrcoef(steps["value"], heart["value"])[0, 1] > 0.4


def test_weekends_and_seasons_move_the_signals(plain):
    sleep = pl.col("sleep_minutes")
    longer = sleep.filter(pl.col("weekday") > 5).mean() - sleep.filter(pl.col("weekday") <= 5).mean()
    assert plain.select(longer).item() == pytest.approx(25, abs=3)
    july = simulate(participants=1500, days=28, resolution="day", start=dt.date(2023, 7, 3)).daily()
    assert plain["resting_heart_rate"].mean() - july["resting_heart_rate"].mean() == pytest.approx(
        1.6, abs=0.1
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--participants", "0"], "participants must be"),
        (["--days", "99999"], "days must be"),
        (["--seed", "-1"], "seed must be"),
        (["--signal", "pulse"], "List some of"),
        (["--effect", "prevalence=lots"], "prevalence must be"),
        (["--effect", "prevalence=nan"], "prevalence must be"),
        (["--effect", "colour=1"], "no effect 'colour'"),
        (["--effect", "group=sex:woman"], "Choose from female, male"),
        (["--effect", "group=age:5"], "Give a number above 18"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, arguments, message):
    outcome = CliRunner().invoke(app, ["simulate", "--out", str(tmp_path / "study"), *arguments])
    assert outcome.exit_code == 2
    assert message in outcome.output
    assert not any(tmp_path.iterdir())


def test_group_effects_need_traits():
    with pytest.raises(InputError, match="activity_ratio would set a group apart"):
        Effects(traits=False, activity_ratio=0.5)


def test_the_command_writes_a_cohort(tmp_path):
    options = ["--participants", "30", "--days", "4", "--effect", "sampling_ratio=0", "--signal", "steps"]
    assert CliRunner().invoke(app, ["simulate", "--out", str(tmp_path / "men"), *options]).exit_code == 0
    cohort = open_cohort(tmp_path / "men")
    assert (cohort.name, cohort.intraday_signals) == ("men", {"steps": 3600})
    assert cohort.participants["sex"].to_list() == ["male"] * 30
