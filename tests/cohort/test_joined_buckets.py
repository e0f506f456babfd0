"""Buckets that are read several at a time give what they give one by one."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wearaudit
from wearaudit.cohort import Bucket, Piece, build_cohort
from wearaudit.features import day_grid


@pytest.fixture(scope="module")
def whole():
    study = wearaudit.simulate(participants=70, days=16, seed=3, signals=["steps", "heart_rate"])
    steps, participants = study.intraday("steps"), study.participants["participant"]
    # Some people lack a signal, and only some name the source of their readings.
    steps = steps.filter(~pl.col("participant").is_in(participants[4:7].implode()))
    named = pl.col("participant").is_in(participants[20:45].implode())
    pieces = [
        Piece("participants", study.participants),
        Piece("labels", study.labels().with_columns(date=pl.col("day").cast(pl.Date))),
        Piece("intraday", steps.with_columns(source=pl.when(named).then(pl.lit("watch"))), "steps"),
        Piece("intraday", study.intraday("heart_rate"), "heart_rate"),
    ]
    return build_cohort(pieces, name="study")


@pytest.fixture(scope="module")
def split(whole):
    return build_cohort(whole.parts(), name="study", bucket_rows=100)


@pytest.mark.parametrize("every", [1, 2])
def test_joined_buckets_hold_the_tables_and_readings_of_the_cohort(whole, split, every):
    kept = whole.participants["participant"][::every]
    (alone,), view = whole.subset(kept).buckets, split.subset(kept)
    joined = view.joined_buckets
    assert 16 <= len(joined) < len(view.buckets)
    for table in (Bucket.participants, Bucket.daily, Bucket.labels, Bucket.wear):
        assert_frame_equal(pl.concat(map(table, joined)), table(alone))
    assert_frame_equal(
        pl.concat(bucket.readings("steps").frame() for bucket in joined), alone.readings("steps").frame()
    )
    assert_frame_equal(pl.concat(bucket.intraday("steps") for bucket in joined), alone.intraday("steps"))
    days, values = zip(*(day_grid(bucket, "steps", seconds=7200) for bucket in joined), strict=True)
    expected = day_grid(alone, "steps", seconds=7200)
    assert_frame_equal(pl.concat(days), expected.days)
    np.testing.assert_array_equal(np.concatenate(values), expected.values)


def test_buckets_with_many_days_are_not_joined():
    days = pl.DataFrame({"participant": np.repeat(np.arange(40), 2500).astype(str), "steps": 4000})
    days = days.with_columns(day=pl.int_range(pl.len()).over("participant"))
    cohort = build_cohort([Piece("daily", days)], name="long", bucket_rows=2500)
    assert len(cohort.joined_buckets) == len(cohort.buckets) == 40


@pytest.mark.parametrize("task", [None, "sex=male"])
def test_an_audit_does_not_depend_on_joining(whole, split, task):
    settings = {
        "repeats": 1,
        "bias": {"models": ["boosted"], "mitigation": False},
        "privacy": {"siamese": False, "max_people": 30},
    }
    only = ["bias", "transfer"] if task else None
    one, many = (
        wearaudit.audit(study, task=task, only=only, config=settings, cache=False) for study in (whole, split)
    )
    assert_frame_equal(one.estimates, many.estimates)
