import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit import privacy
from wearaudit.cohort import Piece, build_cohort
from wearaudit.config import load_config
from wearaudit.execution import Runner
from wearaudit.groups import withhold_exposing
from wearaudit.stats import Estimate, Skipped, tabulate

HEADLINE = {"section": "privacy.risk", "model": "best", "condition": None}


def audit(cohort, **settings):
    config = load_config({"privacy": {"siamese": False, **settings}})
    rows = list(privacy.risks(cohort, config, Runner()))
    estimates = tabulate(
        withhold_exposing([row for row in rows if isinstance(row, Estimate)], config.min_group)
    )
    return estimates, [row for row in rows if isinstance(row, Skipped)]


def where(table, **keys):
    return table.filter(pl.col(key).eq_missing(value) for key, value in keys.items())


def one(table, **keys):
    (row,) = where(table, **keys).iter_rows(named=True)
    return row


def study(values, people=None, signal="resting_heart_rate", **options):
    person, day = np.indices(values.shape).reshape(2, -1)
    names = [f"p{i:03}" for i in range(len(values))]
    daily = pl.DataFrame(
        {"participant": np.array(names)[person], "day": day, signal: values.ravel()}
    ).drop_nans()
    attributes = pl.DataFrame({"participant": names, **(people or {})})
    return build_cohort([Piece("daily", daily), Piece("participants", attributes)], name="study", **options)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.fixture(scope="module")
def simulated():
    return wearaudit.simulate(participants=24, days=20, signals=("steps", "resting_heart_rate"), seed=1)


@pytest.fixture(scope="module")
def table(simulated):
    return audit(simulated, siamese=True, siamese_epochs=1)[0]


def test_every_attacker_finds_people_with_traits(table):
    rows = where(
        table, metric="top1_accuracy", section="privacy.risk", signal="combined", days=7, condition=None
    )
    found = dict(rows.select("model", "low").iter_rows())
    assert found.pop("chance") == 1 / rows["n_participants"][0]
    assert set(found) == {"best", "nearest_mean", "features", "siamese", "fusion"}
    assert min(found.values()) > 3 / 24


def test_both_threats_have_all_four_metrics_beside_chance(table):
    for condition in (None, "same_period"):
        for model in ("best", "chance"):
            rows = where(
                table, section="privacy.risk", signal="steps", days=1, model=model, condition=condition
            )
            assert set(rows["metric"]) == {
                "top1_accuracy",
                "top5_accuracy",
                "pair_accuracy",
                "equal_error_rate",
            }
            assert ((rows["low"] <= rows["value"]) & (rows["value"] <= rows["high"])).all(ignore_nulls=False)


def test_only_the_best_top1_has_a_verdict_against_a_band_above_chance(table):
    judged = table.filter(pl.col("band_high").is_not_null(), section="privacy.risk")
    assert judged.select("metric", "model").unique().rows() == [("top1_accuracy", "best")]
    row = one(judged, signal="steps", days=7, condition=None)
    assert (row["band_high"], row["finding"]) == (pytest.approx(1 / row["n_participants"] + 0.09), True)


def test_more_days_and_more_signals_raise_the_risk(table):
    def top1(signal, days):
        return one(table, metric="top1_accuracy", signal=signal, days=days, **HEADLINE)["value"]

    assert top1("steps", 1) < top1("steps", 7)
    assert max(top1("steps", 1), top1("resting_heart_rate", 1)) < top1("combined", 1)


def test_no_row_names_a_participant(table, simulated):
    text = table.write_csv()
    assert not [name for name in simulated.participants["participant"] if name in text]


def test_every_attacker_is_at_chance_on_people_without_traits():
    tables, effects = [], wearaudit.Effects(traits=False)
    for seed in range(4):
        cohort = wearaudit.simulate(participants=12, days=40, signals=("steps",), effects=effects, seed=seed)
        tables.append(audit(cohort, probe_days=[1], siamese=True, siamese_epochs=1)[0])
    rows = where(pl.concat(tables), section="privacy.risk")
    means = where(rows, condition=None).group_by("metric", "model").agg(pl.mean("value"))
    # About three standard errors of a mean over these 960 probes.
    for metric, chance, slack in (
        ("top1_accuracy", 1 / 12, 0.028),
        ("top5_accuracy", 5 / 12, 0.05),
        ("pair_accuracy", 0.5, 0.02),
    ):
        values = where(means, metric=metric)["value"].to_list()
        assert values == pytest.approx([chance] * 6, abs=slack)
    assert not where(rows, **HEADLINE)["finding"].any()


def test_a_constant_signal_is_at_chance_under_both_threats():
    rows = where(audit(study(np.full((12, 16), 60.0)))[0], section="privacy.risk", model="best")
    assert where(rows, metric="top1_accuracy")["value"].to_list() == pytest.approx([1 / 12] * 6)
    assert where(rows, metric="pair_accuracy")["value"].to_list() == pytest.approx([0.5] * 3)


def test_day_numbers_are_no_input():
    values = 60 + 3 * noise(12, 1) + noise(12, 20, seed=1)
    apart = np.full((12, 300), np.nan)
    apart[np.arange(12)[:, None], 20 * np.arange(12)[:, None] + np.arange(20)] = values
    assert audit(study(apart))[0].equals(audit(study(values))[0])


def test_risk_fades_with_the_gap_when_people_drift():
    values = 100 + 5 * noise(30, 1) + noise(30, 80, seed=1).cumsum(axis=1) * (np.arange(80) >= 48)
    gaps = where(audit(study(values))[0], section="privacy.time_gap", model="best")
    assert gaps["condition"].to_list() == [
        "gap=1-7 days",
        "gap=8-14 days",
        "gap=15-30 days",
        "gap=31-60 days",
    ]
    assert gaps["low"][0] > gaps["high"][-1]


def test_a_group_with_traits_is_more_exposed_and_only_a_planted_attribute_is_inferred():
    exposed = np.arange(60) < 20
    values = 60 + (exposed * (10 + 3 * np.arange(60)))[:, None] + noise(60, 20)
    people = {"site": np.where(exposed, "north", "south"), "arm": np.tile(["a", "b"], 30)}
    table = audit(study(values, people))[0]
    gap = {"metric": "top1_accuracy_difference", "variant": "other_period", "days": 7}
    planted, absent = one(table, attribute="site", **gap), one(table, attribute="arm", **gap)
    assert (planted["group"], planted["reference"]) == ("north", "south")
    assert absent["low"] < 0 < absent["high"] < planted["low"]
    inferred = where(table, metric="inference_auroc")
    assert one(inferred, attribute="site")["low"] > 0.8 > 0.5 > one(inferred, attribute="arm")["low"]


@pytest.mark.parametrize("seed", range(2))
def test_a_days_label_is_inferred_only_where_it_moves_the_signal(seed):
    ill, unrelated = np.random.default_rng(seed).random((2, 40, 30)) < 0.2
    values = 60 + 5 * noise(40, 1, seed=seed) + noise(40, 30, seed=seed + 9) + 3 * ill
    person, day = np.indices(values.shape).reshape(2, -1)
    keys = {"participant": person.astype(str), "day": day}
    labels = pl.DataFrame({**keys, "ill": ill.ravel(), "unrelated": unrelated.ravel()})
    daily = pl.DataFrame({**keys, "resting_heart_rate": values.ravel()})
    cohort = build_cohort(
        [Piece("daily", daily), Piece("labels", labels.cast({pl.Boolean: pl.Int8}))], name="s"
    )
    inferred = where(audit(cohort, probe_days=[1])[0], metric="inference_auroc")
    assert one(inferred, task="ill")["low"] > 0.85
    assert one(inferred, task="unrelated")["value"] == pytest.approx(0.5, abs=0.07)


def test_inference_is_repeated_as_often_as_the_settings_say():
    cohort = study(60 + 5 * noise(30, 1) + noise(30, 16, seed=1), {"sex": ["female", "male"] * 15})

    def inferred(repeats):
        config = load_config({"repeats": repeats, "privacy": {"siamese": False, "probe_days": [1]}})
        rows = [row for row in privacy.risks(cohort, config, Runner()) if isinstance(row, Estimate)]
        return one(tabulate(rows), metric="inference_auroc")["value"]

    assert inferred(None) == inferred(3) != inferred(1)


def test_subtracting_groups_from_each_other_or_from_everyone_isolates_nobody():
    people = {"sex": [None, *["female", "male"] * 15][:30], "arm": [*["a"] * 14, *["b"] * 14, None, None]}
    table = audit(study(60 + 5 * noise(30, 1) + noise(30, 16, seed=1), people), probe_days=[1])[0]
    shown = where(table, section="privacy.groups", metric="top1_accuracy").drop_nulls("value")
    assert (
        shown.group_by("variant", "attribute").agg(pl.sum("n_participants"))["n_participants"].to_list()
        == [27] * 4
    )


def test_a_few_long_records_are_not_the_headline_less_the_gaps_shown():
    values = 60 + 5 * noise(30, 1) + noise(30, 27, seed=1)
    values[:, 14:] = np.where(np.arange(30)[:, None] < 2, values[:, 14:], np.nan)
    gaps = where(audit(study(values), probe_days=[1])[0], section="privacy.time_gap", model="best")
    assert gaps["n_participants"].to_list() == [None, 2]
    assert gaps["value"].is_null().all()


def test_a_sample_is_sought_in_the_whole_cohort_whatever_the_buckets():
    values = 100 + 10 * noise(90, 1) + noise(90, 16, seed=1)
    whole = audit(study(values))[0]
    sampled, bucketed = (audit(study(values, bucket_rows=rows), max_people=30)[0] for rows in (10**6, 200))
    assert sampled.equals(bucketed)
    keys = {"metric": "top1_accuracy", "days": 1, **HEADLINE}
    row = one(sampled, **keys)
    assert (row["n_participants"], row["band_high"]) == (30, pytest.approx(1 / 90 + 0.09))
    assert row["low"] < one(whole, **keys)["value"] < row["high"]
    assert row["value"] < one(sampled, **keys | {"model": "features", "condition": "sample"})["value"]
    assert "random 30 of the 90" in row["note"]


def test_people_with_daily_totals_alone_are_attacked_beside_those_with_hours():
    hours = wearaudit.simulate(participants=2, days=20, signals=("steps",))
    totals = wearaudit.simulate(participants=10, days=30, signals=("steps",), resolution="day", seed=1)
    cohort = build_cohort([*hours.parts(), *totals.parts()], name="mixed", bucket_rows=100)
    table, _ = audit(cohort, max_people=8, probe_days=[1])
    row = one(table, metric="top1_accuracy", signal="combined", **HEADLINE)
    assert "among 12 people" in row["note"]


def test_short_records_are_attacked_in_the_same_period_alone():
    table, skipped = audit(study(60 + noise(8, 5)))
    assert set(where(table, section="privacy.risk")["condition"]) == {"same_period"}
    assert one(table, metric="top1_accuracy", days=7, **HEADLINE | {"condition": "same_period"})["value"] == 1
    assert "14 valid days" in skipped[0].reason


@pytest.mark.parametrize(("n_people", "n_days", "steps"), [(4, 2, 900.0), (5, 3, 900.0), (6, 20, 10.0)])
def test_thin_cohorts_give_rows_or_reasons(n_people, n_days, steps):
    table, skipped = audit(study(steps + noise(n_people, n_days), signal="steps"), min_days=2)
    assert table.is_empty() == (steps < 500)
    assert skipped


def test_without_torch_the_network_is_skipped_with_the_remedy(simulated, monkeypatch):
    monkeypatch.setattr("wearaudit.privacy._run.has_torch", lambda: False)
    table, skipped = audit(simulated, siamese=True, probe_days=[1])
    assert "siamese" not in table["model"]
    assert any("wearaudit[neural]" in (row.remedy or "") for row in skipped)


def test_a_study_that_forbids_linkage_is_refused_before_it_is_read(monkeypatch):
    cohort = study(60 + noise(8, 20), allow_linkage=False)
    monkeypatch.delattr("wearaudit.cohort.Bucket.daily")
    (row,) = privacy.run(cohort, load_config(), Runner())
    assert "forbid" in row.reason
