from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_curve, top_k_accuracy_score

from wearaudit.privacy._gallery_size import extrapolate, gallery_size_rows
from wearaudit.privacy._open_set import OpenSet, open_set_statistics
from wearaudit.privacy._outcome import AttackOutcome
from wearaudit.privacy._pairs import (
    DotProducts,
    PairOutcome,
    Pairs,
    balanced_threshold,
    context_scores,
    distance_scores,
    pair_statistics,
)
from wearaudit.privacy.attack import Ranks, score_blocks
from wearaudit.stats import Skipped


def planted(n_people, n_probes, lead, seed=0):
    person = np.repeat(np.arange(n_people), n_probes)
    scores = np.random.default_rng(seed).normal(size=(len(person), n_people))
    scores[np.arange(len(person)), person] += lead
    return scores, person


@pytest.mark.parametrize("k", [1, 5])
def test_top_k_agrees_with_scikit_learn_when_people_weigh_alike(k):
    scores, person = planted(12, 9, 1.0)
    kept = np.random.default_rng(1).random(len(person)) < (person + 3) / 14
    scores, person = scores[kept], person[kept]
    weight = 1 / np.bincount(person)[person]
    expected = top_k_accuracy_score(person, scores, k=k, labels=range(12), sample_weight=weight)
    assert Ranks.of(scores, person).top(k).value == pytest.approx(expected)


def test_an_attacker_who_ties_everyone_is_at_chance():
    ranks = Ranks.of(np.ones((8, 8), np.float32), np.arange(8))
    assert [ranks.top(1).value, ranks.top(5).value] == [1 / 8, 5 / 8]
    assert ranks.top1_among(4).value == pytest.approx(1 / 4)


def test_repeating_probes_does_not_narrow_the_interval():
    scores, person = planted(10, 4, 1.0)
    tenfold = Ranks.of(np.repeat(scores, 10, axis=0), np.repeat(person, 10))
    assert tenfold.top(1).interval == pytest.approx(Ranks.of(scores, person).top(1).interval)


@pytest.mark.parametrize("size", [2, 4, 7])
def test_a_smaller_gallery_is_the_mean_over_all_galleries_of_that_size(size):
    scores, person = planted(7, 2, 0.8)
    scores, credits = scores.round(), []
    for row, owner in zip(scores, person, strict=True):
        for others in combinations(np.delete(row, owner), size - 1):
            credits.append((row[owner] >= max(others)) / (1 + others.count(row[owner])))
    assert Ranks.of(scores, person).top1_among(size).value == pytest.approx(np.mean(credits))


@pytest.mark.parametrize("lead", [0.0, 1.5, 3.0])
def test_extrapolation_predicts_a_gallery_ten_times_as_large(lead):
    ranks = Ranks.of(*planted(500, 4, lead))
    assert extrapolate(ranks, 50, 500)[0] == pytest.approx(ranks.top(1).value, abs=0.02)


def rows_of(ranks):
    outcome = AttackOutcome(
        "steps", "other_period", pl.Series(range(ranks.n_gallery)), {("best", 7): ranks}, {}, {}
    )
    return list(gallery_size_rows(outcome))


def test_extrapolation_is_labelled_and_is_withheld_when_its_trial_fails():
    scores, person = planted(200, 3, 2.5)
    beyond = [row for row in rows_of(Ranks.of(scores, person)) if row.position > 200]
    assert [(row.metric, row.position) for row in beyond] == [
        ("extrapolated_top1_accuracy", 400),
        ("extrapolated_top1_accuracy", 2000),
    ]
    # Nearly everyone has one double, which a small gallery hardly ever holds.
    doubles = Ranks(person, (person % 20 > 0).astype(int), np.zeros(len(person), int), 200)
    *measured, last = rows_of(doubles)
    assert isinstance(last, Skipped)
    assert max(row.position for row in measured) == 200


def test_blocks_cover_every_probe_and_stay_small():
    probes, templates = np.ones((900, 1), np.float32), np.ones((10_000, 1), np.float32)
    shapes = [(rows.start, rows.stop, scores.size) for rows, scores in score_blocks(probes, templates)]
    assert [start for start, *_ in shapes] == [0, *(stop for _, stop, _ in shapes[:-1])]
    assert shapes[-1][1] == 900
    assert max(size for *_, size in shapes) <= 4_000_000


def pairs_of(n_people, lead, seed, habits=0.0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), 5)
    own = habits * random.normal(size=(2, n_people))[:, person]
    same = person[:, None] == person
    return Pairs(
        random.normal(size=same.shape) + lead * same + ~same * (own[0] + own[1][:, None]), person, person
    )


def test_pair_metrics_agree_with_scikit_learn():
    pairs = pairs_of(12, 1.5, 0)
    same, scores = (pairs.row_participant[:, None] == pairs.column_participant).ravel(), pairs.scores.ravel()
    found = pair_statistics([PairOutcome.of(pairs, 0.3)])
    false, true, _ = roc_curve(same, scores, drop_intermediate=False)
    assert found["pair_accuracy"].value == pytest.approx(balanced_accuracy_score(same, scores > 0.3))
    assert found["equal_error_rate"].value == pytest.approx(
        false[np.abs(1 - true - false).argmin()], abs=2e-3
    )


def test_pair_intervals_cover_when_some_people_resemble_everyone():
    runs = [pair_statistics([PairOutcome.of(pairs_of(15, 2, seed, 1.0), 1.0)]) for seed in range(200)]
    value, low, high = np.array([run["pair_accuracy"].interval for run in runs]).T
    assert 0.91 <= np.mean((low <= value.mean()) & (value.mean() <= high)) <= 0.99


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_where_scikit_learn_s_weighted_errors_are_closest(decimals, seed):
    rng, sets, flat = np.random.default_rng(seed), [], []
    for n_people in (4, 7):
        rows, columns = (np.repeat(np.arange(n_people), rng.integers(1, 6, n_people)) for _ in range(2))
        same = rows[:, None] == columns
        sets.append(Pairs(rng.normal(2 * same).round(decimals), rows, columns))
        weight = 1 / np.outer(np.bincount(rows)[rows], np.bincount(columns)[columns])
        flat.append([same.ravel(), sets[-1].scores.ravel(), weight.ravel()])
    same, scores, weight = np.hstack(flat)
    false, found, cuts = roc_curve(same, scores, sample_weight=weight, drop_intermediate=False)
    assert ((scores > balanced_threshold(sets)) == (scores >= cuts[np.abs(1 - found - false).argmin()])).all()


def test_constant_scores_give_pairs_at_chance():
    pairs = Pairs(np.zeros((4, 4)), np.arange(4), np.arange(4))
    found = pair_statistics([PairOutcome.of(pairs, balanced_threshold([pairs]))])
    assert [statistic.value for statistic in found.values()] == [0.5, 0.5]


def test_an_open_set_threshold_holds_its_false_match_rate_on_other_people():
    threshold = OpenSet.of(*planted(60, 30, 4.0, seed=1)).threshold(0.1)
    strong = open_set_statistics([(OpenSet.of(*planted(60, 30, 4.0)), threshold)])
    blind = open_set_statistics([(OpenSet.of(*planted(60, 30, 0.0)), threshold)])
    assert strong["false_match_rate"].value == pytest.approx(0.1, abs=0.03)
    assert strong["true_match_rate"].value > 0.6 > 0.01 > blind["true_match_rate"].value
    assert strong["membership_auroc"].value > 0.85
    assert blind["membership_auroc"].value == pytest.approx(0.5, abs=0.01)


def test_pair_scores_from_dot_products_agree_with_those_from_the_vectors():
    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    blocks = [np.random.default_rng(size).normal(size=(40, size)).astype(np.float32) for size in (3, 9)]
    earlier = np.arange(40) % 4 > 0
    days = DotProducts.joined([DotProducts.of(block, earlier) for block in blocks], [4, 1]).cosines()
    points = unit(np.hstack([2 * blocks[0], blocks[1]]))
    distances = np.linalg.norm(points[~earlier, None] - points[earlier], axis=2)
    np.testing.assert_allclose(distance_scores(days), -(distances**2), atol=1e-5)
    nearest = np.argsort(points @ points[earlier].T, axis=1)[:, -5:]
    moved = unit(points + unit(points[earlier][nearest].sum(axis=1)))
    cosines = moved @ moved[earlier].T
    centre, spread = cosines.mean(axis=1), cosines.std(axis=1) + 1e-3
    by_known = ((cosines - centre[:, None]) / spread[:, None])[~earlier]
    by_released = (cosines[~earlier] - centre[earlier]) / spread[earlier]
    np.testing.assert_allclose(context_scores(days), by_known + by_released, atol=1e-4)
