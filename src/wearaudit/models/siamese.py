"""A compact Siamese network that learns from every pair of days in a batch. It imports PyTorch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from wearaudit._arrays import Matrix
from wearaudit.models.training import Dropout, device, initialise, torch_threads, train
from wearaudit.stats import mean_and_spread

__all__ = ["CompactTower", "FittedTower", "all_pairs_loss", "fit_tower"]

TowerInput = Literal["count", "level", "daily"]

_WIDTH = 32
_PARTS_OF_DAY = 6
_TEMPERATURE = 0.2
_PARTICIPANTS_A_BATCH = 16
# A day of minutes costs ten times as much as one of hours, and tells more.
_DAYS_A_PARTICIPANT, _FINE_DAYS_A_PARTICIPANT, _FINE_BINS = 4, 2, 288
_BATCHES_AN_EPOCH, _FEWEST_BATCHES = 20, 40
_DAYS_AT_ONCE = 128


class CompactTower(nn.Module):
    """Three convolutions, pooled over time, and a linear head that serves the loss alone.

    It reads ``[day, bin, channel]`` as an image one pixel high with its channels last, which a CPU convolves
    several times as fast as a series.
    """

    def __init__(self, n_channels: int, n_bins: int) -> None:
        super().__init__()
        # Finer days are thinned faster, so that the last layer spans about an hour in any case.
        stride, reach = (3 if n_bins > _FINE_BINS else 2 if n_bins > 48 else 1), (2 if n_bins > 1 else 0)
        self.layers = nn.ModuleList(
            nn.Conv2d(inputs, _WIDTH, (1, 2 * reach + 1), (1, stride), (0, reach))
            for inputs in (n_channels, _WIDTH, _WIDTH)
        )
        self.n_parts = min(n_bins, _PARTS_OF_DAY)
        n_pooled = _WIDTH * (2 + self.n_parts)
        self.head = nn.Sequential(
            nn.BatchNorm1d(n_pooled, affine=False), Dropout(0.2), nn.Linear(n_pooled, 64)
        )

    def pool(self, days: Tensor) -> Tensor:
        """Return the layer before the head, which carries over to new people better than the head does."""
        images, pooled = days.transpose(1, 2).unsqueeze(2), []
        for layer, n_parts in zip(self.layers, (1, 1, self.n_parts), strict=True):
            images = layer(images).relu_()
            if n_parts == 1:
                pooled.append(images.sum((2, 3)) / images.shape[3])
            else:
                pooled.append(functional.adaptive_avg_pool2d(images, (1, n_parts)).flatten(1))
        return (torch.cat(pooled, dim=1) + 1e-3).sqrt()

    def forward(self, days: Tensor) -> Tensor:
        return functional.normalize(self.head(self.pool(days)))


def all_pairs_loss(embeddings: Tensor, participant: Tensor) -> Tensor:
    """Return the supervised contrastive loss: each day should pick its owner's other days from the batch."""
    itself = torch.eye(len(participant), dtype=torch.bool, device=participant.device)
    same = (participant[:, None] == participant) & ~itself
    chances = (embeddings @ embeddings.T / _TEMPERATURE).masked_fill(itself, -1e4).log_softmax(dim=1)
    return -((chances * same).sum(dim=1) / same.sum(dim=1).clamp(min=1)).mean()


@dataclass(frozen=True)
class _Channels:
    """Turns days into a network's input: the level, where it is known, and for a series how it moves."""

    layout: TowerInput
    centre: Matrix
    scale: Matrix

    @classmethod
    def fit(cls, values: Matrix, layout: TowerInput) -> "_Channels":
        levels = _levels(values, layout)
        centre, scale = mean_and_spread(levels if layout == "daily" else levels.reshape(-1, 1))
        return cls(layout, centre, np.maximum(scale, 1e-6))

    def __call__(self, values: Matrix) -> Tensor:
        levels = _levels(values, self.layout)
        scores, known = ((levels - self.centre) / self.scale).clip(-8, 8), np.isfinite(levels)
        if self.layout == "daily":
            channels = np.hstack([np.where(known, scores, 0), known], dtype=np.float32)[:, None]
        else:
            channels = np.zeros((*scores.shape, 4), np.float32)
            channels[:, :, 0] = np.where(known, scores, 0)
            channels[:, :, 1] = known
            channels[:, 1:, 2] = np.sqrt(np.fmax(np.abs(np.diff(scores)), 0))
            channels[:, :, 3] = levels == 0
        return torch.from_numpy(channels).to(device())


def _levels(values: Matrix, layout: TowerInput) -> Matrix:
    return np.sqrt(np.maximum(values, 0)) if layout == "count" else values


@dataclass(frozen=True)
class FittedTower:
    """A trained tower. Call it on days to get a vector for each."""

    network: CompactTower
    channels: _Channels

    def __call__(self, values: Matrix) -> Matrix:
        at_once = _DAYS_AT_ONCE * max(1440 // values.shape[1], 1)
        chunks = [values[start : start + at_once] for start in range(0, max(len(values), 1), at_once)]
        with torch.no_grad(), torch_threads():
            return torch.cat([self.network.pool(self.channels(chunk)).cpu() for chunk in chunks]).numpy()


def _batches(
    participant: NDArray[np.intp], n_days: int, n_batches: int, generator: torch.Generator
) -> Iterator[NDArray[np.intp]]:
    """Draw a few days of each of a few people, so that every day has partners and rivals."""
    _, starts, counts = np.unique(participant, return_index=True, return_counts=True)
    random = np.random.default_rng(generator.initial_seed())
    for _ in range(n_batches):
        participants = random.permutation(len(starts))[:_PARTICIPANTS_A_BATCH, None]
        beyond = np.arange(counts.max()) >= counts[participants]
        n_drawn = n_days * max(_PARTICIPANTS_A_BATCH // (2 * len(participants)), 1)
        places = (random.random(beyond.shape) + beyond).argsort(axis=1)[:, :n_drawn]
        yield (starts[participants] + places)[places < counts[participants]]


def fit_tower(
    values: Matrix, participant: NDArray[np.intp], *, layout: TowerInput, seed: int, epochs: int
) -> FittedTower:
    """Train a tower, on CUDA when present, with a learning rate that falls to 0.

    Parameters
    ----------
    values
        A row a day, sorted by `participant`, with NaN where absent.
    layout
        Whether a row is a series of counts, a series of levels, or several daily signals.
    epochs
        The most epochs. Below that, the number of batches is the square root of the number of days.
    """
    with torch_threads():
        channels = _Channels.fit(values, layout)
        _, n_bins, n_channels = channels(values[:1]).shape
        network = initialise(CompactTower(n_channels, n_bins), seed=seed)
    n_days = _FINE_DAYS_A_PARTICIPANT if values.shape[1] > _FINE_BINS else _DAYS_A_PARTICIPANT
    n_updates = min(max(math.isqrt(len(values)), _FEWEST_BATCHES), epochs * _BATCHES_AN_EPOCH)
    train(
        network,
        partial(_batches, participant, n_days, n_updates),
        lambda rows: all_pairs_loss(
            network(channels(values[rows])), torch.tensor(participant[rows], device=device())
        ),
        seed=seed,
        epochs=1,
        learning_rate=6e-3,
        weight_decay=0.05,
        n_updates=n_updates,
    )
    return FittedTower(network, channels)
