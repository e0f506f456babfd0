"""The training loop of every network. Importing this module imports PyTorch.

Fits run side by side in threads, so nothing here draws from PyTorch's global random state.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

__all__ = [
    "Dropout",
    "LearningCurve",
    "device",
    "initialise",
    "shuffled_batches",
    "torch_threads",
    "train",
]

Batch = TypeVar("Batch")
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class LearningCurve:
    """The losses after each epoch, and the epoch (from 1) whose weights were kept."""

    training: tuple[float, ...]
    validation: tuple[float, ...]
    best_epoch: int


class Dropout(nn.Module):
    """Dropout that draws from a generator of its own, which `initialise` seeds."""

    generator: torch.Generator

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.share):
            return values
        kept = torch.rand(values.shape, generator=self.generator, device=values.device) >= self.share
        return values * kept / (1 - self.share)


class _AdamW:
    """PyTorch's fused AdamW step. Its optimiser class imports the compiler, which outlasts a small fit.

    See ``benchmarks/speed_solvers.py``.
    """

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.states = [
            (
                weight,
                torch.zeros_like(weight),
                torch.zeros_like(weight),
                torch.zeros((), device=weight.device),
            )
            for weight in network.parameters()
        ]

    @torch.no_grad()
    def step(self) -> None:
        moved = [(weight, weight.grad, *rest) for weight, *rest in self.states if weight.grad is not None]
        weights, gradients, means, squares, counts = map(list, zip(*moved, strict=True))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.learning_rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )


def device() -> torch.device:
    """Return the GPU where CUDA is present, else the CPU."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    # cuDNN's fastest convolutions add up in no fixed order, so one seed would give different figures.
    torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False
    return torch.device("cuda")


@contextmanager
def torch_threads(n_threads: int = 1) -> Iterator[None]:
    """Limit PyTorch on this thread. With one core a fit, sums do not depend on the machine's size."""
    before = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def initialise(network: Network, *, seed: int) -> Network:
    """Redraw the linear, convolutional and recurrent weights from `seed`, and move them to `device()`.

    The distributions are PyTorch's defaults. Other parameters keep the values that they were given.
    """
    generator = torch.Generator().manual_seed(seed)
    for layer in network.modules():
        if isinstance(layer, Dropout):
            own_seed = int(torch.randint(2**31, (), generator=generator))
            layer.generator = torch.Generator(device()).manual_seed(own_seed)
        elif isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d | nn.RNNBase):
            fan_in = layer.hidden_size if isinstance(layer, nn.RNNBase) else layer.weight[0].numel()
            for parameter in layer.parameters(recurse=False):
                nn.init.uniform_(parameter, -(fan_in**-0.5), fan_in**-0.5, generator=generator)
    return network.to(device())


def shuffled_batches(n_rows: int, batch_size: int, generator: torch.Generator) -> tuple[Tensor, ...]:
    """Return the row numbers of one epoch, shuffled and cut into batches."""
    return torch.split(torch.randperm(n_rows, generator=generator), batch_size)


def train(
    network: nn.Module,
    batches: Callable[[torch.Generator], Iterable[Batch]],
    loss: Callable[[Batch], Tensor],
    validate: Callable[[], float] | None = None,
    *,
    seed: int,
    epochs: int,
    patience: int | None = None,
    learning_rate: float = 1e-3,
    weight_decay: float = 0.0,
    n_threads: int = 1,
    n_updates: int | None = None,
) -> LearningCurve:
    """Train with AdamW, and leave the network in evaluation mode at its best checkpoint.

    Parameters
    ----------
    batches
        Gives one epoch's batches. It draws any randomness from the CPU generator that it is handed.
    loss
        The loss of one batch.
    validate
        A loss on other people than those in `batches`, lower being better. It runs in evaluation
        mode, without gradients. Without it the last epoch is kept.
    patience
        Stop after so many epochs without a better validation loss.
    n_updates
        The number of batches in all, if the learning rate is to fall to 0 over their second half.
    """
    generator = torch.Generator().manual_seed(seed)
    optimiser = _AdamW(network, learning_rate, weight_decay)
    training: list[float] = []
    validation: list[float] = []
    best_loss, best_epoch, checkpoint = math.inf, 0, None
    update = itertools.count()
    with torch_threads(n_threads):
        for epoch in range(1, epochs + 1):
            network.train()
            losses = []
            for batch in batches(generator):
                if n_updates:
                    optimiser.learning_rate = learning_rate * min(2 - 2 * next(update) / n_updates, 1)
                network.zero_grad()
                batch_loss = loss(batch)
                torch.autograd.backward(batch_loss)
                optimiser.step()
                losses.append(batch_loss.detach())
            training.append(float(torch.stack(losses).mean()) if losses else math.nan)
            network.eval()
            if validate is None:
                continue
            with torch.no_grad():
                validation.append(float(validate()))
            if validation[-1] < best_loss:
                best_loss, best_epoch = validation[-1], epoch
                checkpoint = {name: value.clone() for name, value in network.state_dict().items()}
            elif patience is not None and epoch - best_epoch >= patience:
                break
    if checkpoint is not None:
        network.load_state_dict(checkpoint)
    return LearningCurve(tuple(training), tuple(validation), best_epoch or len(training))
