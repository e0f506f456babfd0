import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from wearaudit.stats import auroc, average_precision

RNG = np.random.default_rng(0)
PERSON = np.repeat(np.arange(60), 15)
LABEL = RNG.random(900) < RNG.uniform(0.1, 0.6, 60)[PERSON]
SCORE = np.round(LABEL + RNG.normal(size=60)[PERSON] + RNG.normal(size=900), 1)
WEIGHT = RNG.uniform(0.5, 2, 900)
PAIRS = [(auroc, roc_auc_score), (average_precision, average_precision_score)]


@pytest.mark.parametrize(("ours", "peer"), PAIRS)
def test_value_and_variance_agree_with_scikit_learn_leaving_out_each_person(ours, peer):
    found = ours(LABEL, SCORE, PERSON, WEIGHT)
    assert found.value == pytest.approx(peer(LABEL, SCORE, sample_weight=WEIGHT), abs=1e-12)
    without = [peer(LABEL, SCORE, sample_weight=WEIGHT * (left != PERSON)) for left in range(60)]
    assert found.variance == pytest.approx(59 * np.var(without), rel=0.1)


@pytest.mark.parametrize("ours", [auroc, average_precision])
def test_repeating_rows_does_not_narrow_the_interval(ours):
    repeated = ours(*(np.tile(values, 5) for values in (LABEL, SCORE, PERSON)))
    assert repeated.interval == pytest.approx(ours(LABEL, SCORE, PERSON).interval)


@pytest.mark.parametrize("ours", [auroc, average_precision])
@pytest.mark.parametrize("label", [[], [0, 0], [1, 1]])
def test_one_label_is_undefined(ours, label):
    assert np.isnan(ours(label, label, label).interval).all()


def test_a_perfect_ranking_of_few_people_is_not_certain():
    value, low, high = auroc(LABEL[:120], LABEL[:120], PERSON[:120]).interval
    assert low < 0.7 < value == high == 1
