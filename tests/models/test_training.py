from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

torch = pytest.importorskip("torch")

from wearaudit.config import LstmSettings  # noqa: E402
from wearaudit.models.lstm import fit_lstm  # noqa: E402
from wearaudit.models.training import initialise, train  # noqa: E402

RNG = np.random.default_rng(0)
SEQUENCES = RNG.normal(size=(400, 3, 2)).astype(np.float32)
# Only the first step tells, so the network has to carry it to the last.
LABEL = (SEQUENCES[:, 0, 0] > 0).astype(np.int8)
SEQUENCES[::4, :, 1] = np.nan


def fitted(seed, epochs=2):
    settings = LstmSettings(width=8, epochs=epochs, learning_rate=0.03)
    return fit_lstm(SEQUENCES[:300], LABEL[:300], np.arange(300) // 10, settings, seed=seed)[0]


def test_training_stops_early_and_returns_to_the_best_epoch():
    network = initialise(torch.nn.Linear(1, 1), seed=0)
    scripted, biases = iter([3.0, 1.0, 2.0, 2.0, 0.0]), []

    def validate():
        biases.append(network.bias.item())
        return next(scripted)

    curve = train(
        network, lambda _: [0], lambda _: network.bias.sum(), validate, seed=0, epochs=9, patience=2
    )
    assert (curve.validation, curve.best_epoch) == ((3.0, 1.0, 2.0, 2.0), 2)
    assert network.bias.item() == biases[1] != biases[-1]


def test_the_lstm_carries_an_early_step_to_its_answer():
    assert roc_auc_score(LABEL[300:], fitted(0, epochs=8).infer(SEQUENCES[300:])[0]) > 0.95


def test_a_fit_depends_on_its_seed_and_not_on_its_neighbours():
    alone = fitted(1).infer(SEQUENCES)[0]
    with ThreadPoolExecutor(2) as pool:
        same, other = (network.infer(SEQUENCES)[0] for network in pool.map(fitted, [1, 2]))
    np.testing.assert_array_equal(alone, same)
    assert not np.allclose(alone, other)


def test_steps_agree_with_pytorchs_own_optimiser():
    ours, theirs = (initialise(torch.nn.Linear(3, 1), seed=0).cpu() for _ in "ab")
    inputs = torch.from_numpy(SEQUENCES[:, :, 0])
    train(
        ours, lambda _: range(5), lambda _: ours(inputs).square().mean(), seed=0, epochs=1, weight_decay=0.1
    )
    optimiser = torch.optim.AdamW(theirs.parameters(), weight_decay=0.1)
    for _ in range(5):
        optimiser.zero_grad()
        theirs(inputs).square().mean().backward()
        optimiser.step()
    torch.testing.assert_close(ours.weight, theirs.weight)
