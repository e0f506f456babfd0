import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from wearaudit.execution import Runner
from wearaudit.models import Examples, Learner, cross_fit, repeated_folds

rng = np.random.default_rng(0)
X = rng.normal(size=(3000, 4))
LUCK, WEIGHT, PERSON = rng.random(3000), rng.uniform(0.2, 3, 3000), np.arange(3000) // 50
NOISE, STANDARD = rng.normal(size=3000), (X - X.mean(axis=0)) / X.std(axis=0)
EARLY = np.arange(3000) < 2000


def fitted(learner, label, features=X, weight=WEIGHT, rows=slice(None)):
    return learner.fit(Examples(features, label, PERSON, weight).take(rows), seed=0)


@pytest.mark.parametrize("penalty", [1.0, 300.0])
def test_linear_models_agree_with_scikit_learn(penalty):
    label, number = expit(X[:, 0] - 2) > LUCK, 40 + X[:, 0] + NOISE
    weight = WEIGHT / np.where(label, WEIGHT[label].mean(), WEIGHT[~label].mean())
    peer = LogisticRegression(C=1 / penalty, tol=1e-9).fit(STANDARD, label, sample_weight=weight)
    ours = fitted(Learner.linear(penalty=penalty), label, weight=weight)(X)
    np.testing.assert_allclose(ours, peer.decision_function(STANDARD), atol=2e-3)
    ours = fitted(Learner.linear(numeric=True, penalty=penalty), number)(X)
    np.testing.assert_allclose(ours, Ridge(penalty).fit(STANDARD, number, WEIGHT).predict(STANDARD))


def test_the_solver_survives_separation_and_constant_empty_or_repeated_columns():
    awkward = np.column_stack([X[:, 0], X[:, 0], np.full(3000, 0.1), np.full(3000, np.nan)])
    assert roc_auc_score(X[:, 0] > 0, fitted(Learner.linear(), X[:, 0] > 0, awkward)(awkward)) == 1


@pytest.mark.parametrize("learner", [Learner.linear(), Learner.adaptive(), Learner.boosted()])
@pytest.mark.parametrize("only", [0, 1])
def test_a_lone_label_is_always_answered(learner, only):
    assert expit(fitted(learner, np.full(3000, only))(X)) == pytest.approx(only, abs=1e-5)


def test_adaptive_sees_a_deviation_in_either_direction():
    label, number = expit(2 * np.abs(X[:, 0]) - 4) > LUCK, 2 * np.abs(X[:, 0]) + NOISE
    for truth, merit, numeric, bounds in (
        (label, roc_auc_score, False, (0.75, 0.6)),
        (number, r2_score, True, (0.5, 0.02)),
    ):
        adaptive, plain = (
            merit(truth[~EARLY], fitted(make(numeric=numeric), truth, rows=EARLY)(X[~EARLY]))
            for make in (Learner.adaptive, Learner.linear)
        )
        assert adaptive > bounds[0] > bounds[1] > plain


def test_the_penalty_is_heavy_on_noise_and_light_on_a_strong_signal():
    def shrinkage(slope):
        label = expit(slope * X[:, 0] - 2) > LUCK
        return fitted(Learner.adaptive(), label)(X).std() / fitted(Learner.linear(), label)(X).std()

    assert shrinkage(0) < 0.7 < 0.9 < shrinkage(4)


def test_sampling_healthy_days_leaves_probabilities_calibrated():
    label = expit(X[:, 0] - 2) > LUCK
    kept = label | (np.arange(3000) % 5 == 0)
    scorer = fitted(Learner.linear(), label, weight=np.where(label, 1.0, 5.0), rows=kept)
    assert expit(scorer(X)).mean() == pytest.approx(label.mean(), rel=0.1)


def test_every_repeat_agrees_with_scikit_learn_and_keeps_people_whole():
    number, folds = X[:, 0] + NOISE, repeated_folds(PERSON, 4, 3, seed=5)
    learner = Learner.of(KNeighborsRegressor(), numeric=True)
    examples = Examples(X, number, PERSON)

    def score_fold(split):
        return learner.fit(examples.take(split.train), seed=split.seed)(X[split.test])

    scores = cross_fit(score_fold, folds, seed=5, runner=Runner())
    assert len({deal.tobytes() for deal in folds}) == 3
    for deal, ours in zip(folds, scores, strict=True):
        assert (np.ptp(deal.reshape(-1, 50), axis=1) == 0).all()
        peer = cross_val_predict(KNeighborsRegressor(), X, number, cv=PredefinedSplit(deal))
        np.testing.assert_allclose(ours, peer)


def test_a_fold_may_give_several_values_a_row():
    found = cross_fit(lambda split: X[split.test], repeated_folds(PERSON, 3, 2, seed=0), seed=0)
    np.testing.assert_array_equal(found, [X, X])
