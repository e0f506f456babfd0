import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import wearaudit
from wearaudit import Effects, InputError, RiskNotMetError, protect
from wearaudit.cli import app
from wearaudit.cohort import Dropped, Extra, Note, Piece, build_cohort, open_cohort
from wearaudit.privacy.release import Secret

KEY = b"sixteen or more secret bytes"


def command(*words):
    return CliRunner().invoke(app, ["protect", *map(str, words)])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def defended(cohort, *, keep=(), key=KEY, **defence):
    """Return a release that skips the attack, and its daily table under the original identifiers."""
    closed = replace(cohort, manifest=cohort.manifest.model_copy(update={"allow_linkage": False}))
    release = protect(closed, keep=keep, key=key, defence=defence).cohort
    secret, people = Secret.from_key(key), cohort.participants
    original = pl.col("participant").replace(secret.pseudonyms(people["participant"]), people["participant"])
    return release, release.daily().with_columns(original).sort("participant", "day")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A study with everything in it that must stay behind."""
    base = wearaudit.simulate(participants=24, days=12, seed=7)
    people = base.participants.with_columns(email=pl.col("participant") + "@example.org")
    steps = base.intraday("steps").with_columns(utc_offset=pl.lit(120), source=pl.lit("private-watch"))
    parts = [
        Piece("participants", people),
        Piece("daily", base.daily().with_columns(mood=pl.col("steps") % 7)),
        Piece("labels", base.labels().with_columns(date=pl.col("day").cast(pl.Date))),
        Piece("intraday", steps, "steps"),
        Note("private-note"),
        Dropped("private-reason", 3),
        Extra("private-extra", pl.DataFrame({"x": [1]})),
    ]
    return build_cohort(
        parts, name="private-name", out=tmp_path_factory.mktemp("input") / "study", bucket_rows=2000
    )


@pytest.fixture(scope="module")
def walkers():
    effects = Effects(non_wear=0)
    return wearaudit.simulate(participants=80, days=20, resolution="day", signals=["steps"], effects=effects)


def test_nothing_private_reaches_the_release_and_the_input_is_unchanged(study, tmp_path):
    folder = tmp_path / "input"
    study = study.save(folder)
    before = contents(folder)
    release = protect(study, tmp_path / "out", max_risk=1, defence={}, key=KEY, seed=987654321).cohort
    assert contents(folder) == before
    manifest = (tmp_path / "out" / "cohort.json").read_text()
    tables = [pl.read_parquet(path) for path in (tmp_path / "out").rglob("*.parquet")]
    text = manifest + "".join(table.write_csv() for table in tables)
    for secret in ["private-", "s7-", "email", "example.org", "2023-", "987654321", study.manifest.digest]:
        assert secret not in text
    assert {name for table in tables for name in table.columns} == {
        *("participant", "day", "time", "value"),
        *("steps", "heart_rate", "resting_heart_rate", "sleep_minutes"),
    }
    assert (release.attributes, release.tasks, release.dropped) == ((), (), {})


def test_identifiers_and_dates_are_secret_unless_a_key_is_given(study):
    first, second, keyed, again = (defended(study, key=key)[0] for key in (None, None, KEY, KEY))
    assert not set(first.participants["participant"]) & set(second.participants["participant"])
    assert sorted(first.daily()["day"]) != sorted(second.daily()["day"])
    assert_frame_equal(keyed.daily(), again.daily())
    with pytest.raises(InputError, match="could be guessed"):
        protect(study, key=b"1234")


def test_the_order_of_people_is_lost():
    people = pl.Series([f"{number:05}" for number in range(5000)])
    order = Secret.from_key(KEY).pseudonyms(people).arg_sort()
    assert abs(np.corrcoef(order, np.arange(5000))[0, 1]) < 0.04


def test_dates_move_by_whole_weeks_and_every_table_moves_together(study):
    release, daily = defended(study, keep=["illness"])
    true = study.daily()
    assert_frame_equal(daily.drop("day", "date"), true.drop("day", "date", "mood"))
    shifts = daily.select("participant", shift=daily["day"] - true["day"]).unique()
    assert shifts.height == 24
    assert shifts["shift"].n_unique() > 20
    totals = (
        release.intraday("steps").group_by("participant", date=pl.col("time").dt.date()).agg(pl.sum("value"))
    )
    joined = release.daily().join(totals, on=["participant", "date"])
    assert joined.height == true.height
    assert (joined["steps"] == joined["value"]).all()
    ill = [c.daily().join(c.labels().filter(illness=1), on=["participant", "day"]) for c in (study, release)]
    assert sorted(ill[0]["steps"]) == sorted(ill[1]["steps"]) != []


def test_day_numbers_restart_without_a_calendar():
    days = pl.DataFrame(
        {"participant": list("aabb"), "day": [-5, -2, 9, 10], "weekday": [1, 4, 6, 7], "steps": 900}
    )
    release, daily = defended(build_cohort([Piece("daily", days)], name="onset"))
    assert not release.calendar
    assert daily.select("day", "weekday").rows() == [(0, 1), (3, 4), (0, 6), (1, 7)]


def test_values_are_rounded_and_signals_dropped(study):
    release, daily = defended(study, resolution="day", rounding=2, drop_signals=["heart_rate"])
    assert (release.daily_signals, release.intraday_signals) == (
        ("resting_heart_rate", "sleep_minutes", "steps"),
        {},
    )
    for name, step in {"steps": 2000, "resting_heart_rate": 4, "sleep_minutes": 60}.items():
        assert (daily[name] % step).max() == 0
        assert (daily[name] - study.daily()[name]).abs().max() <= step / 2


def test_hours_sum_counts_and_average_levels():
    minutes = wearaudit.simulate(participants=1, days=2, resolution="minute")
    release, _ = defended(minutes, resolution="hour")
    assert release.intraday_signals == {"heart_rate": 3600, "steps": 3600}
    for signal, reduce in [("steps", np.sum), ("heart_rate", np.mean)]:
        hours = reduce(minutes.intraday(signal)["value"].to_numpy().reshape(-1, 60), axis=1)
        np.testing.assert_allclose(release.intraday(signal)["value"], hours, rtol=1e-5)
    with pytest.raises(InputError, match="worked out again"):
        defended(minutes, drop_signals=["resting_heart_rate"])


def test_a_shorter_record_is_a_random_run_in_every_table(study):
    release, daily = defended(study, keep=["illness"], max_days=3)
    starts = []
    for (name,), short in daily.group_by("participant"):
        whole = study.daily().filter(participant=name)["steps"].to_list()
        starts.append(whole.index(short["steps"][0]))
        assert whole[starts[-1] :][:3] == short["steps"].to_list()
    assert len(set(starts)) > 5
    assert release.intraday("steps")["value"].sum() == daily["steps"].sum()
    span = pl.col("day").min().alias("first"), pl.col("day").max()
    spans = [table.group_by("participant").agg(span) for table in (release.labels(), release.daily())]
    assert_frame_equal(*spans, check_row_order=False)


def test_an_unbroken_run_has_no_gap_or_its_owner_has_no_days():
    days = pl.DataFrame(
        {
            "participant": list("aaaaaaabbbb"),
            "day": [0, 1, 3, 4, 5, 6, 7, 0, 1, 3, 4],
            "steps": range(11),
            "sleep_minutes": [400, 400, 400, None, *[400] * 7],
        }
    )
    _, daily = defended(build_cohort([Piece("daily", days)], name="gaps"), max_days=3, unbroken=True)
    assert daily.select("participant", "day", "steps").rows() == [("a", 0, 4), ("a", 1, 5), ("a", 2, 6)]


def test_noise_is_never_repeated_and_states_its_unit(study):
    (release, first), (_, second) = (defended(study, epsilon=20) for _ in range(2))
    assert (first["steps"] != second["steps"]).mean() > 0.8
    assert first.null_count().equals(study.daily().drop("mood").null_count())
    assert not release.intraday_signals
    assert release.release.epsilon == 20 * 12
    assert "each person's total epsilon is up to 240" in release.notes[1]
    assert "epsilon 20. The unit of privacy is one person's signal values on one day" in release.notes[1]


def test_the_mildest_defence_meets_the_risk_and_holds_against_link(walkers):
    release = protect(walkers, max_risk=0.3, key=KEY)
    rows = release.result.estimates.filter(section="privacy.release")
    risks = rows.filter(metric="top1_accuracy")
    assert set(risks["variant"]) == {"same_period", "other_period"}
    assert 0.1 < risks["high"].max() <= 0.3
    assert rows.filter(metric="most_exposed_risk")["value"].max() <= 0.9
    means = [
        cohort.daily().group_by("participant").agg(pl.mean("steps"))["steps"].mean()
        for cohort in (release.cohort, walkers)
    ]
    assert rows.filter(metric="group_mean_error")["value"].item() == pytest.approx(
        abs(means[0] / means[1] - 1)
    )
    assert means[0] == pytest.approx(means[1], rel=0.1)
    first = wearaudit.link(walkers, release.cohort).matches.filter(rank=1)
    # The noise is secret, so this bound is wide. Link also knows twice as many days.
    assert (Secret.from_key(KEY).pseudonyms(first["known"]) == first["candidate"]).mean() < 0.7


def test_the_search_refuses_means_that_are_far_off_but_a_named_defence_is_written(walkers):
    with pytest.raises(
        RiskNotMetError, match=r"(?s)keeps group means within 10%.*synthesize.*controlled access"
    ):
        protect(walkers, keep=["age"], max_risk=0.15)
    named = protect(
        walkers, keep=["age"], max_risk=0.15, defence={"epsilon": 0.05, "max_days": 7, "unbroken": True}
    )
    assert re.search(r"group means are off by up to \d\d+% \(steps, (age|everyone)", named.summary)
    assert "illness" not in named.summary


@pytest.mark.parametrize("rounding", [0, 5])
def test_noise_does_not_bias_means(rounding, tmp_path):
    days = pl.DataFrame(
        {"participant": np.repeat(list("abcdefghij"), 1000), "day": [*range(1000)] * 10, "steps": 3000}
    )
    release, _ = defended(build_cohort([Piece("daily", days)], name="low"), epsilon=3, rounding=rounding)
    # The standard error is 140. Clipping the noisy values would add 3,400.
    assert release.save(tmp_path / "copy").daily()["steps"].mean() == pytest.approx(3000, abs=800)


def test_a_release_records_its_risk_and_is_called_protected_only_if_that_is_low(walkers, tmp_path):
    exposed = protect(walkers, tmp_path / "open", max_risk=1)
    assert exposed.cohort.release.risk == 1
    assert "found 100% of the people" in exposed.cohort.notes[0]
    assert "protected" not in ((tmp_path / "open" / "cohort.json").read_text() + exposed.summary).lower()
    drowned = protect(walkers, defence={"epsilon": 0.1, "max_days": 7, "unbroken": True}).cohort.release
    assert (drowned.kind, drowned.epsilon) == ("protected", pytest.approx(0.7))
    assert drowned.risk < 0.05


def test_a_rare_label_is_held_to_three_times_the_limit():
    person, day = np.indices((300, 7)).reshape(2, -1)
    steps = np.random.default_rng(0).integers(2000, 15_000, len(day))
    days = pl.DataFrame({"participant": person.astype(str), "day": day, "steps": steps})
    labels = days.select("participant", "day", ill=(person == day).astype(np.int8))
    study = build_cohort([Piece("daily", days), Piece("labels", labels)], name="rare")
    options = {"keep": ["ill"], "defence": {"epsilon": 0.01}}
    with pytest.raises(
        RiskNotMetError, match=r"Same period: 2\.\d% (?s:.*)100.0% when the known days include ill = yes"
    ):
        protect(study, **options)
    rows = protect(study, max_risk=1, **options).result.estimates.filter(variant="same_period")
    assert rows.filter(metric="label_risk", group="yes").select("value", "n_participants").row(0) == (1, 7)
    assert rows.filter(metric="most_exposed_risk")["value"].item() == pytest.approx(7 / 30, abs=0.03)


def test_nobody_is_alone_in_their_starting_weekday_and_those_left_out_are_counted():
    first = np.array([0] * 20 + [3] * 8 + [5] * 2)
    person, day = np.indices((30, 7)).reshape(2, -1)
    steps = np.random.default_rng(0).integers(2000, 15_000, len(day))
    days = pl.DataFrame(
        {
            "participant": person.astype(str),
            "day": day,
            "weekday": 1 + (first[person] + day) % 7,
            "steps": steps,
        }
    )
    people = pl.DataFrame({"participant": np.arange(30).astype(str), "sex": ["female"] * 15 + ["male"] * 15})
    study = build_cohort([Piece("daily", days), Piece("participants", people)], name="starts")
    release = protect(study, defence={"max_days": 7, "unbroken": True}, max_risk=1)
    assert dict(release.cohort.daily().filter(day=0)["weekday"].value_counts().rows()) == {1: 20, 4: 8}
    assert release.cohort.manifest.n_participants == 28
    assert "2 of 30 people (sex female: 0 of 15; sex male: 2 of 15)" in release.summary
    left_out = release.result.estimates.filter(metric="left_out_share", group="male")
    assert left_out["value"].item() == pytest.approx(2 / 15)


def test_people_without_days_do_not_count_towards_k(shared):
    study = wearaudit.read(shared.parent / "faults" / "release" / "k-without-days")
    release = protect(study, keep=["sex"], defence={"max_days": 7, "unbroken": True}).cohort
    assert set(release.participants["participant"]) == set(release.daily()["participant"])
    assert release.participants["sex"].value_counts()["count"].min() >= 5


@pytest.mark.parametrize(
    ("start", "offsets"), [("2024-03-07", True), ("2024-10-31", True), ("2024-03-07", False)]
)
def test_a_change_of_the_clocks_leaves_no_mark(start, offsets):
    first = pl.lit(start).str.to_datetime().dt.replace_time_zone("America/New_York")
    time = pl.datetime_range(first, first.dt.offset_by("21d"), "30m", closed="left")
    offset = (time.dt.base_utc_offset() + time.dt.dst_offset()).dt.total_minutes()
    readings = pl.select(
        participant=pl.lit("a"), time=time.dt.replace_time_zone(None), value=100, utc_offset=offset
    )
    labels = readings.select("participant", date=pl.col("time").dt.date()).unique()
    pieces = [
        Piece("intraday", readings.drop([] if offsets else "utc_offset"), "steps"),
        Piece("labels", labels.with_columns(sunday=(pl.col("date").dt.weekday() == 7).cast(pl.Int8))),
    ]
    release, daily = defended(build_cohort(pieces, name="clocks"), keep=["sunday"], resolution="hour")
    assert release.intraday("steps")["value"].to_list() == [200] * 24 * 14
    assert daily["steps"].to_list() == [4800] * 14
    assert daily["day"].diff().max() == 1
    assert daily["weekday"][0] == 4
    assert (
        release.labels().select("day", "sunday").rows() == daily.select("day", pl.col("weekday") == 7).rows()
    )


@pytest.mark.parametrize(("absent", "n_days"), [([2], 14), ([14], 21), ([2, 14], 21), ([], 21)])
def test_a_skipped_hour_is_cut_out_even_among_a_night_s_zeros(absent, n_days):
    time = pl.datetime_range(pl.datetime(2024, 3, 7), pl.datetime(2024, 3, 28), "1h", closed="left")
    readings = pl.select(participant=pl.lit("a"), time=time, value=500 * (time.dt.hour() > 6))
    gap = (pl.col("time").dt.day() == 10) & pl.col("time").dt.hour().is_in(absent)
    _, daily = defended(
        build_cohort([Piece("intraday", readings.filter(~gap), "steps")], name="clocks"), resolution="hour"
    )
    assert daily.height == n_days


def test_attributes_do_not_disclose_a_label_that_all_their_holders_share():
    study = wearaudit.simulate(participants=60, days=4, resolution="day", signals=["steps"])
    site = pl.Series("site", ["ward"] * 8 + ["north", "south"] * 26)
    ill = pl.col("participant").rle_id().is_in([*range(8), *range(8, 60, 3)]).cast(pl.Int8)
    pieces = [
        Piece("participants", study.participants.select("participant", site)),
        Piece("daily", study.daily()),
        Piece("labels", study.daily().select("participant", "date", ill=ill)),
    ]
    study = build_cohort(pieces, name="sites")
    assert "ward" in defended(study, keep=["site"])[0].participants["site"]
    release = defended(study, keep=["site", "ill"])[0]
    rates = release.labels().join(release.participants, "participant").group_by("site").agg(pl.mean("ill"))
    assert rates.height > 1
    assert rates["ill"].is_between(0, 1, closed="none").all()


def test_the_summary_gives_no_count_from_which_a_few_people_s_would_follow():
    study = wearaudit.simulate(participants=42, days=10, resolution="day", signals=["steps"])
    sex = pl.Series("sex", ["female"] * 22 + ["male"] * 18 + ["other"] * 2)
    days = study.daily().filter(pl.col("participant").rle_id().is_between(3, 40))
    pieces = [Piece("participants", study.participants.select("participant", sex)), Piece("daily", days)]
    summary = protect(build_cohort(pieces, name="few"), defence={}, max_risk=1).summary
    assert "4 of 42 people (sex female: 3 of 22)." in summary


def test_a_second_record_of_someone_is_not_released(walkers):
    days = walkers.daily()
    twice = pl.concat([days, days.with_columns(pl.col("participant") + " again")])
    release = protect(build_cohort([Piece("daily", twice)], name="twice"), defence={}, max_risk=1)
    assert (release.cohort.manifest.n_participants, release.cohort.release.risk) == (80, 1)
    assert "second records of the same people: 80" in release.summary


def test_the_same_period_threat_counts_where_people_have_no_traits():
    alike = wearaudit.simulate(participants=60, days=20, resolution="day", effects=Effects(traits=False))
    with pytest.raises(RiskNotMetError, match=r"Same period: 100.0% found.*\nOther period: \d\.\d% found"):
        protect(alike, defence={})


def test_kept_attributes_are_generalised_and_known_to_the_attacker(walkers):
    options = {"max_risk": 0.6, "defence": {"epsilon": 0.01}}
    release, bare = protect(walkers, keep=["Sex", "age", "bmi"], **options), protect(walkers, **options)
    classes = release.cohort.participants.group_by("sex", "age", "bmi").len()
    assert classes["len"].min() >= 5
    risks = [r.result.estimates.filter(metric="release_risk")["value"].item() for r in (release, bare)]
    assert risks == pytest.approx([classes.height / 80, 1 / 80], abs=0.04)
    assert classes.height > 6


def test_an_unreachable_or_unmeasurable_risk_writes_nothing(walkers, tmp_path):
    pair = wearaudit.simulate(participants=2, days=9, resolution="day", signals=["steps"])
    for cohort, risk, message in [(walkers, 0.001, "No defence meets"), (pair, 0.9, "could not be attacked")]:
        outcome = command(cohort.store.location, "--out", tmp_path / "out", "--max-risk", risk)
        assert outcome.exit_code == 1
        assert message in outcome.output
    assert not any(tmp_path.iterdir())


def test_a_study_that_forbids_linkage_is_never_attacked(walkers):
    closed = build_cohort(walkers.parts(), name="closed", allow_linkage=False)
    for options in [{}, {"defence": {"rounding": 1}, "max_risk": 0.5}]:
        with pytest.raises(InputError, match="forbid attempts at identification"):
            protect(closed, **options)
    release = protect(closed, defence={"rounding": 1})
    assert not release.cohort.allow_linkage
    assert not {"privacy.release", "privacy.linkage"} & set(release.result.estimates["section"])
    assert (release.result.verdict, release.cohort.release.kind) == ("inconclusive", "pseudonymised")
    assert "no risk is measured" in release.summary
    assert "custodian" in release.result.skipped[0].remedy


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--keep email", "never released"),
        ("--keep participant", "no column 'participant'"),
        ("--max-risk 9", "from 0 to 1"),
        ("--max-risk nan", "from 0 to 1"),
        ("--drop pulse", "not a signal to drop"),
        ("--keep mood --rounding 1", "no known range"),
        ("--epsilon 1 --resolution hour", "needs the resolution 'day'"),
        ("--epsilon 1 --unit person", "max_days"),
        ("--epsilon 0", "epsilon"),
    ],
)
def test_bad_requests_write_nothing(study, tmp_path, words, message):
    outcome = command(study.store.location, "--out", tmp_path / "out", *words.split())
    assert outcome.exit_code == 2
    assert message in outcome.output
    assert not any(tmp_path.iterdir())


def test_no_output_may_touch_the_input_or_put_a_report_in_the_release(study, tmp_path):
    source = study.store.location
    (tmp_path / "alias").symlink_to(source)
    for words in [
        ["--out", source],
        ["--out", f"{source}/inner"],
        ["--out", tmp_path / "alias"],
        ["--out", tmp_path / "out", "--report", tmp_path / "out" / "report"],
    ]:
        outcome = command(source, "--max-risk", 1, *words)
        assert (outcome.exit_code, "overlaps" in outcome.output) == (2, True)
    with pytest.raises(InputError, match="overlaps"):
        protect(study, source, max_risk=1)


def test_the_command_writes_a_release_and_a_separate_report(study, tmp_path):
    (tmp_path / "audit.toml").write_text(
        "[privacy.release]\nranges = {mood = [0, 30]}\ndefence = {rounding = 3}"
    )
    words = ["--config", tmp_path / "audit.toml", "--keep", "mood", "--resolution", "day", "--max-risk", 1]
    outcome = command(
        study.store.location, "--out", tmp_path / "out", "--report", tmp_path / "report", *words
    )
    assert outcome.exit_code == 0, outcome.output
    assert set(open_cohort(tmp_path / "out").daily()["mood"]) == {0, 3, 6}
    rows = json.loads((tmp_path / "report" / "results.json").read_text())["estimates"]
    assert {row["condition"] for row in rows if row["section"] == "privacy.release"} == {
        "daily, rounded to 3 grains"
    }
    assert "The release failed" in (tmp_path / "report" / "dossier.md").read_text()
