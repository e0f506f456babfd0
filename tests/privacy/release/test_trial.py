"""What a defence is tried on must be what `protect` writes."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.cohort import Piece, Readings, build_cohort
from wearaudit.config import Config, Defence
from wearaudit.privacy import attack
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._recognition import side_by_side
from wearaudit.privacy.release._trial import _day_hashes


@pytest.mark.parametrize(
    "defence", [{"resolution": "hour"}, {"rounding": 2}, {"resolution": "hour", "rounding": 3}]
)
def test_attackers_are_tried_on_the_readings_that_are_released(defence):
    whole = wearaudit.simulate(participants=8, days=4, resolution="minute", signals=["steps", "heart_rate"])
    study, config = (
        build_cohort(whole.parts(), name="study", bucket_rows=20_000),
        attack.without_wear_rules(Config()),
    )
    assert len(study.buckets) > 2
    plan = ReleasePlan.of(study, config.privacy.release).defended(Defence(**defence))
    days = study.daily().select("participant", "day", *plan.signals)
    tried = side_by_side(
        days.gather_every(2),
        days.gather_every(2, 1),
        study.participants["participant"],
        plan,
        study.buckets,
        config,
    )
    release = wearaudit.protect(study, defence=defence, max_risk=1).cohort
    written = attack.read_sample(
        release, attack.signals_of(release), release.participants["participant"], config
    )

    def in_order(track):
        both = np.nan_to_num(np.hstack([track.values, track.descriptors])[track.present], nan=-1)
        return both[np.lexsort(both[:, : track.values.shape[1]].T)]

    for signal in ("steps", "heart_rate"):
        assert tried.tracks[signal].present.sum() > 20
        np.testing.assert_allclose(
            in_order(tried.tracks[signal]), in_order(written.tracks[signal]), atol=1e-5
        )


def test_days_have_one_code_only_if_their_times_and_values_are_the_same():
    days = {"a": [(1, 8, 60), (1, 9, 70)], "b": [(5, 8, 60), (5, 9, 70)], "c": [(1, 8, 70), (1, 9, 60)]}
    days["d"] = [(1, 8, 60), (1, 10, 70)]
    rows = [
        (who, datetime(2024, 1, day, hour), value) for who, own in days.items() for day, hour, value in own
    ]
    frame = pl.DataFrame(rows, ["participant", "time", "value"], orient="row")
    study = build_cohort([Piece("intraday", frame, "heart_rate")], name="study")
    codes = _day_hashes(Readings.of(study.intraday("heart_rate")))["code"]
    assert codes[0] == codes[1]
    assert codes.n_unique() == 3
