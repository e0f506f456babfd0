import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wearaudit.cohort import Dropped, Extra, Note, Piece, build_cohort, open_cohort
from wearaudit.config import WearRules
from wearaudit.errors import InputError
from wearaudit.features import day_grid, valid_days

START = datetime(2024, 3, 1)


def daily(**columns):
    return Piece("daily", pl.DataFrame({"participant": "a", **columns}))


def readings(signal, minutes, values, **columns):
    times = [START + timedelta(minutes=minute) for minute in minutes]
    return Piece(
        "intraday", pl.DataFrame({"participant": "a", "time": times, "value": values, **columns}), signal
    )


def build(*parts, **options):
    return build_cohort(parts, name="pilot", **options)


@pytest.fixture(scope="module")
def minutes():
    rng = np.random.default_rng(0)
    times = pl.datetime_range(START, START + timedelta(days=4), "1m", closed="left", eager=True)
    frame = pl.DataFrame({"participant": list("cabd")}).join(times.to_frame("time"), how="cross")
    return frame.with_columns(
        steps=rng.poisson(0.3, frame.height) * 9, heart_rate=rng.integers(50, 120, frame.height)
    ).sample(fraction=0.9, shuffle=True, seed=1)


def pieces(minutes, n_rows):
    for signal in ("steps", "heart_rate"):
        for rows in minutes.iter_slices(n_rows):
            yield Piece("intraday", rows.select("participant", "time", value=signal), signal)


def test_derived_days_match_pandas(minutes):
    frame = minutes.to_pandas().assign(date=lambda f: f.time.dt.floor("D"))
    keys = ["participant", "date"]
    still = frame[(frame.time.dt.hour < 7) & (frame.steps == 0)]
    expected = pd.concat(
        [
            frame.groupby(keys).steps.sum(),
            frame.groupby(keys).heart_rate.mean(),
            still.groupby(keys).heart_rate.mean(),
        ],
        axis=1,
    )
    days = build(*pieces(minutes, 5000)).daily()
    np.testing.assert_allclose(days["steps", "heart_rate", "resting_heart_rate"], expected)
    assert days["weekday"][0] == 5


@pytest.mark.parametrize("bucket_rows", [25_000, 3_000])
def test_tables_do_not_depend_on_buckets_or_row_order(minutes, bucket_rows):
    whole = build(*pieces(minutes.sort("participant", "time"), 10**6))
    split = build(*pieces(minutes, 7000), bucket_rows=bucket_rows)
    assert len(split.buckets) > len(whole.buckets) == 1
    assert_frame_equal(split.daily(), whole.daily())
    assert_frame_equal(split.intraday("steps"), whole.intraday("steps"))
    assert split.describe() == whole.describe()


def test_the_same_data_has_the_same_cache_key_and_other_data_another(minutes):
    first, again, other = (build(*pieces(rows, 5000)).cache_key for rows in (minutes, minutes, minutes[1:]))
    assert first == again != other


def test_repeats_contradictions_and_impossible_values_are_counted():
    cohort = build(
        daily(day=[1, 1, 2, 2, 3, None], steps=[10, 10, 20, 30, -5, 7]),
        daily(day=[1], sleep_minutes=[400]),
        Dropped("unreadable lines", 2),
    )
    assert cohort.daily()["steps", "sleep_minutes"].rows() == [(10, 400), (None, None), (None, None)]
    assert cohort.dropped == {
        "daily: repeated rows": 1,
        "daily: rows without a possible day": 1,
        "steps: contradictory values": 1,
        "steps: impossible daily values": 1,
        "unreadable lines": 2,
    }


def test_two_sources_at_one_time_are_not_added():
    cohort = build(readings("steps", [0, 0, 60], [950, 1000, 500], source=["phone", "watch", "phone"]))
    assert cohort.daily()["steps"].item() == 1500
    assert cohort.intraday("steps")["source"].to_list() == ["watch", "phone"]
    assert cohort.buckets[0].intraday_columns("steps") == ["participant", "time", "value", "source"]


def test_the_hour_that_clocks_repeat_is_kept_twice():
    assert build(readings("steps", [60, 60], [30, 30], utc_offset=[120, 60])).daily()["steps"].item() == 60


@pytest.mark.parametrize(
    ("minutes", "values", "total"),
    [
        ([0, 60, 120], [100, 15_001, 15_000], 15_100),
        ([0, 1, 2, 3], [100, 900, 100, 100], 300),
        ([0], [20_000], 20_000),
        ([0, 60, 120, 180], [100, 10**6, 29_000, 10**6], 100),
    ],
)
def test_steps_that_nobody_can_take_are_removed(minutes, values, total):
    assert build(readings("steps", minutes, values)).daily()["steps"].item() == total


def test_a_study_s_own_daily_value_wins_over_the_derived_one():
    cohort = build(readings("steps", [0, 1440], [10, 20]), daily(date=[date(2024, 3, 1)], steps=[99]))
    assert cohort.daily()["steps"].to_list() == [99, 20]


def test_steps_every_quarter_hour_are_a_fully_worn_day():
    bucket = build(readings("steps", range(0, 1440, 15), [50] * 96)).buckets[0]
    assert bucket.wear()["steps"].item() == 24
    assert day_grid(bucket, "steps", seconds=3600).values.tolist() == [[200] * 24]


def test_wear_rules_are_per_signal_and_absent_hours_are_masked():
    hours = [*range(0, 360, 60), *range(1440, 1740, 60)]
    bucket = build(
        readings("heart_rate", hours, [60] * 11), readings("steps", [0, 1440], [499, 500])
    ).buckets[0]
    first, second = bucket.daily()["day"]
    assert valid_days(bucket, "heart_rate", WearRules())["day"].to_list() == [first]
    assert valid_days(bucket, "steps", WearRules())["day"].to_list() == [second]
    assert valid_days(bucket, "steps", WearRules(), step_floor=False).height == 2
    assert np.isnan(day_grid(bucket, "heart_rate", seconds=3600).values).sum(axis=1).tolist() == [18, 19]


def test_a_cohort_without_a_calendar_is_saved_whole(tmp_path):
    hours = pl.DataFrame({"participant": "a", "day": [-2, 3], "second": [3600, 0], "value": [5, 6]})
    cohort = build(
        Piece("intraday", hours, "steps"),
        daily(day=[-2, 3], weekday=[1, 6]),
        Piece("labels", pl.DataFrame({"participant": "a", "day": [3, 4], "ill": [True, None]})),
        Piece("participants", pl.DataFrame({"participant": ["b", "a"], "age": [30, 40]})),
        Extra("regions", pl.DataFrame({"steps": [1.0]})),
        Note("A note."),
        allow_linkage=False,
    )
    cohort.save(tmp_path / "c")
    saved = open_cohort(tmp_path / "c")
    assert saved.daily().rows() == [("a", -2, 1, 5), ("a", 3, 6, 6)]
    assert saved.labels()["ill"].to_list() == [1, None]
    assert saved.describe() == cohort.describe()
    assert_frame_equal(saved.extra("regions"), cohort.extra("regions"))
    assert_frame_equal(open_cohort((tmp_path / "c").as_uri()).intraday("steps"), cohort.intraday("steps"))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([daily(day=[1], steps=[1]), daily(date=[date(2024, 1, 1)], steps=[1])], "cannot be matched"),
        ([Piece("labels", pl.DataFrame({"participant": "a", "day": [1], "ill": [2]}))], "other than 1, 0"),
        ([daily(steps=[1])], "no column 'day'"),
        ([daily(day=[1], weekday=[0])], "1 for Monday"),
        ([], "no usable rows"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(parts, message, tmp_path):
    with pytest.raises(InputError, match=message):
        build(*parts, out=tmp_path / "deep" / "c")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_an_interrupted_import_leaves_the_old_cohort_whole(tmp_path, fault):
    def parts():
        yield daily(day=[1], steps=[2])
        raise fault

    build(daily(day=[1], steps=[1]), out=tmp_path / "c")
    with pytest.raises(fault):
        build_cohort(parts(), name="pilot", out=tmp_path / "c")
    assert open_cohort(tmp_path / "c").daily()["steps"].item() == 1
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


@pytest.mark.parametrize("stranger", ["notes.txt", "daily/mine.parquet"])
def test_a_cohort_is_replaced_only_if_its_folder_holds_nothing_else(tmp_path, stranger):
    build(daily(day=[1], steps=[1]), out=tmp_path)
    assert build(daily(day=[1], steps=[2]), out=tmp_path).daily()["steps"].item() == 2
    (tmp_path / stranger).write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        build(daily(day=[1], steps=[3]), out=tmp_path)
    assert (tmp_path / stranger).read_text() == "mine"


def test_a_later_format_and_a_damaged_file_are_named(tmp_path):
    cohort = build(daily(day=[1], steps=[1]), out=tmp_path)
    (tmp_path / "daily" / "00000.parquet").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        cohort.daily()
    (tmp_path / "cohort.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        open_cohort(tmp_path)


@pytest.mark.parametrize("bucket_rows", [10**6, 3_000])
def test_a_grid_of_some_people_holds_their_readings_alone(minutes, bucket_rows):
    cohort = build(*pieces(minutes, 7000), bucket_rows=bucket_rows)
    grids = [
        day_grid(bucket, "steps", seconds=86_400, participants=pl.Series(["b", "d"]))
        for bucket in cohort.buckets
    ]
    expected = cohort.daily().filter(pl.col("participant").is_in(["b", "d"]))
    assert_frame_equal(pl.concat(grid.days for grid in grids), expected["participant", "day"])
    assert np.concatenate([grid.values for grid in grids]).ravel().tolist() == expected["steps"].to_list()


def test_a_day_of_zeros_is_missing_and_not_a_day_without_a_step():
    assert build(readings("steps", [0, 60, 1440], [0, 0, 5])).daily()["steps"].to_list() == [None, 5]


def test_a_cohort_saved_over_itself_without_someone_keeps_its_terms(minutes, tmp_path):
    cohort = build(*pieces(minutes, 7000), out=tmp_path, allow_linkage=False, simulated=True)
    left = cohort.renamed("later").save(tmp_path, without=frozenset("b"))
    assert left.daily()["participant"].unique(maintain_order=True).to_list() == ["a", "c", "d"]
    assert (left.name, left.allow_linkage, left.simulated) == ("later", False, True)


def test_slots_do_not_depend_on_where_a_long_record_is_cut(tmp_path):
    seconds = pl.datetime_range(START, START + timedelta(days=2), "1s", closed="left", eager=True)
    frame = pl.DataFrame({"participant": "a", "time": seconds, "value": 1.0})
    bucket = build(Piece("intraday", frame, "steps"), out=tmp_path).buckets[0]
    assert day_grid(bucket, "steps", seconds=3600).values.tolist() == [[3600] * 24] * 2
    file = tmp_path / "intraday" / "0" / "00000.parquet"
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(InputError, match="damaged"):
        bucket.readings("steps")
