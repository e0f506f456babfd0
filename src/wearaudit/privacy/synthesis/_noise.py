"""The only two ways in which anything about the participants reaches a synthetic study.

Both take one contribution from each participant, and bound it here. The guarantee therefore needs just one
thing of the callers: that a participant's contribution depends on nobody else's data, except through
earlier answers.

The account is kept in zero-concentrated differential privacy (Bun and Steinke, 2016), where losses add up.
Each step's share may depend on earlier answers, because the total is fixed (Whitehouse et al., 2023).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats

# Noise is added to whole numbers, because floating-point noise leaks through its rounding errors.
# One participant's contribution is at most this long.
_UNIT = 2**20
# Keeps rounding errors in a length, or in the sum of the shares, on the safe side.
_MARGIN = 1 - 1e-9
# The part of delta that pays for finding categories. The rest turns the account into epsilon and delta.
_THRESHOLD_PART = 0.5


def _gaussian(scale: float) -> Any:
    from opendp.domains import atom_domain, vector_domain
    from opendp.measurements import make_gaussian
    from opendp.metrics import l2_distance
    from opendp.mod import enable_features

    enable_features("contrib")
    return make_gaussian(vector_domain(atom_domain(T="i64")), l2_distance(T="i64"), scale * _UNIT)


def _gaussian_threshold(scale: float, threshold: float) -> Any:
    from opendp.domains import atom_domain, map_domain
    from opendp.measurements import make_gaussian_threshold
    from opendp.metrics import absolute_distance, l02inf_distance

    domain = map_domain(atom_domain(T=str), atom_domain(T="f64", nan=False))
    return make_gaussian_threshold(domain, l02inf_distance(absolute_distance(T="f64")), scale, threshold)


@cache
def _noise_scale(epsilon: float, delta: float) -> float:
    """Return the least noise on a contribution of length 1 for which OpenDP certifies the guarantee."""
    from opendp.combinators import make_zCDP_to_approxDP

    # The loss allowed by the bound of Bun and Steinke, which OpenDP's tighter one lies above.
    rho = (math.sqrt(epsilon - math.log(delta)) - math.sqrt(-math.log(delta))) ** 2
    enough = 1.01 / math.sqrt(2 * rho)
    too_little = enough / 3
    for _ in range(14):
        scale = (enough + too_little) / 2
        measurement: Any = make_zCDP_to_approxDP(_gaussian(scale))
        if measurement.map(_UNIT).delta(epsilon) <= delta:
            enough = scale
        else:
            too_little = scale
    return enough


@dataclass(frozen=True)
class Guarantee:
    """Differential privacy for a whole participant, added or removed."""

    epsilon: float
    delta: float

    @property
    def scale(self) -> float:
        """The standard deviation of the noise on a count, if the whole budget were spent on it."""
        return _noise_scale(self.epsilon, self.delta * (1 - _THRESHOLD_PART))


class Noise(ABC):
    """Answers questions about the participants, each for a share of one budget."""

    def __init__(self, guarantee: Guarantee, scale: float) -> None:
        self.guarantee = guarantee
        self.scale = scale
        self.share_left = 1.0

    def scale_at(self, share: float) -> float:
        """Return the standard deviation of the noise that a share of the budget buys."""
        return self.scale / math.sqrt(share * _MARGIN)

    def sum(self, blocks: Iterable[Floats], share: float) -> Floats:
        """Return the noisy sum of rows, one a participant. A row longer than 1 is shortened to 1."""
        total = sum(_whole_numbers(rows).sum(axis=0) for rows in blocks)
        self.share_left -= share
        return self._add_noise(np.asarray(total), self.scale_at(share)) / _UNIT

    def common_values(self, held: Iterable[Sequence[str]], most: int, share: float) -> dict[str, float]:
        """Return the values that many participants hold, each with its noisy weight.

        This is the weighted Gaussian set union of Gopi et al. (2020). A participant's first `most` values
        count, and each of n values weighs 1/sqrt(n).
        """
        weights: dict[str, int] = {}
        for values in held:
            counted = list(dict.fromkeys(values))[:most]
            for value in counted:
                weights[value] = weights.get(value, 0) + int(_UNIT * _MARGIN / math.sqrt(len(counted)))
        self.share_left -= share
        scale = self.scale_at(share)
        rarity = 0.9 * _THRESHOLD_PART * self.guarantee.delta / most
        threshold = 1 - scale * NormalDist().inv_cdf(rarity)
        found = self._pass_threshold({key: n / _UNIT for key, n in weights.items()}, scale, threshold, most)
        # The order of the answer must not be that of the participants.
        return dict(sorted(found.items()))

    @abstractmethod
    def _add_noise(self, total: NDArray[np.int64], scale: float) -> Floats: ...

    @abstractmethod
    def _pass_threshold(
        self, weights: dict[str, float], scale: float, threshold: float, most: int
    ) -> Mapping[str, float]: ...


def _whole_numbers(rows: Floats) -> NDArray[np.int64]:
    """Bound each row, and round towards zero, which cannot lengthen it."""
    rows = np.clip(np.nan_to_num(rows.astype(np.float64)), -1e100, 1e100)
    length = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows * (_UNIT * _MARGIN / np.maximum(length, 1))).astype(np.int64)


class SecureNoise(Noise):
    """OpenDP's noise, which takes no seed. Each step's loss is OpenDP's figure, and is paid beforehand."""

    def __init__(self, guarantee: Guarantee) -> None:
        super().__init__(guarantee, guarantee.scale)
        self._rho_left: float = _gaussian(self.scale).map(_UNIT)
        self._delta_left = _THRESHOLD_PART * guarantee.delta

    def _pay(self, rho: float, delta: float = 0) -> None:
        if rho > self._rho_left or delta > self._delta_left:
            raise RuntimeError("A step would exceed the privacy budget.")
        self._rho_left -= rho
        self._delta_left -= delta

    def _add_noise(self, total: NDArray[np.int64], scale: float) -> Floats:
        measurement = _gaussian(scale)
        self._pay(measurement.map(_UNIT))
        return np.array(measurement(total.tolist()), float)

    def _pass_threshold(
        self, weights: dict[str, float], scale: float, threshold: float, most: int
    ) -> Mapping[str, float]:
        measurement = _gaussian_threshold(scale, threshold)
        self._pay(*measurement.map((most, 1.0, 1.0)))
        return dict(measurement(weights))


class SeededNoise(Noise):
    """Repeatable noise of the same size, for forecasts and shadow releases, which are never written.

    Parameters
    ----------
    sampled
        The share of the study that is at hand. The noise shrinks with it, as it would in the whole study.
    """

    def __init__(self, guarantee: Guarantee, seed: int, *, sampled: float = 1) -> None:
        super().__init__(guarantee, guarantee.scale * sampled)
        self._rng = np.random.default_rng(seed)

    def _add_noise(self, total: NDArray[np.int64], scale: float) -> Floats:
        return np.asarray(total + self._rng.normal(0, scale * _UNIT, total.shape))

    def _pass_threshold(
        self, weights: dict[str, float], scale: float, threshold: float, most: int
    ) -> Mapping[str, float]:
        (rng,) = self._rng.spawn(1)
        noisy = {value: weights[value] + rng.normal(0, scale) for value in sorted(weights)}
        return {value: weight for value, weight in noisy.items() if weight >= threshold}
