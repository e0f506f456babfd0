from datetime import datetime

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.cohort import Piece, build_cohort
from wearaudit.config import load_config
from wearaudit.privacy._thesis import seen_participants_pairs, thesis_rows
from wearaudit.privacy._thesis_inputs import read_chunks
from wearaudit.stats import tabulate


def settings(**thesis):
    return load_config(
        {"wear": {"min_hours": 1}, "privacy": {"thesis": {"train_chunks": 2, "test_chunks": 2, **thesis}}}
    )


def readings(signal, times, values):
    frame = pl.DataFrame({"participant": "a", "time": times, "value": np.asarray(values, float)})
    return build_cohort([Piece("intraday", frame, signal)], name="study")


def test_heart_rate_is_interpolated_rounded_and_thinned_as_pandas_does_it():
    import pandas as pd

    seconds = np.sort(np.random.default_rng(0).choice(4 * 86_400, 400, replace=False))
    series = pd.Series(60.0 + seconds % 37, pd.Timestamp("2019-11-20") + pd.to_timedelta(seconds, "s"))
    cohort = readings("heart_rate", series.index.as_unit("ms").to_numpy(), series)
    values = read_chunks(cohort, "heart_rate", settings()).values
    grid = pd.date_range("2019-11-20", periods=4 * 86_400, freq="s")
    expected = series.reindex(grid).interpolate(limit_direction="both").round().to_numpy()[::5]
    assert values.shape == (4, 8, 17_280)
    assert np.mean(values[:, 0].ravel() == expected) > 0.999
    assert (values[:, 1:] == np.eye(7)[2:6, :, None]).all()


def test_steps_come_in_weeks_from_monday_with_zeros_where_absent():
    times = pl.datetime_range(datetime(2019, 11, 16, 9), datetime(2019, 12, 17, 9), "1d", eager=True)
    values = read_chunks(readings("steps", times, 600 + np.arange(len(times))), "steps", settings()).values
    assert values.shape == (4, 1, 10_080)
    assert np.flatnonzero(values[0]).tolist() == [540 + 1440 * day for day in range(7)]
    assert values[:, 0, 540].tolist() == [602, 609, 616, 623]


def test_pairs_of_a_day_with_itself_are_counted_only_under_their_label():
    pairs = seen_participants_pairs(np.eye(6, dtype=np.float32), np.repeat([0, 1], 3))
    assert {name: found.scores.sum() for name, found in pairs.items()} == {
        "seen_people": 0,
        "seen_people_and_self_pairs": 6,
    }


@pytest.fixture(scope="module")
def cohort():
    return wearaudit.simulate(participants=7, days=5, resolution="minute", signals=("heart_rate",))


@pytest.mark.parametrize(
    ("protocol", "conditions", "n_networks"),
    [("held_out", {"held_out"}, 2), ("seen_people", {"seen_people", "seen_people_and_self_pairs"}, 1)],
)
def test_each_protocol_is_labelled_and_has_learning_curves(cohort, protocol, conditions, n_networks):
    config = settings(networks=["dense_then_flatten"], protocol=protocol, epochs=2, seconds=300)
    table = tabulate(thesis_rows(cohort, config))
    accuracy = table.filter(metric="pair_accuracy")
    assert set(accuracy["condition"]) == conditions
    assert accuracy["value"].is_between(0, 1).all(ignore_nulls=False)
    losses = table.filter(metric="validation_loss")
    assert losses.height == 2 * n_networks
    lowest = losses.filter(pl.col("value") == pl.min("value").over("variant"))
    assert lowest.equals(losses.drop_nulls("note"))


def test_the_networks_run_only_when_asked_for_and_say_what_they_lack(cohort):
    assert not list(thesis_rows(cohort, settings()))
    (skipped,) = thesis_rows(cohort, settings(networks=["koch"], signals=["steps"]))
    assert "4 weeks of intraday steps" in skipped.reason
