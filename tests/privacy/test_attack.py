import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.linalg import sqrtm

import wearaudit
from wearaudit.cohort import Piece, build_cohort
from wearaudit.config import Config
from wearaudit.privacy import attack
from wearaudit.privacy._other_period import _open_threshold
from wearaudit.privacy.attack import NearestMean, WhitenedCosine
from wearaudit.privacy.attack._descriptors import coarsen


def daily_cohort(steps, first_day=0, **options):
    person, day = np.indices(steps.shape).reshape(2, -1)
    table = pl.DataFrame({"participant": [f"p{i:02}" for i in person], "steps": steps.ravel().astype(float)})
    table = table.with_columns(day=day + np.broadcast_to(first_day, len(steps))[person]).drop_nans()
    return build_cohort([Piece("daily", table)], name="study", **options)


def recordings_of(cohort):
    signals = attack.signals_of(cohort)
    return attack.read_recordings(cohort.buckets[0], signals, Config().wear).only(signals.sets[-1])


STEPS = np.random.default_rng(0).integers(2000, 15000, (20, 30))


@pytest.mark.parametrize("n_bins", [2, 24, 96, 1440, 17280])
@pytest.mark.parametrize("count", [True, False])
def test_a_day_is_described_alone_and_never_by_an_infinity(n_bins, count):
    days = np.random.default_rng(0).poisson(3, (5, n_bins)).astype(np.float32)
    days[0], days[1], days[2], days[3, 1:] = 0, 70, np.nan, np.nan
    together = attack.describe(days, count=count)
    assert not np.isinf(together).any()
    np.testing.assert_allclose(attack.describe(days[4:], count=count), together[4:], rtol=1e-4, atol=1e-5)


def test_cadence_tells_apart_people_with_the_same_hourly_steps():
    random, person = np.random.default_rng(0), np.repeat(np.arange(8), 12)
    minutes = np.zeros((len(person), 1440), np.float32)
    for day, pace in zip(minutes, 90 + 6 * person, strict=True):
        start, length = 60 * random.integers(7, 20), 3000 // pace
        day[start : start + length] = pace + random.integers(-2, 3, length)
        day[start + length] = 3000 - day.sum()
    described, taught = attack.describe(np.abs(minutes), count=True), np.arange(len(person)) % 2 == 0
    scorer = WhitenedCosine.fit(described[taught], person[taught])
    embedded = scorer.embed(described)
    templates = attack.unit(attack.participant_means(embedded[taught], person[taught], 8))
    assert attack.Ranks.of(embedded[~taught] @ templates.T, person[~taught]).top(1).value > 0.7


@pytest.mark.parametrize("n_columns", [6, 60, 400])
def test_whitening_agrees_with_the_inverse_root_of_the_shrunken_covariance(n_columns):
    person = np.repeat(np.arange(5), 8)
    inputs = np.random.default_rng(0).uniform(size=(40, n_columns)).astype(np.float32)
    inputs[:, 0] += person
    scores = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    within = scores - np.array([scores[person == one].mean(axis=0) for one in person])
    stretch = (within.var(axis=0) + 0.1) ** -0.5
    covariance, share = np.cov((within * stretch).T, bias=True), min(n_columns / (n_columns + 40), 0.7)
    shrunk = (1 - share) * covariance + share * np.trace(covariance) / n_columns * np.eye(n_columns)
    expected = attack.unit(scores * stretch @ np.linalg.inv(sqrtm(shrunk)))
    found = WhitenedCosine.fit(inputs, person).embed(inputs)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)


@pytest.mark.parametrize("n_bins", [288, 24])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_coarser_bins_are_the_means_of_the_readings_present(n_bins, missing):
    rng = np.random.default_rng(0)
    grid = np.ma.masked_array(rng.uniform(50, 150, (3, 1440)), rng.random((3, 1440)) < missing)
    found = coarsen(grid.filled(np.nan).astype(np.float32), n_bins, count=False)
    np.testing.assert_allclose(found, grid.reshape(3, n_bins, -1).mean(axis=2).filled(np.nan), rtol=1e-5)


def test_the_nearest_mean_ranks_by_distance():
    days = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
    scorer = NearestMean.fit(days, np.arange(30))
    embedded = scorer.embed(days)
    distances = np.linalg.norm(embedded[:20, None] - embedded[20:], axis=2)
    scores = embedded[:20] @ scorer.enrol(embedded[20:], np.ones(10, int)).T
    assert (scores.argsort(axis=1) == (-distances).argsort(axis=1)).all()


def test_nothing_that_is_fitted_or_chosen_depends_on_a_test_person():
    recordings = recordings_of(
        wearaudit.simulate(participants=12, days=16, signals=("steps", "sleep_minutes"))
    )
    held = attack.held_out_folds(recordings, 0)[0]
    rows = held[recordings.participant, None]
    tracks = {
        name: replace(
            track,
            values=np.where(rows, 3 * track.values, track.values),
            descriptors=np.where(rows, 1 - track.descriptors, track.descriptors),
        )
        for name, track in recordings.tracks.items()
    }
    first, second = (
        attack.train_without(version, held, seed=0, epochs=1)
        for version in (recordings, replace(recordings, tracks=tracks))
    )
    assert (first.best, first.weights("fusion")) == (second.best, second.weights("fusion"))
    assert _open_threshold(first, 3, Config()) == _open_threshold(second, 3, Config())
    sent = pickle.loads(pickle.dumps(second.fitted("fusion")))
    assert np.array_equal(first.fitted("fusion").embed(recordings), sent.embed(recordings))


def test_best_is_another_attacker_when_that_one_clearly_wins():
    recordings = recordings_of(wearaudit.simulate(participants=24, days=20, signals=("steps",)))
    track = recordings.tracks["steps"]
    noise = np.random.default_rng(0).normal(size=(len(track.values), 20)).astype(np.float32)
    blinded = replace(recordings, tracks={"steps": replace(track, descriptors=noise)})
    nobody = np.zeros(recordings.n_participants, bool)
    chosen = [attack.train_without(version, nobody, seed=0).best for version in (recordings, blinded)]
    assert chosen == ["features", "nearest_mean"]


def test_sliding_agrees_with_trying_every_placement():
    holes = np.where(np.random.default_rng(1).random(STEPS.shape) < 0.2, np.nan, STEPS)[:5]
    known, release = recordings_of(daily_cohort(holes)), recordings_of(daily_cohort(holes[:, ::-1]))
    windows = attack.known_windows(known, 3)[::9]
    ((_, scores),) = attack.KnownWindows.of(known, windows).blocks(release)
    z = (holes - np.nanmean(holes)) / np.nanstd(holes)
    scores = np.maximum.reduceat(scores, np.unique(release.participant, return_index=True)[1], axis=1)
    for window, found in zip(windows, scores, strict=True):
        days = z[known.participant[window], known.day[window]]
        offsets = known.day[window] - known.day[window[0]]
        for record, score in zip(
            np.pad(z[:, ::-1], [(0, 0), (0, 30)], constant_values=np.nan), found, strict=True
        ):
            placed = record[np.flatnonzero(~np.isnan(record))[:, None] + offsets]
            costs = np.where(np.isnan(placed), days**2 + 2, (placed - days) ** 2).sum(axis=1)
            assert score == pytest.approx(-costs.min(), abs=1e-4)


def test_pruning_misses_no_copy_and_never_flatters_a_record():
    coarse = np.where(np.random.default_rng(1).random(STEPS.shape) < 0.1, np.nan, STEPS.round(-4) + 1000)
    days = recordings_of(daily_cohort(coarse))
    for length in (1, 3, 7):
        slider = attack.KnownWindows.of(days, attack.known_windows(days, length))
        ((_, whole),), ((_, (pruned,)),) = slider.blocks(days), slider.pruned_blocks(days, [length])
        whole = np.maximum.reduceat(whole, np.unique(days.participant, return_index=True)[1], axis=1)
        assert ((whole == 0) == (pruned == 0)).all()
        assert (pruned <= whole + 1e-5).all()
        assert (whole == 0).sum() > len(whole)
