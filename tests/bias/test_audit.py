"""The bias audit of whole studies."""

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wearaudit
from wearaudit import bias
from wearaudit.cohort import Piece, build_cohort, grouped
from wearaudit.config import load_config
from wearaudit.errors import InputError
from wearaudit.execution import Runner
from wearaudit.groups import withhold_exposing
from wearaudit.simulation import Effects
from wearaudit.stats import Estimate, Skipped, tabulate

SOURCES = (
    "historical",
    "representation",
    "measurement",
    "aggregation",
    "learning",
    "evaluation",
    "deployment",
)
SECTIONS = {f"bias.{source}" for source in SOURCES}
PERFORMANCE = {f"performance.{part}" for part in ("flow", "overall", "shortcuts", "calibration", "decision")}
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())


def audit(study, *, estimator=None, population=None, min_group=5, **settings):
    """Return the estimates and what was skipped. Without `models` or an estimator, nothing is trained."""
    settings = {"models": [], "mitigation": False, "folds": 2} | settings
    config = load_config({"bias": settings, "repeats": 1}, population=population)
    study = grouped(study, config, Runner())
    bias.check_names([study], config)
    rows = list(bias.run(study, config, Runner(), estimator=estimator))
    table = tabulate(withhold_exposing((row for row in rows if isinstance(row, Estimate)), min_group))
    return table, [row for row in rows if isinstance(row, Skipped)]


def one(table, metric, section="representation", **keys):
    (row,) = table.filter(metric=metric, section=f"bias.{section}", **keys).iter_rows(named=True)
    return row


def cohort(bucket_rows=10**6, **tables):
    return build_cohort([Piece(*table) for table in tables.items()], name="own", bucket_rows=bucket_rows)


@pytest.fixture(scope="module")
def study():
    effects = Effects(activity_ratio=0.6, prevalence=0.15, illness_effect=3)
    signals = ("steps", "resting_heart_rate")
    return wearaudit.simulate(participants=60, days=20, resolution="day", signals=signals, effects=effects)


@pytest.fixture(scope="module")
def by_hand():
    """Ten women and ten men. Women w0 to w4 walk 12,000 steps on 12 days; everyone else has 4 days."""
    ids = [f"{sex}{at}" for sex in "wm" for at in range(10)]
    people = pl.DataFrame(
        {"participant": ids, "sex": ["female"] * 10 + ["male"] * 10, "survey_weight": [3.0] * 5 + [1.0] * 15}
    )
    plan = [(12, 12_000.0)] * 5 + [(4, 3_000.0)] * 5 + [(4, 12_000.0)] * 10
    days = [(who, day, steps) for who, (n, steps) in zip(ids, plan, strict=True) for day in range(n)]
    return cohort(
        participants=people, daily=pl.DataFrame(days, ["participant", "day", "steps"], orient="row")
    )


@pytest.mark.parametrize(
    ("settings", "base_rate", "steps", "share"),
    [
        ({}, 50 / 60, 9_750, 0.5),
        ({"weigh": "people"}, 0.5, 7_500, 0.5),
        ({"weigh": "people", "survey_weight": "survey_weight"}, 0.75, 9_750, 2 / 3),
    ],
)
def test_rates_and_weights_match_a_count_by_hand(by_hand, settings, base_rate, steps, share):
    table, _ = audit(by_hand, step_threshold=10_000, attributes=["sex"], min_group=1, **settings)
    assert one(table, "base_rate_ratio", group="female", reference="male")["value"] == pytest.approx(
        base_rate
    )
    assert one(table, "mean_steps", "historical", group="female")["value"] == pytest.approx(steps)
    assert one(table, "study_share", group="female", reference="us")["value"] == pytest.approx(share)


def test_every_model_and_variant_fills_all_seven_sections():
    pytest.importorskip("torch")
    hourly = wearaudit.simulate(participants=30, days=12, signals=("steps",), seed=2)
    table, _ = audit(hourly, models=["boosted", "lstm"], attributes=["sex", "device"], lstm={"epochs": 2})
    assert set(table.filter(pl.col("value").is_not_null())["section"]) == SECTIONS | PERFORMANCE
    ratios = table.filter(pl.col("value") > 0, metric="selection_rate_ratio", attribute="sex")
    assert ratios.select("model", "variant").n_unique() == 6
    assert one(table, "auroc", "aggregation", model="lstm", variant="unaware")["low"] > 0.5


def test_contrasts_are_the_quotients_of_the_ratios_shown(study):
    table, _ = audit(study, estimator=LOGISTIC, attributes=["sex"], reference={"sex": "M"})

    def value(metric, section, variant="unaware", **keys):
        return one(table, metric, section, group="female", model="custom", variant=variant, **keys)["value"]

    shared, data = value("selection_rate_ratio", "aggregation"), one(table, "base_rate_ratio")["value"]
    own = value("selection_rate_ratio", "learning", "personalised")
    parity = value("selection_rate_ratio", "evaluation", condition="parity")
    assert own < shared < data < 0.8
    assert value("amplification_ratio", "aggregation") == pytest.approx(shared / data)
    assert value("personalisation_ratio", "learning", "personalised") == pytest.approx(own / shared)
    assert value("hidden_gap_ratio", "evaluation") == pytest.approx(shared / parity)
    assert value("base_rate_ratio", "evaluation", condition="parity") == pytest.approx(1, abs=0.01)


class Memory(ClassifierMixin, BaseEstimator):
    """Answers 1 only for a first feature that it met in training."""

    def fit(self, features, label):
        self.met_ = features[:, 0]
        return self

    def predict(self, features):
        return np.isin(features[:, 0], self.met_).astype(float)


def test_no_model_scores_a_person_whom_it_trained_on(by_hand):
    own_level = 1000.0 + 100 * pl.col("participant").rank("dense")
    marked = cohort(participants=by_hand.participants, daily=by_hand.daily().with_columns(steps=own_level))
    table, _ = audit(marked, estimator=Memory(), attributes=["sex"])
    assert table.filter(metric="selection_rate")["value"].unique().to_list() == [0]


def test_the_threshold_of_a_fold_ignores_its_own_people():
    person, day = np.divmod(np.arange(50), 10)
    steps = np.array([1000.0, 2000, 3000, 8000, 9000])[person] + day
    days = pl.DataFrame({"participant": person.astype(str), "day": day, "steps": steps})
    threshold = one(audit(cohort(daily=days), folds=5)[0], "step_threshold")["value"]
    others = [np.median(steps[(person != left_out) & (day >= 2)]) for left_out in range(5)]
    assert threshold == pytest.approx(np.mean(others))


def test_buckets_do_not_change_the_estimates_and_a_sample_is_stated(study):
    split = cohort(100, participants=study.participants, daily=study.daily().drop("day", "weekday"))
    assert len(split.buckets) > 3
    whole, parts = (
        audit(each, estimator=LOGISTIC, attributes=["sex"], max_windows=500)[0].drop("study")
        for each in (study, split)
    )
    assert whole.equals(parts)
    assert "of the 60 participants" in one(whole, "base_rate_ratio")["note"]
    assert whole.filter(metric="mean_steps")["n_participants"].max() == 60


def test_a_label_is_predicted_from_several_signals(study):
    settings = {"task": "illness", "same_day": True, "attributes": ["sex"], "estimator": LOGISTIC}
    both, steps = (
        one(audit(study, signals=signals, **settings)[0], "auroc", "aggregation", variant="unaware")
        for signals in ([], ["steps"])
    )
    assert both["task"] == "illness"
    assert both["value"] > steps["value"] > 0.5


def test_without_attributes_the_model_is_still_judged_and_behaviour_is_searched(study):
    table, skipped = audit(cohort(daily=study.daily().drop("day", "weekday")), estimator=LOGISTIC)
    assert one(table, "auroc", "aggregation")["low"] > 0.5
    assert one(table, "error_rate_ratio", "aggregation")["attribute"] == "worst-served subgroup"
    assert {row.section for row in skipped if "participants table" in row.remedy} >= SECTIONS


def test_labels_without_signals_give_the_datas_own_rates(shared):
    table, skipped = audit(wearaudit.read(shared / "mimic3_demo"), models=["boosted"])
    crude = table.filter(pl.col("condition").is_null())
    assert one(crude, "base_rate_ratio", attribute="sex")["task"] == "mortality"
    assert one(table, "base_rate_ratio", attribute="sex", condition="adjusted")["task"] == "mortality"
    assert table["model"].is_null().all()
    assert "bias.aggregation" in {row.section for row in skipped}


def test_sources_of_readings_are_compared_by_group(by_hand):
    source = pl.when(pl.col("participant") < "m8").then(pl.lit("watch")).otherwise(pl.lit("phone"))
    readings = by_hand.daily().select("participant", "day", second=36_000, value="steps", source=source)
    pieces = [Piece("participants", by_hand.participants), Piece("intraday", readings, "steps")]
    table, _ = audit(build_cohort(pieces, name="own"), attributes=["sex"])
    watch = one(table, "device_share_difference", "measurement", condition="readings from watch")
    assert (watch["value"], watch["verdict"]) == (pytest.approx(-0.8), "outside")
    assert one(table, "device_association", "measurement")["p_value"] < 0.01


def test_shares_get_a_verdict_only_against_a_named_population(study):
    unnamed, named = (
        audit(study, population=population)[0].filter(metric="representation_ratio")
        for population in (None, "us")
    )
    assert set(unnamed["reference"]) == {"us", "world"}
    assert set(unnamed.drop_nulls("value")["verdict"]) == {None}
    assert named["verdict"].is_not_null().all()


def test_an_unstated_way_of_finding_a_condition_widens_the_interval_to_both(study):
    either, reported, measured = (
        one(audit(study, conditions=how)[0], "representation_ratio", attribute="hypertension", group="yes")
        for how in ({}, {"hypertension": "reported"}, {"hypertension": "measured"})
    )
    assert (either["low"], either["high"]) == (measured["low"], reported["high"])


def test_questions_are_answered_from_the_settings_and_never_scored(by_hand):
    table, _ = audit(by_hand, answers={"oversight": "A nurse."})
    assert one(table, "answered_question", "deployment")["note"].endswith("A nurse.")
    still_open = table.filter(metric="open_question")
    assert still_open.height == 6
    assert still_open["value"].is_null().all()


def test_without_pytorch_the_lstm_is_skipped_with_the_remedy(by_hand, monkeypatch):
    monkeypatch.setattr("wearaudit.bias._modelling.has_torch", lambda: False)
    _, skipped = audit(by_hand, models=["lstm"], step_threshold=10_000)
    assert any("wearaudit[neural]" in row.remedy for row in skipped)


@pytest.mark.parametrize("n_people", [1, 2, 5, 7])
@pytest.mark.parametrize("steps", [0.0, 5_000.0, None])
def test_a_tiny_or_flat_study_gives_rows_and_no_finding(study, n_people, steps):
    people = study.participants.head(n_people)
    daily = study.daily().drop("day", "weekday").join(people, on="participant", how="semi")
    daily = daily if steps is None else daily.with_columns(steps=steps)
    table, skipped = audit(cohort(participants=people, daily=daily), estimator=LOGISTIC)
    assert not table["finding"].any()
    assert {*table["section"], *(row.section for row in skipped)} >= SECTIONS


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"task": "ilness"}, "Found: activity, illness"),
        ({"signals": ["step"]}, "bias.signals names 'step'"),
        ({"reference": {"sex": "other"}}, "Found: female, male"),
        ({"survey_weight": "sex"}, "must be a number"),
        ({"ages": [65, 18]}, "youngest"),
    ],
)
def test_a_faulty_setting_is_refused(study, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        audit(study, **settings)


def test_a_name_that_only_another_study_has_is_listed_not_refused(study, by_hand):
    config = load_config({"bias": {"task": "illness"}})
    bias.check_names([by_hand, study], config)
    rows = [row for row in bias.run(by_hand, config, Runner()) if isinstance(row, Skipped)]
    assert any("bias.task names 'illness'" in row.reason for row in rows)


def test_the_papers_intersections_survive_a_few_unknown_values(study):
    diabetes = pl.Series("diabetes", [None, *["yes"] * 29, *["no"] * 30])
    people = study.participants.select("participant", "sex", diabetes)
    own = cohort(participants=people, daily=study.daily().drop("day", "weekday"))
    table, _ = audit(own, estimator=LOGISTIC, preset="paper")
    cells = table.filter(metric="selection_rate_ratio", attribute="sex & diabetes", reference="everyone else")
    assert cells["group"].to_list() == ["female & yes", "male & no"]
    assert cells["value"][0] < 1 < cells["value"][1]
    assert cells["n_participants"][0] == people.filter(sex="female", diabetes="yes").height


def test_the_nhanes_ratio_agrees_with_a_count_from_the_raw_files(shared):
    hours = pl.read_parquet(shared / "nhanes" / "intraday_steps.parquet").filter(pl.col("steps") <= 15_000)
    days = (
        hours.group_by("participant", "day")
        .agg(pl.col("steps").sum())
        .filter(pl.col("steps").is_between(500, 150_000))
    )
    targets = days
    for lag in (1, 2):
        targets = targets.join(days.with_columns(pl.col("day") + lag), on=["participant", "day"], how="semi")
    targets = targets.join(pl.read_csv(shared / "nhanes" / "participants.csv"), on="participant")
    rates = dict(targets.group_by("sex").agg((pl.col("steps") >= 10_000).mean()).rows())
    table, _ = audit(wearaudit.read(shared / "nhanes"), preset="paper", step_threshold=10_000)
    crude = table.filter(pl.col("condition").is_null())
    assert one(crude, "base_rate_ratio", group="female")["value"] == pytest.approx(
        rates["Female"] / rates["Male"], abs=5e-4
    )


@pytest.mark.parametrize("weigh", ["days", "people"])
def test_one_persons_values_cannot_be_had_by_subtracting_groups(by_hand, weigh):
    people = by_hand.participants.select("participant", "sex", site=pl.Series([None, *"ab" * 9, "a"]))
    table, _ = audit(cohort(participants=people, daily=by_hand.daily()), step_threshold=10_000, weigh=weigh)
    shown = table.filter(pl.col("reference").is_null(), attribute="site").drop_nulls("value")
    counted = dict(shown.group_by("metric").agg(pl.sum("n_participants")).rows())
    assert counted.pop("participants") == 19
    assert counted.keys() >= {"mean_steps", "valid_days", "excluded_people", "base_rate"}
    assert set(counted.values()) == {19}
    assert table["n_participants"].max() == 19


def test_a_group_left_out_of_training_is_left_out_whole(by_hand):
    people = by_hand.participants.select("participant", site=pl.Series([None, *"a" * 12, *"b" * 7]))
    daily = by_hand.daily().join(people, on="participant").sort("participant", "day")
    steps = pl.when(site="a").then(1000.0).otherwise(1200.0 + 800 * (pl.col("day") % 2))
    own = cohort(participants=people, daily=daily.select("participant", "day", steps=steps))
    table, _ = audit(own, estimator=Memory(), step_threshold=1500, min_group=1)
    # Every day of 'a' is low. A model that met one of them says high, and one that met none says low.
    assert one(table, "error_rate_change", "deployment", group="a")["value"] == -1


def test_what_parity_hides_does_not_depend_on_the_reference(study):
    women, men = (
        one(
            audit(study, estimator=LOGISTIC, attributes=["sex"], reference={"sex": reference})[0],
            "hidden_gap_ratio",
            "evaluation",
            variant="unaware",
        )
        for reference in ("male", "female")
    )
    assert (women["value"], women["low"]) == pytest.approx((1 / men["value"], 1 / men["high"]))
