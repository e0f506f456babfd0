import numpy as np
import pytest
import torch
from torch.nn import functional

from wearaudit.models.siamese import all_pairs_loss, fit_tower
from wearaudit.models.thesis import ThesisNetwork, balanced_batches, fit_network, pair_logits


@pytest.mark.parametrize(
    ("name", "expected"),
    [("dense_then_flatten", 1_339_777), ("flatten_then_dense", 70_500_673), ("koch", 564_204_321)],
)
def test_the_networks_have_the_parameters_of_the_thesis(name, expected):
    network = ThesisNetwork(name, n_channels=8, length=17_280)
    assert sum(weights.numel() for weights in network.parameters()) == expected


@pytest.mark.parametrize("name", ["dense_then_flatten", "flatten_then_dense", "koch"])
def test_embedding_each_day_once_gives_the_loss_and_gradient_of_pair_by_pair(name):
    generator = torch.Generator().manual_seed(0)
    days = 10 * torch.randn(4, 2, 132, generator=generator, dtype=torch.float64)
    network = ThesisNetwork(name, n_channels=2, length=132).initialise(0).double().cpu()
    (batch,) = balanced_batches(torch.arange(4), torch.tensor([0, 0, 1, 1]), generator)
    logits = network(days[batch.rows[batch.left]], days[batch.rows[batch.right]])
    plain = functional.binary_cross_entropy_with_logits(logits, batch.same.double()) + network.penalty()
    once = network.loss(days, batch)
    torch.testing.assert_close(once, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss, network.parameters()) for loss in (once, plain)))


@pytest.mark.parametrize("n_people", [2, 4, 16])
def test_an_epoch_has_the_balanced_pairs_of_the_thesis_and_each_day_once(n_people):
    person = torch.arange(n_people).repeat_interleave(7)
    batches = list(balanced_batches(torch.arange(len(person)), person, torch.Generator().manual_seed(0)))
    assert sorted(torch.cat([batch.rows for batch in batches]).tolist()) == list(range(len(person)))
    for rows, left, right, same in batches:
        assert torch.equal(person[rows[left]] == person[rows[right]], same)
    same = torch.cat([batch.same for batch in batches])
    assert (len(same), int(same.sum())) == (2 * n_people * 7**2, n_people * 7**2)


def test_the_thesis_network_learns_to_tell_levels_apart():
    person = np.repeat(np.arange(6), 3)
    days = (20 * person[:, None, None] + np.random.default_rng(0).normal(size=(18, 1, 150))).astype(
        np.float32
    )
    network, curve = fit_network("dense_then_flatten", days, person, seed=0, epochs=15, patience=10)
    logits, same = pair_logits(network, days), person[:, None] == person
    assert curve.training[-1] < curve.training[0] - 0.1
    assert logits[same].min() > np.median(logits[~same])


def test_the_contrastive_loss_is_the_cross_entropy_of_picking_a_partner():
    embeddings = functional.normalize(torch.randn(4, 3, generator=torch.Generator().manual_seed(0)))
    logits = (embeddings @ embeddings.T / 0.2).fill_diagonal_(-torch.inf)
    expected = functional.cross_entropy(logits, torch.tensor([1, 0, 3, 2]))
    torch.testing.assert_close(all_pairs_loss(embeddings, torch.tensor([0, 0, 1, 1])), expected)


def test_training_teaches_the_tower_to_ignore_noise_in_strangers_and_repeats_with_its_seed():
    random, person = np.random.default_rng(0), np.repeat(np.arange(80), 6)
    days = random.normal(size=(len(person), 12)).astype(np.float32)
    days[:, :2] = 0.1 * days[:, :2] + random.normal(size=(80, 2))[person]
    taught = person < 60

    def embedded(epochs):
        tower = fit_tower(days[taught], person[taught], layout="daily", seed=0, epochs=epochs)
        return tower(days[~taught])

    def within_share(vectors):
        return vectors.reshape(20, 6, -1).var(axis=1).sum() / 20 / vectors.var(axis=0).sum()

    assert np.array_equal(embedded(1), embedded(1))
    assert within_share(embedded(5)) < 0.7 * within_share(embedded(0))
