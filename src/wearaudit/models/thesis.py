"""The Siamese networks of Svensen (2020), and their training. Importing this module imports PyTorch."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from wearaudit.models.training import LearningCurve, device, shuffled_batches, torch_threads, train

__all__ = ["PairBatch", "ThesisNetwork", "balanced_batches", "fit_network", "pair_logits"]

_RECORDINGS_A_RUN = 8
_RUNS_A_BATCH = 3


def _convolutions(name: str, n_channels: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    if name == "koch":
        for widths, kernel in zip(pairwise((n_channels, 32, 64, 64, 128)), (10, 7, 4, 4), strict=True):
            layers += [nn.Conv1d(*widths, kernel), nn.ReLU(inplace=True), nn.MaxPool1d(2)]
        return layers[:-1]
    for depth, widths in enumerate(pairwise((n_channels, 32, 32, 64, 64))):
        layers += [nn.Conv1d(*widths, 32), nn.LeakyReLU(0.01, inplace=True)]
        layers += [nn.MaxPool1d(2, stride=1)] * (depth % 2)
    return layers


class ThesisNetwork(nn.Module):
    """Twin towers, the absolute difference of their embeddings, and one logistic unit.

    The weights have shapes but no memory until `initialise`.

    Parameters
    ----------
    name
        "flatten_then_dense" is the first architecture, "dense_then_flatten" its best variant, and
        "koch" the second architecture.

    Examples
    --------
    >>> network = ThesisNetwork("dense_then_flatten", n_channels=8, length=17_280)
    >>> sum(weights.numel() for weights in network.parameters())
    1339777
    """

    def __init__(self, name: str, *, n_channels: int, length: int) -> None:
        super().__init__()
        self.koch = name == "koch"
        self.learning_rate = 6e-5 if self.koch else 1e-4
        with torch.device("meta"):
            blank = torch.empty(1, n_channels, length)
            self.tower = nn.Sequential(*_convolutions(name, n_channels))
            if name == "dense_then_flatten":
                # A kernel of 1 is a dense layer over the channels of every time step.
                self.tower.extend([nn.Conv1d(64, 64, 1), nn.Flatten()])
            else:
                dense = nn.Linear(self.tower(blank).numel(), 2048 if self.koch else 64)
                self.tower.extend([nn.Flatten(), dense])
            self.tower.append(nn.Sigmoid())
            self.head = nn.Linear(self.tower(blank).numel(), 1)

    def initialise(self, seed: int) -> "ThesisNetwork":
        """Draw the weights as the thesis does, and move them to the GPU where there is one."""
        generator = torch.Generator().manual_seed(seed)
        self.to_empty(device="cpu")
        for depth, (weight, bias) in enumerate(self._weights()):
            if self.koch and weight is not self.head.weight:
                nn.init.normal_(weight, 0, 0.01, generator=generator)
            else:
                nn.init.xavier_uniform_(weight, generator=generator)
            if self.koch and depth:
                nn.init.normal_(bias, 0.5, 0.01, generator=generator)
            else:
                nn.init.zeros_(bias)
        return self.to(device())

    def _weights(self) -> list[tuple[Tensor, Tensor]]:
        parameters = list(self.parameters())
        return list(zip(parameters[::2], parameters[1::2], strict=True))

    def penalty(self) -> Tensor | float:
        """Return the second architecture's L2 penalty on the tower."""
        weights = [weight for weight, _ in self._weights()[:-1]] if self.koch else []
        return sum(((2e-4 if w.ndim == 3 else 1e-3) * w.square().sum() for w in weights), start=0.0)

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the logit that each left recording and its right one are the same person's."""
        logits: Tensor = self.head((self.tower(left) - self.tower(right)).abs())[:, 0]
        return logits

    def all_pairs(self, embeddings: Tensor) -> Tensor:
        """Return the logit of every pair of embeddings, without holding their differences in memory."""
        weight = self.head.weight[0]
        # A weighted sum of absolute differences is one L1 distance less another.
        upper = functional.pdist(embeddings * weight.relu(), 1) - functional.pdist(
            embeddings * (-weight).relu(), 1
        )
        rows, columns = torch.triu_indices(len(embeddings), len(embeddings), 1, device=embeddings.device)
        logits = upper.new_zeros(len(embeddings), len(embeddings)).index_put((rows, columns), upper)
        return logits + logits.T + self.head.bias

    def loss(self, recordings: Tensor, batch: "PairBatch") -> Tensor:
        """Return the cross-entropy of a batch's pairs, embedding each of its recordings once."""
        embeddings = self.tower(recordings[batch.rows].to(self.head.weight.device))
        logits = self.all_pairs(embeddings)[batch.left, batch.right]
        return functional.binary_cross_entropy_with_logits(logits, batch.same.to(logits)) + self.penalty()


class PairBatch(NamedTuple):
    """Some recordings, and pairs of them by their places in `rows`."""

    rows: Tensor
    left: Tensor
    right: Tensor
    same: Tensor


def balanced_batches(rows: Tensor, participant: Tensor, generator: torch.Generator) -> Iterator[PairBatch]:
    """Yield an epoch, in which each of `rows` is embedded once.

    Within its batch, each recording is paired with all of its owner's, itself included, and with
    as many of other people's.
    """
    participants = torch.unique(participant[rows])
    runs = []
    for one in participants[torch.randperm(len(participants), generator=generator)]:
        own = rows[participant[rows] == one]
        runs.append([own[run] for run in shuffled_batches(len(own), _RECORDINGS_A_RUN, generator)])
    for turn in range(max(map(len, runs))):
        round_ = [own[turn] for own in runs if turn < len(own)]
        # No batch may be left with a single person.
        n_batches = min(-(-len(round_) // _RUNS_A_BATCH), len(round_) // 2)
        for start in range(n_batches):
            batch = torch.cat(round_[start::n_batches])
            same = participant[batch, None] == participant[batch]
            left, partners = same.nonzero().T
            rivals = torch.multinomial((~same[left]).float(), 1, generator=generator)[:, 0]
            yield PairBatch(
                batch, left.repeat(2), torch.cat([partners, rivals]), torch.arange(2 * len(left)) < len(left)
            )


def fit_network(
    name: str,
    recordings: NDArray[np.float32],
    participant: NDArray[np.intp],
    *,
    seed: int,
    epochs: int,
    patience: int,
    n_threads: int = 1,
) -> tuple[ThesisNetwork, LearningCurve]:
    """Train on the first 70% of people, and keep the epoch with the lowest loss on the rest.

    Parameters
    ----------
    recordings
        By recording, channel and time, of at least three people.
    """
    inputs, codes, participants = (
        torch.from_numpy(recordings),
        torch.tensor(participant),
        np.unique(participant),
    )
    n_taught = round(0.7 * len(participants))
    # A lone validation person needs a rival, so a training person is added.
    judged, taught = participants[min(n_taught, len(participants) - 2) :], participants[:n_taught]
    judged_rows, taught_rows = (
        torch.tensor(np.flatnonzero(np.isin(participant, part))) for part in (judged, taught)
    )
    checks = list(balanced_batches(judged_rows, codes, torch.Generator().manual_seed(seed)))
    network = ThesisNetwork(name, n_channels=inputs.shape[1], length=inputs.shape[2]).initialise(seed)
    curve = train(
        network,
        lambda generator: balanced_batches(taught_rows, codes, generator),
        lambda batch: network.loss(inputs, batch),
        lambda: sum(float(network.loss(inputs, batch)) for batch in checks) / len(checks),
        seed=seed,
        epochs=epochs,
        patience=patience,
        learning_rate=network.learning_rate,
        n_threads=n_threads,
    )
    return network, curve


def pair_logits(
    network: ThesisNetwork, recordings: NDArray[np.float32], *, n_threads: int = 1
) -> NDArray[np.float32]:
    """Return the logit of every pair of recordings. Above 0, the network takes them for one person's."""
    with torch.no_grad(), torch_threads(n_threads):
        chunks = torch.split(torch.from_numpy(recordings), _RECORDINGS_A_RUN)
        embeddings = torch.cat([network.tower(chunk.to(device())) for chunk in chunks])
        return network.all_pairs(embeddings).cpu().numpy()
