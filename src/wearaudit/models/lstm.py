"""The three-layer LSTM of Yfantidou et al. Importing this module imports PyTorch."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from wearaudit.config import LstmSettings
from wearaudit.models.training import (
    Dropout,
    LearningCurve,
    device,
    initialise,
    shuffled_batches,
    torch_threads,
    train,
)
from wearaudit.stats import mean_and_spread

__all__ = ["Lstm", "fit_lstm"]

_LAYERS = 3
_VALIDATION_SHARE = 0.15
_ROWS_AT_ONCE = 2048
# A small study still gets this many updates an epoch, or patience would run out before it learns.
_FEWEST_BATCHES = 10
_MOST_DEVIATIONS = 6.0
# Stopping on the loss of under 15 people is mostly luck.
_FEWEST_TO_VALIDATE = 100
_PASSES, _FEWEST_UPDATES = 1.5, 40
# Batches grow for a label that is less than common, so that each holds some of its cases.
_COMMON, _RAREST = 0.08, 0.02
_PASS_THROUGH = 2.0


class Lstm(nn.Module):
    """Three LSTM layers and a linear head, over sequences ``[row, step, channel]`` with NaN for absent.

    Each channel is standardised as in `training`, and one that has gaps there gets a mask as well.
    """

    centre: Tensor
    spread: Tensor
    with_gaps: Tensor

    def __init__(self, training: Tensor, *, width: int, dropout: float) -> None:
        super().__init__()
        steps = training.flatten(0, 1).numpy()
        centre, spread = map(torch.from_numpy, mean_and_spread(steps))
        self.register_buffer("centre", centre)
        self.register_buffer("spread", torch.where(spread > 1e-6, spread, 1.0))
        self.register_buffer("with_gaps", torch.from_numpy(np.flatnonzero(np.isnan(steps).any(axis=0))))
        self.layers = nn.LSTM(len(centre) + len(self.with_gaps), width, _LAYERS, batch_first=True)
        self.dropout = Dropout(dropout)
        self.head = nn.Linear(width, 1)

    @torch.no_grad()
    def pass_through(self) -> None:
        """Start the upper layers by handing on their input, which spares the passes in which it fades."""
        width = self.layers.hidden_size
        for layer in range(1, _LAYERS):
            candidate = self.layers.get_parameter(f"weight_ih_l{layer}")[2 * width : 3 * width]
            candidate.diagonal().add_(_PASS_THROUGH)

    def standardise(self, sequences: Tensor) -> Tensor:
        """Return what the layers read."""
        values = (sequences - self.centre).div_(self.spread).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return torch.cat([values.nan_to_num_(), sequences[..., self.with_gaps].isnan()], dim=-1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logit of each standardised sequence, and the state that the head reads."""
        state = self.layers(inputs)[1][0][-1]
        return self.head(self.dropout(state))[:, 0], state

    def infer(self, sequences: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the logits and last states of raw sequences."""
        with torch.no_grad(), torch_threads():
            blocks = torch.split(torch.from_numpy(sequences), _ROWS_AT_ONCE)
            logits, states = zip(*(self(self.standardise(rows.to(device()))) for rows in blocks), strict=True)
            return torch.cat(logits).cpu().numpy(), torch.cat(states).cpu().numpy()


def fit_lstm(
    sequences: NDArray[np.float32],
    label: NDArray[Any],
    participants: NDArray[np.intp],
    settings: LstmSettings,
    *,
    seed: int,
    numeric: bool = False,
) -> tuple[Lstm, LearningCurve]:
    """Train on cross-entropy for a pass and a half or 40 batches, from twice the learning rate down to 0.

    Parameters
    ----------
    participants
        Each row's person. Given `settings.patience` and 100 of them, some are set aside, and training goes
        on at the learning rate until their loss stops falling.
    numeric
        The label is a standardised number, and the loss its squared error.
    """
    everyone = np.random.default_rng(seed).permutation(np.unique(participants))
    stops_early = settings.patience and len(everyone) >= _FEWEST_TO_VALIDATE
    n_aside = int(np.ceil(len(everyone) * _VALIDATION_SHARE)) if stops_early else 0
    aside = np.isin(participants, everyone[:n_aside])
    with torch_threads():
        raw = torch.from_numpy(sequences[~aside])
        network = initialise(Lstm(raw, width=settings.width, dropout=settings.dropout), seed=seed)
        network.pass_through()
        inputs = network.standardise(raw.to(device()))
    targets = torch.tensor(label[~aside], dtype=torch.float32, device=device())
    # Starting from the base rate spares a rare label its first epochs.
    nn.init.constant_(network.head.bias, 0.0 if numeric else float(targets.mean().logit(1e-3)))
    error = mse_loss if numeric else binary_cross_entropy_with_logits
    rarer_share = 0.5 if numeric else max(min(label.mean(), 1 - label.mean()), _RAREST)
    batch_size = max(settings.batch_size, round(settings.batch_size * _COMMON / rarer_share))
    batch_size = min(batch_size, max(len(inputs) // _FEWEST_BATCHES, 16))

    def loss(rows: Tensor) -> Tensor:
        return error(network(inputs[rows])[0], targets[rows])

    def validate() -> float:
        scores, truth = network.infer(sequences[aside])[0], label[aside]
        return float(np.mean((scores - truth) ** 2 if numeric else np.logaddexp(0, scores) - truth * scores))

    def epoch(generator: torch.Generator) -> tuple[Tensor, ...]:
        return shuffled_batches(len(inputs), batch_size, generator)

    rate, epochs = settings.learning_rate, settings.epochs
    if n_aside:
        return network, train(
            network,
            epoch,
            loss,
            validate,
            seed=seed,
            epochs=epochs,
            patience=settings.patience,
            learning_rate=rate,
        )
    n_batches = -(-len(inputs) // batch_size)
    n_updates = min(max(_FEWEST_UPDATES, round(_PASSES * n_batches)), epochs * n_batches)

    def schedule(generator: torch.Generator) -> Iterator[Tensor]:
        return islice((batch for _ in range(epochs) for batch in epoch(generator)), n_updates)

    return network, train(
        network, schedule, loss, seed=seed, epochs=1, learning_rate=2 * rate, n_updates=n_updates
    )
