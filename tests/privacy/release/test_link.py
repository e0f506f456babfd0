from itertools import product

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.signal import lfilter
from typer.testing import CliRunner

import wearaudit
from wearaudit import Effects, InputError, link
from wearaudit.cli import app
from wearaudit.cohort import DAY_KEYS, Piece, build_cohort
from wearaudit.privacy.release import Secret
from wearaudit.privacy.release._confidence import one_to_one
from wearaudit.privacy.release._same_days import inverse_chance_density

PLACE = pl.int_range(pl.len()).over("participant")
EVEN = pl.col("participant").str.contains("[02468]$")
DISGUISE = "r" + pl.col("participant").str.reverse()


def cohort_of(days, **options):
    return build_cohort([Piece("daily", days)], name="study", **options)


def disguised(days, **options):
    """Return the even-numbered people, under other identifiers and day numbers."""
    return cohort_of(days.filter(EVEN).with_columns(participant=DISGUISE, day=pl.col("day") - 999), **options)


def days_of(n_people, n_days=40, **effects):
    study = wearaudit.simulate(
        participants=n_people, days=n_days, resolution="day", effects=Effects(**effects)
    )
    return study.daily().drop("date", "weekday")


def firsts(known, release, **options):
    return (
        link(known, release, **options)
        .matches.filter(rank=1)
        .with_columns(
            right=pl.col("candidate") == "r" + pl.col("known").str.reverse(),
            present=pl.col("known").str.contains("[02468]$"),
            matched=pl.col("decision") == "match",
        )
    )


@pytest.fixture(scope="module")
def days():
    return days_of(120)


@pytest.mark.parametrize("power", [1, 4])
def test_the_density_of_chance_matches_is_recovered_whatever_its_power(power):
    distances = np.sort(np.random.default_rng(0).random((2000, 300)), axis=1)[:, :20] ** (1 / power)
    true = 300 * power * distances[:, :-1] ** power
    found = 1 / inverse_chance_density(np.log(distances), n_values=100)
    assert np.median(found / true, axis=0) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("present", ["half", "all"])
def test_confidence_in_a_very_noisy_week_is_right_in_every_range(present):
    found = []
    for seed in range(3):
        study = wearaudit.simulate(participants=240, days=14, resolution="day", signals=["steps"], seed=seed)
        steps = study.daily().select("participant", "date", "steps")
        known = steps.filter(PLACE < 7, EVEN if present == "all" else True)
        noisy = (pl.col("steps") + np.random.default_rng(seed).normal(0, 1800, steps.height)).clip(0)
        release = steps.with_columns(noisy, participant=DISGUISE).filter(steps.select(EVEN).to_series())
        found.append(firsts(cohort_of(known), cohort_of(release)))
        assert found[-1].filter("matched")["candidate"].is_unique().all()
    third = (3 * pl.col("confidence")).floor()
    ranges = pl.concat(found).group_by(third=third).agg(pl.len(), pl.mean("confidence", "right"))
    assert ranges["len"].min() > 30
    for _, count, stated, right in ranges.rows():
        assert stated == pytest.approx(right, abs=max(0.1, 2.5 * np.sqrt(stated * (1 - stated) / count)))


def test_noisy_strangers_match_next_to_nobody():
    days = days_of(160, 28).select(*DAY_KEYS, "steps")
    noise = np.random.default_rng(0).laplace(0, 2500, days.height)
    release = disguised(days.with_columns((pl.col("steps") + noise).clip(0)))
    assert firsts(cohort_of(days.filter(~EVEN)), release)["matched"].mean() < 0.03
    assert firsts(cohort_of(days.filter(EVEN)), release)["matched"].mean() > 0.5


def test_strangers_who_drift_alike_do_not_match():
    rng = np.random.default_rng(0)
    drift = lfilter([1], [1, -0.9], rng.normal(0, 1, (80, 90)))[:, 50:] + rng.normal(65, 5, (80, 1))
    participant, day = np.divmod(np.arange(drift.size), drift.shape[1])
    days = pl.DataFrame(
        {"participant": participant.astype(str), "day": day, "resting_heart_rate": drift.ravel()}
    )
    assert firsts(cohort_of(days.filter(~EVEN)), disguised(days))["matched"].mean() < 0.06


def test_a_few_scattered_days_find_their_owner_through_noise():
    days = days_of(60, 42).select(*DAY_KEYS, "steps")
    noisy = days.with_columns(
        (pl.col("steps") + np.random.default_rng(0).normal(0, 1500, days.height)).clip(0)
    )
    first = firsts(cohort_of(days.filter(EVEN, PLACE % 3 == 0)), disguised(noisy))
    assert (first["right"] & first["matched"]).mean() > 0.8


def test_competing_claims_get_the_probabilities_of_all_possible_matchings():
    odds, n_records = np.array([[4.0, 1, 0.1], [6, 0.2, 0.3], [0.1, 2, 0.5]]), 10**6
    exact = np.zeros((3, 4))
    for records in product(range(4), repeat=3):
        taken = [(participant, record) for participant, record in enumerate(records) if record < 3]
        if len({record for _, record in taken}) == len(taken):
            exact[range(3), records] += np.prod([odds[pair] for pair in taken])
    total = 1 + odds.sum(axis=1)
    found = one_to_one(*np.divmod(np.arange(9), 3), (odds / total[:, None]).ravel(), 1 / total, n_records)
    assert found == pytest.approx((exact[:, :3] / exact[0].sum()).ravel(), abs=0.05)


@pytest.mark.parametrize(
    "defence", [{"epsilon": 15, "max_days": 14, "unbroken": True}, {"rounding": 8, "max_days": 7}], ids=str
)
def test_a_release_of_protect_is_searched_with_its_own_noise_and_shape(defence):
    study, key = (
        wearaudit.simulate(participants=300, days=28, resolution="day", signals=["steps"]),
        b"sixteen or more bytes",
    )
    half = study.subset(study.participants.filter(EVEN)["participant"])
    release = wearaudit.protect(half, defence=defence, max_risk=1, key=key).cohort
    first = link(study, release).matches.filter(rank=1)
    right = (Secret.from_key(key).pseudonyms(first["known"]) == first["candidate"]).mean()
    # The noise is secret, so the bounds are wide.
    assert first["confidence"].mean() == pytest.approx(right, abs=0.1)
    assert right > 0.15


def test_released_days_are_found_through_rounding_and_absent_people_are_not(days):
    steps = days.select("participant", "day", "steps")
    rounded = steps.with_columns((pl.col("steps") / 500).round() * 500)
    first = firsts(cohort_of(steps.filter(PLACE.is_between(10, 16))), disguised(rounded))
    found = first.filter("present")
    assert (found["right"] & found["matched"]).mean() > 0.9
    assert set(found["evidence"]) == {"same period"}
    assert first.filter(present=False)["matched"].mean() < 0.1


def test_a_short_release_is_found_inside_a_long_recording(days):
    first = firsts(cohort_of(days), disguised(days.filter(PLACE.is_between(13, 17))))
    assert (first["matched"] == first["present"]).mean() > 0.95


def test_confidence_across_periods_is_calibrated():
    days = days_of(400, 50, traits=2)
    first = firsts(cohort_of(days.filter(PLACE >= 36)), disguised(days.filter(PLACE < 30)))
    assert set(first["evidence"].mode()) == {"other period"}
    assert first["confidence"].mean() == pytest.approx(first["right"].mean(), abs=0.06)
    unsure, sure = first.bottom_k(100, by="confidence"), first.top_k(100, by="confidence")
    assert unsure["right"].mean() + 0.1 < sure["right"].mean()


def test_without_traits_another_period_matches_nobody():
    days = days_of(120, traits=False)
    first = firsts(cohort_of(days.filter(PLACE >= 25)), disguised(days.filter(PLACE < 20)))
    assert first["matched"].mean() < 0.02
    assert first["confidence"].mean() < 0.05


def test_one_coarse_day_that_matches_by_luck_is_no_match(days):
    steps = days.select("participant", "day", (pl.col("steps") / 100).round() * 100)
    assert (
        firsts(cohort_of(steps.filter(PLACE == 3).filter(~EVEN)), disguised(steps))["matched"].mean() < 0.05
    )


def test_identical_records_share_the_confidence():
    flat = pl.DataFrame(
        {"participant": np.repeat(list("abcdefgh"), 9), "day": list(range(9)) * 8, "steps": 5000}
    )
    matches = link(cohort_of(flat), cohort_of(flat), top=8).matches
    assert set(matches["decision"]) == {"no match"}
    assert matches.group_by("known").agg(pl.col("confidence").sum())["confidence"].max() < 1


def test_buckets_do_not_change_the_candidates(days):
    known = days.filter(PLACE >= 30)
    whole = link(cohort_of(known), disguised(days)).matches
    cut = link(cohort_of(known, bucket_rows=300), disguised(days, bucket_rows=500)).matches
    assert_frame_equal(whole.filter(rank=1), cut.filter(rank=1), abs_tol=1e-3)


def test_the_command_names_people_in_one_file_only(tmp_path):
    release = wearaudit.simulate(tmp_path / "release", participants=12, days=8)
    days = release.daily().filter(participant="s0-0000003").with_columns(participant=pl.lit("=one"))
    nobody = Piece("participants", pl.DataFrame({"participant": ["unworn"]}))
    build_cohort([Piece("daily", days), nobody], name="known", out=tmp_path / "known")
    words = ["link", *(str(tmp_path / name) for name in ("known", "release")), "--out", str(tmp_path / "out")]
    for _ in range(2):
        outcome = CliRunner().invoke(app, [*words, "--top", "2"])
        assert "Matched 1 of 2 known people" in outcome.output
    matches = pl.read_csv(tmp_path / "out" / "matches.csv")
    assert matches.select("known", "rank", "decision").rows() == [
        ("'=one", 1, "match"),
        ("'=one", 2, "no match"),
        ("unworn", None, "no match"),
    ]
    assert matches["candidate"][0] == "s0-0000003"
    assert [path.name for path in (tmp_path / "out").iterdir() if "s0-0" in path.read_text()] == [
        "matches.csv"
    ]


def test_bad_input_is_refused(days, tmp_path):
    study, closed = cohort_of(days), cohort_of(days, allow_linkage=False)
    steps, sleep = (cohort_of(days.select("participant", "day", name)) for name in ("steps", "sleep_minutes"))
    for arguments, options, message in [
        ((closed, study), {}, "forbid"),
        ((study, closed), {}, "forbid"),
        ((steps, sleep), {}, "share no signal"),
        ((study, cohort_of(days.head(5))), {}, "Ranking needs 3"),
        ((study, study), {"top": 0}, "top must be"),
        ((study, study), {"min_confidence": 50}, "between 0 and 1"),
        ((study, study), {"presence": 0}, "presence must be"),
    ]:
        with pytest.raises(InputError, match=message):
            link(*arguments, tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())
