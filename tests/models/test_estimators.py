import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from wearaudit.errors import InputError
from wearaudit.models import (
    Examples,
    Learner,
    boosted_trees,
    check_estimator,
    fit_estimator,
    head_change,
    positive_scores,
)

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(300, 3))
LABEL = FEATURES[:, 0] > 0
FEATURES[::5, 1] = FEATURES[:, 2] = np.nan
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize(
    "estimator",
    [
        boosted_trees(seed=0, max_iter=10),
        RandomForestClassifier(5),
        LinearSVC(),
        KNeighborsClassifier(),
        PIPELINE,
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_learns_through_gaps_and_repeats_itself(estimator):
    first, second = (
        positive_scores(fit_estimator(estimator, FEATURES, LABEL, seed=1), FEATURES) for _ in "ab"
    )
    assert np.mean((first > 0.5) == LABEL) > 0.9
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("only", [0, 1])
def test_one_class_is_always_answered(only):
    model = fit_estimator(LogisticRegression(), FEATURES, np.full(300, only), seed=0)
    assert set(positive_scores(model, FEATURES)) == {only}


def test_weights_reach_the_end_of_a_pipeline():
    plain, tilted = (
        positive_scores(fit_estimator(PIPELINE, FEATURES, LABEL, seed=0, weight=weight), FEATURES).mean()
        for weight in (None, np.where(LABEL, 1, 0.01))
    )
    assert tilted > plain + 0.1


def test_a_class_is_not_an_estimator():
    with pytest.raises(InputError, match="the class LogisticRegression"):
        check_estimator(LogisticRegression)


@pytest.mark.parametrize("estimator", [LogisticRegression(), PIPELINE, RandomForestClassifier(2)])
def test_a_fitted_estimator_is_refused_and_so_is_a_classifier_of_a_number(estimator):
    check_estimator(estimator)
    with pytest.raises(InputError, match=r"already fitted.*validate"):
        check_estimator(clone(estimator).fit(FEATURES[:, :1], LABEL))
    with pytest.raises(InputError, match="Pass a regressor"):
        check_estimator(estimator, numeric=True)


@pytest.mark.parametrize("numeric", [False, True])
def test_the_trees_are_alike_where_lightgbm_cannot_load(monkeypatch, numeric):
    def scores():
        examples = Examples(FEATURES, np.sin(2 * FEATURES[:, 0]) if numeric else LABEL, np.arange(300))
        return Learner.boosted(numeric=numeric, max_iter=20).fit(examples, seed=0)(FEATURES)

    usual = scores()
    monkeypatch.setattr("wearaudit.models._trees.lightgbm", None)
    assert np.corrcoef(usual, scores())[0, 1] > 0.98


def test_rows_binned_once_give_the_trees_that_they_give_alone():
    trees, weight = boosted_trees(seed=0, max_iter=10), RNG.uniform(0.5, 2, 300)
    binned = trees.binned(FEATURES)
    for label, weights in [(LABEL, weight), (~LABEL, None), (np.nan_to_num(FEATURES[:, 1]) > 0, None)]:
        alone, shared = (
            fit_estimator(trees, FEATURES, label, seed=0, weight=weights, binned=rows)
            for rows in (None, binned)
        )
        assert positive_scores(shared, FEATURES) == pytest.approx(positive_scores(alone, FEATURES))


def test_some_binned_rows_keep_their_own_labels():
    trees, kept = boosted_trees(seed=0, max_iter=10), np.arange(300) % 3 > 0
    binned = trees.binned(FEATURES).take(kept)
    model = fit_estimator(trees, FEATURES[kept], LABEL[kept], seed=0, binned=binned)
    assert (model.predict(FEATURES[~kept]) == LABEL[~kept]).mean() > 0.9


def test_the_refitted_head_agrees_with_a_general_optimiser_even_from_far_off():
    states, logits = FEATURES[:, :1], np.full(300, 9.0)

    def loss(change):
        moved = logits + change[0] + states @ change[1:]
        return np.sum(np.logaddexp(0, moved) - LABEL * moved) + change @ change / 2

    np.testing.assert_allclose(head_change(states, logits, LABEL), minimize(loss, [0, 0]).x, atol=1e-3)
